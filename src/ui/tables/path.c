/* The critical path, segment by segment and summed. */
#include "analysis/job/path.h"
#include "model/limits.h"
#include "ui/tables/tables.h"

enum { TOP_COLLECTIVES = 5 };

static bool add_rank_path(const Table *table, uint32_t rank, Depth depth, Path *path, Error *error)
{
    if (!steps_fit(table_rank(table, rank), &table->steps, MAX_OPS_ON_PATH, error))
        return false;
    const DeviceTrace *trace = trace_cache_acquire(
        table->workspace->trace_cache, table_rank(table, rank), depth, table->progress, error);
    bool ok =
        trace && path_of_rank(trace, rank, &table->steps, depth, table->progress, path, error);
    trace_cache_release(table->workspace->trace_cache, trace);
    return ok;
}

/* The chosen ranks' own paths, or with none chosen the job's. */
static bool find_path(const Table *table, Depth depth, Path *path, Error *error)
{
    if (table->scope.rank == NONE && !table->workspace->options.ranks.count &&
        table->job->ranks.count > 1)
        return path_of_job(table->job, trace_cache_lender(table->workspace->trace_cache),
                           &table->steps, depth, table->progress, path, error);
    for (uint32_t rank = 0; rank < table->job->ranks.count; rank++)
        if (table_has_rank(table, rank) && !add_rank_path(table, rank, depth, path, error))
            return false;
    return true;
}

typedef struct {
    int64_t of[PATH_CLASSES], whole;
    const Segment *collectives[TOP_COLLECTIVES + 1]; /* by serial time; the last is scratch */
} Totals;

static Totals sum_path(const Path *path)
{
    Totals totals = {0};
    VEC_EACH (segment, *path) {
        totals.of[segment->class] += segment->length;
        totals.whole += segment->length;
        size_t at = TOP_COLLECTIVES;
        for (;
             segment->collective && segment->serial > 0 && at &&
             (!totals.collectives[at - 1] || totals.collectives[at - 1]->serial < segment->serial);
             at--)
            totals.collectives[at] = totals.collectives[at - 1];
        totals.collectives[at] = segment;
    }
    return totals;
}

static Str describe_path(const Job *job, const Path *path)
{
    if (!path->count)
        return intern(job_content_advice(job, HAS_OPS));
    Totals totals = sum_path(path);
    Text note = {0};
    text_addf(&note, "%s:", duration_text(totals.whole).text);
    const char *separator = " ";
    for (PathClass class = 0; class < PATH_CLASSES; class ++) {
        if (totals.of[class]) {
            text_addf(&note, "%s%s %s (%s)", separator, path_class_name(job_platform(job), class),
                      duration_text(totals.of[class]).text,
                      percent_text(ratio_of(totals.of[class], totals.whole)).text);
            separator = ", ";
        }
    }
    for (size_t i = 0; i < 3 && totals.collectives[i]; i++)
        text_addf(&note, "%s%s %s",
                  i ? ", " : ". Most serial time: ", str_text(totals.collectives[i]->name),
                  duration_text(totals.collectives[i]->serial).text);
    text_add(&note, ".");
    return text_finish(&note);
}

static bool build_path(Table *table, Error *error)
{
    Path path = {0};
    bool ok = find_path(table, DEPTH_HOST, &path, error);
    table->note = describe_path(table->job, &path);
    table->rows = (char *)path.items;
    table->count = table->capacity = path.count;
    Str *words = table->extra = NEW(Str, 2 * (size_t)PATH_CLASSES);
    for (PathClass class = 0; class < PATH_CLASSES; class ++) {
        words[class] = intern(class == PATH_COMMUNICATION || class == PATH_GAP
                                  ? path_class_name(job_platform(table->job), class)
                                  : "compute");
        words[PATH_CLASSES + class] = intern(path_class_name(job_platform(table->job), class));
    }
    return ok;
}

static Place place_segment(const Table *table, const void *row)
{
    const Segment *segment = row;
    Place place = {
        .rank = segment->rank, .step = segment->step, .op = segment->op, .comm_op = NONE};
    if (segment->class == PATH_COMMUNICATION)
        place.comm_op = (uint32_t)VEC_FIRST_FROM(table_rank(table, segment->rank)->digest->comm.ops,
                                                 start, segment->start + 1) -
                        1;
    return place;
}

