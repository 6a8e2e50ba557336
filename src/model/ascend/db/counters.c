/* Sampled values: the clock, pipe counters and memory use. */
#include "model/ascend/db/state.h"
#include "model/ascend/names.h"

static void take_clock(void *context, Row row)
{
    /* A chip of two dies reports each; one is enough. */
    if (small_id(row[3]) <= 0)
        builder_clock(context, small_id(row[0]),
                      (ClockSample){sqlite3_value_int64(row[1]), small_id(row[2])});
}

void read_clock(DbReader *reader)
{
    database_scan(reader->database, "AICORE_FREQ", "deviceId timestampNs freq dieId", take_clock,
                  reader->builder);
}

static void take_counter(void *context, Row row)
{
    DbReader *reader = context;
    FileString *name = strings_find(&reader->strings, sqlite3_value_int64(row[2]));
    if (name->memo == NONE)
        name->memo = (uint32_t)(ascend_pipe(string_text(&reader->strings, name)) + 1);
    if (!name->memo)
        return;
    int64_t task = sqlite3_value_int64(row[1]);
    int64_t entry = id_map_get(&reader->tasks, task);
    if (is_known(entry) && (entry & (ENTRY_COMM | ENTRY_SEEN)) == ENTRY_SEEN)
        builder_counter(reader->builder, (uint32_t)(entry >> ENTRY_BITS), narrow_id(task),
                        name->memo - 1, sqlite3_value_double(row[0]));
}

void read_pipes(DbReader *reader)
{
    strings_forget(&reader->strings);
    database_scan(reader->database, "TASK_PMU_INFO", "value globalTaskId name", take_counter,
                  reader);
}

static void take_memory_sample(void *context, Row row)
{
    DbReader *reader = context;
    if (!strcmp(str_text(shelf_string(reader->framework, row[0])), FRAMEWORKS_POOL))
        builder_memory(reader->builder, small_id(row[4]),
                       (MemorySample){.time = sqlite3_value_int64(row[1]),
                                      .allocated = integer_or(row[2], -1),
                                      .reserved = integer_or(row[3], -1)});
}

static void take_allocation(void *context, Row row)
{
    DbReader *reader = context;
    /* A block from before the capture has no allocation time: it was alive from the start. */
    builder_allocation(reader->builder, small_id(row[4]),
                       (Allocation){.start = sqlite3_value_int64(row[2]),
                                    .end = integer_or(row[3], UNKNOWN),
                                    .bytes = sqlite3_value_int64(row[1]),
                                    .op = shelf_string(reader->framework, row[0])});
}

void read_memory(DbReader *reader)
{
    database_scan(reader->framework.database, "MEMORY_RECORD",
                  "component timestamp|time_stamp totalAllocated|total_allocated "
                  "totalReserved|total_reserved deviceId|device_id",
                  take_memory_sample, reader);
    if (is_full_read(reader))
        database_scan(
            reader->framework.database, "OP_MEMORY",
            "name size allocationTime|allocation_time releaseTime|release_time deviceId|device_id",
            take_allocation, reader);
}
