#include "ui/output/document.h"

#include "analysis/blame/wording.h"
#include "ui/output/command_line.h"
#include "ui/tables/proof.h"
#include "ui/tables/tables.h"

enum { ROWS_LISTED = 10 };

static void add_verdict(Document *document)
{
    const Workspace *workspace = document->workspace;
    const Verdict *verdict = workspace->verdict;
    Text headline = {0};
    verdict_headline(workspace->job, verdict, &headline);
    if (!verdict->stragglers.count)
        VEC_PUSH(document->verdict, (VerdictPart){.headline = text_finish(&headline)});
    for (size_t i = 0; i < verdict->stragglers.count; i++) {
        if (i)
            straggler_headline(workspace->job, &verdict->stragglers.items[i], &headline);
        Text detail = {0};
        workspace_explain(workspace, i, &detail);
        VEC_PUSH(document->verdict, (VerdictPart){text_finish(&headline), text_finish(&detail)});
    }
}

static Str describe_checks(const Job *job, const Verdict *verdict)
{
    Text text = {0};
    if (job->matched_share >= 0)
        text_addf(&text, "%s of the communication ops are matched.",
                  percent_text(job->matched_share).text);
    if (verdict->replay_error >= 0)
        text_addf(&text, " A replay with ordinary transfer times misses the recorded step by %s.",
                  percent_text(verdict->replay_error).text);
    return text_finish(&text);
}

static void add_fact(Document *document, const char *name, Text *value)
{
    Fact fact = {name, text_finish(value)};
    if (fact.value)
        VEC_PUSH(document->facts, fact);
}

/* Each of the culprit's hosts with its devices, so that an operator can find the cards. */
static void add_addresses(const Job *job, const Straggler *straggler, Text *text)
{
    enum { MOST_RUNS = 16 };
    for (size_t i = 0; i < min_size(straggler->hosts.count, ROWS_LISTED); i++) {
        Indices devices = {0};
        VEC_EACH (rank, job->ranks)
            if (job->hosts.items[rank->host].name == straggler->hosts.items[i] &&
                rank->digest->identity.device >= 0 && rank_list_has(&straggler->ranks, rank->id) &&
                (straggler_find_rank(job, straggler, rank->id) == rank_index(job, rank)))
                VEC_PUSH(devices, (uint32_t)rank->digest->identity.device);
        indices_sort(&devices);
        text_separate(text, "; ");
        text_add(text, str_text(straggler->hosts.items[i]));
        if (devices.count) {
            text_addf(text, " device%s ", plural(devices.count));
            text_add_ranges(text, (const int32_t *)devices.items, devices.count, MOST_RUNS);
        }
        VEC_FREE(devices);
    }
    if (straggler->hosts.count > ROWS_LISTED)
        text_addf(text, "; and %zu more hosts", straggler->hosts.count - ROWS_LISTED);
}

static void add_facts(Document *document)
{
    const Workspace *workspace = document->workspace;
    const WorkspaceOptions *options = &workspace->options;
    const Job *job = workspace->job;
    Text text = {0};
    for (size_t i = 0; !options->reopen && i < min_size(options->loader.path_count, ROWS_LISTED);
         i++) {
        text_separate(&text, ", ");
        text_add(&text, str_text(absolute_path(options->loader.paths[i])));
    }
    text_add(&text, options->loader.path_count > ROWS_LISTED ? ", and more" : "");
    add_fact(document, "Path", &text);
    text_add(&text, utc_text(workspace->loader.captures.items[options->capture].start).text);
    add_fact(document, "Recorded", &text);
    Indices chips = {0};
    VEC_EACH (rank, job->ranks)
        if (rank->digest->identity.chip)
            VEC_PUSH(chips, rank->digest->identity.chip);
    indices_sort(&chips);
    VEC_EACH (chip, chips)
        text_addf(&text, "%s%s", text.length ? ", " : "", str_text(*chip));
    VEC_FREE(chips);
    add_fact(document, "Chip", &text);
    for (size_t i = 0; i < min_size(job->hosts.count, ROWS_LISTED); i++)
        if (job->hosts.items[i].name)
            text_addf(&text, "%s%s", text.length ? ", " : "", str_text(job->hosts.items[i].name));
    if (text.length && job->hosts.count > ROWS_LISTED)
        text_addf(&text, " and %zu more", job->hosts.count - ROWS_LISTED);
    add_fact(document, "Hosts", &text);
    VEC_EACH (straggler, workspace->verdict->stragglers) {
        add_addresses(job, straggler, &text);
        add_fact(document, "Straggler on", &text);
    }
    command_line_add_inputs(&text, options, false);
    document->command = text_finish(&text);
}

