#include "model/read/common_names.h"

#include "model/read/spelling.h"

#include <ctype.h>

CommKind classify_comm_kind(const char *name)
{
    static const Spelling kinds[] = {{"sendrecv", COMM_SEND_RECEIVE},
                                     {"reducescatter", COMM_REDUCE_SCATTER},
                                     {"allreduce", COMM_ALL_REDUCE},
                                     {"allgather", COMM_ALL_GATHER},
                                     {"alltoall", COMM_ALL_TO_ALL},
                                     {"moedistribute", COMM_ALL_TO_ALL},
                                     {"dispatch", COMM_ALL_TO_ALL},
                                     {"combine", COMM_ALL_TO_ALL},
                                     {"cross_device_reduce", COMM_ALL_REDUCE},
                                     {"reduce_scatter", COMM_REDUCE_SCATTER},
                                     {"all_reduce", COMM_ALL_REDUCE},
                                     {"all_gather", COMM_ALL_GATHER},
                                     {"all_to_all", COMM_ALL_TO_ALL},
                                     {"broadcast", COMM_ROOTED},
                                     {"scatter", COMM_ROOTED},
                                     {"reduce", COMM_ROOTED},
                                     {"receive", COMM_RECEIVE},
                                     {"recv", COMM_RECEIVE},
                                     {"send", COMM_SEND},
                                     {NULL, COMM_OTHER}};
    return (CommKind)meaning_within(name, kinds);
}

CommOpClass classify_comm_op(const char *name, CommName parts)
{
    size_t base = parts.type_length;
    CommOpClass op_class = {.prefix = intern_bytes(name, parts.prefix_length),
                            .numbered = parts.numbered};
    op_class.type = base ? intern_bytes(name, base) : op_class.prefix;
    op_class.kind = (uint8_t)classify_comm_kind(name);
    op_class.uneven = op_class.kind == COMM_ALL_TO_ALL &&
                      (!strcasestr(name, "alltoall") || strcasestr(name, "alltoallv"));
    return op_class;
}

void classify_group_role(const char *label, Membership *group)
{
    enum { COMPOUND = 0x80 };
    static const Spelling roles[] = {{"default*", ROLE_WORLD},
                                     {"world*", ROLE_WORLD},
                                     {"tp", ROLE_TP},
                                     {"tensor*", ROLE_TP},
                                     {"pp", ROLE_PP},
                                     {"pp_*", ROLE_PP},
                                     {"pipe*", ROLE_PP},
                                     {"dp", ROLE_DP},
                                     {"data*", ROLE_DP},
                                     {"cp", ROLE_CP},
                                     {"context*", ROLE_CP},
                                     {"ep", ROLE_EP},
                                     {"exp", ROLE_EP},
                                     {"expert*", ROLE_EP},
                                     {"mp*", ROLE_MODEL},
                                     {"model*", ROLE_MODEL},
                                     {"tp_ep_pp", ROLE_MODEL},
                                     {"*embd*", ROLE_EMBEDDING},
                                     {"*dp*", ROLE_DP | COMPOUND},
                                     {"ep_tp", ROLE_TP | COMPOUND},
                                     {"tp_cp", ROLE_TP | COMPOUND},
                                     {"nd[12]_dim*", ROLE_TP | COMPOUND},
                                     {"*cp*", ROLE_CP | COMPOUND},
                                     {"tp_e*p*", ROLE_EP | COMPOUND},
                                     {"e*p*", ROLE_EP | COMPOUND},
                                     {NULL, ROLE_UNKNOWN}};
    int meaning = meaning_of(label, roles);
    group->role = (uint8_t)(meaning & ~COMPOUND);
    group->compound = meaning & COMPOUND;
}

uint32_t classify_group_trait(const char *label)
{
    /* Others use tp, pp, dp, ep and cp too. */
    static const Spelling traits[] = {{"*dp_cp", USES_MEGATRON},   {"*embd", USES_MEGATRON},
                                      {"tp_*p", USES_MEGATRON},    {"mc2", USES_VLLM},
                                      {"dynamic_eplb", USES_VLLM}, {NULL, 0}};
    return (uint32_t)meaning_of(label, traits);
}

int dtype_bytes_of(const char *dtype)
{
    static const Spelling sizes[] = {{"128", 16}, {"64", 8}, {"32", 4},
                                     {"16", 2},   {"8", 1},  {NULL, 0}};
    return meaning_within(dtype, sizes);
}

Precision classify_precision(const char *dtype)
{
    static const Spelling precisions[] = {{"*float4*", PRECISION_4}, {"*int4*", PRECISION_4},
                                          {"*16", PRECISION_16},     {"*half", PRECISION_16},
                                          {"*8*", PRECISION_8},      {"signed char", PRECISION_8},
                                          {"*float", PRECISION_32},  {"*float32", PRECISION_32},
                                          {"*double", PRECISION_64}, {NULL, PRECISION_UNKNOWN}};
    return (Precision)meaning_of(dtype, precisions);
}

BackwardSign classify_backward(const char *name)
{
    static const Spelling words[] = {
        {"backward", true}, {"backprop", true}, {"bwd", true}, {NULL, false}};
    static const Spelling losses[] = {{"loss", true}, {"entropy", true}, {NULL, false}};
    const char *grad = strcasestr(name, "grad");
    bool is_gradient =
        grad && !islower((unsigned char)grad[strlen("grad")]) && !strcasestr(name, "adagrad");
    if (!is_gradient && !meaning_within(name, words))
        return BACKWARD_NO_SIGN;
    return meaning_within(name, losses) ? BACKWARD_EXACT : BACKWARD_BY_NAME;
}

CallRole classify_call_role(const char *name, HostLayer layer)
{
    static const Spelling framework[] = {
        {"ProfilerStep#*", CALL_STEP},           {"Optimizer.step#*", CALL_OPTIMIZER},
        {"aten::item", CALL_READ_BACK},          {"aten::_local_scalar_dense", CALL_READ_BACK},
        {"aten::nonzero", CALL_READ_BACK},       {"aten::to", CALL_COPY},
        {"aten::_to_copy", CALL_COPY},           {"aten::copy_", CALL_COPY},
        {"SyncBatchNorm*", CALL_SYNC_BATCHNORM}, {NULL, CALL_ORDINARY}};
    /* Of the data loader's Python frames, only the fetch: the others nest inside it. */
    if (strcasestr(name, "dataloader") && (layer != LAYER_PYTHON || ends_with(name, "__next__")))
        return CALL_DATALOADER;
    return (CallRole)meaning_of(name, framework);
}

const TraitSign trait_signs[] = {{"LinearWithGradAccumulationAndAsyncCommunication", USES_MEGATRON},
                                 {"_VocabParallelCrossEntropy", USES_MEGATRON},
                                 {"megatron/core/", USES_MEGATRON},
                                 {"DistributedDataParallel.forward", USES_DDP},
                                 {"vllm::", USES_VLLM},
                                 {"vllm/model_executor/", USES_VLLM},
                                 {0}};
