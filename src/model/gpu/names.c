#include "model/gpu/names.h"

#include "model/limits.h"
#include "model/read/common_names.h"
#include "model/read/spelling.h"

#include <ctype.h>

Str gpu_short_name(const char *name)
{
    enum { LONGEST = 80 };
    static const char anonymous[] = "(anonymous namespace)::";
    char text[LONGEST];
    size_t length = 0;
    const char *at = name + (starts_with(name, "void ") ? strlen("void ") : 0);
    while (*at && length < LONGEST) {
        if (starts_with(at, anonymous))
            at += strlen(anonymous);
        else if (length && (*at == '<' || *at == '('))
            break;
        else
            text[length++] = *at++;
    }
    while (length && text[length - 1] == ' ')
        length--;
    return intern_bytes(text, length);
}

KernelSort gpu_kernel_sort(const char *name)
{
    static const Spelling sorts[] = {{"nccl*", SORT_LIBRARY},
                                     {"rccl*", SORT_LIBRARY},
                                     {"msccl*", SORT_LIBRARY},
                                     {"*cross_device_reduce*", SORT_ALL_REDUCE},
                                     {"*all_reduce*kernel*", SORT_ALL_REDUCE},
                                     {"*allreduce*", SORT_ALL_REDUCE},
                                     {"*get_dispatch_layout*", SORT_LOCAL},
                                     {"*deep_ep::*dispatch*", SORT_EXPERT_EXCHANGE},
                                     {"*deep_ep::*combine*", SORT_EXPERT_EXCHANGE},
                                     {"*deep_ep::*notify*", SORT_EXPERT_EXCHANGE},
                                     {"*dpsk::ep::*dispatch*", SORT_EXPERT_EXCHANGE},
                                     {"*dpsk::ep::*combine*", SORT_EXPERT_EXCHANGE},
                                     {"*dpsk::ep::*notify*", SORT_EXPERT_EXCHANGE},
                                     {"*all_to_all*kernel*", SORT_EXPERT_EXCHANGE},
                                     {NULL, SORT_LOCAL}};
    const char *own = str_text(gpu_short_name(name));
    /* A kernel of torch.compile is named after the ops around it. */
    return starts_with(own, "triton_") ? SORT_LOCAL : (KernelSort)meaning_of(own, sorts);
}

