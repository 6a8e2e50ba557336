/* All that cross-rank analysis needs of one rank. Its size follows the rank's communication ops
 * and distinct kernels, not its ops. */
#ifndef RANKSCOPE_MODEL_DIGEST_H
#define RANKSCOPE_MODEL_DIGEST_H

#include "model/breakdown.h"
#include "model/comm.h"
#include "model/rank.h"
#include "model/span.h"

typedef struct {
    Step step;
    Breakdown time;
    int64_t device_start, device_end; /* of its compute and communication; UNKNOWN without any */
    int64_t handover;                 /* when the line of work leaves it for the next step */
    int64_t op_count;                 /* UNKNOWN in a summary */
    int32_t megahertz;                /* the clock while kernels ran; 0 if unknown */
    uint32_t first_beat, beat_count;
} StepDigest;

/* A rank's time is one line of work, which stops only to issue a communication op, to be held
 * by one, or to end a step. A beat is such a stop, with the work since the beat before. The end of
 * a pause is a beat too, since the pause may turn out to be a wait. docs/verdict.md has a picture.
 */
typedef enum { BEAT_ISSUE, BEAT_HOLD, BEAT_STEP_END, BEAT_PAUSE } BeatKind;

typedef struct {
    float compute, idle; /* nanoseconds */
    uint32_t index : 30; /* of the op, step or pause */
    uint32_t kind : 2;   /* BeatKind */
} Beat;

/* A long idle gap, or the longest between two other beats. It is part of its own beat's idle time.
 */
typedef struct {
    int64_t start, end;
    uint32_t beat;
    Str next; /* the kernel that ends it; 0 for a communication op */
} Pause;

/* The launches of one op at one shape in one step. */
typedef struct {
    Str name, type, shapes;
    uint32_t step;
    uint32_t count;
    uint8_t kind;      /* OpKind */
    uint8_t family;    /* KernelFamily */
    uint8_t precision; /* Precision */
    int64_t total, min, max;
    double flops;   /* of them all; 0 if there is no formula */
    double squares; /* of the durations, for their spread */
} OpTotal;

/* The grouped matmuls of one layer of experts, in one pass. */
typedef struct {
    int64_t start, end;
    int64_t load; /* their summed time */
    uint32_t step;
    uint32_t backward; /* whether that is the pass's direction */
} ExpertBlock;

typedef struct {
    Identity identity;
    int64_t origin;         /* when its line of work begins; UNKNOWN if it has no times */
    int64_t launch_pace;    /* the host's usual time from one launch to the next, or UNKNOWN */
    int64_t queued_idle;    /* long gaps with work queued, where the device can be shared; else 0 */
    int32_t peak_megahertz; /* 0 if unknown */
    VEC(StepDigest) steps;
    Communication comm;
    VEC(Beat) beats;
    VEC(Pause) pauses;   /* by start */
    VEC(OpTotal) totals; /* by step */
    Spans backward; /* of a rank that sends: its backward work between one send or receive and the
                       next */
    VEC(ExpertBlock) expert_blocks; /* by start */
} Digest;

typedef VEC(Digest) Digests;

static inline int64_t digest_op_count(const Digest *digest)
{
    int64_t total = 0;
    VEC_EACH (step, digest->steps)
        total += max64(0, step->op_count);
    return total;
}

/* Its family, such as "matmul", in words that every platform shares. */
Str total_family(const OpTotal *total);

static inline Str total_label(const OpTotal *total)
{
    return total->type ? total->type : total->name;
}

/* Whether a step can take part in means and verdicts. An empty step cannot, nor can work outside
 * the marked steps. */
static inline bool is_counted(const Digest *digest, const StepDigest *step)
{
    return step->op_count && (is_known(step->step.id) || !(digest->identity.content & HAS_STEPS));
}

/* From the end of the step before, or the origin, to its own end; 0 without times. */
static inline int64_t device_step_length(const Digest *digest, size_t step)
{
    const StepDigest *steps = digest->steps.items;
    return is_known(digest->origin)
               ? steps[step].handover - (step ? steps[step - 1].handover : digest->origin)
               : 0;
}

/* When a beat happens. */
int64_t beat_time(const Digest *digest, const Beat *beat);
/* When the work before a beat begins. */
int64_t beat_start(const Digest *digest, size_t beat);
/* The first beat at or after a moment; the count of beats if there is none. */
size_t beat_from(const Digest *digest, int64_t time);
void digests_free(Digests *digests);

#endif
