/* Tables of step figures: by rank, by step, and as the heat map's cells. */
#include "ui/tables/tables.h"

typedef struct {
    Place place;
    const Breakdown *time;
    int64_t longest; /* what fills a bar */
} TimeRow;

/* These have a column, but no heat map. */
enum { NO_FORMULA = FIGURE_COUNT, CAPACITY };

static Value math_value(const Job *job, RankStepRef own, const Breakdown *time, Figure figure)
{
    MathSum math = rank_math(job, own);
    if (figure == NO_FORMULA)
        return real_value(math_share_without_formula(&math));
    return (Value){
        .real = (figure == FIGURE_TFLOPS ? math_tflops : math_utilisation)(&math, rated_time(time)),
        .at_least = math_is_partial(&math)};
}

Value figure_value(const Job *job, RankStepRef own, Figure figure)
{
    const Rank *rank = &job->ranks.items[own.rank];
    const Breakdown *time = own.step == NONE ? &rank->mean : &job_step(job, rank, own.step)->time;
    bool is_wait =
        figure == METRIC_PEER_WAIT || figure == METRIC_EXPOSED_WAIT || figure == METRIC_STAGE_WAIT;
    switch (figure) {
    case FIGURE_TFLOPS:
    case FIGURE_UTILISATION:
    case NO_FORMULA: return math_value(job, own, time, figure);
    case FIGURE_MEMORY: return number_value(rank_peak_memory(job, own));
    case FIGURE_MEMORY_SHARE:
        return real_value(ratio_of(rank_peak_memory(job, own), rank_memory_capacity(rank)));
    case CAPACITY: return number_value(rank_memory_capacity(rank));
    default:
        return (Value){.number = time->of[figure], .at_least = is_wait && rank->waits_are_bounds};
    }
}

static Value get_figure(const Table *table, const void *row, size_t figure)
{
    Place place = ((const TimeRow *)row)->place;
    return figure_value(table->job, (RankStepRef){place.rank, place.step}, (Figure)figure);
}

static Value get_stack(const Table *table, const void *row, size_t argument)
{
    (void)table, (void)argument;
    const TimeRow *own = row;
    return (Value){.number = own->longest, .breakdown = own->time};
}

enum { STAGE, REPLICA, GUESSED, BOUND };

static Value get_position(const Table *table, const void *row, size_t which)
{
    const Rank *rank = table_rank(table, ((const TimeRow *)row)->place.rank);
    if (which >= GUESSED)
        return number_value(which == GUESSED ? rank->id_guessed : rank->waits_are_bounds);
    return id_value(!table->job->stages || !rank->digest->comm.ops.count
                        ? -1
                        : (int64_t)(which == STAGE ? rank->stage : rank->replica));
}

#define POSITION_COLUMNS(when)                                                                     \
    {.key = "stage",                                                                               \
     .title = "PP",                                                                                \
     .type = TYPE_ID,                                                                              \
     .fit = (when),                                                                                \
     .help = "Pipeline stage; ranks of one stage are each other's peers.",                         \
     .argument = STAGE,                                                                            \
     .get = get_position},                                                                         \
    {                                                                                              \
        .key = "replica", .title = "DP", .type = TYPE_ID, .fit = (when),                           \
        .help = "Data-parallel replica.", .argument = REPLICA, .get = get_position                 \
    }

#define FIGURE(name, heading, when, figure, meaning)                                               \
    {                                                                                              \
        .key = (name), .title = (heading), .type = TYPE_TIME, .fit = (when), .help = (meaning),    \
        .argument = METRIC_##figure, .get = get_figure                                             \
    }
#define CHIP_COLUMNS                                                                               \
    {.key = "tflops",                                                                              \
     .title = "TFLOP/s",                                                                           \
     .type = TYPE_REAL,                                                                            \
     .fit = FIT_WIDEST,                                                                            \
     .help = "FLOPs of matmuls, attention and convolutions, per second of the step; + marks a "    \
             "lower bound.",                                                                       \
     .argument = FIGURE_TFLOPS,                                                                    \
     .get = get_figure},                                                                           \
        {.key = "flops_utilization",                                                               \
         .title = "Of peak",                                                                       \
         .type = TYPE_RATIO,                                                                       \
         .fit = FIT_WIDE,                                                                          \
         .help = "That rate against the chip's peak. Recomputation counts as work, so MFU is at "  \
                 "most this.",                                                                     \
         .argument = FIGURE_UTILISATION,                                                           \
         .get = get_figure},                                                                       \
        {.key = "peak_memory_bytes",                                                               \
         .title = "Memory",                                                                        \
         .type = TYPE_BYTES,                                                                       \
         .fit = FIT_WIDE,                                                                          \
         .help = "The most memory that the framework had allocated.",                              \
         .argument = FIGURE_MEMORY,                                                                \
         .get = get_figure},                                                                       \
    {                                                                                              \
        .key = "memory_share", .title = "Full", .type = TYPE_RATIO, .fit = FIT_WIDE,               \
        .help = "That against the device's memory, where its size is known.",                      \
        .argument = FIGURE_MEMORY_SHARE, .get = get_figure                                         \
    }

