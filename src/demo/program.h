/* What the Python code of one pipeline stage issues in a step, in order. */
#ifndef RANKSCOPE_DEMO_PROGRAM_H
#define RANKSCOPE_DEMO_PROGRAM_H

#include "base/memory.h"
#include "demo/kernels.h"
#include "demo/layout.h"

typedef enum {
    CALL_COPY, /* the batch, host to device */
    CALL_KERNEL,
    CALL_COMM, /* on its group's stream, once the compute stream has reached it */
    CALL_WAIT, /* the compute stream waits for a group's stream */
} CallKind;

typedef enum { PHASE_NONE, PHASE_FORWARD, PHASE_BACKWARD, PHASE_OPTIMIZER } Phase;

enum { LAYER_EMBEDDING = -1 }; /* the output layer is numbered after the last one */

typedef struct {
    CallKind kind;
    Phase phase;
    int microbatch, layer;
    KernelId kernel;
    Role role;            /* of CALL_COMM and CALL_WAIT */
    int direction;        /* ROLE_PP: the peer is the next stage (1) or the previous one (-1) */
    bool sends, receives; /* a collective does both */
    size_t comm_index;    /* CALL_COMMs before this call */
    uint64_t identity;    /* keys the noise; unchanged when a fault adds calls */
} Call;

typedef struct {
    VEC(Call) calls;
    size_t comm_count, op_count;
    size_t early_call;     /* in the first forward pass, before the host is far ahead */
    size_t optimizer_call; /* the first of the optimizer, when the host is furthest ahead */
} Program;

/* The 1F1B schedule. The caller frees `calls`. */
Program sim_build_program(const SimOptions *options, int stage, bool output_layer);
/* Differs for every microbatch, layer and kernel of a step, and is below the span. */
int64_t sim_kernel_slot(const SimOptions *options, const Call *call, KernelId kernel);
int64_t sim_kernel_slot_span(const SimOptions *options);

#endif
