/* Device ops, one by one and by type. */
#include "analysis/advisor/rank_rules.h"
#include "analysis/job/phases.h"
#include "analysis/rank/gaps.h"
#include "ui/tables/tables.h"

typedef struct {
    Str kinds[OP_MEMCPY + 1];
    int64_t *idle_before; /* per op */
    Yardstick peers;
} OpsExtra;

static Place place_op(const Table *table, const void *row)
{
    uint32_t index = *(const uint32_t *)row;
    const Op *op = &table->trace->ops.items[index];
    return (Place){.rank = table->scope.rank,
                   .step = op->step,
                   .op = index,
                   .comm_op = op->kind == OP_COMMUNICATION ? op->info : NONE};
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
    PEER_WAIT,
    GAP_BEFORE,
    LAUNCH_DELAY
};

static Value get_op(const Table *table, const void *row, size_t field)
{
    const DeviceTrace *trace = table->trace;
    const Op *op = &trace->ops.items[*(const uint32_t *)row];
    const Kernel *kernel = op_kernel(trace, op);
    switch (field) {
    case INDEX: return number_value(*(const uint32_t *)row);
    case START: return stamp_value(table, table->scope.rank, op->start);
    case DURATION: return number_value(op_duration(op));
    case VERSUS_PEERS:
        return number_value(op_versus_peers(&((const OpsExtra *)table->extra)->peers, trace, op));
    case KIND: return str_value(((const OpsExtra *)table->extra)->kinds[op->kind]);
    case NAME:
        return kernel ? str_value(kernel->name) : comm_name_value(&trace->comm, op_comm(trace, op));
    case TYPE: return str_value(op_type(trace, op));
    case STREAM: return id_value(op->stream);
    case SHAPES: return str_value(kernel ? kernel->in.shapes : 0);
    case WAITED_FOR:
        return id_value(kernel ? -1
                               : op_waited_for(table->job, (OpRef){table->scope.rank, op->info}));
    case PEER_WAIT:
        return number_value(
            kernel ? UNKNOWN : op_peer_wait(table->job, (OpRef){table->scope.rank, op->info}));
    case GAP_BEFORE:
        return number_value(((const OpsExtra *)table->extra)->idle_before[op - trace->ops.items]);
    default: return number_value(is_known(op->launch) ? max64(0, op->start - op->launch) : UNKNOWN);
    }
}

static OpsExtra *new_extra(const Table *table)
{
    const Job *job = table->job;
    uint32_t rank = table->scope.rank;
    OpsExtra *extra = NEW(OpsExtra, 1);
    extra->idle_before = idle_before_ops(table->trace);
    extra->peers = yardstick_new(job, rank, table->trace->profile);
    for (OpKind kind = 0; kind <= OP_MEMCPY; kind++)
        extra->kinds[kind] = intern(op_kind_name(kind));
    return extra;
}

static void release_ops(Table *table)
{
    OpsExtra *extra = table->extra;
    free(extra->idle_before);
    free(extra->peers.runs);
}

static bool build_ops(Table *table, Error *error)
{
    const DeviceTrace *trace = table->trace;
    const Scope *scope = &table->scope;
    table->extra = new_extra(table);
    const Finding *finding =
        scope->finding == NONE ? NULL : &table->workspace->findings->list.items[scope->finding];
    EvidenceList evidence = {0};
    bool ok = !finding || finding->exchanges ||
              rules_evidence(trace, &table->steps, &evidence, table->progress, error);
    for (uint32_t i = 0; i < trace->ops.count; i++) {
        const Op *op = &trace->ops.items[i];
        if (table_has_step(table, scope->rank, op->step) &&
            (!scope->type || op_label(trace, op) == scope->type) &&
            (!scope->shapes ||
             (op_kernel(trace, op) && op_kernel(trace, op)->in.shapes == scope->shapes)) &&
            (!scope->period.end ||
             (op->start >= scope->period.start && op->start < scope->period.end)) &&
            (!finding || finding_cites(table->job, finding, scope->rank, trace, &evidence, i)))
            table_add(table, &i);
    }
    evidence_free(&evidence);
    if (finding)
        table->note =
            intern_format("%s.%s", str_text(finding->summary),
                          rule_at(finding->rule)->stall ? " These ops ended the gaps." : "");
    return ok;
}

