/* Which of an export's files are believed, and how their ops reach the builder. */
#include "model/ascend/text/reader.h"

#include "model/ascend/metadata.h"
#include "model/ascend/platform.h"
#include "model/ascend/recipes.h"
#include "model/ascend/text/find.h"
#include "model/ascend/text/state.h"

/* The time in which ops of one kind run in one step. They are in order of start. */
typedef struct {
    int64_t length, until;
} Covered;

typedef struct {
    int64_t id;
    Span starts;
    int64_t end;
    Covered computing, communication;
} CsvStep;

typedef VEC(CsvStep) CsvSteps;

static void cover(Covered *covered, Span span)
{
    covered->length += max64(0, span.end - max64(span.start, covered->until));
    covered->until = max64(covered->until, span.end);
}

/* The steps that the kernel CSV names, by id. Rows that name none form the first. */
static CsvSteps steps_of_csv(TextReader *reader)
{
    CsvSteps steps = {0};
    KeyIndex ids = {0};
    VEC_EACH (op, reader->ops) {
        uint32_t index = key_index_add(&ids, &op->step_id, sizeof op->step_id);
        if (index == steps.count)
            VEC_PUSH(steps, (CsvStep){.id = op->step_id, .starts.start = op->span.start});
        CsvStep *step = &steps.items[index];
        step->starts.end = op->span.start;
        step->end = max64(step->end, op->span.end);
        cover(op->kind == OP_COMMUNICATION ? &step->communication : &step->computing, op->span);
    }
    key_index_free(&ids);
    VEC_SORT_BY(steps, id);
    return steps;
}

/* NULL if there is none. */
static const ListedStep *listed_step(const TextReader *reader, int64_t id)
{
    size_t at = VEC_FIRST_FROM(reader->listed_steps, id, id);
    return at < reader->listed_steps.count && reader->listed_steps.items[at].id == id
               ? &reader->listed_steps.items[at]
               : NULL;
}

static bool falls_short(Covered own, int64_t listed)
{
    return is_known(listed) && own.length < listed - listed / 100 - MICROSECOND;
}

/* People cut and filter this file. What is missing would look like idle time, so the profiler's own
 * sums check it. Whole steps may be missing. */
static bool is_csv_whole(TextReader *reader, const CsvSteps *steps)
{
    size_t checked = 0;
    VEC_EACH (step, *steps) {
        const ListedStep *listed = listed_step(reader, step->id);
        checked += listed != NULL;
        if (listed && (falls_short(step->computing, listed->time.of[METRIC_COMPUTING]) ||
                       falls_short(step->communication, listed->time.of[METRIC_COMMUNICATION]))) {
            builder_remark(reader->builder,
                           "the kernel CSV lacks rows: a step has %s of computing and "
                           "communication there, and %s in step_trace_time.csv",
                           duration_text(step->computing.length + step->communication.length).text,
                           duration_text(max64(0, listed->time.of[METRIC_COMPUTING]) +
                                         max64(0, listed->time.of[METRIC_COMMUNICATION]))
                               .text);
            return false;
        }
    }
    /* The trace may have those steps. */
    if (checked && checked < reader->listed_steps.count) {
        builder_remark(reader->builder, "the kernel CSV has only %zu of the %zu steps", checked,
                       reader->listed_steps.count);
        return !source_companion(reader->source, FILE_OF_TRACE);
    }
    return steps->count;
}

static uint32_t group_for(Builder *builder, Str group_name, Str op_name)
{
    return group_name ? builder_group(builder, str_text(group_name))
                      : builder_group_of_op(builder, str_text(op_name));
}

static void copy_split(CommOp *op, const CommOp *listed)
{
    op->transit = listed->transit;
    op->wait = listed->wait;
    op->sync = listed->sync;
    memcpy(op->moved, listed->moved, sizeof op->moved);
    memcpy(op->moving, listed->moving, sizeof op->moving);
}

