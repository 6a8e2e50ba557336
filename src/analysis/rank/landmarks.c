#include "analysis/rank/landmarks.h"

static CommKind comm_kind(const DeviceTrace *trace, const Op *op)
{
    return op->kind == OP_COMMUNICATION ? op_class_of(&trace->comm, op_comm(trace, op))->kind
                                        : COMM_OTHER;
}

/* A model's last layer is linear, so a backward pass has two matmuls before its first kernel with a
 * telling name. It begins between those and the matmul before them, where the device pauses
 * longest.
 */
static int64_t backward_start(const DeviceTrace *trace, const Op *first, const Op *named)
{
    enum { MATMULS_BEFORE = 2 };
    int64_t start = named->start;
    int64_t longest = INT64_MIN;
    const Op *next = named;
    int matmuls = op_kernel(trace, named)->backward == BACKWARD_EXACT ? MATMULS_BEFORE + 1 : 0;
    for (const Op *op = named; op > first && matmuls <= MATMULS_BEFORE;) {
        if ((--op)->kind != OP_COMPUTE)
            continue;
        if (matmuls == MATMULS_BEFORE && next->start - op->end > longest) {
            longest = next->start - op->end;
            start = next->start;
        }
        matmuls += is_math_family(op_kernel(trace, op)->family);
        next = op;
    }
    return start;
}

static void find_backward(const DeviceTrace *trace, Digest *digest)
{
    const Op *first = trace->ops.items; /* since the last send or receive, or of the step */
    bool is_open = false;
    VEC_EACH (op, trace->ops) {
        if (op->kind == OP_COMPUTE ? op->step != first->step
                                   : is_point_to_point(comm_kind(trace, op))) {
            first = op;
            is_open = false;
        }
        if (op->kind != OP_COMPUTE || !op_kernel(trace, op)->backward)
            continue;
        if (!is_open)
            VEC_PUSH(digest->backward, (Span){.start = backward_start(trace, first, op)});
        VEC_LAST(digest->backward).end = op->end;
        is_open = true;
    }
    VEC_TRIM(digest->backward);
}

/* Attention, or an exchange of tokens, lies between the experts of one layer and of the next. */
static void find_expert_blocks(const DeviceTrace *trace, Digest *digest)
{
    bool is_open = false;
    bool has_gradient = false; /* since the block's last matmul */
    VEC_EACH (op, trace->ops) {
        const Kernel *kernel = op->kind == OP_COMPUTE ? op_kernel(trace, op) : NULL;
        KernelFamily family = kernel ? kernel->family : KERNEL_PLAIN;
        is_open &= family != KERNEL_ATTENTION && family != KERNEL_FUSED_COMM &&
                   comm_kind(trace, op) != COMM_ALL_TO_ALL;
        has_gradient = is_open && (has_gradient || (kernel && kernel->backward));
        if (family != KERNEL_EXPERT_MATMUL)
            continue;
        if (!is_open || VEC_LAST(digest->expert_blocks).step != op->step)
            VEC_PUSH(digest->expert_blocks, (ExpertBlock){.start = op->start, .step = op->step});
        ExpertBlock *block = &VEC_LAST(digest->expert_blocks);
        block->end = op->end;
        block->load += op_duration(op);
        block->backward |= has_gradient || kernel->backward;
        is_open = true;
    }
    VEC_TRIM(digest->expert_blocks);
}

void landmarks_find(const DeviceTrace *trace, Digest *digest)
{
    bool sends = false;
    bool has_experts = false;
    VEC_EACH (op_class, trace->comm.op_classes)
        sends |= is_point_to_point(op_class->kind);
    VEC_EACH (kernel, trace->profile->kernels)
        has_experts |= kernel->family == KERNEL_EXPERT_MATMUL;
    if (sends)
        find_backward(trace, digest);
    if (has_experts)
        find_expert_blocks(trace, digest);
}
