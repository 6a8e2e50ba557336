/* NVTX ranges: the user's, PyTorch's ops under emit_nvtx, and NCCL's calls with their payloads. */
#include "base/decimal.h"
#include "base/sort.h"
#include "model/gpu/names.h"
#include "model/gpu/nsys/state.h"
#include "model/limits.h"
#include "model/read/common_names.h"

#include <ctype.h>
#include <endian.h>

enum { EVENT_THREAD_NAME = 39, EVENT_PUSH_POP = 59, EVENT_START_END = 60 };

typedef enum { FIELD_COMMUNICATOR, FIELD_BYTES, FIELD_RANKS, FIELD_RANK, FIELD_COUNT } PayloadField;

static const struct {
    const char *name;
    size_t bytes;
} fields[FIELD_COUNT] = {[FIELD_COMMUNICATOR] = {"NCCL communicator ID", 8},
                         [FIELD_BYTES] = {"Message size [bytes]", 8},
                         [FIELD_RANKS] = {"No. of ranks", 4},
                         [FIELD_RANK] = {"Rank", 4}};

typedef struct {
    uint64_t values[FIELD_COUNT];
    bool has[FIELD_COUNT];
} Payload;

/* The communicator's id is above what JSON libraries hold, so the text is searched. */
static Payload payload_of_json(const char *json)
{
    Payload payload = {0};
    for (const char *at = strchr(json, '"'); at; at = strchr(at + 1, '"')) {
        for (size_t i = 0; i < FIELD_COUNT; i++) {
            if (starts_with(at + 1, fields[i].name) &&
                starts_with(at + 1 + strlen(fields[i].name), "\":")) {
                payload.values[i] = strtoull(at + strlen(fields[i].name) + 3, NULL, 10);
                payload.has[i] = true;
            }
        }
    }
    return payload;
}

static uint64_t little_endian(const uint8_t *bytes, size_t count)
{
    uint64_t value = 0;
    memcpy(&value, bytes, count);
    return le64toh(value);
}

/* It starts with four words: domain, schema, size, and where the payload begins. */
static Payload payload_of_blob(const NsysReader *reader, const uint8_t *blob, size_t size)
{
    enum { SCHEMA_AT = 8, OFFSET_AT = 24, HEAD_BYTES = 32 };
    Payload payload = {0};
    uint64_t start = size < HEAD_BYTES ? size : little_endian(blob + OFFSET_AT, 8);
    for (size_t i = 0; start < size && i < reader->payload_entries.count; i++) {
        const PayloadEntry *entry = &reader->payload_entries.items[i];
        size_t bytes = fields[entry->field].bytes;
        if ((uint64_t)entry->schema == little_endian(blob + SCHEMA_AT, 8) &&
            (uint64_t)entry->offset + bytes <= size - start) {
            payload.values[entry->field] = little_endian(blob + start + entry->offset, bytes);
            payload.has[entry->field] = true;
        }
    }
    return payload;
}

static void take_payload_entry(void *context, Row row)
{
    enum { MOST_ENTRIES = 1024 };
    NsysReader *reader = context;
    for (uint32_t field = 0; field < FIELD_COUNT; field++)
        if (!strcmp(text_of(row[1]), fields[field].name) &&
            reader->payload_entries.count < MOST_ENTRIES)
            VEC_PUSH(reader->payload_entries,
                     (PayloadEntry){.schema = sqlite3_value_int64(row[0]),
                                    .offset = clamp64(sqlite3_value_int64(row[2]), 0, INT32_MAX),
                                    .field = field});
}

/* NONE if it says nothing of a collective. A process's rank is that in its largest communicator. */
static uint32_t note_of(NsysProcess *process, Payload payload)
{
    const uint64_t *values = payload.values;
    Str id =
        payload.has[FIELD_COMMUNICATOR]
            ? intern_format("communicator %016llx", (unsigned long long)values[FIELD_COMMUNICATOR])
            : 0;
    if (payload.has[FIELD_RANK] && values[FIELD_RANK] < values[FIELD_RANKS] &&
        values[FIELD_RANKS] <= MAX_RANK_ID + 1) {
        GpuGroup *group = id ? gpu_group(&process->events, id) : &(GpuGroup){0};
        group->size = (int32_t)values[FIELD_RANKS];
        group->own_index = (int32_t)values[FIELD_RANK];
        if (group->size > process->world_size) {
            process->world_size = group->size;
            process->rank = group->own_index;
        }
    }
    return payload.has[FIELD_BYTES]
               ? gpu_add_note(
                     &process->events,
                     (CommNote){.group = id, .bytes = (int64_t)(values[FIELD_BYTES] & INT64_MAX)})
               : NONE;
}

/* "[[4, 512], []], ..." becomes "4,512;". A list of tensors is left empty. */
static Str shapes_of(Text *shapes, const char *at)
{
    int depth = 0;
    bool has_size = false;
    text_clear(shapes);
    do {
        depth += (*at == '[') - (*at == ']');
        has_size |= depth == 2 && isdigit((unsigned char)*at);
        if (depth == 1 && *at == ',')
            text_add_bytes(shapes, ";", 1);
        else if (depth == 2 && (isdigit((unsigned char)*at) || (*at == ',' && at[-1] != ']')))
            text_add_bytes(shapes, at, 1);
    } while (*at++ && depth > 0);
    return has_size ? intern_bytes(shapes->bytes, shapes->length) : 0;
}