static void hand_over_summary(TextReader *reader)
{
    Builder *builder = reader->builder;
    VEC_EACH (step, reader->listed_steps)
        builder_step_summary(builder, step->device, step->id, &step->time);
    VEC_EACH (listed, reader->listed_ops) {
        CommRecord record = COMM_RECORD;
        record.name = str_text(listed->name);
        record.span = (Span){listed->figures.start, listed->figures.end};
        record.step_id = listed->step_id;
        record.group = group_for(builder, listed->group_name, listed->name);
        uint32_t index = builder_comm_op(builder, &record);
        if (index != NONE)
            copy_split(builder_comm_op_at(builder, index), &listed->figures);
    }
}

static void hand_over_comm_op(TextReader *reader, const TextOp *op)
{
    TextComm *comm = &VEC_AT(reader->comms, op->described);
    const ListedOp *listed =
        comm->listed == NONE ? NULL : &VEC_AT(reader->listed_ops, comm->listed);
    CommRecord record = {
        .name = str_text(comm->name),
        .span = op->span,
        .bytes = comm->bytes,
        .step_id = op->step_id,
        .device = op->device,
        .stream = op->stream,
        .connection = op->connection,
        .dtype = comm->dtype,
        .retried = comm->retried,
        .group = group_for(reader->builder,
                           comm->group_name || !listed ? comm->group_name : listed->group_name,
                           comm->name)};
    builder_group_size(reader->builder, record.group, comm->size);
    comm->built = builder_comm_op(reader->builder, &record);
    /* The profiler's own split follows one plane only, so the tasks are better. */
    if (listed && !comm->has_tasks)
        copy_split(builder_comm_op_at(reader->builder, comm->built), &listed->figures);
}

static void hand_over_ops(TextReader *reader)
{
    Builder *builder = reader->builder;
    for (uint32_t i = 0; i < reader->listed_ops.count; i++) {
        const ListedOp *listed = &reader->listed_ops.items[i];
        const TextOp *op =
            find_op(reader, reader->ops.count, listed->figures.start, str_text(listed->name));
        if (op && op->kind == OP_COMMUNICATION)
            reader->comms.items[op->described].listed = i;
    }
    VEC_EACH (op, reader->ops) {
        /* Some of the copies would give a wrong sum. */
        if (op->kind == OP_MEMCPY ? !reader->trace_is_whole
                                  : !reader->csv_is_whole && !op->is_traced)
            continue;
        if (op->replayed)
            builder_recorded_launch(builder, op->connection);
        if (op->kind == OP_COMMUNICATION)
            hand_over_comm_op(reader, op);
        else
            builder_op(builder, &(OpRecord){.span = op->span,
                                            .device = op->device,
                                            .stream = op->stream,
                                            .kernel = op->described,
                                            .connection = op->connection,
                                            .task = op->task,
                                            .kind = op->kind,
                                            .replayed = op->replayed});
    }
    VEC_EACH (wait, reader->event_waits)
        builder_event_wait(builder, wait->device, wait->span);
}

/* The markers tell an op's step by its launch. Without all launches, the CSV's own ids are better.
 */
static void hand_over_steps(TextReader *reader, const CsvSteps *steps)
{
    bool csv_has_ids = reader->csv_is_whole && is_known(VEC_LAST(*steps).id);
    if (reader->markers.count && (reader->trace_is_whole || !csv_has_ids)) {
        VEC_EACH (marker, reader->markers)
            builder_step(reader->builder, marker->id, (Span){marker->start, marker->end});
        return;
    }
    VEC_EACH (step, *steps) {
        const ListedStep *listed = listed_step(reader, step->id);
        if (csv_has_ids && is_known(step->id))
            builder_step_of_ops(reader->builder, step->id, step->starts, step->end,
                                listed ? listed->time.of[METRIC_PREPARING] : UNKNOWN);
    }
}

/* A trace that is cut may lack whole streams, so a summary is then the safer. */
static bool has_usable_ops(const TextReader *reader)
{
    bool has_traced_ops = false;
    VEC_EACH (op, reader->ops)
        has_traced_ops |= op->is_traced && op->kind != OP_MEMCPY;
    return reader->csv_is_whole ||
           (has_traced_ops && (reader->trace_is_whole || !reader->listed_steps.count));
}

