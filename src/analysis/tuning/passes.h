/* A pipeline stage's forward and backward passes, from the work between its sends and receives. */
#ifndef RANKSCOPE_ANALYSIS_TUNING_PASSES_H
#define RANKSCOPE_ANALYSIS_TUNING_PASSES_H

#include "analysis/job/job.h"

typedef struct {
    Span span; /* on the rank's own clock */
    uint32_t rank, step;
    uint32_t microbatch, chunk; /* from 0; passes_add leaves them to the schedule */
    bool backward;
    bool estimated; /* no kernel's name tells its direction, so 1F1B or GPipe was assumed */
} PipelinePass;

typedef VEC(PipelinePass) PipelinePasses;

/* Whether results come back through the stages, or only go forward as in serving. */
bool job_trains(const Job *job);
/* Appends the passes of one step of a rank, in order. */
void passes_add(const Job *job, RankStepRef own, bool trains, PipelinePasses *passes);

#endif
