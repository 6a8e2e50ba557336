/* Device memory and the AI Core clock over time. */
#include "ui/tables/tables.h"

#include "analysis/memory_use.h"
#include "base/key_index.h"

typedef struct {
    Place place;
    StepMemory use;
} MemoryRow;

static bool build_memory(Table *table, Error *error)
{
    (void)error;
    StepMemory *steps = memory_by_step(table->trace);
    for (uint32_t step = 0; step < table->trace->steps.count; step++)
        if (table_has_step(table, table->scope.rank, step) && known(steps[step].peak))
            table_add(table, &(MemoryRow){{table->scope.rank, step, NONE, NONE}, steps[step]});
    free(steps);
    return true;
}

#define USE(field) offsetof(MemoryRow, use) + offsetof(StepMemory, field), NULL

static const Column memory_columns[] = {
    RANK_COLUMN,
    STEP_COLUMN,
    {"min_allocated_bytes", "Least", TYPE_BYTES, FIT_80,
     "The least that PyTorch's allocator had handed out in the step.", USE(least)},
    {"peak_allocated_bytes", "Peak", TYPE_BYTES, FIT_ALWAYS, "The most.", USE(peak)},
    {"end_allocated_bytes", "At the end", TYPE_BYTES, FIT_80, "At the step's last sample.",
     USE(last)},
    {"growth_bytes", "Growth", TYPE_BYTES, FIT_ALWAYS, "That, less the same of the step before.",
     USE(growth)},
    {"reserved_bytes", "Reserved", TYPE_BYTES, FIT_ALWAYS,
     "The most that the allocator held from the driver.", USE(reserved)},
};

const TableDef memory_table = {"memory",
                               "Memory",
                               "Allocated and reserved memory, and its growth from step to step",
                               COLUMNS(memory_columns),
                               sizeof(MemoryRow),
                               FROM_DETAIL,
                               HAS_MEMORY,
                               build_memory,
                               place_first,
                               .top = "peak_allocated_bytes"};

typedef struct {
    Place place;
    Str op;
    int64_t blocks, bytes, never_released;
    double share;
} PeakRow;

static StepMemory highest_step(const Table *table, uint32_t *index)
{
    StepMemory *steps = memory_by_step(table->trace);
    StepMemory highest = {.peak = UNKNOWN};
    for (uint32_t step = 0; step < table->trace->steps.count; step++) {
        if (table_has_step(table, table->scope.rank, step) && steps[step].peak > highest.peak) {
            highest = steps[step];
            *index = step;
        }
    }
    free(steps);
    return highest;
}

static bool build_peak(Table *table, Error *error)
{
    (void)error;
    Place place = {table->scope.rank, NONE, NONE, NONE};
    StepMemory use = highest_step(table, &place.step);
    if (!known(use.peak))
        return true;
    KeyIndex ops = {0};
    int64_t total = 0;
    VEC_EACH (block, table->trace->allocations) {
        if (block->start > use.peak_time || (known(block->end) && block->end <= use.peak_time))
            continue;
        uint32_t index = key_index_add(&ops, &block->op, sizeof block->op);
        PeakRow *row = index < table->count
                           ? (PeakRow *)(void *)table->rows + index
                           : table_add(table, &(PeakRow){.place = place, .op = block->op});
        row->blocks++;
        row->bytes += block->bytes;
        row->never_released += known(block->end) ? 0 : block->bytes;
        row->share = ratio_of(row->bytes, use.peak);
        total += block->bytes;
    }
    key_index_free(&ops);
    table->note = intern_format(
        "At the peak %s are allocated: %s by these ops, the rest before the capture began.",
        bytes_text(use.peak).text, bytes_text(total).text);
    return true;
}

static const Column peak_columns[] = {
    RANK_COLUMN,
    STEP_COLUMN,
    {"name", "Allocated by", TYPE_TEXT, FIT_ALWAYS, "The op that asked for the blocks.",
     offsetof(PeakRow, op), NULL},
    {"count", "Blocks", TYPE_COUNT, FIT_80, "Its blocks alive at the peak.",
     offsetof(PeakRow, blocks), NULL},
    {"bytes", "Bytes", TYPE_BYTES, FIT_ALWAYS, "Their size.", offsetof(PeakRow, bytes), NULL},
    {"never_released_bytes", "Never freed", TYPE_BYTES, FIT_80,
     "The part still alive when the capture ended.", offsetof(PeakRow, never_released), NULL},
    {"bar", "", TYPE_BAR, FIT_80, "Share of the peak.", offsetof(PeakRow, share), NULL},
};

const TableDef memory_peak_table = {"memory-peak",
                                    "Memory peak",
                                    "The ops whose memory is alive at the peak",
                                    COLUMNS(peak_columns),
                                    sizeof(PeakRow),
                                    FROM_DETAIL,
                                    HAS_MEMORY,
                                    build_peak,
                                    place_first,
                                    .order = "bytes"};

typedef struct {
    Place place;
    int64_t start, length, megahertz;
} ClockRow;

static bool build_clock(Table *table, Error *error)
{
    (void)error;
    const Trace *trace = table->trace;
    ClockRow *run = NULL;
    VEC_EACH (sample, trace->clock) {
        if (run)
            run->length = sample->time - run->start;
        if (!run || run->megahertz != sample->megahertz)
            run = table_add(table, &(ClockRow){{table->scope.rank, NONE, NONE, NONE},
                                               sample->time,
                                               UNKNOWN,
                                               sample->megahertz});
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
    {"start_ns", "Start", TYPE_STAMP, FIT_ALWAYS, START_HELP, 0, get_clock_start},
    {"duration_us", "Duration", TYPE_TIME, FIT_ALWAYS,
     "Until the clock next changes, or was last sampled.", offsetof(ClockRow, length), NULL},
    {"mhz", "MHz", TYPE_COUNT, FIT_ALWAYS, "The AI Core clock.", offsetof(ClockRow, megahertz),
     NULL},
};

const TableDef clock_table = {"clock",
                              "Clock",
                              "The AI Core frequency over the whole capture",
                              COLUMNS(clock_columns),
                              sizeof(ClockRow),
                              FROM_OPS,
                              HAS_CLOCK,
                              build_clock,
                              place_first,
                              .top = "duration_us"};