static const Column op_columns[] = {
    RANK_COLUMN,
    DEVICE_COLUMN(FIT_SCRIPTS),
    STEP_COLUMN,
    START_COLUMN(FIT_80, START, get_op),
    {.key = "duration_us",
     .title = "Duration",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "Time on the device.",
     .argument = DURATION,
     .get = get_op},
    {.key = "vs_peers_us",
     .title = "vs peers",
     .type = TYPE_DELTA,
     .fit = FIT_80,
     .help = "Duration less the peers' mean for the same kernel and shapes, or for the same "
             "communication "
             "op.",
     .argument = VERSUS_PEERS,
     .get = get_op},
    {.key = "kind",
     .title = "Kind",
     .type = TYPE_TEXT,
     .fit = FIT_WIDE,
     .help = "compute, communication or memcpy.",
     .argument = KIND,
     .get = get_op},
    {.key = "name",
     .title = "Op",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "Name of the kernel or communication op.",
     .argument = NAME,
     .get = get_op},
    {.key = "waited_for",
     .title = "Waits for",
     .type = TYPE_ID,
     .fit = FIT_80,
     .help = "The rank that arrived last, if this op waited.",
     .argument = WAITED_FOR,
     .get = get_op},
    {.key = "peer_wait_us",
     .title = "Peer wait",
     .type = TYPE_TIME,
     .fit = FIT_WIDE,
     .help = "How long it waited for that rank.",
     .argument = PEER_WAIT,
     .get = get_op},
    {.key = "type",
     .title = "Type",
     .type = TYPE_TEXT,
     .fit = FIT_WIDEST,
     .help = "Op type, if the capture records it.",
     .argument = TYPE,
     .get = get_op},
    {.key = "stream",
     .title = "Stream",
     .type = TYPE_ID,
     .fit = FIT_WIDEST,
     .help = "Device stream.",
     .argument = STREAM,
     .get = get_op},
    {.key = "gap_before_us",
     .title = "Gap before",
     .type = TYPE_TIME,
     .fit = FIT_WIDEST,
     .help = "For how long the device was idle before it; unknown for a copy, which ends no gap.",
     .argument = GAP_BEFORE,
     .get = get_op},
    {.key = "launch_delay_us",
     .title = "Queued",
     .type = TYPE_TIME,
     .fit = FIT_WIDEST,
     .help = "From its launch call to its start; near 0 when the host is the limit.",
     .argument = LAUNCH_DELAY,
     .get = get_op},
    {.key = "shapes",
     .title = "Shapes",
     .type = TYPE_TEXT,
     .fit = FIT_WIDE,
     .help = "Input shapes, if the capture records them.",
     .argument = SHAPES,
     .get = get_op},
    {.key = "op",
     .title = "Index",
     .type = TYPE_ID,
     .fit = FIT_SCRIPTS,
     .help = "Position among the rank's ops, for --op.",
     .argument = INDEX,
     .get = get_op},
};

const TableDef ops_table = {.name = "ops",
                            .title = "Ops",
                            .help = "Every kernel, communication op and copy, in order of start",
                            COLUMNS(op_columns),
                            .row_size = sizeof(uint32_t),
                            .origin = FROM_OPS,
                            .needs = HAS_OPS,
                            .build = build_ops,
                            .place = place_op,
                            .top = "duration_us",
                            .release = release_ops};