#define FIGURE_COLUMNS(length_fit)                                                                 \
    FIGURE("delay_us", "Delays others", FIT_ALWAYS, DELAY,                                         \
           "Step time that this rank costs the job. Each member of a culprit set shows the set's " \
           "saving."),                                                                             \
        FIGURE("step_us", "Length", length_fit, STEP,                                              \
               "Length of the step on the host; the device's span where there is no marker or "    \
               "only a summary."),                                                                 \
        FIGURE("computing_us", "Compute", FIT_ALWAYS, COMPUTING, "Time in which a kernel runs."),  \
        FIGURE(                                                                                    \
            "exposed_wait_us", "Wait", FIT_80, EXPOSED_WAIT,                                       \
            "The part of exposed communication spent waiting for a peer; + marks a lower bound."), \
        {.key = "idle_us",                                                                         \
         .title = "Idle",                                                                          \
         .type = TYPE_TIME,                                                                        \
         .fit = FIT_80,                                                                            \
         .help = "Time in which the device has no work, between the step's ops or before them.",   \
         .argument = METRIC_IDLE,                                                                  \
         .get = get_figure,                                                                        \
         .only_in_panes = true},                                                                   \
        FIGURE("exposed_us", "Exposed", FIT_WIDE, EXPOSED,                                         \
               "Communication that no kernel overlaps: the profiler's Communication (Not "         \
               "Overlapped)."),                                                                    \
        FIGURE("free_us", "Free", FIT_80, FREE,                                                    \
               "Time between the step's first and last op in which nothing computes or "           \
               "communicates."),                                                                   \
        FIGURE("preparing_us", "Preparing", FIT_WIDE, PREPARING,                                   \
               "From the step's start on the host to its first op on the device."),                \
        FIGURE("communication_us", "Comm", FIT_WIDEST, COMMUNICATION,                              \
               "Time in which a communication op runs, waiting included."),                        \
        FIGURE("overlapped_us", "Overlap", FIT_WIDEST, OVERLAPPED,                                 \
               "Communication that a kernel overlaps."),                                           \
        FIGURE("peer_wait_us", "Peer wait", FIT_WIDEST, PEER_WAIT,                                 \
               "Sum of the communication ops' waits for peers, overlapped or not."),               \
        FIGURE("transfer_us", "Transfer", FIT_WIDEST, TRANSFER,                                    \
               "Sum of the rest of those ops' time."),                                             \
        FIGURE("stage_wait_us", "Bubble", FIT_WIDEST, STAGE_WAIT,                                  \
               "The part of Wait that is for other pipeline stages. The pipeline-bubble finding "  \
               "is the least of it that remains with no straggler."),                              \
        FIGURE("bubble_us", "Receives", FIT_WIDEST, BUBBLE,                                        \
               "Sum of the receive ops, which the profiler calls Bubble; batchSendRecv is not "    \
               "included."),                                                                       \
        FIGURE("stage_us", "Stage", FIT_WIDEST, STAGE, "The device's span less Receives."),        \
        FIGURE("memcpy_us", "Copies", FIT_WIDEST, MEMCPY,                                          \
               "Sum of the asynchronous memory copies."),                                          \
        FIGURE("memcpy_exposed_us", "Copy exp.", FIT_WIDEST, MEMCPY_EXPOSED,                       \
               "The part of those in which nothing computes or communicates."),                    \
        CHIP_COLUMNS,                                                                              \
        {.key = "memory_capacity_bytes",                                                           \
         .title = "Capacity",                                                                      \
         .type = TYPE_BYTES,                                                                       \
         .fit = FIT_SCRIPTS,                                                                       \
         .help = "The size of the device's memory.",                                               \
         .argument = CAPACITY,                                                                     \
         .get = get_figure},                                                                       \
        {.key = "no_formula_share",                                                                \
         .title = "No formula",                                                                    \
         .type = TYPE_RATIO,                                                                       \
         .fit = FIT_SCRIPTS,                                                                       \
         .help = "The share of kernel time whose FLOPs are not counted.",                          \
         .argument = NO_FORMULA,                                                                   \
         .get = get_figure},                                                                       \
        {.key = "wait_is_bound",                                                                   \
         .title = "Bound",                                                                         \
         .type = TYPE_FLAG,                                                                        \
         .fit = FIT_SCRIPTS,                                                                       \
         .help = "Group members may be missing, so the waits are at least these.",                 \
         .argument = BOUND,                                                                        \
         .get = get_position},                                                                     \
    {                                                                                              \
        .key = "split", .title = "", .type = TYPE_STACK, .fit = FIT_ALWAYS,                        \
        .help = "Compute, exposed transfer, exposed wait, and idle time.", .get = get_stack        \
    }

