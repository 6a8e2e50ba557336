/* memory_record.csv and operator_memory.csv. Their KB and MB are binary. */
#include "model/ascend/names.h"
#include "model/ascend/text/state.h"
#include "model/read/csv_table.h"

enum { SAMPLE_COMPONENT, SAMPLE_TIME, SAMPLE_ALLOCATED, SAMPLE_RESERVED, SAMPLE_DEVICE };

static const char *const sample_names[] = {[SAMPLE_COMPONENT] = "Component",
                                           [SAMPLE_TIME] = "Timestamp(us)",
                                           [SAMPLE_ALLOCATED] = "Total Allocated(MB)",
                                           [SAMPLE_RESERVED] = "Total Reserved(MB)",
                                           [SAMPLE_DEVICE] = "Device Type"};

/* "NPU:4" */
static int32_t device_in(const char *text)
{
    return strchr(text, ':') ? small_number(strchr(text, ':') + 1) : -1;
}

/* -1 if the text is no amount. */
static int64_t bytes_of(const char *text, int unit_bits)
{
    char *end = NULL;
    double amount = strtod(text, &end);
    return end == text || *end ? -1 : max64(-1, rounded(amount * (1 << unit_bits)));
}

static bool take_device(void *context, const char *const *cells, size_t line)
{
    (void)line;
    *(int32_t *)context = device_in(cells[0]);
    return false;
}

int32_t read_memory_device(TextReader *reader)
{
    const char *path = source_companion(reader->source, FILE_OF_MEMORY);
    int32_t device = -1;
    CsvScan scan = {.names = &sample_names[SAMPLE_DEVICE],
                    .count = 1,
                    .handler = take_device,
                    .context = &device};
    Error cause;
    if (path && !csv_scan(path, &scan, reader->progress, &(bool){false}, &cause))
        note_problem(reader, path, &cause);
    return device;
}

typedef struct {
    Builder *builder;
    Error damage;
} MemoryRows;

/* False if a spreadsheet has rounded it. */
static bool check_time(MemoryRows *rows, const char *cell, size_t line)
{
    return !strpbrk(cell, "eE,") ||
           error_set(&rows->damage, "its times have become like %.30s (row %zu)", cell, line);
}

static bool take_sample(void *context, const char *const *cells, size_t line)
{
    MemoryRows *rows = context;
    if (!check_time(rows, cells[SAMPLE_TIME], line))
        return false;
    if (!strcmp(cells[SAMPLE_COMPONENT], FRAMEWORKS_POOL))
        builder_memory(rows->builder, device_in(cells[SAMPLE_DEVICE]),
                       (MemorySample){.time = nanoseconds_of_us(cells[SAMPLE_TIME]),
                                      .allocated = bytes_of(cells[SAMPLE_ALLOCATED], 20),
                                      .reserved = bytes_of(cells[SAMPLE_RESERVED], 20)});
    return true;
}

enum { BLOCK_OP, BLOCK_SIZE, BLOCK_START, BLOCK_END, BLOCK_DEVICE };

static bool take_block(void *context, const char *const *cells, size_t line)
{
    MemoryRows *rows = context;
    if (!check_time(rows, cells[BLOCK_START], line))
        return false;
    /* A block from before the capture has no allocation time: it was alive from the start. */
    builder_allocation(rows->builder, device_in(cells[BLOCK_DEVICE]),
                       (Allocation){.start = max64(0, nanoseconds_of_us(cells[BLOCK_START])),
                                    .end = nanoseconds_of_us(cells[BLOCK_END]),
                                    .bytes = bytes_of(cells[BLOCK_SIZE], 10),
                                    .op = intern(cells[BLOCK_OP])});
    return true;
}

static void read_rows(TextReader *reader, AscendFile role, CsvScan scan)
{
    const char *path = source_companion(reader->source, role);
    MemoryRows rows = {.builder = reader->builder};
    bool is_cut = false;
    scan.context = &rows;
    if (path && (!csv_scan(path, &scan, reader->progress, &is_cut, &rows.damage) ||
                 *rows.damage.message || is_cut))
        note_problem(reader, path, is_cut ? &(Error){CUT_ROW} : &rows.damage);
}

void read_memory_csvs(TextReader *reader)
{
    static const char *const block_names[] = {[BLOCK_OP] = "Name",
                                              [BLOCK_SIZE] = "Size(KB)",
                                              [BLOCK_START] = "Allocation Time(us)",
                                              [BLOCK_END] = "Release Time(us)",
                                              [BLOCK_DEVICE] = "Device Type"};
    read_rows(reader, FILE_OF_MEMORY,
              (CsvScan){.names = sample_names,
                        .count = COUNT_OF(sample_names),
                        .required = SAMPLE_DEVICE,
                        .handler = take_sample});
    if (builder_wants(reader->builder, DEPTH_HOST))
        read_rows(reader, FILE_OF_ALLOCATIONS,
                  (CsvScan){.names = block_names,
                            .count = COUNT_OF(block_names),
                            .required = BLOCK_END,
                            .handler = take_block});
}
