/* The contents of the JSON files beside a rank's databases. */
#include "demo/writer.h"

static json_t *checked(json_t *value)
{
    if (!value)
        out_of_memory();
    return value;
}

static void set(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) != 0)
        out_of_memory();
}

json_t *sim_profiler_info(const SimWriter *writer, SimSpan session)
{
    static const char *const levels[] = {"Level0", "Level1", "Level2"};
    const SimOptions *options = writer->options;
    bool stacks = options->framework && options->stacks;
    bool counters = options->counters && options->level > 0;
    json_t *schedule = options->serving
                           ? json_object()
                           : json_pack("{si si si si si}", "wait", 0, "active",
                                       options->steps - writer->first_step, "warmup", 1, "repeat",
                                       1, "skip_first", SIM_FIRST_STEP - 1 + writer->first_step);
    json_t *common = json_pack("{s[ss] so sb sb sb sb sb}", "activities", "ProfilerActivity.CPU",
                               "ProfilerActivity.NPU", "schedule", schedule, "record_shapes",
                               options->framework, "profile_memory", options->memory, "with_stack",
                               stacks, "with_flops", false, "with_modules", stacks);
    json_t *experimental = json_pack(
        "{ss ss sb ss sf}", "_profiler_level", levels[options->level], "_aic_metrics",
        counters ? "ACL_AICORE_PIPE_UTILIZATION" : "ACL_AICORE_NONE", "_msprof_tx", stacks,
        "_export_type", options->text ? "text" : "db", "_gc_detect_threshold", 0.0);
    json_int_t end_ns = sim_stamp(writer, session.end);
    return checked(json_pack("{s{so so} s{sI} si sb}", "config", "common_config", common,
                             "experimental_config", experimental, "end_info", "collectionTimeEnd",
                             end_ns, "rank_id", writer->rank, "simulated", true));
}

json_t *sim_device_info(const SimWriter *writer)
{
    return checked(json_pack("{si s[{si si so}]}", "rank_id", writer->rank, "DeviceInfo",
                             "ai_core_num", CUBE_CORES, "aiv_num", VECTOR_CORES, "aic_frequency",
                             json_sprintf("%d", NOMINAL_MHZ)));
}

/* ROLE_COUNT stands for the default group, of all ranks. */
static json_t *describe_group(const SimWriter *writer, Role role)
{
    static const char *const labels[] = {
        [ROLE_TP] = "tp",    [ROLE_PP] = "pp",       [ROLE_DP] = "dp",
        [ROLE_MODEL] = "mp", [ROLE_CP] = "cp",       [ROLE_DP_CP] = "dp_cp",
        [ROLE_EP] = "ep",    [ROLE_EP_DP] = "ep_dp", [ROLE_COUNT] = "default_group"};
    const SimOptions *options = writer->options;
    bool world = role == ROLE_COUNT;
    int size = world ? sim_world_size(options) : sim_group_size(options, role);
    json_t *ranks = json_array();
    for (int i = 0; i < size; i++)
        if (json_array_append_new(
                ranks,
                json_integer(world ? i : sim_group_member(options, role, writer->rank, i))) != 0)
            out_of_memory();
    int index = world ? writer->rank : sim_group_index(options, role, writer->rank);
    return json_pack("{ss si so}", "group_name", labels[role], "group_rank", index, "global_ranks",
                     ranks);
}

/* torch_npu makes the groups of a send and a receive by itself, and does not list them. */
static bool is_listed(const SimOptions *options, Role role)
{
    switch (role) {
    case ROLE_CP:
    case ROLE_DP_CP: return options->cp > 1;
    case ROLE_EP:
    case ROLE_EP_DP: return options->ep > 1;
    case ROLE_CP_EVEN_PAIR:
    case ROLE_CP_ODD_PAIR: return false;
    default: return true;
    }
}

static json_t *describe_sizes(const SimWriter *writer)
{
    const SimOptions *options = writer->options;
    json_t *sizes = checked(json_pack("{si si si si si}", "tensor_model_parallel_size", options->tp,
                                      "pipeline_model_parallel_size", options->pp,
                                      "data_parallel_size", options->dp, "rank", writer->rank,
                                      "world_size", sim_world_size(options)));
    if (options->cp > 1)
        set(sizes, "context_parallel_size", json_integer(options->cp));
    if (options->ep > 1)
        set(sizes, "expert_model_parallel_size", json_integer(options->ep));
    if (options->chunks > 1)
        set(sizes, "virtual_pipeline_model_parallel_size", json_integer(options->chunks));
    return sizes;
}

json_t *sim_profiler_metadata(const SimWriter *writer)
{
    const SimOptions *options = writer->options;
    json_t *metadata =
        checked(json_pack("{s{ss ss ss ss ss}}", "ENV_VARIABLES", "ASCEND_GLOBAL_LOG_LEVEL", "3",
                          "HCCL_RDMA_TC", "", "HCCL_RDMA_SL", "", "PYTORCH_NPU_ALLOC_CONF",
                          "expandable_segments:True", "ASCEND_LAUNCH_BLOCKING", ""));
    if (!options->metadata)
        return metadata;
    set(metadata, "distributed_args", describe_sizes(writer));
    json_t *groups = json_object();
    set(groups, "group_name_0", describe_group(writer, ROLE_COUNT));
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (is_listed(options, role))
            set(groups, writer->groups[role].text, describe_group(writer, role));
    set(metadata, "parallel_group_info", groups);
    return metadata;
}
