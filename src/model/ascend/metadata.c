#include "model/ascend/metadata.h"

#include "model/ascend/flops.h"
#include "model/ascend/folders.h"
#include "model/ascend/recipes.h"
#include "model/read/common_names.h"
#include "model/read/json_side.h"

static void use_groups(Builder *builder, json_t *groups)
{
    const char *name = NULL;
    const json_t *described = NULL;
    json_object_foreach(groups, name, described)
    {
        uint32_t index = builder_group(builder, name);
        Membership *group = builder_group_at(builder, index);
        classify_group_role(text_in(described, "group_name"), group);
        builder_identity(builder)->traits |= classify_group_trait(text_in(described, "group_name"));
        group->own_index = count_in(described, "group_rank");
        group->members = str_checked(json_integer_value(json_object_get(described, MEMBERS_KEY)));
    }
}

static void use_arguments(Builder *builder, const json_t *arguments)
{
    Identity *identity = builder_identity(builder);
    identity->world_size = (int32_t)max64(identity->world_size, count_in(arguments, "world_size"));
    identity->stages =
        (int32_t)max64(identity->stages, count_in(arguments, "pipeline_model_parallel_size"));
    /* MindFormers writes the same sizes, and its own mode. */
    if (json_object_get(arguments, "tensor_model_parallel_size") &&
        !json_object_get(arguments, "parallel_mode") && identity->producer == PROFILER_TORCH)
        identity->traits |= USES_MEGATRON;
    if (identity->rank < 0)
        identity->rank = count_in(arguments, "rank");
}

static void use_environment(Builder *builder, json_t *environment)
{
    if (!json_is_object(environment) || (builder_identity(builder)->content & HAS_ENVIRONMENT))
        return;
    builder_identity(builder)->content |= HAS_ENVIRONMENT;
    if (*text_in(environment, "PYTORCH_NPU_ALLOC_CONF"))
        builder_identity(builder)->traits |= USES_SET_ALLOCATOR;
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(environment, name, value)
    {
        builder_setting(builder, name, json_string_value(value));
    }
}

static void read_settings(Builder *builder, const Source *source)
{
    Identity *identity = builder_identity(builder);
    json_t *root = json_side_file(builder, source_companion(source, FILE_OF_SETTINGS));
    const json_t *options = json_object_get(json_object_get(root, "config"), "experimental_config");
    const char *level = text_in(options, "_profiler_level");
    if (starts_with(level, "Level") && level[5] >= '0' && level[5] <= '9')
        identity->level = level[5] - '0';
    /* With no pause to record, the table is absent although collections were watched. */
    if (json_is_number(json_object_get(options, "_gc_detect_threshold")))
        identity->content |= HAS_GC;
    if (identity->rank < 0)
        identity->rank = count_in(root, "rank_id");
    identity->simulated |= json_is_true(json_object_get(root, "simulated"));
    json_decref(root);
}

void ascend_read_metadata(Builder *builder, const Source *source)
{
    read_settings(builder, source);
    json_t *root = json_side_file(builder, source_companion(source, FILE_OF_METADATA));
    use_groups(builder, json_object_get(root, "parallel_group_info"));
    use_arguments(builder, json_object_get(root, "distributed_args"));
    use_environment(builder, json_object_get(root, "ENV_VARIABLES"));
    json_decref(root);
}

void ascend_use_metadata(Builder *builder, const char *name, const char *json)
{
    const Identity *identity = builder_identity(builder);
    json_t *value = NULL;
    if (!strcmp(name, "parallel_group_info") && !builder_group_count(builder))
        use_groups(builder, value = json_side_text(builder, json, name));
    else if (!strcmp(name, "distributed_args") && !identity->world_size)
        use_arguments(builder, value = json_side_text(builder, json, name));
    else if (!strcmp(name, "ENV_VARIABLES") && !(identity->content & HAS_ENVIRONMENT))
        use_environment(builder, value = json_side_text(builder, json, name));
    json_decref(value);
}

void ascend_read_devices(Builder *builder, const Source *source, bool for_host)
{
    builder_mute(builder, true);
    VEC_EACH (file, source->companions) {
        if (file->role != FILE_OF_DEVICE)
            continue;
        json_t *root = json_side_file(builder, file->path);
        if (for_host && *text_in(root, "hostname"))
            builder_identity(builder)->host = intern(text_in(root, "hostname"));
        const json_t *chip = json_array_get(json_object_get(root, "DeviceInfo"), 0);
        builder_describe_device(
            builder,
            (DeviceRecord){.device = file->number,
                           .rank = count_in(root, "rank_id"),
                           .cores = {[CORE_CUBE] = (int32_t)max64(0, count_in(chip, "ai_core_num")),
                                     [CORE_VECTOR] = (int32_t)max64(0, count_in(chip, "aiv_num"))},
                           .limits = ascend_chip(count_in(chip, "ai_core_num"),
                                                 count_in(chip, "aic_frequency"))});
        json_decref(root);
    }
    builder_mute(builder, false);
}
