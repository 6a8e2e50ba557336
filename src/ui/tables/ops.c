/* Device ops, one by one and by type. */
#include "ui/tables/tables.h"

#include "analysis/compare.h"
#include "analysis/sync/sync.h"
#include "base/key_index.h"

typedef struct {
    Str kinds[OP_MEMCPY + 1];
    PeerRuns peers[]; /* per kernel */
} OpsExtra;

static Place place_op(const Table *table, const void *row)
{
    uint32_t index = *(const uint32_t *)row;
    const Op *op = &table->trace->ops.items[index];
    return (Place){table->scope.rank, op->step, index,
                   op->kind == OP_COMMUNICATION ? op->info : NONE};
}

enum {
    INDEX,
    START,
    DURATION,
    VERSUS_PEERS,
    KIND,
    NAME,
    TYPE,
    STREAM,
    SHAPES,
    WAITED_FOR,
    GAP_BEFORE,
    LAUNCH_DELAY
};

static Value versus_peers(const Table *table, const Op *op)
{
    if (op->kind == OP_COMMUNICATION)
        return number_value(op_peer_wait(table->job, (OpRef){table->scope.rank, op->info}));
    const PeerRuns *runs = &((const OpsExtra *)table->extra)->peers[op->info];
    /* With no shapes, one name can stand for unlike work, whose mean is no yardstick. */
    bool alike = op_kernel(table->trace, op)->in.shapes || runs->most <= 2 * runs->least;
    return number_value(runs->count && alike ? op_duration(op) - runs->total / runs->count
                                             : UNKNOWN);
}

/* Looks back only a little way: a longer op that began earlier is on another stream. */
static int64_t gap_before(const Trace *trace, const Op *op)
{
    enum { OPS_SEARCHED = 8 };
    int64_t busy_until = UNKNOWN;
    for (const Op *at = op; at > trace->ops.items && op - at < OPS_SEARCHED;)
        if ((--at)->kind != OP_MEMCPY)
            busy_until = max64(busy_until, at->end);
    return max64(0,
                 op->start - (known(busy_until) ? busy_until : trace->steps.items[op->step].start));
}

static Value get_op(const Table *table, const void *row, size_t field)
{
    const Trace *trace = table->trace;
    const Op *op = &trace->ops.items[*(const uint32_t *)row];
    const Kernel *kernel = op_kernel(trace, op);
    switch (field) {
    case INDEX: return number_value(*(const uint32_t *)row);
    case START: return stamp_value(table, table->scope.rank, op->start);
    case DURATION: return number_value(op_duration(op));
    case VERSUS_PEERS: return versus_peers(table, op);
    case KIND: return str_value(((const OpsExtra *)table->extra)->kinds[op->kind]);
    case NAME:
        return kernel ? str_value(kernel->name) : comm_name_value(&trace->comm, op_comm(trace, op));
    case TYPE: return str_value(op_type(trace, op));
    case STREAM: return id_value(op->stream);
    case SHAPES: return str_value(kernel ? kernel->in.shapes : 0);
    case WAITED_FOR:
        return id_value(kernel ? -1
                               : op_waited_for(table->job, (OpRef){table->scope.rank, op->info}));
    case GAP_BEFORE: return number_value(gap_before(trace, op));
    default: return number_value(known(op->launch) ? max64(0, op->start - op->launch) : UNKNOWN);
    }
}

static bool build_ops(Table *table, Error *error)
{
    (void)error;
    const Trace *trace = table->trace;
    const Scope *scope = &table->scope;
    size_t kernels = trace->profile->kernels.count;
    OpsExtra *extra = table->extra = xcalloc(1, sizeof *extra + kernels * sizeof(PeerRuns));
    PeerRuns *peers = peer_runs(table->job, scope->rank, trace->profile);
    memcpy(extra->peers, peers, kernels * sizeof *peers);
    free(peers);
    for (OpKind kind = 0; kind <= OP_MEMCPY; kind++)
        extra->kinds[kind] = intern(op_kind_name(kind));

    const Finding *finding =
        scope->finding == NONE ? NULL : &table->workspace->advice->findings.items[scope->finding];
    EvidenceList evidence =
        finding && !finding->matches ? rules_evidence(trace) : (EvidenceList){0};
    for (uint32_t i = 0; i < trace->ops.count; i++) {
        const Op *op = &trace->ops.items[i];
        if (table_has_step(table, scope->rank, op->step) &&
            (!scope->type || op_label(trace, op) == scope->type) &&
            (!finding || finding_cites(table->job, finding, scope->rank, trace, &evidence, i)))
            table_add(table, &i);
    }
    evidence_free(&evidence);
    if (finding)
        table->note =
            intern_format("%s.%s", str_text(finding->summary),
                          rule_at(finding->rule)->stall ? " These ops ended the gaps." : "");
    return true;
}