static void scale_bars(Table *table)
{
    TimeRow *rows = (TimeRow *)(void *)table->rows;
    int64_t longest = 0;
    for (size_t i = 0; i < table->count; i++) {
        const int64_t *figure = rows[i].time->of;
        longest = max64(longest, max64(figure[METRIC_STEP], max64(0, figure[METRIC_STAGE]) +
                                                                max64(0, figure[METRIC_BUBBLE])));
    }
    for (size_t i = 0; i < table->count; i++)
        rows[i].longest = longest;
}

static bool build_ranks(Table *table, Error *error)
{
    (void)error;
    for (uint32_t rank = 0; rank < table->job->ranks.count; rank++)
        if (table_has_rank(table, rank))
            table_add(table, &(TimeRow){.place = {rank, NONE, NONE, NONE},
                                        .time = &table_rank(table, rank)->mean});
    scale_bars(table);
    return true;
}

static const Column rank_columns[] = {
    RANK_COLUMN,
    HOST_COLUMN(FIT_80),
    DEVICE_COLUMN(FIT_WIDE),
    POSITION_COLUMNS(FIT_WIDE),
    FIGURE_COLUMNS(FIT_WIDE),
    {.key = "rank_guessed",
     .title = "Guessed",
     .type = TYPE_FLAG,
     .fit = FIT_SCRIPTS,
     .help = "Whether the file names no rank.",
     .argument = GUESSED,
     .get = get_position},
};

const TableDef ranks_table = {.name = "ranks",
                              .title = "Ranks",
                              .help = "Each rank's mean step, by the delay that it causes others",
                              COLUMNS(rank_columns),
                              .row_size = sizeof(TimeRow),
                              .origin = FROM_JOB,
                              .build = build_ranks,
                              .place = place_first,
                              .order = "delay_us",
                              .shows_memory = true};

static bool build_steps(Table *table, Error *error)
{
    (void)error;
    for (uint32_t index = 0; index < table->job->ranks.count; index++) {
        const Rank *rank = table_rank(table, index);
        for (uint32_t step = 0; table_has_rank(table, index) && step < rank->digest->steps.count;
             step++)
            if (table_has_step(table, index, step))
                table_add(table, &(TimeRow){.place = {index, step, NONE, NONE},
                                            .time = &job_step(table->job, rank, step)->time});
    }
    scale_bars(table);
    return true;
}

static const Column step_columns[] = {RANK_COLUMN, DEVICE_COLUMN(FIT_WIDE), STEP_COLUMN,
                                      FIGURE_COLUMNS(FIT_80)};

const TableDef steps_table = {.name = "steps",
                              .title = "Steps",
                              .help = "Where each step's time went on each rank",
                              COLUMNS(step_columns),
                              .row_size = sizeof(TimeRow),
                              .origin = FROM_JOB,
                              .build = build_steps,
                              .place = place_first,
                              .top = "step_us",
                              .shows_memory = true};

const Column *figure_column(Figure figure)
{
    const Column *column = step_columns;
    while (column->get != get_figure || column->argument != figure)
        column++;
    return column;
}

Metric telling_metric(const Workspace *workspace)
{
    VEC_EACH (rank, workspace->job->ranks)
        if (rank->mean.of[METRIC_DELAY] > step_share(workspace->job, LEAST_HEAT_RANGE / 2))
            return METRIC_DELAY;
    return METRIC_COMPUTING;
}

static Value get_heat(const Table *table, const void *row, size_t argument)
{
    (void)argument;
    Value value = get_figure(table, row, table->scope.figure);
    /* For a figure that is no time the column is left out, but --top still ranks by it. */
    return type_is(figure_column(table->scope.figure)->type, HOLDS_REAL)
               ? number_value(rounded(value.real * 1e9))
               : value;
}

static bool shows_figure(const Table *table, const Column *column)
{
    if (column->get == get_heat)
        return table->scope.figure < METRIC_COUNT;
    return column->get != get_figure || column->argument == table->scope.figure;
}

static const Column heat_columns[] = {
    RANK_COLUMN,
    STEP_COLUMN,
    HOST_COLUMN(FIT_80),
    DEVICE_COLUMN(FIT_80),
    POSITION_COLUMNS(FIT_80),
    {.key = "value_us",
     .title = "Value",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "The chosen time of `steps` (--figure KEY); at first, the delay caused. Any other "
             "figure comes under its own key.",
     .get = get_heat},
    CHIP_COLUMNS,
};

const TableDef heatmap_table = {
    .name = "heatmap",
    .title = "Heat map",
    .help = "One figure for every rank and step, with the rank's place in the job",
    COLUMNS(heat_columns),
    .row_size = sizeof(TimeRow),
    .origin = FROM_JOB,
    .build = build_steps,
    .place = place_first,
    .top = "value_us",
    .applies = shows_figure,
    .shows_memory = true};