static bool build_op_types(Table *table, Error *error)
{
    (void)error;
    Side own = table_side(table, true);
    table->note =
        table->workspace->baseline ? baseline_mismatch(table->job, table->workspace->baseline) : 0;
    bool compares = table->workspace->baseline && !table->note;
    Side base = compares ? table_baseline_side(table, &own) : (Side){0};
    TypeTotals totals = type_totals(&own, &table->steps, compares ? &base : NULL);
    int64_t whole = 0;
    VEC_EACH (total, totals)
        whole += total->total;
    VEC_EACH (total, totals)
        table_add(table, &(OpTypeRow){.place = {total->rank, NONE, NONE, NONE},
                                      .sums = *total,
                                      .share = ratio_of(total->total, whole)});
    if (!table->count)
        table->note = intern(job_content_advice(table->job, HAS_OPS));
    else if (!table->note && table->scope.is_for_pane)
        table->note = intern("These are sums over all chosen ranks and steps, and they include "
                             "waiting. Press 3 for kernel times per step.");
    VEC_FREE(totals);
    VEC_FREE(own.samples);
    VEC_FREE(base.samples);
    return true;
}

enum { MEAN, BASELINE_DELTA };

static Value get_derived(const Table *table, const void *row, size_t field)
{
    (void)table;
    const TypeTotal *type = &((const OpTypeRow *)row)->sums;
    if (field == MEAN)
        return number_value(type->count ? (type->total + type->count / 2) / type->count : UNKNOWN);
    return number_value(is_known(type->baseline) ? type->total - type->baseline : UNKNOWN);
}

static bool needs_baseline(const Table *table, const Column *column)
{
    return table->workspace->baseline ||
           (strcmp(column->key, "baseline_us") != 0 && strcmp(column->key, "delta_us") != 0);
}

static const Column type_columns[] = {
    {.key = "type",
     .title = "Type",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "Op type, or the op's name where the type is unknown.",
     .argument = offsetof(OpTypeRow, sums.label)},
    {.key = "count",
     .title = "Count",
     .type = TYPE_COUNT,
     .fit = FIT_80,
     .help = "Ops of this type in the chosen ranks and steps.",
     .argument = offsetof(OpTypeRow, sums.count)},
    {.key = "total_us",
     .title = "Total",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "Their summed time. Communication includes waiting.",
     .argument = offsetof(OpTypeRow, sums.total)},
    {.key = "baseline_us",
     .title = "Baseline",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "The baseline's total, scaled to as many ranks and steps. Work outside the steps is "
             "then left "
             "out of both.",
     .argument = offsetof(OpTypeRow, sums.baseline)},
    {.key = "delta_us",
     .title = "Delta",
     .type = TYPE_DELTA,
     .fit = FIT_ALWAYS,
     .help = "Total less baseline.",
     .argument = BASELINE_DELTA,
     .get = get_derived},
    {.key = "mean_us",
     .title = "Mean",
     .type = TYPE_TIME,
     .fit = FIT_80,
     .help = "Mean time of one.",
     .argument = MEAN,
     .get = get_derived},
    {.key = "min_us",
     .title = "Min",
     .type = TYPE_TIME,
     .fit = FIT_WIDE,
     .help = "The shortest.",
     .argument = offsetof(OpTypeRow, sums.min)},
    {.key = "max_us",
     .title = "Max",
     .type = TYPE_TIME,
     .fit = FIT_80,
     .help = "The longest.",
     .argument = offsetof(OpTypeRow, sums.max)},
    {.key = "share",
     .title = "Share",
     .type = TYPE_RATIO,
     .fit = FIT_80,
     .help = "Of the time of all ops.",
     .argument = offsetof(OpTypeRow, share)},
    {.key = "bar",
     .title = "",
     .type = TYPE_BAR,
     .fit = FIT_80,
     .help = "The share.",
     .argument = offsetof(OpTypeRow, share)},
};

const TableDef op_types_table = {.name = "op-types",
                                 .title = "Op types",
                                 .help = "Op time by type, costliest first",
                                 COLUMNS(type_columns),
                                 .row_size = sizeof(OpTypeRow),
                                 .origin = FROM_JOB,
                                 .build = build_op_types,
                                 .place = place_first,
                                 .order = "total_us",
                                 .applies = needs_baseline};