static const Column op_columns[] = {
    RANK_COLUMN,
    DEVICE_COLUMN(FIT_SCRIPTS),
    STEP_COLUMN,
    {"start_ns", "Start", TYPE_STAMP, FIT_80, START_HELP, START, get_op},
    {"duration_us", "Duration", TYPE_TIME, FIT_ALWAYS, "Time on the device.", DURATION, get_op},
    {"vs_peers_us", "vs peers", TYPE_DELTA, FIT_80,
     "Duration less the peers' mean for the same kernel and shapes; for communication, the wait "
     "for peers.",
     VERSUS_PEERS, get_op},
    {"kind", "Kind", TYPE_TEXT, FIT_WIDE, "compute, communication or memcpy.", KIND, get_op},
    {"name", "Op", TYPE_TEXT, FIT_ALWAYS, "Name of the kernel or communication op.", NAME, get_op},
    {"waited_for", "For", TYPE_ID, FIT_80, "The rank that arrived last, if this op waited.",
     WAITED_FOR, get_op},
    {"type", "Type", TYPE_TEXT, FIT_WIDEST, "Op type; needs Level1 for kernels.", TYPE, get_op},
    {"stream", "Stream", TYPE_ID, FIT_WIDEST, "Device stream.", STREAM, get_op},
    {"gap_before_us", "Gap before", TYPE_TIME, FIT_WIDEST,
     "From the latest end of the few ops before it to its start.", GAP_BEFORE, get_op},
    {"launch_delay_us", "Queued", TYPE_TIME, FIT_WIDEST,
     "From its launch call to its start; near 0 when the host is the limit.", LAUNCH_DELAY, get_op},
    {"shapes", "Shapes", TYPE_TEXT, FIT_WIDE, "Input shapes; needs Level1.", SHAPES, get_op},
    {"op", "Index", TYPE_ID, FIT_SCRIPTS, "Position among the rank's ops, for --op.", INDEX,
     get_op},
};

const TableDef ops_table = {"ops",
                            "Ops",
                            "Every kernel, communication op and copy, in order of start",
                            COLUMNS(op_columns),
                            sizeof(uint32_t),
                            FROM_OPS,
                            HAS_OPS,
                            build_ops,
                            place_op,
                            .top = "duration_us"};

static OpTypeRow *type_row(Table *table, KeyIndex *types, Str type)
{
    uint32_t index = key_index_add(types, &type, sizeof type);
    if (index == table->count)
        table_add(table, &(OpTypeRow){NOWHERE, type, 0, 0, UNKNOWN, UNKNOWN, UNKNOWN, 0});
    return (OpTypeRow *)(void *)table->rows + index;
}

/* Returns how many steps of ranks were summed. */
static int64_t sum_types(Table *table, KeyIndex *types)
{
    typedef struct {
        int64_t before, most; /* the total when this rank began; the most of any rank */
    } Tally;
    VEC(Tally) tallies = {0};
    int64_t steps = 0;
    for (uint32_t rank = 0; rank < table->job->ranks.count; rank++) {
        const Digest *digest = table_rank(table, rank)->digest;
        if (!table_has_rank(table, rank) || !(digest->identity.content & HAS_OPS))
            continue;
        for (uint32_t step = 0; step < digest->steps.count; step++)
            steps +=
                table_has_step(table, rank, step) && is_counted(digest, &digest->steps.items[step]);
        VEC_EACH (total, digest->totals) {
            if (!table_has_step(table, rank, total->step))
                continue;
            OpTypeRow *row = type_row(table, types, total_label(total));
            row->least = row->count ? min64(row->least, total->least) : total->least;
            row->most = max64(row->most, total->most);
            row->count += total->count;
            row->total += total->total;
        }
        for (size_t i = 0; i < table->count; i++) {
            OpTypeRow *row = (OpTypeRow *)(void *)table->rows + i;
            if (i == tallies.count)
                VEC_PUSH(tallies, (Tally){0, -1});
            int64_t own = row->total - tallies.items[i].before;
            row->place.rank = own > tallies.items[i].most ? rank : row->place.rank;
            tallies.items[i] = (Tally){row->total, max64(own, tallies.items[i].most)};
        }
    }
    VEC_FREE(tallies);
    return steps;
}

