#include "model/ascend/names.h"

#include "model/ascend/flops.h"
#include "model/limits.h"
#include "model/read/common_names.h"
#include "model/read/spelling.h"

#include <ctype.h>

enum { TAG_DIGITS = 3 };

/* Reads "_<number>" backwards from `*end`, and moves `*end` before it. The number must print back
 * as it was written. */
static bool take_number(const char *name, size_t *end, int32_t *number)
{
    size_t first = *end;
    int32_t value = 0;
    for (int32_t scale = 1; first && scale < 1000000000 && isdigit((unsigned char)name[first - 1]);
         scale *= 10)
        value += scale * (name[--first] - '0');
    if (first == *end || (name[first] == '0' && *end - first > 1))
        return false;
    if (value && first && name[first - 1] == '-') {
        value = -value;
        first--;
    }
    if (!first || name[first - 1] != '_')
        return false;
    *number = value;
    *end = first - 1;
    return true;
}

static bool ends_with_tag(const char *name, size_t length)
{
    const char *tag = name + length - min_size(length, TAG_DIGITS);
    return length >= TAG_DIGITS + 2 && tag[-1] == '_' && tag[-2] == '_' &&
           strspn(tag, "0123456789") == TAG_DIGITS;
}

/* <type>__<group tag>_<counter>_<iteration>; in 2023, without the iteration. */
CommName ascend_comm_name(const char *name)
{
    size_t length = strlen(name);
    CommName parts = {.prefix_length = length, .tag = -1, .numbered = true};
    bool has_last = take_number(name, &parts.prefix_length, &parts.iteration);
    if (has_last && ends_with_tag(name, parts.prefix_length)) {
        parts.counter = parts.iteration;
        parts.iteration = NO_ITERATION;
    } else if (!has_last || !take_number(name, &parts.prefix_length, &parts.counter)) {
        parts = (CommName){.prefix_length = length, .counter = -1, .tag = -1};
    }
    size_t end = parts.prefix_length;
    while (parts.numbered && end && isdigit((unsigned char)name[end - 1]))
        end--;
    if (parts.prefix_length - end >= TAG_DIGITS)
        parts.tag = (int32_t)strtol(name + parts.prefix_length - TAG_DIGITS, NULL, 10);
    while (end && name[end - 1] == '_')
        end--;
    parts.type_length = end;
    return parts;
}

uint64_t ascend_group_key(const char *name)
{
    enum { LEAST_HASH_DIGITS = 11 };
    size_t digits = strspn(name, "0123456789");
    if (digits >= LEAST_HASH_DIGITS && !name[digits])
        return strtoull(name, NULL, 10);
    uint32_t high = 0;
    uint32_t low = 0;
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        high = high * 29 + *at;
        low = low * 131 + *at;
    }
    return (uint64_t)high << 32 | low;
}

Str ascend_group_name(const char *name)
{
    static const char suffix[] = " Aicpu";
    return intern_bytes(name, strlen(name) - (ends_with(name, suffix) ? strlen(suffix) : 0));
}

int64_t ascend_payload_bytes(int64_t count, int dtype_bytes)
{
    return count >= 0 && count != UINT32_MAX && count <= INT64_C(1) << 48 && dtype_bytes
               ? count * dtype_bytes
               : UNKNOWN;
}

CommTaskKind ascend_comm_task(const char *type)
{
    static const Spelling kinds[] = {{"memcpy", TASK_COPY},
                                     {"reduce*", TASK_COPY},
                                     /* Ascend 950. One release misspells "Reduce". */
                                     {"ub_write_or_read", TASK_COPY},
                                     {"ub_reduce_inline", TASK_COPY},
                                     {"*_with_notify", TASK_COPY},
                                     {"ccu", TASK_COPY},
                                     {"ub_inline_write", TASK_SIGNAL},
                                     {"dpu_notify_wait", TASK_WAIT},
                                     {"dpu_notify_record", TASK_SIGNAL},
                                     {"rdmasend", TASK_SEND},
                                     {"notify[ _]wait", TASK_WAIT},
                                     {"notify[ _]record", TASK_SIGNAL},
                                     {NULL, TASK_OTHER}};
    return (CommTaskKind)meaning_of(type, kinds);
}