static void add_capture(Document *document)
{
    const Workspace *workspace = document->workspace;
    Text text = {0};
    text_addf(&text, "%s%s: ", str_text(workspace_name(workspace)),
              workspace->job->ranks.items->digest->identity.simulated ? " (SIMULATED)" : "");
    workspace_describe(workspace, ", ", &text);
    document->capture = text_finish(&text);
    document->caveats = workspace_caveats(workspace);
    workspace_caveat_text(workspace, true, &text);
    document->further_caveats = text_finish(&text);
}

/* Its rows in the table's own order; all of them if `top` is 0. */
static TablePart table_part(Workspace *workspace, const TableDef *def, size_t top, Fit fit)
{
    Error error;
    Scope scope = WHOLE_JOB;
    scope.is_for_people = true;
    TablePart part = {.title = intern(def->title),
                      .table = table_build(def, workspace, workspace->job, scope, NULL, &error),
                      .fit = fit};
    part.rows = rows_sorted(part.table, (Sorting){table_column(def, def->order), false});
    part.rows.count = top ? min_size(top, part.rows.count) : part.rows.count;
    return part;
}

static void table_part_free(TablePart *part)
{
    table_free(part->table);
    VEC_FREE(part->rows);
}

Columns part_columns(const TablePart *part)
{
    const TableDef *def = part->table->def;
    Columns columns = {0};
    for (const Column *column = def->columns; column < def->columns + def->column_count; column++) {
        if (!column_is_printed(column) || column->fit > part->fit ||
            !column_applies(part->table, column))
            continue;
        bool is_used = false;
        for (size_t i = 0; !is_used && i < part->rows.count; i++) {
            Value value = table_value(part->table, part->rows.items[i], column);
            is_used = value_is_known(column->type, &value);
        }
        if (is_used)
            VEC_PUSH(columns, column);
    }
    return columns;
}

Str part_cell(const TablePart *part, uint32_t row, const Column *column)
{
    Text text = {0};
    Value value = table_value(part->table, row, column);
    value_show(column->type, &value, &text);
    return text_finish(&text);
}

void document_add_evidence(Document *document)
{
    Workspace *workspace = document->workspace;
    ProofView proof = proof_view(workspace, 0);
    if (!workspace->verdict->stragglers.count || proof.def == &heatmap_table)
        return; /* the time split shows that */
    proof.scope.is_for_people = true;
    Table *table =
        table_build(proof.def, workspace, workspace->job, proof.scope, NULL, &(Error){0});
    if (!table)
        return;
    TablePart *part = &document->evidence;
    *part = (TablePart){.title = table->note ? table->note : intern(proof.def->help),
                        .table = table,
                        .rows = rows_sorted(table, proof.sorting),
                        .fit = FIT_80};
    size_t kept = 0;
    VEC_EACH (row, part->rows)
        if (kept < ROWS_LISTED && table_weight(table, *row) == WEIGHT_NORMAL)
            part->rows.items[kept++] = *row;
    part->rows.count = kept;
}

static void add_split(Document *document, size_t top)
{
    TablePart *split = &document->split;
    *split = table_part(document->workspace, &ranks_table, top ? top : ROWS_LISTED, FIT_WIDE);
    Text title = {0};
    text_add(&title, "Time by rank, mean per step");
    if (split->rows.count < split->table->count)
        text_addf(&title, " (the %zu of %zu ranks that delay the others most)", split->rows.count,
                  split->table->count);
    split->title = text_finish(&title);
}

static void add_sentence(Names *sentences, Text *text)
{
    Str sentence = text_finish(text);
    if (sentence)
        VEC_PUSH(*sentences, sentence);
}

static void add_tuning(Document *document)
{
    Workspace *workspace = document->workspace;
    const Job *job = workspace->job;
    document->efficiency = table_part(workspace, &efficiency_table, 0, FIT_WIDE);
    document->efficiency.title =
        intern_format("Where %s of %s goes, on the mean rank",
                      is_known(job->step_ids.items[0]) ? "a step" : "the capture",
                      duration_text(job->step_time).text);
    document->math = job_math(job);
    VEC_PUSH(document->tuning, document->efficiency.table->note);
    Text text = {0};
    job_memory_describe(job, &text);
    if (text.length)
        VEC_PUSH(document->tuning,
                 intern_format("Peak memory is %s.", str_text(text_finish(&text))));
    Pipeline pipeline = pipeline_find(job);
    if (pipeline.passes.count)
        pipeline_describe(job, &pipeline, &text);
    add_sentence(&document->tuning, &text);
    VEC_FREE(pipeline.passes);
    ExpertBalance balance = expert_balance(job);
    if (balance.imbalance > 0)
        expert_balance_describe(job, &balance, &text);
    add_sentence(&document->tuning, &text);
    VEC_FREE(balance.loads);
    document->prospect = prospect_of(job, workspace->verdict, workspace->findings,
                                     top_findings(workspace->findings));
    top_findings_describe(job, &document->prospect, &text);
    document->prospect_text = text_finish(&text);
}