static Weight weigh_segment(const Table *table, const void *row)
{
    (void)table;
    const Segment *segment = row;
    return segment->class == PATH_GAP ? gap_weight(segment->length) : WEIGHT_NORMAL;
}

enum { START, KIND, CLASS, PARALLEL };

static Value get_segment(const Table *table, const void *row, size_t field)
{
    const Segment *segment = row;
    if (field == START)
        return stamp_value(table, segment->rank, segment->start);
    if (field == PARALLEL)
        return number_value(is_known(segment->serial) ? segment->length - segment->serial
                                                      : UNKNOWN);
    return str_value(
        ((const Str *)table->extra)[(field == CLASS ? PATH_CLASSES : 0) + segment->class]);
}

static const Column path_columns[] = {
    RANK_COLUMN,
    STEP_COLUMN,
    START_COLUMN(FIT_WIDE, START, get_segment),
    {.key = "on_path_us",
     .title = "On path",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "Its time on the path. One rank's segments add up to the step's device span.",
     .argument = offsetof(Segment, length)},
    {.key = "serial_us",
     .title = "Serial",
     .type = TYPE_TIME,
     .fit = FIT_80,
     .help = "The part in which no other op runs.",
     .argument = offsetof(Segment, serial)},
    {.key = "parallel_us",
     .title = "Parallel",
     .type = TYPE_TIME,
     .fit = FIT_80,
     .help = "The rest.",
     .argument = PARALLEL,
     .get = get_segment},
    {.key = "kind",
     .title = "Kind",
     .type = TYPE_TEXT,
     .fit = FIT_SCRIPTS,
     .help = "compute, communication or gap.",
     .argument = KIND,
     .get = get_segment},
    {.key = "class",
     .title = "Class",
     .type = TYPE_TEXT,
     .fit = FIT_80,
     .help = "The fast cores, the chip's CPU, communication or gap; a summary has only the time "
             "between ops.",
     .argument = CLASS,
     .get = get_segment},
    {.key = "name",
     .title = "Name",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "The op, or the gap's cause.",
     .argument = offsetof(Segment, name)},
};

const TableDef path_table = {
    .name = "critical-path",
    .title = "Path ops",
    .help = "The chain of ops and gaps that sets the step's length, across ranks or on one",
    COLUMNS(path_columns),
    .row_size = sizeof(Segment),
    .origin = FROM_JOB,
    .build = build_path,
    .place = place_segment,
    .weight = weigh_segment,
    .top = "on_path_us"};

typedef struct {
    Place place;
    Str part, name;
    int64_t time, serial;
    double share;
} TotalRow;

static bool build_totals(Table *table, Error *error)
{
    Path path = {0};
    bool ok = find_path(table, DEPTH_OPS, &path, error);
    Totals totals = sum_path(&path);
    for (PathClass class = 0; path.count && class < PATH_CLASSES; class ++)
        if (totals.of[class] || class != PATH_WORK)
            table_add(table,
                      &(TotalRow){.place = NOWHERE,
                                  .part = intern("total"),
                                  .name = intern(path_class_name(job_platform(table->job), class)),
                                  .time = totals.of[class],
                                  .serial = UNKNOWN,
                                  .share = ratio_of(totals.of[class], totals.whole)});
    for (size_t i = 0; i < TOP_COLLECTIVES && totals.collectives[i]; i++) {
        const Segment *segment = totals.collectives[i];
        table_add(table, &(TotalRow){.place = place_segment(table, segment),
                                     .part = intern("collective"),
                                     .name = segment->name,
                                     .time = segment->length,
                                     .serial = segment->serial,
                                     .share = ratio_of(segment->length, totals.whole)});
    }
    table->note = path.count ? 0 : describe_path(table->job, &path);
    VEC_FREE(path);
    return ok;
}

