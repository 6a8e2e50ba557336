/* Device memory and the cores' clock over time. */
#include "analysis/rank/memory_use.h"
#include "ui/tables/tables.h"

typedef struct {
    Place place;
    StepMemory use;
} MemoryRow;

static bool build_memory(Table *table, Error *error)
{
    (void)error;
    StepMemory *steps = memory_by_step(table->trace);
    for (uint32_t step = 0; step < table->trace->steps.count; step++)
        if (table_has_step(table, table->scope.rank, step) && is_known(steps[step].peak))
            table_add(table, &(MemoryRow){{table->scope.rank, step, NONE, NONE}, steps[step]});
    free(steps);
    return true;
}

#define USE(field) offsetof(MemoryRow, use) + offsetof(StepMemory, field)

static const Column memory_columns[] = {
    RANK_COLUMN,
    STEP_COLUMN,
    {.key = "min_allocated_bytes",
     .title = "Least",
     .type = TYPE_BYTES,
     .fit = FIT_80,
     .help = "The least that PyTorch's allocator had handed out in the step.",
     .argument = USE(min)},
    {.key = "peak_allocated_bytes",
     .title = "Peak",
     .type = TYPE_BYTES,
     .fit = FIT_ALWAYS,
     .help = "The most.",
     .argument = USE(peak)},
    {.key = "end_allocated_bytes",
     .title = "At the end",
     .type = TYPE_BYTES,
     .fit = FIT_80,
     .help = "At the step's last sample.",
     .argument = USE(last)},
    {.key = "growth_bytes",
     .title = "Growth",
     .type = TYPE_BYTES,
     .fit = FIT_ALWAYS,
     .help = "That, less the same of the step before.",
     .argument = USE(growth)},
    {.key = "reserved_bytes",
     .title = "Reserved",
     .type = TYPE_BYTES,
     .fit = FIT_ALWAYS,
     .help = "The most that the allocator held from the driver.",
     .argument = USE(reserved)},
};

const TableDef memory_table = {
    .name = "memory",
    .title = "Memory",
    .help = "Allocated and reserved memory, and its growth from step to step",
    COLUMNS(memory_columns),
    .row_size = sizeof(MemoryRow),
    .origin = FROM_DETAIL,
    .needs = HAS_MEMORY,
    .build = build_memory,
    .place = place_first,
    .top = "peak_allocated_bytes"};

typedef struct {
    Place place;
    MemoryHolder holder;
    double share;
} PeakRow;

static bool build_peak(Table *table, Error *error)
{
    (void)error;
    MemoryPeak peak = memory_peak(table->trace, &table->steps);
    if (!is_known(peak.bytes))
        return true;
    int64_t total = 0;
    VEC_EACH (holder, peak.holders) {
        table_add(table, &(PeakRow){.place = {table->scope.rank, peak.step, NONE, NONE},
                                    .holder = *holder,
                                    .share = ratio_of(holder->bytes, peak.bytes)});
        total += holder->bytes;
    }
    VEC_FREE(peak.holders);
    table->note =
        intern_format("The peak is %s: %s from these ops, the rest from before the capture.",
                      bytes_text(peak.bytes).text, bytes_text(total).text);
    return true;
}

static const Column peak_columns[] = {
    RANK_COLUMN,
    STEP_COLUMN,
    {.key = "name",
     .title = "Allocated by",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "The op that asked for the blocks.",
     .argument = offsetof(PeakRow, holder.op)},
    {.key = "count",
     .title = "Blocks",
     .type = TYPE_COUNT,
     .fit = FIT_80,
     .help = "Its blocks alive at the peak.",
     .argument = offsetof(PeakRow, holder.blocks)},
    {.key = "bytes",
     .title = "Bytes",
     .type = TYPE_BYTES,
     .fit = FIT_ALWAYS,
     .help = "Their size.",
     .argument = offsetof(PeakRow, holder.bytes)},
    {.key = "never_released_bytes",
     .title = "Never freed",
     .type = TYPE_BYTES,
     .fit = FIT_80,
     .help = "The part still alive when the capture ended.",
     .argument = offsetof(PeakRow, holder.never_released)},
    {.key = "bar",
     .title = "",
     .type = TYPE_BAR,
     .fit = FIT_80,
     .help = "Share of the peak.",
     .argument = offsetof(PeakRow, share)},
};

const TableDef memory_peak_table = {.name = "memory-peak",
                                    .title = "Memory peak",
                                    .help = "The ops whose memory is alive at the peak",
                                    COLUMNS(peak_columns),
                                    .row_size = sizeof(PeakRow),
                                    .origin = FROM_DETAIL,
                                    .needs = HAS_MEMORY,
                                    .build = build_peak,
                                    .place = place_first,
                                    .order = "bytes"};

typedef struct {
    Place place;
    int64_t start, length, megahertz;
} ClockRow;

static bool build_clock(Table *table, Error *error)
{
    (void)error;
    const DeviceTrace *trace = table->trace;
    ClockRow *run = NULL;
    VEC_EACH (sample, trace->frequency) {
        if (run)
            run->length = sample->time - run->start;
        if (!run || run->megahertz != sample->megahertz)
            run = table_add(table, &(ClockRow){.place = {table->scope.rank, NONE, NONE, NONE},
                                               .start = sample->time,
                                               .length = UNKNOWN,
                                               .megahertz = sample->megahertz});
    }
    return true;
}

static Value get_clock_start(const Table *table, const void *row, size_t argument)
{
    (void)argument;
    return stamp_value(table, table->scope.rank, ((const ClockRow *)row)->start);
}

static const Column clock_columns[] = {
    RANK_COLUMN,
    {.key = "start_ns",
     .title = "Start",
     .type = TYPE_STAMP,
     .fit = FIT_ALWAYS,
     .help = START_HELP,
     .get = get_clock_start},
    {.key = "duration_us",
     .title = "Duration",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "Until the clock next changes, or was last sampled.",
     .argument = offsetof(ClockRow, length)},
    {.key = "mhz",
     .title = "MHz",
     .type = TYPE_COUNT,
     .fit = FIT_ALWAYS,
     .help = "The cores' clock.",
     .argument = offsetof(ClockRow, megahertz)},
};

const TableDef clock_table = {.name = "clock",
                              .title = "Clock",
                              .help = "The cores' frequency over the whole capture",
                              COLUMNS(clock_columns),
                              .row_size = sizeof(ClockRow),
                              .origin = FROM_OPS,
                              .needs = HAS_CLOCK,
                              .build = build_clock,
                              .place = place_first,
                              .top = "duration_us"};