/* People are spared the rows that hardly changed. */
static void keep_changes(const RunDiff *diff, TablePart *part, size_t top)
{
    size_t kept = 0;
    VEC_EACH (row, part->rows) {
        const ItemChange *change = table_row(part->table, *row);
        if (abs64(change->delta) * 1000 >= diff->old_time && (kept < top || change->is_consequence))
            part->rows.items[kept++] = *row;
    }
    part->rows.count = kept;
}

DiffPart diff_part_build(Workspace *workspace, size_t top)
{
    static const TableDef *const defs[] = {&diff_findings_table, &diff_parts_table,
                                           &diff_ops_table};
    Text text = {0};
    workspace_diff_text(workspace, &text);
    DiffPart diff = {.headline = text_finish(&text)};
    for (size_t i = 0; workspace->diff && i < COUNT_OF(defs); i++) {
        TablePart part = table_part(workspace, defs[i], 0, FIT_WIDE);
        if (defs[i] != &diff_findings_table)
            keep_changes(workspace->diff, &part,
                         defs[i] == &diff_parts_table ? SIZE_MAX
                         : top                        ? top
                                                      : ROWS_LISTED);
        if (part.rows.count)
            VEC_PUSH(diff.tables, part);
        else
            table_part_free(&part);
    }
    for (size_t i = 0; workspace->diff && i < workspace->diff->notes.count; i++)
        VEC_PUSH(diff.notes, workspace->diff->notes.items[i]);
    return diff;
}

void diff_part_free(DiffPart *diff)
{
    VEC_EACH (part, diff->tables)
        table_part_free(part);
    VEC_FREE(diff->tables);
    VEC_FREE(diff->notes);
}

static Str title_of(const Job *job, const Finding *finding)
{
    Text text = {0};
    text_add(&text, rule_at(finding->rule)->id);
    if (job_has_rank_ids(job)) {
        text_add(&text, ", ");
        text_add_ranks(&text, &finding->ranks);
    }
    if (is_known(finding->cost))
        text_addf(&text, ": %s (%s)", duration_text(finding->cost).text,
                  percent_text(ratio_of(finding->cost, job->step_time)).text);
    else
        text_add(&text, ": cost unknown");
    return text_finish(&text);
}

static void add_findings(Document *document, size_t top)
{
    Workspace *workspace = document->workspace;
    Error error;
    Table *table = table_build(&findings_table, workspace, workspace->job, WHOLE_JOB, NULL, &error);
    for (size_t i = 0; i < (top ? min_size(top, table->count) : table->count); i++) {
        const Finding *finding =
            &workspace->findings->list.items[*(const uint32_t *)table_row(table, i)];
        Text text = {0};
        if (finding->straggler == NONE)
            findings_table.describe(table, table_row(table, i), &text);
        else
            text_addf(&text, "See the verdict. %s", str_text(finding->advice));
        VEC_PUSH(document->findings, (FindingPart){.priority = finding->priority,
                                                   .title = title_of(workspace->job, finding),
                                                   .text = text_finish(&text)});
    }
    table_free(table);
}

static Str describe_lacking(const Workspace *workspace)
{
    size_t lacking = 0;
    size_t count = 0;
    for (size_t i = 0; i < rule_count(); i++) {
        count += workspace->findings->outcomes[i].applies;
        lacking += workspace->findings->outcomes[i].advice != 0;
    }
    return lacking ? intern_format("%zu of %zu rules lacked data. The command 'rankscope table "
                                   "rules PATH' says what to record.",
                                   lacking, count)
                   : 0;
}

Document document_build(Workspace *workspace, size_t top)
{
    static const TableDef *const tables[REPORT_TABLES] = {&stragglers_table, &efficiency_table,
                                                          &ranks_table,      &findings_table,
                                                          &rules_table,      &capture_table};
    Document document = {.outcome = workspace->verdict->outcome,
                         .checks = describe_checks(workspace->job, workspace->verdict),
                         .lacking = describe_lacking(workspace),
                         .workspace = workspace};
    add_verdict(&document);
    add_capture(&document);
    add_facts(&document);
    document.diff = diff_part_build(workspace, top);
    add_tuning(&document);
    add_split(&document, top);
    add_findings(&document, top);
    for (size_t i = 0; i < REPORT_TABLES; i++)
        document.tables[i] =
            (Listing){.def = tables[i],
                      .scope = WHOLE_JOB,
                      .filter = "",
                      .top = tables[i] == &ranks_table || tables[i] == &findings_table ? top : 0};
    return document;
}

void document_free(Document *document)
{
    VEC_FREE(document->verdict);
    VEC_FREE(document->caveats);
    diff_part_free(&document->diff);
    table_part_free(&document->efficiency);
    VEC_FREE(document->tuning);
    table_part_free(&document->split);
    VEC_FREE(document->findings);
    VEC_FREE(document->facts);
    table_part_free(&document->evidence);
}