#define SIZES ", sizes = "

/* emit_nvtx writes "aten::mm, seq = 7, op_id = 9, sizes = [[4, 512], []]". */
void name_range(NsysReader *reader, NsysProcess *process, GpuCall *call, const char *text)
{
    const char *end = strchr(text, ',');
    while (end && !starts_with(end, ", op_id = ") && !starts_with(end, ", seq = ") &&
           !starts_with(end, SIZES))
        end = strchr(end + 1, ',');
    call->name = end ? intern_bytes(text, (size_t)(end - text)) : intern(text);
    const char *name = str_text(call->name);
    const char *sizes = end ? strchr(end, '[') : NULL;
    sizes = sizes && sizes - end >= (ptrdiff_t)strlen(SIZES) &&
                    starts_with(sizes - strlen(SIZES), SIZES)
                ? sizes
                : NULL;
    if (end && starts_with(end, ", seq = "))
        call->sequence =
            (int32_t)clamp64(strtoll(end + strlen(", seq = "), NULL, 10), -1, INT32_MAX);
    call->shapes = sizes ? shapes_of(&reader->scratch, sizes) : 0;
    /* An op with a namespace or a sequence number is PyTorch's; another is its record_function. */
    bool is_op = call->sequence >= 0 || starts_with(name, "aten::") ||
                 gpu_is_framework_range(name) || (end && strstr(name, "::"));
    call->layer = is_op ? LAYER_FRAMEWORK : LAYER_RANGE;
    process->has_torch_ranges |= end || starts_with(name, "aten::");
    if (!starts_with(name, "nccl") || classify_comm_kind(name) == COMM_OTHER) {
        call->note = NONE;
        return;
    }
    if (call->note == NONE)
        call->note = gpu_add_note(&process->events, (CommNote){0});
    process->events.notes.items[call->note].name = call->name;
}

/* Whether a range lies between two runtime calls. Ranges mostly come in order of start. */
static bool is_idle(NsysProcess *process, Span span)
{
    const RuntimeCall *calls = process->events.runtime.items;
    size_t count = process->events.runtime.count;
    size_t at = process->next_runtime;
    for (size_t near = at + 4; at < min_size(near, count) && calls[at].span.start < span.start;)
        at++;
    if ((at && calls[at - 1].span.start >= span.start) ||
        (at < count && calls[at].span.start < span.start))
        at = FIRST_FROM(calls, count, span.start, span.start);
    process->next_runtime = at;
    return at && (at == count || calls[at].span.start > span.end);
}

static void take_range(void *context, Row row)
{
    enum { BLOB, JSON, START, END, TYPE, THREAD, TEXT, TEXT_ID };
    NsysReader *reader = context;
    int64_t thread = sqlite3_value_int64(row[THREAD]);
    int64_t type = sqlite3_value_int64(row[TYPE]);
    NsysProcess *process = nsys_process(reader, thread);
    const char *text = process ? text_of(row[TEXT]) : "";
    if (type == EVENT_THREAD_NAME && starts_with(text, "MPI Rank "))
        process->rank = small_number(text + strlen("MPI Rank "));
    if (!process || (type != EVENT_PUSH_POP && type != EVENT_START_END) ||
        sqlite3_value_type(row[END]) == SQLITE_NULL)
        return;
    GpuCall call = GPU_CALL;
    call.span = (Span){sqlite3_value_int64(row[START]), sqlite3_value_int64(row[END])};
    call.thread = thread & 0xffffff;
    if (reader->wants_only_ops && starts_with(text, "aten::") && is_idle(process, call.span)) {
        process->has_torch_ranges = true;
        return;
    }
    if (sqlite3_value_type(row[JSON]) == SQLITE_TEXT && *text_of(row[JSON]))
        call.note = note_of(process, payload_of_json(text_of(row[JSON])));
    else if (sqlite3_value_type(row[BLOB]) == SQLITE_BLOB)
        call.note = note_of(process, payload_of_blob(reader, sqlite3_value_blob(row[BLOB]),
                                                     (size_t)sqlite3_value_bytes(row[BLOB])));
    if (*text) {
        name_range(reader, process, &call, text);
    } else {
        call.name = nsys_string_id(reader, row[TEXT_ID]);
        call.layer = LAYER_UNNAMED_RANGE;
    }
    VEC_PUSH(process->events.calls, call);
}

void read_ranges(NsysReader *reader)
{
    database_scan(reader->database, "NVTX_PAYLOAD_SCHEMA_ENTRIES", "schemaId name offset",
                  take_payload_entry, reader);
    database_scan(reader->database, "NVTX_EVENTS",
                  "binaryData jsonText start end eventType globalTid text textId", take_range,
                  reader);
}