KernelFamily gpu_kernel_family(const char *name, const char *op)
{
    /* A convolution's kernels have "gemm" in their names too. DeepGEMM's types 1 to 3 are grouped.
     */
    static const Spelling families[] = {{"nchwToNhwc", KERNEL_CONVERSION},
                                        {"nhwcToNchw", KERNEL_CONVERSION},
                                        {"batched_transpose", KERNEL_CONVERSION},
                                        {"fbgemm", KERNEL_PLAIN},
                                        {"reshape_and_cache", KERNEL_PLAIN},
                                        {"implicit", KERNEL_CONVOLUTION},
                                        {"igemm", KERNEL_CONVOLUTION},
                                        {"winograd", KERNEL_CONVOLUTION},
                                        {"grad_alg", KERNEL_CONVOLUTION},
                                        {"grad2d", KERNEL_CONVOLUTION},
                                        {"grad_engine", KERNEL_CONVOLUTION},
                                        {"scudnn", KERNEL_CONVOLUTION},
                                        {"conv_", KERNEL_CONVOLUTION},
                                        {"conv2d", KERNEL_CONVOLUTION},
                                        {"convolve", KERNEL_CONVOLUTION},
                                        {"cudnn_generated_fort_native_sdpa", KERNEL_ATTENTION},
                                        {"cudnn", KERNEL_PLAIN},
                                        {"triton_p", KERNEL_PLAIN},
                                        {"triton_red", KERNEL_PLAIN},
                                        {"flash", KERNEL_ATTENTION},
                                        {"fmha", KERNEL_ATTENTION},
                                        {"attention", KERNEL_ATTENTION},
                                        {"attn", KERNEL_ATTENTION},
                                        {"fused_moe_kernel", KERNEL_EXPERT_MATMUL},
                                        {"grouped_gemm", KERNEL_EXPERT_MATMUL},
                                        {"grouped_matmul", KERNEL_EXPERT_MATMUL},
                                        {"GroupProblemShape", KERNEL_EXPERT_MATMUL},
                                        {"GemmGrouped", KERNEL_EXPERT_MATMUL},
                                        {"GroupedGemm", KERNEL_EXPERT_MATMUL},
                                        {"GroupedMasked", KERNEL_EXPERT_MATMUL},
                                        {"GroupedContiguous", KERNEL_EXPERT_MATMUL},
                                        {"GemmType)1", KERNEL_EXPERT_MATMUL},
                                        {"GemmType)2", KERNEL_EXPERT_MATMUL},
                                        {"GemmType)3", KERNEL_EXPERT_MATMUL},
                                        {"adam", KERNEL_OPTIMIZER},
                                        {"gemm", KERNEL_MATMUL},
                                        {"gemv", KERNEL_MATMUL},
                                        {"matmul", KERNEL_MATMUL},
                                        {"nvjet", KERNEL_MATMUL},
                                        {"Cijk_", KERNEL_MATMUL},
                                        {NULL, KERNEL_PLAIN}};
    KernelFamily family = (KernelFamily)meaning_within(name, families);
    if (starts_with(name, "triton_") &&
        family == KERNEL_CONVOLUTION) /* named after its neighbours */
        return KERNEL_PLAIN;
    return is_math_family(family) && strcasestr(op, "conv") ? KERNEL_CONVOLUTION : family;
}

const char *gpu_collective_name(const char *called, const char *kernel)
{
    static const char *const names[] = {[COMM_OTHER] = COLLECTIVE_PREFIX "unknown",
                                        [COMM_ALL_REDUCE] = COLLECTIVE_PREFIX "all_reduce",
                                        [COMM_ALL_GATHER] = COLLECTIVE_PREFIX "all_gather",
                                        [COMM_REDUCE_SCATTER] = COLLECTIVE_PREFIX "reduce_scatter",
                                        [COMM_ALL_TO_ALL] = COLLECTIVE_PREFIX "all_to_all",
                                        [COMM_ROOTED] = COLLECTIVE_PREFIX "broadcast",
                                        [COMM_SEND] = COLLECTIVE_PREFIX "send",
                                        [COMM_RECEIVE] = COLLECTIVE_PREFIX "recv",
                                        [COMM_SEND_RECEIVE] = COLLECTIVE_PREFIX "sendrecv"};
    const char *word =
        classify_comm_kind(called) == COMM_OTHER ? str_text(gpu_short_name(kernel)) : called;
    CommKind kind = classify_comm_kind(word);
    if (word != called && is_point_to_point(kind)) /* that kernel runs other collectives too */
        kind = COMM_OTHER;
    if (kind == COMM_ROOTED && !strcasestr(word, "broadcast"))
        return strcasestr(word, "scatter") ? COLLECTIVE_PREFIX "scatter"
                                           : COLLECTIVE_PREFIX "reduce";
    return names[kind];
}

