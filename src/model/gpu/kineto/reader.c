#include "model/gpu/kineto/reader.h"

#include "model/gpu/chips.h"
#include "model/gpu/hand_over.h"
#include "model/gpu/kineto/state.h"
#include "model/gpu/names.h"
#include "model/gpu/platform.h"
#include "model/limits.h"
#include "model/read/byte_stream.h"

#include <ctype.h>

/* The TensorBoard handler's names are HOST_PID.TIME and this. */
static const char own_suffix[] = ".pt.trace.json";

static bool is_named_json(const char *name)
{
    return ends_with(name, ".json") || ends_with(name, ".json.gz");
}

static bool looks_like_a_trace(const char *path)
{
    char start[64 << 10]; /* a wrapper may put its own keys first */
    stream_peek(path, start, sizeof start);
    return start[strspn(start, " \t\r\n")] == '{' &&
           (strstr(start, "\"traceEvents\"") || strstr(start, "\"deviceProperties\"") ||
            strstr(start, "\"distributedInfo\""));
}

/* 0 if the name has none. The user may have chosen another word. */
static Str host_in(const char *name)
{
    const char *end = strstr(name, own_suffix);
    for (const char *separator = "._"; end && *separator; separator++) {
        const char *digits = end;
        while (digits > name && isdigit((unsigned char)digits[-1]))
            digits--;
        end = digits < end && digits > name && digits[-1] == *separator ? digits - 1 : NULL;
    }
    return end ? intern_bytes(name, (size_t)(end - name)) : 0;
}

static bool claim_file(const Reader *self, Folder *folder, const char *path, Sources *sources)
{
    (void)folder;
    const char *name = basename(path);
    bool is_trace = is_named_json(name) && !strstr(name, "trace_view") &&
                    (strstr(name, own_suffix) || looks_like_a_trace(path));
    if (is_trace)
        VEC_PUSH(*sources, (Source){.reader = self,
                                    .path = xstrdup(path),
                                    .named_rank = gpu_rank_in_name(name),
                                    .worker = host_in(name),
                                    .expected = true});
    return is_trace;
}

static void claim_folder(const Reader *self, Folder *folder, Sources *sources)
{
    if (sources->count) /* its JSON files are another profiler's */
        return;
    VEC_EACH (entry, folder->entries) {
        if (entry->is_folder || !is_named_json(entry->name))
            continue;
        char *path = folder_path(folder, entry->name);
        claim_file(self, folder, path, sources);
        free(path);
    }
}

static void identify(const KinetoReader *reader, const Source *source, Builder *builder)
{
    Identity *identity = builder_begin(builder, reader->is_rocm ? &rocm_platform : &cuda_platform);
    identity->producer = GPU_BY_KINETO;
    identity->rank = reader->rank >= 0 ? reader->rank : source->named_rank;
    identity->started =
        is_known(reader->started) ? reader->started + reader->process.origin : UNKNOWN;
    identity->simulated = reader->is_simulated;
    identity->has_memory_records = reader->has_memory_records;
    identity->world_size = (int32_t)max64(0, reader->world_size);
    identity->host = reader->host ? reader->host : source->worker;
    if (identity->rank > MAX_RANK_ID || identity->world_size > MAX_RANK_ID + 1)
        builder_refuse(builder, "its rank is above the limit of 1,048,575");
    if (!reader->chips.count || !reader->process.ops.count)
        return;
    /* ROCm numbers its GPUs after the host's processors. */
    int32_t device = reader->process.ops.items->device;
    const KinetoChip *chip =
        &reader->chips.items[device >= 0 && (size_t)device < reader->chips.count ? device : 0];
    identity->chip = chip->name;
    builder_describe_device(
        builder,
        (DeviceRecord){.device = device,
                       .rank = -1,
                       .cores[CORE_CUBE] = chip->cores,
                       .limits = gpu_chip(str_text(chip->name), chip->cores, chip->memory_bytes)});
}

static ReadStatus read_source(const Source *source, const ReadRequest *request, Builder *builder,
                              Error *error)
{
    if (request->deeper_if_cheap) /* a second pass would parse every byte again */
        builder_deepen(builder, DEPTH_COUNTERS);
    KinetoReader reader = {.wants_memory = builder_wants(builder, DEPTH_MEMORY),
                           .wants_frames = builder_wants(builder, DEPTH_HOST),
                           .rank = -1,
                           .world_size = -1,
                           .started = UNKNOWN};
    size_t lost = 0;
    bool is_whole = kineto_read_events(&reader, source->path, request->progress, &lost, error);
    bool is_usable = !is_cancelled(request->progress) && (is_whole || reader.process.ops.count);
    if (is_usable) {
        identify(&reader, source, builder);
        if (!is_whole)
            builder_fall_short(
                builder, source->path,
                str_text(intern_format("%s; the events before that were kept", error->message)));
        if (lost)
            builder_remark(builder, "up to %zu event%s lost to invalid JSON", lost, plural(lost));
        gpu_hand_over(&reader.process, source->step_marker, builder);
    }
    gpu_process_free(&reader.process);
    VEC_FREE(reader.chips);
    text_free(&reader.group_ranks);
    return is_usable ? READ_OK : READ_FAILED;
}

const Reader kineto_reader = {.looks_for = "PyTorch trace (*.json, *.json.gz)",
                              .claim_folder = claim_folder,
                              .claim_file = claim_file,
                              .read = read_source};
