/* What the names of PyTorch, Megatron, vLLM and collectives mean, on any platform. */
#ifndef RANKSCOPE_MODEL_READ_COMMON_NAMES_H
#define RANKSCOPE_MODEL_READ_COMMON_NAMES_H

#include "model/comm.h"
#include "model/host.h"
#include "model/kernel.h"
#include "model/rank.h"

/* The name of a step's marker; its number follows. */
#define STEP_MARKER "ProfilerStep#"

/* The name of each call of LAYER_GC. */
#define COLLECTION_NAME "Python garbage collection"

CommKind classify_comm_kind(const char *name);
/* Everything of an op class but its group and dtype. */
CommOpClass classify_comm_op(const char *name, CommName parts);
/* Sets the group's role from the label that the job gave it. */
void classify_group_role(const char *label, Membership *group);
/* The Trait that such a label shows, or 0. */
uint32_t classify_group_trait(const char *label);
/* 0 if unknown. */
int dtype_bytes_of(const char *dtype);
Precision classify_precision(const char *dtype);
/* From the name of a kernel or of its op. */
BackwardSign classify_backward(const char *name);
/* For a call of any layer but the runtime's. */
CallRole classify_call_role(const char *name, HostLayer layer);

/* Text in the name of a call or of a Python frame that shows a trait. */
typedef struct {
    const char *text;
    Trait trait;
} TraitSign;

/* Ends with one that has no text. */
extern const TraitSign trait_signs[];

#endif
