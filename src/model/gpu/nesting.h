/* One sweep over the host's spans, which finds what lies around each launch. */
#ifndef RANKSCOPE_MODEL_GPU_NESTING_H
#define RANKSCOPE_MODEL_GPU_NESTING_H

#include "model/gpu/process.h"

typedef struct {
    int64_t time;
    uint32_t op;   /* the innermost framework op, as an index into GpuProcess.calls; or NONE */
    uint32_t note; /* all that the host said of a collective there, or NONE */
    bool optimizes, converts,
        backward; /* inside an optimizer's step, a cast, the autograd engine */
    bool replays; /* a graph */
} Launch;

typedef struct {
    VEC(Launch) list;    /* by time */
    VEC(Str) memory_ops; /* per memory event: the framework op around it, or 0 */
} Launches;

/* Sorts the calls and memory events by time, and renumbers the correlation ids. Gives the builder
 * the launches, and the calls if it wants them. */
Launches find_launches(GpuProcess *process, Builder *builder);
void launches_free(Launches *launches);

static inline const Launch *launch_of(const Launches *launches, uint32_t correlation)
{
    return correlation == NONE ? NULL : &VEC_AT(launches->list, correlation);
}

/* Fills the fields that a note lacks from another. */
void note_complete(CommNote *note, const CommNote *other);

#endif