void gpu_group_role(const char *description, Membership *group, Identity *identity)
{
    /* Megatron's descriptions, and its short names for them. */
    static const char *const labels[][2] = {
        {"TENSOR_MODEL_PARALLEL_GROUP", "tp"},
        {"PIPELINE_MODEL_PARALLEL_GROUP", "pp"},
        {"DATA_PARALLEL_GROUP", "dp"},
        {"DATA_PARALLEL_GROUP_WITH_CP", "dp_cp"},
        {"CONTEXT_PARALLEL_GROUP", "cp"},
        {"MODEL_PARALLEL_GROUP", "mp"},
        {"EMBEDDING_GROUP", "embd"},
        {"POSITION_EMBEDDING_GROUP", "pos_embd"},
        {"EXPERT_MODEL_PARALLEL_GROUP", "ep"},
        {"EXPERT_TENSOR_PARALLEL_GROUP", "ep_tp"},
        {"EXPERT_DATA_PARALLEL_GROUP", "ep_dp"},
        {"EXPERT_TENSOR_AND_MODEL_PARALLEL_GROUP", "tp_ep"},
        {"EXPERT_TENSOR_MODEL_PIPELINE_PARALLEL_GROUP", "tp_ep_pp"},
        {"TENSOR_AND_DATA_PARALLEL_GROUP", "tp_dp"},
        {"TENSOR_AND_CONTEXT_PARALLEL_GROUP", "tp_cp"}};
    const char *label = description + (starts_with(description, "mesh_") ? strlen("mesh_") : 0);
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        if (!strcmp(description, labels[i][0])) {
            label = labels[i][1];
            identity->traits |= USES_MEGATRON;
        }
    }
    classify_group_role(label, group);
}

int gpu_dtype_bytes(const char *dtype)
{
    static const Spelling sizes[] = {{"float", 4}, {"double", 8},   {"*half", 2}, {"long*", 8},
                                     {"int", 4},   {"short*", 2},   {"byte", 1},  {"*char", 1},
                                     {"bool", 1},  {"*float8*", 1}, {NULL, 0}};
    int bytes = meaning_of(dtype, sizes);
    return bytes ? bytes : dtype_bytes_of(dtype);
}

CallRole gpu_call_role(const char *name, HostLayer layer)
{
    static const Spelling runtime[] = {{"*LaunchHostFunc*", CALL_ORDINARY},
                                       {"*Launch*", CALL_LAUNCH},
                                       {"*Synchronize*", CALL_SYNC},
                                       {"cudaMemcpy", CALL_SYNC},
                                       {"hipMemcpy", CALL_SYNC},
                                       {"hipMemcpyWithStream", CALL_SYNC},
                                       {"*Async*", CALL_ORDINARY},
                                       {"*Malloc*", CALL_ALLOCATE},
                                       {"*Free*", CALL_ALLOCATE},
                                       {"*HostAlloc*", CALL_ALLOCATE},
                                       {"cuMemAlloc*", CALL_ALLOCATE},
                                       {"cuMemCreate", CALL_ALLOCATE},
                                       {"cuMemMap", CALL_ALLOCATE},
                                       {"cuMemUnmap", CALL_ALLOCATE},
                                       {"cuMemSetAccess", CALL_ALLOCATE},
                                       {"*ModuleLoad*", CALL_LOAD},
                                       {"*LibraryLoad*", CALL_LOAD},
                                       {NULL, CALL_ORDINARY}};
    if (layer == LAYER_RUNTIME)
        return (CallRole)meaning_of(name, runtime);
    if (layer == LAYER_GC)
        return CALL_GC;
    /* torch.compile times each of its phases in such a range. */
    return ends_with(name, "(dynamo_timed)") ? CALL_COMPILE : classify_call_role(name, layer);
}

bool gpu_is_framework_range(const char *name)
{
    static const char *const prefixes[] = {"aten::",
                                           "autograd::",
                                           "torch::",
                                           "c10d::",
                                           "nccl",
                                           STEP_MARKER,
                                           "Optimizer.",
                                           "enumerate(DataLoader)",
                                           "record_param_comms"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(name, prefixes[i]))
            return true;
    return false;
}

int32_t gpu_rank_in_name(const char *name)
{
    const char *at = strcasestr(name, "rank");
    at = at ? at + strlen("rank") : "";
    at += *at == '-' || *at == '_';
    long rank = isdigit((unsigned char)*at) ? strtol(at, NULL, 10) : -1;
    return rank <= MAX_RANK_ID ? (int32_t)rank : -1;
}