static const Column total_columns[] = {
    {.key = "part",
     .title = "Part",
     .type = TYPE_TEXT,
     .fit = FIT_80,
     .help = "total, or collective for the five with most serial time; sends and receives are left "
             "out.",
     .argument = offsetof(TotalRow, part)},
    {.key = "name",
     .title = "Name",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "The class of time, or the op.",
     .argument = offsetof(TotalRow, name)},
    RANK_COLUMN,
    {.key = "on_path_us",
     .title = "On path",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "Time on the path, over the chosen steps.",
     .argument = offsetof(TotalRow, time)},
    {.key = "serial_us",
     .title = "Serial",
     .type = TYPE_TIME,
     .fit = FIT_80,
     .help = "The part in which no other op runs.",
     .argument = offsetof(TotalRow, serial)},
    {.key = "share",
     .title = "Share",
     .type = TYPE_RATIO,
     .fit = FIT_80,
     .help = "Of the path.",
     .argument = offsetof(TotalRow, share)},
    {.key = "bar",
     .title = "",
     .type = TYPE_BAR,
     .fit = FIT_80,
     .help = "The share.",
     .argument = offsetof(TotalRow, share)},
};

const TableDef path_totals_table = {
    .name = "path-totals",
    .title = "Path totals",
    .help = "The critical path by class of time, and its top collectives",
    COLUMNS(total_columns),
    .row_size = sizeof(TotalRow),
    .origin = FROM_JOB,
    .build = build_totals,
    .place = place_first};

typedef struct {
    Place place;
    int64_t time, compute, communication, idle;
    double share;
} PathRankRow;

static bool build_path_ranks(Table *table, Error *error)
{
    Path path = {0};
    bool ok = find_path(table, DEPTH_OPS, &path, error);
    table->note = describe_path(table->job, &path);
    PathRankRow *sums = NEW(PathRankRow, table->job->ranks.count);
    int64_t whole = 0;
    VEC_EACH (segment, path) {
        PathRankRow *sum = &sums[segment->rank];
        whole += segment->length;
        sum->time += segment->length;
        *(segment->class == PATH_GAP             ? &sum->idle
          : segment->class == PATH_COMMUNICATION ? &sum->communication
                                                 : &sum->compute) += segment->length;
    }
    for (uint32_t rank = 0; rank < table->job->ranks.count; rank++) {
        PathRankRow *sum = &sums[rank];
        sum->place = (Place){rank, NONE, NONE, NONE};
        sum->share = ratio_of(sum->time, whole);
        if (!(job_digest(table->job, rank)->identity.content & HAS_OPS))
            sum->compute = sum->idle = UNKNOWN;
        if (sum->time)
            table_add(table, sum);
    }
    free(sums);
    VEC_FREE(path);
    return ok;
}

static const Column path_rank_columns[] = {
    RANK_COLUMN,
    HOST_COLUMN(FIT_80),
    {.key = "on_path_us",
     .title = "On path",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "Its time on the path, over the chosen steps.",
     .argument = offsetof(PathRankRow, time)},
    {.key = "share",
     .title = "Share",
     .type = TYPE_RATIO,
     .fit = FIT_80,
     .help = "Of the path.",
     .argument = offsetof(PathRankRow, share)},
    {.key = "computing_us",
     .title = "Compute",
     .type = TYPE_TIME,
     .fit = FIT_80,
     .help = "The part in kernels.",
     .argument = offsetof(PathRankRow, compute)},
    {.key = "communication_us",
     .title = "Comm",
     .type = TYPE_TIME,
     .fit = FIT_80,
     .help = "The part in communication ops.",
     .argument = offsetof(PathRankRow, communication)},
    {.key = "idle_us",
     .title = "Idle",
     .type = TYPE_TIME,
     .fit = FIT_80,
     .help = "The part in gaps.",
     .argument = offsetof(PathRankRow, idle)},
    {.key = "bar",
     .title = "",
     .type = TYPE_BAR,
     .fit = FIT_80,
     .help = "The share.",
     .argument = offsetof(PathRankRow, share)},
};

const TableDef path_ranks_table = {.name = "path-ranks",
                                   .title = "Path",
                                   .help = "The critical path, totalled by rank",
                                   COLUMNS(path_rank_columns),
                                   .row_size = sizeof(PathRankRow),
                                   .origin = FROM_JOB,
                                   .build = build_path_ranks,
                                   .place = place_first,
                                   .order = "on_path_us"};
