/* One definition of a table drives its pane, sorting, filtering, help, text, CSV and JSON. */
#ifndef RANKSCOPE_UI_TABLES_TABLE_H
#define RANKSCOPE_UI_TABLES_TABLE_H

#include "analysis/job/sides.h"
#include "analysis/tuning/efficiency.h"
#include "ui/tables/value.h"
#include "workspace/workspace.h"

typedef enum {
    AGAINST_DEFAULT,
    AGAINST_PEERS,
    AGAINST_RANK,
    AGAINST_STEPS,
    AGAINST_BASELINE
} Against;

/* What a heat map can show: a Metric, or one of these. */
typedef unsigned Figure;
enum {
    FIGURE_TFLOPS = METRIC_COUNT,
    FIGURE_UTILISATION,
    FIGURE_MEMORY,
    FIGURE_MEMORY_SHARE,
    FIGURE_COUNT
};

/* What a table is about, within the ranks and steps that the workspace selects. */
typedef struct {
    uint32_t rank; /* index, or NONE for all */
    bool one_step;
    int64_t step;     /* its id */
    uint32_t op;      /* index in the rank's trace, or NONE */
    uint32_t comm_op; /* names the op instead, by its index among communication ops; or NONE */
    uint32_t finding; /* only the ops that this finding cites, or NONE */
    Str type;         /* only ops with this label, or 0 */
    Str group;        /* only ops of this group, or 0 */
    Against against;
    bool ignores_baseline; /* when choosing the default */
    int32_t other_rank;    /* id, for AGAINST_RANK */
    Figure figure;         /* of the heat map */
    Str shapes;            /* only ops with these input shapes, or 0 */
    Span period;           /* only what starts in it, on the rank's clock; unless its end is 0 */
    FindingSet fixed;      /* the findings that the user takes as fixed */
    bool is_for_people;    /* rather than for a script */
    bool is_for_pane;
    bool is_one_of_many; /* the same table is built for other ranks too */
} Scope;

#define WHOLE_JOB                                                                                  \
    ((Scope){.rank = NONE, .op = NONE, .comm_op = NONE, .finding = NONE, .figure = METRIC_DELAY})

/* What a row is about. Each part may be NONE. */
typedef struct {
    uint32_t rank, step, op, comm_op;
} Place;

#define NOWHERE ((Place){.rank = NONE, .step = NONE, .op = NONE, .comm_op = NONE})

typedef struct Table Table;

/* When a narrow screen gives a column up: later values go first. */
typedef enum { FIT_ALWAYS, FIT_80, FIT_WIDE, FIT_WIDEST, FIT_SCRIPTS } Fit;

typedef struct {
    const char *key, *title;
    ValueType type;
    Fit fit;
    const char *help;
    /* With no getter, `argument` is the offset in the row of a Str, a double or an int64_t. */
    size_t argument;
    Value (*get)(const Table *table, const void *row, size_t argument);
    bool only_in_panes;
    bool keeps_end; /* a text that does not fit loses its start, not its end */
} Column;

static inline bool column_is_printed(const Column *column)
{
    return !column->only_in_panes && !type_is(column->type, IS_PICTURE);
}

/* How much a row matters in a pane. */
typedef enum {
    WEIGHT_NORMAL,
    WEIGHT_FAINT, /* it is dimmed */
    WEIGHT_MINOR, /* it is hidden until the user asks for details */
} Weight;

typedef enum {
    FROM_JOB,
    FROM_FINDINGS, /* and the findings, which may not have arrived */
    FROM_OPS,      /* one rank's trace at a time */
    FROM_DETAIL,   /* the same, with the host's calls and the memory records */
    FROM_ONE_OP,   /* the same, with each launch's counters too */
} Origin;

typedef struct {
    const char *name, *title, *help;
    const Column *columns;
    size_t column_count, row_size;
    Origin origin;
    uint32_t needs; /* Content bits of a rank without which it has no rows */
    bool (*build)(Table *table, Error *error);
    /* The rest is optional. */
    Place (*place)(const Table *table, const void *row);
    const char *order; /* key of the column that sorts it, if not the order of building */
    const char *top;   /* key of the column that --top ranks by, if that is another */
    void (*describe)(const Table *table, const void *row, Text *text); /* at length, for a footer */
    bool (*is_hidden)(const Table *table, const void *row);
    Weight (*weight)(const Table *table, const void *row);
    bool (*applies)(const Table *table, const Column *column); /* false to leave a column out */
    void (*release)(Table *table); /* what `extra` owns, if that is set */
    bool shows_memory;             /* so a script waits for the memory records */
    bool drains;                   /* its build calls table_drain now and then */
} TableDef;