/* The baseline is scaled to as many steps of ranks as this run has. */
static void add_baseline(Table *table, KeyIndex *types, int64_t steps)
{
    table->note = baseline_mismatch(table);
    if (table->note)
        return;
    Side side = baseline_side(table);
    Comparison comparison = compare(&side, &side);
    VEC_EACH (op, comparison.ops)
        type_row(table, types, op->label)->baseline = rounded(op->total * (double)steps);
    for (size_t i = 0; comparison.ops.count && i < table->count; i++) {
        OpTypeRow *row = (OpTypeRow *)(void *)table->rows + i;
        row->baseline = max64(0, row->baseline);
    }
    VEC_FREE(comparison.ops);
    VEC_FREE(side.samples);
}

static bool build_op_types(Table *table, Error *error)
{
    (void)error;
    KeyIndex types = {0};
    int64_t steps = sum_types(table, &types);
    if (!table->count)
        table->note = intern(content_advice(HAS_OPS));
    else if (table->workspace->baseline)
        add_baseline(table, &types, steps);
    OpTypeRow *rows = (OpTypeRow *)(void *)table->rows;
    int64_t total = 0;
    for (size_t i = 0; i < table->count; i++)
        total += rows[i].total;
    for (size_t i = 0; i < table->count; i++)
        rows[i].share = ratio_of(rows[i].total, total);
    key_index_free(&types);
    return true;
}

enum { MEAN, BASELINE_DELTA };

static Value get_derived(const Table *table, const void *row, size_t field)
{
    (void)table;
    const OpTypeRow *type = row;
    if (field == MEAN)
        return number_value(type->count ? (type->total + type->count / 2) / type->count : UNKNOWN);
    return number_value(known(type->baseline) ? type->total - type->baseline : UNKNOWN);
}

static bool needs_baseline(const Table *table, const Column *column)
{
    return table->workspace->baseline ||
           (strcmp(column->key, "baseline_us") != 0 && strcmp(column->key, "delta_us") != 0);
}

static const Column type_columns[] = {
    {"type", "Type", TYPE_TEXT, FIT_ALWAYS, "Op type, or the op's name where the type is unknown.",
     offsetof(OpTypeRow, type), NULL},
    {"count", "Count", TYPE_COUNT, FIT_80, "Ops of this type in the chosen ranks and steps.",
     offsetof(OpTypeRow, count), NULL},
    {"total_us", "Total", TYPE_TIME, FIT_ALWAYS,
     "Their summed time. Communication includes waiting.", offsetof(OpTypeRow, total), NULL},
    {"baseline_us", "Baseline", TYPE_TIME, FIT_ALWAYS,
     "The baseline's total, scaled to as many ranks and steps.", offsetof(OpTypeRow, baseline),
     NULL},
    {"delta_us", "Delta", TYPE_DELTA, FIT_ALWAYS, "Total less baseline.", BASELINE_DELTA,
     get_derived},
    {"mean_us", "Mean", TYPE_TIME, FIT_80, "Mean time of one.", MEAN, get_derived},
    {"min_us", "Min", TYPE_TIME, FIT_WIDE, "The shortest.", offsetof(OpTypeRow, least), NULL},
    {"max_us", "Max", TYPE_TIME, FIT_80, "The longest.", offsetof(OpTypeRow, most), NULL},
    {"share", "Share", TYPE_RATIO, FIT_80, "Of the time of all ops.", offsetof(OpTypeRow, share),
     NULL},
    {"bar", "", TYPE_BAR, FIT_80, "The share.", offsetof(OpTypeRow, share), NULL},
};

const TableDef op_types_table = {"op-types",
                                 "Op types",
                                 "Op time by type, costliest first",
                                 COLUMNS(type_columns),
                                 sizeof(OpTypeRow),
                                 FROM_JOB,
                                 0,
                                 build_op_types,
                                 place_first,
                                 .order = "total_us",
                                 .applies = needs_baseline};