LinkType ascend_link(const char *link)
{
    static const Spelling links[] = {
        {"ON_CHIP", LINK_LOCAL}, {"LOCAL", LINK_LOCAL},      {"HCCS*", LINK_DIRECT},
        {"PCIE", LINK_PCIE},     {"SIO", LINK_PACKAGE},      {"RDMA", LINK_RDMA},
        {"UB", LINK_BUS},        {"UBoE", LINK_BUS_NETWORK}, {NULL, LINK_OTHER_COPY}};
    return (LinkType)meaning_of(link, links);
}

LinkType ascend_transport(const char *transport)
{
    static const Spelling links[] = {
        {"SDMA", LINK_OTHER_COPY}, {"UB", LINK_BUS}, {"ROCE", LINK_RDMA}, {NULL, LINK_LOCAL}};
    return (LinkType)meaning_of(transport, links);
}

Engine ascend_engine(const char *task_type)
{
    static const Spelling engines[] = {{"", ENGINE_UNKNOWN},
                                       {"AI_CORE", ENGINE_CUBE},
                                       {"AI_VECTOR_CORE", ENGINE_VECTOR},
                                       {"MIX_AIC", ENGINE_MIX_CUBE},
                                       {"MIX_AIV", ENGINE_MIX_VECTOR},
                                       {"AI_CPU", ENGINE_CPU},
                                       /* The types of their tasks. */
                                       {"KERNEL_AICORE", ENGINE_CUBE},
                                       {"KERNEL_AIVEC", ENGINE_VECTOR},
                                       {"KERNEL_MIX_AIC", ENGINE_MIX_CUBE},
                                       {"KERNEL_MIX_AIV", ENGINE_MIX_VECTOR},
                                       {"KERNEL_AICPU", ENGINE_CPU},
                                       {NULL, ENGINE_OTHER}};
    return (Engine)meaning_of(task_type, engines);
}

static KernelFamily family_of(const char *name, const char *type, const char *task_type)
{
    static const Spelling drivers[] = {
        {"RunAicpuRpcSrvLaunch*", true}, {"HcclLaunch*", true},    {"aiv_all*", true},
        {"aiv_reduce_scatter*", true},   {"aiv_broadcast*", true}, {NULL, false}};
    static const Spelling by_word[] = {{"AllReduce", KERNEL_FUSED_COMM},
                                       {"AllGather", KERNEL_FUSED_COMM},
                                       {"ReduceScatter", KERNEL_FUSED_COMM},
                                       {"AllToAll", KERNEL_FUSED_COMM},
                                       {"MoeDistribute", KERNEL_FUSED_COMM},
                                       {"DispatchFFNCombine", KERNEL_FUSED_COMM},
                                       {"DispatchGmmCombine", KERNEL_FUSED_COMM},
                                       {"GroupedMatmul", KERNEL_EXPERT_MATMUL},
                                       {"Attention", KERNEL_ATTENTION},
                                       {"Adam", KERNEL_OPTIMIZER},
                                       {"ApplyMomentum", KERNEL_OPTIMIZER},
                                       {"Foreach", KERNEL_OPTIMIZER},
                                       {NULL, KERNEL_PLAIN}};
    static const Spelling by_type[] = {{"MatMul*", KERNEL_MATMUL},
                                       {"BatchMatMul*", KERNEL_MATMUL},
                                       {"*QuantBatchMatmul*", KERNEL_MATMUL},
                                       {"Conv[23]D*", KERNEL_CONVOLUTION},
                                       {"DepthwiseConv*", KERNEL_CONVOLUTION},
                                       {"Gemm*", KERNEL_MATMUL},
                                       {"TransData*", KERNEL_CONVERSION},
                                       {"Transpose", KERNEL_CONVERSION},
                                       {"TransposeD", KERNEL_CONVERSION},
                                       {"Cast", KERNEL_CONVERSION},
                                       {NULL, KERNEL_PLAIN}};
    if (ends_with(name, "AivKernel") || ends_with(name, "AicpuKernel") ||
        meaning_of(name, drivers) || !strcmp(task_type, "COMMUNICATION"))
        return KERNEL_COLLECTIVE;
    /* Without a type, a name such as aclnnMm_MatMulCommon_MatMulV2 ends in it. */
    if (!*type)
        type = starts_with(name, "aclnn") && strrchr(name, '_') ? strrchr(name, '_') + 1
               : starts_with(name, "trans_")                    ? name + strlen("trans_")
                                                                : name;
    int family = meaning_within(type, by_word);
    return (KernelFamily)(family ? family : meaning_of(type, by_type));
}