static Profiler producer_of(const Source *source)
{
    const char *name = basename(source->path);
    if (strstr(source->path, "_ascend_ms/"))
        return PROFILER_MINDSPORE;
    return strstr(name, "op_summary") || starts_with(name, "msprof") ? PROFILER_MSPROF
                                                                     : PROFILER_TORCH;
}

static void identify(TextReader *reader)
{
    const Source *source = reader->source;
    Identity *identity = reader->identity;
    identity->rank = source->named_rank;
    identity->worker = source->worker;
    identity->producer = (uint8_t)producer_of(source);
    ascend_read_metadata(reader->builder, source);
    builder_settle_rank(reader->builder, source->named_rank);
    ascend_read_devices(reader->builder, source, true);
}

/* Where the ops name no device, another file may. */
static void note_device(TextReader *reader)
{
    int32_t device = reader->listed_steps.count ? reader->listed_steps.items->device : -1;
    for (size_t i = 0; device < 0 && i < reader->ops.count; i++)
        device = reader->ops.items[i].device;
    reader->identity->device = device < 0 ? read_memory_device(reader) : device;
}

static void note_files(TextReader *reader, bool has_ops)
{
    Identity *identity = reader->identity;
    bool has_trace = has_ops && source_companion(reader->source, FILE_OF_TRACE);
    identity->files = (uint8_t)(READ_AS_TEXT | (has_trace ? READ_TRACE : 0) |
                                (reader->csv_is_whole ? READ_KERNEL_CSV : 0));
    if (has_ops)
        identity->content |= HAS_OPS | (reader->trace_is_whole ? HAS_COPIES : 0);
    if (!reader->trace_is_whole) /* the settings say that they were watched */
        identity->content &= ~(uint32_t)HAS_GC;
}

static ReadStatus read_source(const Source *source, const ReadRequest *request, Builder *builder,
                              Error *error)
{
    TextReader reader = {.source = source,
                         .progress = request->progress,
                         .builder = builder,
                         .identity = builder_begin(builder, &ascend_platform)};
    if (request->deeper_if_cheap) /* a second pass would parse every byte again */
        builder_deepen(builder, DEPTH_COUNTERS);
    identify(&reader);
    read_step_csv(&reader);
    read_kernel_csv(&reader);
    CsvSteps steps = steps_of_csv(&reader);
    reader.csv_is_whole = is_csv_whole(&reader, &steps);
    read_trace(&reader);
    read_communication_json(&reader);
    note_device(&reader);
    bool has_ops = has_usable_ops(&reader);
    note_files(&reader, has_ops);
    if (has_ops) {
        hand_over_ops(&reader);
        hand_over_steps(&reader, &steps);
    } else {
        hand_over_summary(&reader);
    }
    for (uint32_t i = 0; i < reader.task_count; i++) {
        CommTask *task = builder_comm_task_at(builder, i);
        task->op = task->op == NONE ? NONE : VEC_AT(reader.comms, task->op).built;
    }
    if (!has_ops || !reader.task_count)
        read_matrix_json(&reader);
    reader.identity->has_memory_records = source_companion(source, FILE_OF_MEMORY);
    if (builder_wants(builder, DEPTH_MEMORY))
        read_memory_csvs(&reader);
    bool has_work = has_ops || reader.listed_steps.count || reader.listed_ops.count;
    VEC_FREE(steps);
    VEC_FREE(reader.listed_steps);
    VEC_FREE(reader.listed_ops);
    VEC_FREE(reader.ops);
    VEC_FREE(reader.comms);
    VEC_FREE(reader.markers);
    VEC_FREE(reader.event_waits);
    if (is_cancelled(request->progress))
        error_set(error, "cancelled");
    else if (!has_work && *reader.first_problem.message)
        *error = reader.first_problem;
    else
        return READ_OK;
    return READ_FAILED;
}

const Reader ascend_text_reader = {
    .looks_for = "text export (kernel_details.csv, op_summary_*.csv, trace_view.json)",
    .claim_folder = text_claim_folder,
    .claim_file = text_claim_file,
    .read = read_source};
