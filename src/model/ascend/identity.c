/* Which rank, host and steps a file holds. */
#include "model/ascend/reader.h"

#include "base/sort.h"
#include "model/limits.h"

static void take_host(void *context, Row row)
{
    Identity *identity = context;
    identity->host_id = strcmp(text_of(row[0]), "0") ? intern(text_of(row[0])) : 0;
    identity->host = intern(text_of(row[1]));
}

static void take_chip(void *context, Row row)
{
    Identity *identity = context;
    if (strcmp(text_of(row[0]), "UNKNOWN") != 0)
        identity->chip = intern(text_of(row[0]));
}

static void take_rank(void *context, Row row)
{
    Reader *reader = context;
    DeviceInfo info = {.rank = small_id(row[0]), .device = small_id(row[1])};
    if (info.rank > MAX_RANK_ID)
        database_refuse(reader->database, "its rank is above the limit of 1,048,575");
    if (reader->identity.rank < 0)
        reader->identity.rank = info.rank;
    if (reader->devices.count < MAX_DEVICES_PER_FILE)
        VEC_PUSH(reader->devices, info);
}

static void take_session(void *context, Row row)
{
    if (sqlite3_value_int64(row[1]) - sqlite3_value_int64(row[0]) == SECOND * 30 * 60)
        reader_remark(context, "the job was killed while capturing, so its end may be missing");
}

void read_identity(Reader *reader)
{
    Identity *identity = &reader->identity;
    *identity = (Identity){.rank = -1, .device = -1, .level = -1};
    Database *database = reader->database;
    database_scan(database, "HOST_INFO", "hostUid hostName", take_host, identity);
    database_scan(database, "NPU_INFO", "name", take_chip, identity);
    database_scan(database, "RANK_DEVICE_MAP", "rankId|rank_id deviceId|device_id", take_rank,
                  reader);
    database_scan(database, "SESSION_TIME_INFO", "startTimeNs endTimeNs", take_session, reader);
    if (identity->rank < 0)
        identity->rank = source_named_rank(reader->source);
}

static void add_step(Reader *reader, int64_t id, Row span)
{
    Step step = {id, sqlite3_value_int64(span[0]), sqlite3_value_int64(span[1])};
    if (reader->steps.count == MAX_STEPS)
        database_refuse(reader->database, "holds more steps than the limit of 1,000,000");
    else if (accept_span(reader, step.start, step.end))
        VEC_PUSH(reader->steps, step);
}

static void take_step(void *context, Row row)
{
    add_step(context, integer_or(row[2], UNKNOWN), row);
}

static const char step_prefix[] = "ProfilerStep#";

static void take_step_call(void *context, Row row)
{
    Reader *reader = context;
    uint32_t name = id_map_index(&reader->strings.by_id, integer_or(row[2], -1));
    const char *text =
        name == NONE ? "" : string_text(&reader->strings, &reader->strings.entries.items[name]);
    if (starts_with(text, step_prefix))
        add_step(reader, strtoll(text + strlen(step_prefix), NULL, 10), row);
}

void read_steps(Reader *reader)
{
    Database *database = reader->database;
    const Text *names = &reader->strings.bytes;
    /* The oldest torch_npu has no table of steps, and markers can stand in for it. */
    if (!database_scan(database, "STEP_TIME", "startNs endNs id", take_step, reader) &&
        memmem(names->bytes, names->length, step_prefix, strlen(step_prefix)) &&
        !database_scan(database, "PYTORCH_API", "startNs endNs name", take_step_call, reader))
        database_scan(database, "MSTX_EVENTS", "startNs endNs message", take_step_call, reader);
    VEC_SORT_BY(reader->steps, start);
    size_t kept = 0;
    VEC_EACH (step, reader->steps)
        if (!kept || step->id != reader->steps.items[kept - 1].id)
            reader->steps.items[kept++] = *step;
    reader->steps.count = kept;
    if (kept)
        reader->identity.content |= HAS_STEPS;
}
