/* Which schedule a pipeline runs, and how much its stages idle. */
#ifndef RANKSCOPE_ANALYSIS_TUNING_PIPELINE_H
#define RANKSCOPE_ANALYSIS_TUNING_PIPELINE_H

#include "analysis/tuning/passes.h"

typedef enum {
    PIPELINE_UNKNOWN,
    PIPELINE_1F1B,
    PIPELINE_GPIPE,
    PIPELINE_INTERLEAVED,
    PIPELINE_FORWARD_ONLY
} PipelineSchedule;

typedef struct {
    PipelinePasses passes; /* of the counted steps, by rank and start; for the caller to free */
    PipelineSchedule schedule;
    size_t microbatches, chunks; /* in a step, and on a stage */
    /* The mean stage's idle share from the first pass to the last; NAN if unknown. */
    double bubble;
    int64_t even_saving; /* nanoseconds a step, if all stages took equally long; or UNKNOWN */
} Pipeline;

Pipeline pipeline_find(const Job *job);
/* A few sentences; or why there are no passes. */
void pipeline_describe(const Job *job, const Pipeline *pipeline, Text *text);

#endif