static uint32_t tiled_tensors(Str formats)
{
    uint32_t tiled = 0;
    const char *at = str_text(formats);
    for (uint32_t bit = 1; bit && at; bit <<= 1, at = strchr(at, ';')) {
        at += *at == ';' && bit > 1;
        tiled |= starts_with(at, "FRACTAL") ? bit : 0;
    }
    return tiled;
}

void ascend_describe_kernel(Kernel *kernel, const char *core_type, const char *state)
{
    if (!kernel->name)
        kernel->name = intern("(unnamed)");
    kernel->prebuilt = starts_with(str_text(kernel->name), "aclnn");
    kernel->engine = (uint8_t)ascend_engine(core_type);
    kernel->family = (uint8_t)family_of(str_text(kernel->name), str_text(kernel->type), core_type);
    kernel->shape_state = !strcasecmp(state, "static")    ? SHAPE_STATIC
                          : !strcasecmp(state, "dynamic") ? SHAPE_DYNAMIC
                                                          : SHAPE_UNKNOWN;
    kernel->in.tiled = tiled_tensors(kernel->in.formats);
    kernel->out.tiled = tiled_tensors(kernel->out.formats);
    if (kernel->family != KERNEL_OPTIMIZER)
        kernel->backward = (uint16_t)classify_backward(str_text(kernel->name));
    ascend_measure_kernel(kernel);
}

Str ascend_shapes(const char *text)
{
    size_t length = strlen(text);
    return length >= 2 && *text == '"' ? intern_bytes(text + 1, length - 2) : intern(text);
}

int ascend_pipe(const char *counter)
{
    Core core = starts_with(counter, "aiv_") ? CORE_VECTOR : CORE_CUBE;
    if (starts_with(counter, "aic_") || core == CORE_VECTOR)
        counter += strlen("aic_");
    for (Pipe pipe = 0; pipe < PIPE_COUNT; pipe++)
        if (starts_with(counter, pipe_name(pipe)) &&
            !strcmp(counter + strlen(pipe_name(pipe)), "_ratio"))
            return (int)(core * PIPE_COUNT + pipe);
    return -1;
}

CallRole ascend_call_role(const char *name, HostLayer layer)
{
    static const Spelling runtime[] = {
        {"launch", CALL_LAUNCH},          {"aclrtSynchronize*", CALL_SYNC},
        {"aclrtMemcpy", CALL_SYNC},       {"aclopCompile*", CALL_COMPILE},
        {"aclrtMalloc*", CALL_ALLOCATE},  {"aclrtFree*", CALL_ALLOCATE},
        {"aclMallocMem*", CALL_ALLOCATE}, {"aclrtMapMem", CALL_ALLOCATE},
        {"aclrtUnmapMem", CALL_ALLOCATE}, {NULL, CALL_ORDINARY}};
    return layer == LAYER_RUNTIME ? (CallRole)meaning_of(name, runtime)
                                  : classify_call_role(name, layer);
}

int32_t ascend_rank_in_path(const char *path)
{
    static const Spelling ranked[] = {{"ascend_*_profiler_*.db", true},
                                      {"msmonitor_*_*_*.db", true},
                                      {"profiler_info_*.json", true},
                                      {NULL, false}};
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    if (!meaning_of(name, ranked))
        return -1;
    size_t end = (size_t)(strrchr(name, '.') - name);
    int32_t rank = -1;
    return take_number(name, &end, &rank) && rank >= 0 && rank <= MAX_RANK_ID ? rank : -1;
}

Str ascend_worker_in_path(const char *path)
{
    const char *end = NULL;
    for (const char *at = strstr(path, "_ascend_"); at; at = strstr(at + 1, "_ascend_"))
        end = at;
    for (int numbers = 0; end && numbers < 2; numbers++) /* the time, then the process id */
        end = memrchr(path, '_', (size_t)(end - path));
    const char *slash = end ? memrchr(path, '/', (size_t)(end - path)) : NULL;
    const char *start = slash ? slash + 1 : path;
    return end ? intern_bytes(start, (size_t)(end - start)) : 0;
}
