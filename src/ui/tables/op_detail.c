/* All that is known of one op, from its counters to its Python line. */
#include "analysis/advisor/rank_rules.h"
#include "analysis/job/phases.h"
#include "analysis/rank/gaps.h"
#include "ui/tables/tables.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

typedef struct {
    Place place;
    Str section, field, value;
    double bar;
    Span idle; /* for the row about the gap before the op */
} FactRow;

typedef struct {
    Table *table;
    const DeviceTrace *trace;
    const Slice *slice; /* that holds the op */
    const Op *op;
    Place place;
    Str section;
} Sheet;

/* The row lasts until the next is added. */
__attribute__((format(printf, 3, 4))) static FactRow *fact(Sheet *sheet, const char *field,
                                                           const char *format, ...)
{
    char value[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    return table_add(sheet->table, &(FactRow){.place = sheet->place,
                                              .section = sheet->section,
                                              .field = intern(field),
                                              .value = intern(value),
                                              .bar = NAN});
}

static bool lacks(Sheet *sheet, uint32_t content)
{
    uint32_t lacking = content & ~sheet->trace->identity.content;
    if (lacking)
        fact(sheet, "Missing", "%s", content_advice(&sheet->trace->identity, lacking));
    return lacking;
}

static void add_timing(Sheet *sheet)
{
    const Op *op = sheet->op;
    Text name = {0};
    op_name(sheet->trace, op, &name);
    sheet->section = intern("Op");
    fact(sheet, "Name", "%s", text_string(&name));
    text_free(&name);
    Text start = {0};
    Value stamp = stamp_value(sheet->table, sheet->place.rank, op->start);
    value_show(TYPE_STAMP, &stamp, &start);
    fact(sheet, "Time", "%s, from %s, on stream %s", duration_text(op_duration(op)).text,
         start.bytes, op->stream < 0 ? "-" : str_text(intern_format("%d", op->stream)));
    text_free(&start);
    fact(sheet, "Launch delay", "%s",
         duration_text(is_known(op->launch) ? max64(0, op->start - op->launch) : UNKNOWN).text);
    Str line = host_source_line(sheet->slice->host, op_framework_call(sheet->slice->host, op));
    if (line)
        fact(sheet, "Source", "%s", str_text(line));
}

static void add_gap(Sheet *sheet)
{
    GapFinder finder = gap_finder_new(sheet->trace);
    gap_finder_enter(&finder, sheet->slice);
    Gap gap;
    if (gap_before(&finder, sheet->place.op, &gap) && gap.end - gap.start > LONGEST_DISPATCH) {
        GapCause cause = gap_main_cause(&gap);
        const HostCall *call =
            cause == GAP_MIXED ? NULL : host_call(sheet->slice->host, gap.calls[cause]);
        fact(sheet, "Idle before", "%s, %s%s%s", duration_text(gap.end - gap.start).text,
             gap_cause_name(cause), call ? ", in " : "", call ? str_text(call->name) : "")
            ->idle = (Span){gap.start, gap.end};
    }
    gap_finder_free(&finder);
}

Span fact_row_gap(const void *row)
{
    return ((const FactRow *)row)->idle;
}

static void add_findings(Sheet *sheet)
{
    const Findings *findings = sheet->table->workspace->findings;
    if (!findings)
        return;
    EvidenceList evidence = rules_evidence_in(sheet->slice, sheet->op->step);
    sheet->section = intern("Findings");
    VEC_EACH (finding, findings->list)
        if (finding_cites(sheet->table->job, finding, sheet->place.rank, sheet->trace, &evidence,
                          sheet->place.op))
            fact(sheet, rule_at(finding->rule)->id, "%s: %s. %s", priority_name(finding->priority),
                 str_text(finding->summary), str_text(finding->advice));
    evidence_free(&evidence);
}

static void add_pipes(Sheet *sheet)
{
    const Profile *profile = sheet->trace->profile;
    sheet->section = intern("Pipes");
    if (lacks(sheet, HAS_COUNTERS))
        return;
    uint32_t own = id_map_index(&profile->task_pipes, sheet->op->task);
    const Pipes *pipes =
        own == NONE ? &op_kernel(sheet->trace, sheet->op)->pipes : &profile->pipes.items[own];
    Core top_core;
    Pipe top_pipe;
    float max =
        pipes_busiest(pipes, op_kernel(sheet->trace, sheet->op)->engine, &top_core, &top_pipe);
    for (Core core = 0; core < CORE_COUNT; core++)
        for (Pipe pipe = 0; pipe < PIPE_COUNT; pipe++)
            if (pipes->busy[core][pipe] > 0)
                fact(sheet, str_text(intern_format("%s %s", core_name(core), pipe_name(pipe))),
                     "%s %s%s", percent_text(pipes->busy[core][pipe]).text, pipe_purpose(pipe),
                     core != top_core || pipe != top_pipe ? ""
                     : max >= 0.8F                        ? ": the limit"
                                                          : ": the busiest, not saturated")
                    ->bar = pipes->busy[core][pipe];
}

/* The length of a list's first item; moves the list on to the next. */
static int take_item(const char **list)
{
    size_t length = strcspn(*list, ";");
    *list += length + ((*list)[length] == ';');
    return (int)length;
}

/* "[4096,1536] BF16 ND, [3072] FLOAT ND" */
static Str describe_tensors(const Tensors *tensors)
{
    const char *lists[] = {str_text(tensors->shapes), str_text(tensors->dtypes),
                           str_text(tensors->formats)};
    static const char *const prefixes[] = {"", "DT_", "FORMAT_"};
    Text text = {0};
    while (*lists[0]) {
        bool is_given = *lists[0] != ';';
        for (size_t i = 0; i < COUNT_OF(lists); i++) {
            const char *item = lists[i] +=
                starts_with(lists[i], prefixes[i]) ? strlen(prefixes[i]) : 0;
            int length = take_item(&lists[i]);
            if (is_given && length)
                text_addf(&text, "%s%.*s%s",
                          i             ? " "
                          : text.length ? ",  ["
                                        : "[",
                          length, item, i ? "" : "]");
        }
    }
    return text_finish(&text);
}

static void add_kernel(Sheet *sheet)
{
    const Kernel *kernel = op_kernel(sheet->trace, sheet->op);
    sheet->section = intern("Kernel");
    if (kernel->type || kernel->engine)
        fact(sheet, "Type", "%s%s%s", kernel->type ? str_text(kernel->type) : "-",
             kernel->engine ? " on " : "",
             kernel->engine ? job_platform(sheet->table->job)->words.engines[kernel->engine] : "");
    if (kernel->blocks)
        fact(sheet, "Cores", "%d block%s%s", kernel->blocks, plural((size_t)kernel->blocks),
             kernel->mix_blocks
                 ? str_text(intern_format(", and %d on the other core type", kernel->mix_blocks))
                 : "");
    const Tensors *sides[] = {&kernel->in, &kernel->out};
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        if (sides[i]->shapes && sheet->table->scope.is_for_pane)
            fact(sheet, i ? "Outputs" : "Inputs", "%s", str_text(describe_tensors(sides[i])));
        else if (sides[i]->shapes || sides[i]->dtypes)
            fact(sheet, i ? "Outputs" : "Inputs", "%s  %s  %s", str_text(sides[i]->shapes),
                 str_text(sides[i]->dtypes), str_text(sides[i]->formats));
    MathSum math = {.formula_time = kernel->flops > 0};
    double time = (double)op_duration(sheet->op);
    math_add_flops(&math, sheet->table->job, table_rank(sheet->table, sheet->place.rank),
                   kernel->precision, kernel->flops);
    double share = math_utilisation(&math, time);
    if (!isnan(math_tflops(&math, time)))
        fact(sheet, "Achieved", "%.1f TFLOP/s%s", math_tflops(&math, time),
             isnan(share) ? ""
                          : str_text(intern_format(", %s of the peak", percent_text(share).text)))
            ->bar = share;
    lacks(sheet, HAS_KERNEL_INFO);
    add_pipes(sheet);
}

static void add_distribution(Sheet *sheet)
{
    enum { BUCKETS = 5 };
    VEC(int64_t) lengths = {0};
    VEC_EACH (op, sheet->trace->ops)
        if (op->kind == sheet->op->kind && op->info == sheet->op->info)
            VEC_PUSH(lengths, op_duration(op));
    int64_t min = select_nth(lengths.items, lengths.count, 0);
    int64_t max = select_nth(lengths.items, lengths.count, lengths.count - 1);
    sheet->section = intern("Durations");
    if (lengths.count == 1)
        fact(sheet, "Here", "1 call: %s", duration_text(min).text);
    else
        fact(sheet, "Here", "%zu calls: %s to %s, median %s", lengths.count,
             duration_text(min).text, duration_text(max).text,
             duration_text(median(lengths.items, lengths.count)).text);
    PeerRuns *all = peer_runs(sheet->table->job, sheet->place.rank, sheet->trace->profile);
    PeerRuns peers = all[sheet->op->info];
    free(all);
    if (peers.count)
        fact(sheet, "On peers", "%lld call%s: %s to %s, mean %s", (long long)peers.count,
             plural((size_t)peers.count), duration_text(peers.min).text,
             duration_text(peers.max).text, duration_text(peers.total / peers.count).text);
    int64_t width = (max - min) / BUCKETS + 1;
    int64_t counts[BUCKETS] = {0};
    VEC_EACH (length, lengths)
        counts[(*length - min) / width]++;
    for (int64_t i = 0; lengths.count >= BUCKETS && max - min >= BUCKETS && i < BUCKETS; i++)
        fact(sheet, str_text(intern_format("from %s", duration_text(min + i * width).text)),
             "%lld%s", (long long)counts[i],
             (op_duration(sheet->op) - min) / width == i ? ", with this one" : "")
            ->bar = ratio_of(counts[i], (int64_t)lengths.count);
    VEC_FREE(lengths);
}

static void add_exchange(Sheet *sheet)
{
    static const char *const splits[] = {[WAIT_EXACT] = "",
                                         [WAIT_BY_TASKS] =
                                             " (by its own tasks: members are missing)",
                                         [WAIT_BOUND] = " at least (members may be missing)"};
    const Job *job = sheet->table->job;
    OpRef ref = {sheet->place.rank, sheet->place.comm_op};
    const CommOp *op = job_op(job, ref);
    const Group *group = job_op_group(job, ref);
    const Exchange *exchange = job_exchange(job, ref);
    sheet->section = intern("Exchange");
    fact(sheet, "Group", "%s%s, %zu members, %s", role_name(group->role),
         group->role_inferred ? " (inferred)" : "", group->members.count, str_text(group->name));
    fact(sheet, "Payload", "%s %s", bytes_text(op->bytes).text,
         str_text(job_op_class(job, ref)->dtype));
    int32_t late = op_waited_for(job, ref);
    fact(sheet, "Peer wait", "%s%s%s", duration_text(op_peer_wait(job, ref)).text,
         splits[exchange->split], late < 0 ? "" : str_text(intern_format(", for rank %d", late)));
    fact(sheet, "Transfer", "%s", duration_text(op->end - op->start - op_peer_wait(job, ref)).text);
}

static void add_arrivals(Sheet *sheet)
{
    const Job *job = sheet->table->job;
    const Exchange *exchange = job_exchange(job, (OpRef){sheet->place.rank, sheet->place.comm_op});
    sheet->section = intern("Arrivals");
    VEC(SortKey) order = {0};
    for (uint32_t i = 0; i < exchange->count; i++)
        VEC_PUSH(order, (SortKey){op_peer_wait(job, exchange_members(job, exchange)[i]), i});
    VEC_SORT_BY(order, key);
    VEC_EACH (entry, order) {
        OpRef member = exchange_members(job, exchange)[entry->index];
        FactRow *row = fact(
            sheet, str_text(intern_format("rank %d", job->ranks.items[member.rank].id)),
            "%s after the first; waited %s", duration_text(VEC_LAST(order).key - entry->key).text,
            duration_text(entry->key).text);
        row->bar = ratio_of(entry->key, VEC_LAST(order).key);
        row->place = (Place){.rank = member.rank,
                             .step = job_op(job, member)->step,
                             .op = NONE,
                             .comm_op = member.op};
    }
    VEC_FREE(order);
}

static void add_tasks(Sheet *sheet)
{
    static const char *const kinds[] = {[TASK_OTHER] = "task",
                                        [TASK_COPY] = "copy",
                                        [TASK_SEND] = "RDMA send",
                                        [TASK_SIGNAL] = "signal",
                                        [TASK_WAIT] = "wait"};
    sheet->section = intern("Tasks");
    if (lacks(sheet, HAS_COMM_TASKS))
        return;
    const Group *group =
        job_op_group(sheet->table->job, (OpRef){sheet->place.rank, sheet->place.comm_op});
    VEC(SortKey) order = {0};
    VEC_EACH (task, sheet->trace->comm_tasks)
        if (task->op == sheet->place.comm_op)
            VEC_PUSH(order,
                     (SortKey){task->plane, (size_t)(task - sheet->trace->comm_tasks.items)});
    VEC_SORT_BY(order, key);
    VEC_EACH (entry, order) {
        const CommTask *task = &sheet->trace->comm_tasks.items[entry->index];
        Text text = {0};
        text_addf(&text, "%s %s", duration_text(task->end - task->start).text, kinds[task->kind]);
        if (member_id(group, task->peer) >= 0)
            text_addf(&text, ", rank %d", member_id(group, task->peer));
        else if (task->peer >= 0)
            text_addf(&text, ", member %d", task->peer);
        if (task->bytes > 0)
            text_addf(&text, ", %lld B %s", (long long)task->bytes,
                      job_platform(sheet->table->job)->words.links[task->link]);
        fact(sheet, str_text(intern_format("plane %d", task->plane)), "%s", text.bytes)->bar =
            ratio_of(task->end - task->start, op_duration(sheet->op));
        text_free(&text);
    }
    VEC_FREE(order);
}

static void add_call(Sheet *sheet, const char *field, const HostCall *call)
{
    Text shapes = {0};
    for (const char *at = str_text(call->shapes); *at; at++)
        text_add_bytes(&shapes, at, *at != '\r' && *at != '\n');
    fact(sheet, field, "%s  %s  %s", str_text(call->name),
         duration_text(call->end - call->start).text, text_string(&shapes));
    text_free(&shapes);
}

static void add_parents(Sheet *sheet, const char *first_field, const HostCall *call)
{
    const HostCalls *host = sheet->slice->host;
    for (const HostCall *at = call; at; at = host_call(host, at->parent))
        if (at->layer != LAYER_PYTHON && at->role != CALL_STEP)
            add_call(sheet,
                     at == call                  ? first_field
                     : at->layer == LAYER_MODULE ? "  in module"
                                                 : "  called by",
                     at);
}

static void add_callers(Sheet *sheet)
{
    const HostCalls *host = sheet->slice->host;
    sheet->section = intern("Host");
    const HostCall *launch =
        host_call(host, id_map_index(&host->launch_calls, sheet->op->connection));
    for (const HostCall *at = launch; at; at = host_call(host, at->parent))
        add_call(sheet,
                 at == launch ? str_text(intern_format(
                                    "%s call", job_platform(sheet->table->job)->words.runtime))
                              : "  called by",
                 at);
    if (lacks(sheet, HAS_RUNTIME_CALLS | HAS_FRAMEWORK))
        return;
    const HostCall *call = op_framework_call(host, sheet->op);
    if (!call) {
        fact(sheet, "PyTorch op", "none is linked to it");
        return;
    }
    const HostCall *forward = host_forward_of(host, call);
    add_parents(sheet, "PyTorch op", call);
    if (forward != call)
        add_parents(sheet, "Forward op", forward);
    sheet->section = intern("Stack");
    size_t count = 0;
    const StackFrame *frames = lacks(sheet, HAS_STACKS) ? NULL : host_stack(host, forward, &count);
    for (size_t i = 0; frames && i < count; i++)
        fact(sheet,
             i                 ? "  called by"
             : forward == call ? "Python"
                               : "Forward Python",
             "%s", str_text(frames[i].text));
}

/* The scope's communication op, or else the longest op in it. */
static uint32_t choose_op(const Table *table)
{
    const Op *longest = NULL;
    if (table->scope.comm_op != NONE)
        return trace_find_comm_op(table->trace, table->scope.comm_op);
    VEC_EACH (op, table->trace->ops)
        if (table_has_step(table, table->scope.rank, op->step) &&
            (!longest || op_duration(op) > op_duration(longest)))
            longest = op;
    return longest ? (uint32_t)(longest - table->trace->ops.items) : NONE;
}

static bool build_op(Table *table, Error *error)
{
    if (table->scope.op == NONE)
        table->scope.op = choose_op(table);
    if (table->scope.op >= table->trace->ops.count) {
        table->note =
            intern_format("There is no such op; this rank has %zu.", table->trace->ops.count);
        return true;
    }
    Slice slice;
    if (!slice_around(table->trace, table->scope.op, &slice, table->progress, error)) {
        slice_free(&slice);
        return false;
    }
    const Op *op = &table->trace->ops.items[table->scope.op];
    Sheet sheet = {.table = table,
                   .trace = table->trace,
                   .slice = &slice,
                   .op = op,
                   .place = {table->scope.rank, op->step, table->scope.op,
                             op->kind == OP_COMMUNICATION ? op->info : NONE}};
    add_timing(&sheet);
    if (table->scope.is_for_pane)
        add_gap(&sheet);
    add_findings(&sheet);
    if (op->kind == OP_COMPUTE)
        add_kernel(&sheet);
    if (op->kind == OP_COMMUNICATION)
        add_exchange(&sheet);
    else
        add_distribution(&sheet);
    /* Every member's sheet would list all members again. */
    if (op->kind == OP_COMMUNICATION && !table->scope.is_one_of_many)
        add_arrivals(&sheet);
    add_callers(&sheet);
    if (op->kind == OP_COMMUNICATION)
        add_tasks(&sheet);
    slice_free(&slice);
    return true;
}

static void describe_fact(const Table *table, const void *row, Text *text)
{
    (void)table;
    text_add(text, str_text(((const FactRow *)row)->value));
}

static const Column columns[] = {
    {.key = "rank",
     .title = "Rank",
     .type = TYPE_RANK,
     .fit = FIT_SCRIPTS,
     .help = "Global rank; for an arrival, the member's.",
     .get = get_rank},
    {.key = "section",
     .title = "Section",
     .type = TYPE_TEXT,
     .fit = FIT_80,
     .help = "Op, Findings, Kernel, Pipes, Durations, Exchange, Arrivals, Host, Stack or Tasks.",
     .argument = offsetof(FactRow, section)},
    {.key = "field",
     .title = "Field",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "What the value is.",
     .argument = offsetof(FactRow, field)},
    {.key = "value",
     .title = "Value",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "In words.",
     .argument = offsetof(FactRow, value)},
    {.key = "ratio",
     .title = "Ratio",
     .type = TYPE_RATIO,
     .fit = FIT_SCRIPTS,
     .help =
         "A pipe's busy share, a bucket's share of calls, or a wait or task against the longest.",
     .argument = offsetof(FactRow, bar)},
};

const TableDef op_table = {
    .name = "op",
    .title = "Op detail",
    .help = "One op (--op N; else the longest): shapes, pipes, peers, host calls and Python stack",
    COLUMNS(columns),
    .row_size = sizeof(FactRow),
    .origin = FROM_ONE_OP,
    .needs = HAS_OPS,
    .build = build_op,
    .place = place_first,
    .describe = describe_fact};