#define COLUMNS(array) .columns = (array), .column_count = COUNT_OF(array)

/* Takes a table's rows while it is still being built, so that they need not all be held. */
typedef struct {
    void (*take)(void *context, const Table *table);
    void *context;
} Drain;

struct Table {
    const TableDef *def;
    Workspace *workspace;
    const Job *job; /* NULL only for tables that need no capture */
    Scope scope;
    Selection steps; /* the scope's step, or the workspace's selection */
    Range step_range;
    Progress *progress;
    const DeviceTrace *trace; /* of the scope's rank, for tables built from one */
    char *rows;
    size_t count, capacity;
    bool frozen;        /* each row is its Values */
    void *extra;        /* the definition's own; freed with the table */
    const Drain *drain; /* while it is built; may be NULL */
    Str note;           /* totals, or why there are no rows */
};

/* NULL on failure. A table of one rank at a time needs a rank in its scope. */
Table *table_build(const TableDef *def, Workspace *workspace, const Job *job, Scope scope,
                   Progress *progress, Error *error);
/* The same for the workspace's job. Only the rows that were not drained are left in the table. */
Table *table_build_drained(const TableDef *def, Workspace *workspace, Scope scope,
                           const Drain *drain, Error *error);
/* Hands the rows so far over and forgets them; false if the table has no drain. */
bool table_drain(Table *table);
void table_free(Table *table);
/* Appends a row; `row` may be NULL for a zeroed one. The result lasts until the next call. */
void *table_add(Table *table, const void *row);
Value table_value(const Table *table, size_t row, const Column *column);
Weight table_weight(const Table *table, size_t row);
Place table_place(const Table *table, size_t row);
/* NULL if there is none with this key. */
const Column *table_column(const TableDef *def, const char *key);

static inline const void *table_row(const Table *table, size_t row)
{
    return table->rows +
           row * (table->frozen ? table->def->column_count * sizeof(Value) : table->def->row_size);
}

static inline bool is_per_rank(const TableDef *def)
{
    return def->origin != FROM_JOB && def->origin != FROM_FINDINGS;
}

static inline bool column_applies(const Table *table, const Column *column)
{
    return !table->def->applies || table->def->applies(table, column);
}

static inline const Rank *table_rank(const Table *table, uint32_t index)
{
    return &table->job->ranks.items[index];
}

bool table_has_rank(const Table *table, uint32_t rank);
/* The chosen ranks, in the scope's step or else in all. */
Side table_side(const Table *table, bool all_steps);
/* The baseline's ranks that stand for those. */
Side table_baseline_side(const Table *table, const Side *own);
bool table_has_step(const Table *table, uint32_t rank, uint32_t step);

/* Columns that any table with `place` can have. */
Value get_rank(const Table *table, const void *row, size_t argument);
Value get_step(const Table *table, const void *row, size_t argument);
Value get_device(const Table *table, const void *row, size_t argument);
Value get_host(const Table *table, const void *row, size_t argument);
/* For rows that begin with their Place. */
Place place_first(const Table *table, const void *row);
/* A moment on a rank's clock, shown from the start of its first step. */
Value stamp_value(const Table *table, uint32_t rank, int64_t time);

#define RANK_COLUMN                                                                                \
    {                                                                                              \
        .key = "rank", .title = "Rank", .type = TYPE_RANK, .fit = FIT_ALWAYS,                      \
        .help = "Global rank; ? marks one guessed from host and device.", .get = get_rank          \
    }
#define START_COLUMN(when, field, getter)                                                          \
    {                                                                                              \
        .key = "start_ns", .title = "Start", .type = TYPE_STAMP, .fit = (when),                    \
        .help = START_HELP, .argument = (field), .get = (getter)                                   \
    }
#define STEP_COLUMN                                                                                \
    {                                                                                              \
        .key = "step", .title = "Step", .type = TYPE_STEP, .fit = FIT_80,                          \
        .help = "Step id; null, or \"whole\", where the capture marks none.", .get = get_step      \
    }
#define DEVICE_COLUMN(when)                                                                        \
    {                                                                                              \
        .key = "device", .title = "Dev", .type = TYPE_ID, .fit = (when),                           \
        .help = "Device number on its host.", .get = get_device                                    \
    }
#define HOST_COLUMN(when)                                                                          \
    {                                                                                              \
        .key = "host", .title = "Host", .type = TYPE_TEXT, .fit = (when),                          \
        .help = "Name of the machine.", .get = get_host                                            \
    }
#define START_HELP                                                                                 \
    "Start on the rank's own clock: epoch nanoseconds, shown from the start of its first step."

#endif
