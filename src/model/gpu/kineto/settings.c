/* The keys of a trace beside its events. */
#include "base/decimal.h"
#include "model/gpu/kineto/state.h"
#include "model/limits.h"

GpuGroup *kineto_group(KinetoReader *reader, const char *name)
{
    return gpu_group(&reader->process, intern_format("group %s", name));
}

static void end_group(KinetoReader *reader)
{
    const char *ranks = text_string(&reader->group_ranks);
    if (reader->group.id) {
        GpuGroup *group = kineto_group(reader, str_text(reader->group.id));
        group->label = reader->group.label;
        group->size = reader->group.size;
        /* An on-demand trace has the list as one string. */
        group->members = *ranks ? intern_format(*ranks == '[' ? "%s" : "[%s]", ranks) : 0;
    }
    reader->group = (GpuGroup){0};
    text_clear(&reader->group_ranks);
}

static void take_distributed(KinetoReader *reader, const char *key, const char *text)
{
    if (!text) {
        end_group(reader);
    } else if (!strcmp(key, "rank")) {
        reader->rank = small_number(text);
    } else if (!strcmp(key, "world_size")) {
        reader->world_size = small_number(text);
    } else if (!strcmp(key, "pg_name")) {
        reader->group.id = intern(text);
    } else if (!strcmp(key, "pg_desc")) {
        reader->group.label = intern(text);
    } else if (!strcmp(key, "pg_size")) {
        reader->group.size = small_number(text);
    } else if (!strcmp(key, "ranks") && reader->group_ranks.length < MAX_STRING_BYTES) {
        text_separate(&reader->group_ranks, ",");
        text_add(&reader->group_ranks, text);
    }
}

static void take_device(KinetoReader *reader, const char *key, const char *text)
{
    if (!text) {
        if (reader->chips.count < MAX_DEVICES_PER_FILE)
            VEC_PUSH(reader->chips, reader->chip);
        reader->chip = (KinetoChip){0};
    } else if (!strcmp(key, "name")) {
        reader->chip.name = intern(text);
        reader->is_rocm |= starts_with(text, "AMD");
    } else if (!strcmp(key, "totalGlobalMem")) {
        reader->chip.memory_bytes = decimal_scaled(text, 0);
    } else if (!strcmp(key, "numSms")) {
        reader->chip.cores = (int32_t)max64(0, small_number(text));
    }
}

void kineto_take_setting(void *context, const char *section, const char *key, const char *text)
{
    KinetoReader *reader = context;
    if (!strcmp(section, "distributedInfo"))
        take_distributed(reader, key, text);
    else if (!strcmp(section, "deviceProperties"))
        take_device(reader, key, text);
    else if (text && !strcmp(section, "baseTimeNanoseconds"))
        reader->process.origin = clamp64(decimal_scaled(text, 0), 0, INT64_MAX / 4);
    else if (text && !strcmp(section, "host_name"))
        reader->host = intern(text);
    else if (!strcmp(section, "simulated"))
        reader->is_simulated = true;
    else
        reader->is_rocm |= !strcmp(section, "hip_runtime_version");
}
