/* The stragglers, the advisor's findings, and its rules. */
#include "analysis/blame/wording.h"
#include "ui/tables/tables.h"

static bool concerns_scope(const Table *table, const RankList *ranks)
{
    if (table->scope.rank != NONE)
        return rank_list_has(ranks, table_rank(table, table->scope.rank)->id);
    return selects_any(&table->workspace->options.ranks, ranks);
}

static const Straggler *straggler_of(const Table *table, const void *row)
{
    return &table->workspace->verdict->stragglers.items[*(const uint32_t *)row];
}

static bool build_stragglers(Table *table, Error *error)
{
    (void)error;
    for (uint32_t i = 0; i < table->workspace->verdict->stragglers.count; i++)
        if (concerns_scope(table, &table->workspace->verdict->stragglers.items[i].ranks))
            table_add(table, &i);
    if (!table->workspace->verdict->stragglers.count) {
        Text note = {0};
        verdict_headline(table->job, table->workspace->verdict, &note);
        table->note = text_finish(&note);
    }
    return true;
}

static void describe_straggler(const Table *table, const void *row, Text *text)
{
    straggler_headline(table->job, straggler_of(table, row), text);
    text_add(text, " ");
    workspace_explain(table->workspace, *(const uint32_t *)row, text);
}

enum {
    RANKS,
    HOSTS,
    DEVICES,
    CAUSE,
    GUESSED,
    PATTERN,
    SAVING,
    SHARE,
    ALONE,
    METHOD,
    REPLAY_ERROR,
    SUMMARY,
    PRIORITY,
    RULE,
    ADVICE,
    EXPLAINS
};

static Value get_straggler(const Table *table, const void *row, size_t field)
{
    const Straggler *straggler = straggler_of(table, row);
    Text summary = {0};
    switch (field) {
    case RANKS: return (Value){.ranks = &straggler->ranks};
    case HOSTS: return (Value){.names = &straggler->hosts};
    case DEVICES: return (Value){.ranks = &straggler->devices};
    case CAUSE: return str_value(intern(cause_name(straggler->cause)));
    case GUESSED: return number_value(straggler->cause_guessed);
    case PATTERN: return str_value(intern(pattern_name(straggler->pattern)));
    case SAVING: return number_value(straggler->saving);
    case SHARE: return real_value(ratio_of(straggler->saving, table->job->step_time));
    case ALONE: return number_value(straggler->saving_alone);
    case METHOD: return str_value(intern(straggler->replayed ? "replay" : "waits"));
    case REPLAY_ERROR:
        return real_value(straggler->replayed ? table->workspace->verdict->replay_error
                                              : ratio_of(0, 0));
    default: describe_straggler(table, row, &summary); return str_value(text_finish(&summary));
    }
}

static Place place_straggler(const Table *table, const void *row)
{
    return (Place){
        .rank = straggler_of(table, row)->rank, .step = NONE, .op = NONE, .comm_op = NONE};
}

static const Column straggler_columns[] = {
    {.key = "ranks",
     .title = "Ranks",
     .type = TYPE_RANKS,
     .fit = FIT_ALWAYS,
     .help = "The culprit: one rank, or a set with one fault.",
     .argument = RANKS,
     .get = get_straggler},
    {.key = "cause",
     .title = "Cause",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "device (the same work runs slower), workload (more or bigger work), host (the device "
             "starves), network (transfers are slow although no rank is late) or unknown (its data "
             "is missing).",
     .argument = CAUSE,
     .get = get_straggler},
    {.key = "cause_guessed",
     .title = "Guess",
     .type = TYPE_FLAG,
     .fit = FIT_80,
     .help = "Whether the cause rests on a pattern rather than on shapes.",
     .argument = GUESSED,
     .get = get_straggler},
    {.key = "pattern",
     .title = "Pattern",
     .type = TYPE_TEXT,
     .fit = FIT_80,
     .help = "rank, ranks, host, replica, stage, link, or wandering (a different rank each time).",
     .argument = PATTERN,
     .get = get_straggler},
    {.key = "saving_us",
     .title = "Saving",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help =
         "Step time saved with it made normal. Culprits that mask each other share what fixing all "
         "would save.",
     .argument = SAVING,
     .get = get_straggler},
    {.key = "share",
     .title = "Share",
     .type = TYPE_RATIO,
     .fit = FIT_80,
     .help = "Of the step.",
     .argument = SHARE,
     .get = get_straggler},
    {.key = "saving_alone_us",
     .title = "Alone",
     .type = TYPE_TIME,
     .fit = FIT_80,
     .help = "Step time saved if no other culprit is fixed.",
     .argument = ALONE,
     .get = get_straggler},
    {.key = "method",
     .title = "Method",
     .type = TYPE_TEXT,
     .fit = FIT_WIDE,
     .help = "replay; or waits for a rank that is not loaded, where the saving is the longest "
             "exposed wait "
             "for it, an upper bound.",
     .argument = METHOD,
     .get = get_straggler},
    {.key = "replay_error",
     .title = "Replay error",
     .type = TYPE_RATIO,
     .fit = FIT_80,
     .help = "How far the job, rebuilt from each rank's work and the transfer times of similar "
             "exchanges, "
             "misses the recorded step.",
     .argument = REPLAY_ERROR,
     .get = get_straggler},
    {.key = "summary",
     .title = "Summary",
     .type = TYPE_TEXT,
     .fit = FIT_WIDEST,
     .help = "The verdict in words.",
     .argument = SUMMARY,
     .get = get_straggler},
    {.key = "hosts",
     .title = "Hosts",
     .type = TYPE_NAMES,
     .fit = FIT_WIDE,
     .help =
         "The hosts of these ranks, each once. They are not at fault where the cause is workload.",
     .argument = HOSTS,
     .get = get_straggler},
    {.key = "devices",
     .title = "Devices",
     .type = TYPE_RANKS,
     .fit = FIT_SCRIPTS,
     .help =
         "Each rank's device number on its host, in the order of the ranks; empty unless all are "
         "known.",
     .argument = DEVICES,
     .get = get_straggler},
};

const TableDef stragglers_table = {.name = "stragglers",
                                   .title = "Stragglers",
                                   .help = "Who slows the job, why, and what it costs",
                                   COLUMNS(straggler_columns),
                                   .row_size = sizeof(uint32_t),
                                   .origin = FROM_JOB,
                                   .build = build_stragglers,
                                   .place = place_straggler,
                                   .describe = describe_straggler};

static const Finding *finding_of(const Table *table, const void *row)
{
    return &table->workspace->findings->list.items[*(const uint32_t *)row];
}

static const char pending[] = "The rules are still running.";

/* Only a person reads the note, and it takes a replay. */
static void add_prospect(const Table *table, Text *note)
{
    const Workspace *workspace = table->workspace;
    FindingSet fixed = table->scope.fixed;
    if (!table->scope.is_for_people)
        return;
    Prospect prospect = prospect_of(table->job, workspace->verdict, workspace->findings,
                                    fixed ? fixed : top_findings(workspace->findings));
    if (fixed) {
        text_addf(note, "With the %zu marked finding%s fixed, ", prospect.count,
                  plural(prospect.count));
        prospect_describe(table->job, &prospect, note);
    } else {
        top_findings_describe(table->job, &prospect, note);
    }
    text_separate(note, " ");
}

static bool build_findings(Table *table, Error *error)
{
    (void)error;
    const Findings *findings = table->workspace->findings;
    for (uint32_t i = 0; findings && i < findings->list.count; i++)
        if (concerns_scope(table, &findings->list.items[i].ranks))
            table_add(table, &i);
    size_t silent = 0;
    size_t lacking = 0;
    size_t count = 0;
    for (size_t i = 0; findings && i < rule_count(); i++) {
        count += findings->outcomes[i].applies;
        lacking += findings->outcomes[i].ranks_lacking == table->job->ranks.count;
        silent += findings->outcomes[i].applies && !findings->outcomes[i].findings &&
                  findings->outcomes[i].ranks_lacking < table->job->ranks.count;
    }
    Text note = {0};
    if (findings)
        add_prospect(table, &note);
    if (findings)
        text_addf(
            &note,
            "Of %zu rules, %zu found nothing and %zu lacked data; the rules table lists them.",
            count, silent, lacking);
    table->note = findings ? text_finish(&note) : intern(pending);
    return true;
}

static Value get_finding(const Table *table, const void *row, size_t field)
{
    static const RankList no_ranks = {0};
    uint32_t index = *(const uint32_t *)row;
    bool is_fixed = index < CHOOSABLE_FINDINGS && table->scope.fixed >> index & 1;
    const Finding *finding = finding_of(table, row);
    switch (field) {
    case PRIORITY:
        return (Value){.number = finding->priority,
                       .text = intern(priority_name(finding->priority))};
    case SAVING: return number_value(finding->cost);
    case SHARE: return real_value(ratio_of(finding->cost, table->job->step_time));
    case RANKS: return (Value){.ranks = job_has_rank_ids(table->job) ? &finding->ranks : &no_ranks};
    case RULE: return str_value(intern(rule_at(finding->rule)->id));
    case SUMMARY:
        return (Value){.text = finding->summary,
                       .indent = table->scope.fixed != 0,
                       .marker = is_fixed ? '*' : '\0'};
    case ADVICE: return str_value(finding->advice);
    default: return number_value(finding->straggler != NONE);
    }
}

static void describe_finding(const Table *table, const void *row, Text *text)
{
    text_addf(text, "%s. %s", str_text(finding_of(table, row)->summary),
              str_text(finding_of(table, row)->advice));
}

static Weight weigh_finding(const Table *table, const void *row)
{
    const Finding *finding = finding_of(table, row);
    return is_known(finding->cost) && finding->straggler == NONE &&
                   finding->cost < step_share(table->job, 0.005)
               ? WEIGHT_MINOR
               : WEIGHT_NORMAL;
}

static Place place_finding(const Table *table, const void *row)
{
    const Finding *finding = finding_of(table, row);
    bool own = table->scope.rank != NONE && table->scope.rank != finding->rank;
    return (Place){.rank = own ? table->scope.rank : finding->rank,
                   .step = own ? NONE : finding->step,
                   .op = NONE,
                   .comm_op = NONE};
}

static const Column finding_columns[] = {
    {.key = "priority",
     .title = "Priority",
     .type = TYPE_PRIORITY,
     .fit = FIT_ALWAYS,
     .help = "high is 5% of the step or more, medium 3% or more, low the rest or an unknown cost.",
     .argument = PRIORITY,
     .get = get_finding},
    {.key = "cost_us",
     .title = "Cost",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "Step time that fixing it would save, by a replay; not the time that it occupies.",
     .argument = SAVING,
     .get = get_finding},
    {.key = "share",
     .title = "Share",
     .type = TYPE_RATIO,
     .fit = FIT_WIDE,
     .help = "Of the step.",
     .argument = SHARE,
     .get = get_finding},
    {.key = "ranks",
     .title = "Ranks",
     .type = TYPE_RANKS,
     .fit = FIT_80,
     .help = "The ranks that have it; none for a lone file that names no rank.",
     .argument = RANKS,
     .get = get_finding},
    {.key = "rule",
     .title = "Rule",
     .type = TYPE_TEXT,
     .fit = FIT_WIDE,
     .help = "Id of the rule.",
     .argument = RULE,
     .get = get_finding},
    {.key = "summary",
     .title = "Finding",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "What was seen, on the rank where it is worst.",
     .argument = SUMMARY,
     .get = get_finding},
    {.key = "advice",
     .title = "Advice",
     .type = TYPE_TEXT,
     .fit = FIT_SCRIPTS,
     .help = "What to do.",
     .argument = ADVICE,
     .get = get_finding},
    {.key = "is_verdict",
     .title = "Verdict",
     .type = TYPE_FLAG,
     .fit = FIT_SCRIPTS,
     .help = "Whether it is a straggler of the verdict, or the cause of one.",
     .argument = EXPLAINS,
     .get = get_finding},
};

const TableDef findings_table = {
    .name = "findings",
    .title = "Findings",
    .help = "The advisor's findings on all ranks, by the time that a fix would save",
    COLUMNS(finding_columns),
    .row_size = sizeof(uint32_t),
    .origin = FROM_FINDINGS,
    .build = build_findings,
    .place = place_finding,
    .weight = weigh_finding,
    .describe = describe_finding};

typedef struct {
    Str rule, platforms, needs, trigger, cost, outcome, detail;
} RuleRow;

static Str list_needs(const Platform *platform, uint32_t needs)
{
    Text text = {0};
    for (; needs; needs &= needs - 1) {
        text_separate(&text, ", ");
        text_add(&text, platform->content_name((Content)(needs & -needs)));
    }
    return text_finish(&text);
}

static Str list_platforms(const Rule *rule)
{
    Text text = {0};
    for (PlatformId id = 0; rule->platforms && id < PLATFORM_COUNT; id++) {
        if (rule_applies(rule, id)) {
            text_separate(&text, ", ");
            text_add(&text, platform_of(id)->words.name);
        }
    }
    return rule->platforms ? text_finish(&text) : intern("all");
}

/* With a capture, only the rules of its platform. */
static bool build_rules(Table *table, Error *error)
{
    (void)error;
    const Findings *findings = table->workspace->findings;
    for (size_t i = 0; i < rule_count(); i++) {
        const Rule *rule = rule_at(i);
        const Platform *platform =
            table->job
                ? job_platform(table->job)
                : platform_of(rule->platforms ? (PlatformId)__builtin_ctz(rule->platforms) : 0);
        if (!rule_applies(rule, platform->id))
            continue;
        RuleRow *row = table_add(
            table,
            &(RuleRow){.rule = intern(rule->id),
                       .platforms = table->job
                                        ? intern(rule->platforms ? platform->words.name : "all")
                                        : list_platforms(rule),
                       .needs = list_needs(platform, rule->needs),
                       .trigger = intern(rule->trigger),
                       .cost = intern(rule->cost)});
        const RuleOutcome *outcome = findings ? &findings->outcomes[i] : NULL;
        if (!outcome)
            continue;
        bool none = outcome->ranks_lacking == table->job->ranks.count;
        row->outcome = intern(outcome->findings ? "found" : none ? "lacked data" : "found nothing");
        if (none)
            row->detail = outcome->advice;
        else if (outcome->ranks_lacking)
            row->detail = intern_format("On %zu rank%s: %s", outcome->ranks_lacking,
                                        plural(outcome->ranks_lacking), str_text(outcome->advice));
    }
    table->note = table->job && !findings ? intern(pending) : 0;
    return true;
}

static void describe_rule(const Table *table, const void *row, Text *text)
{
    (void)table;
    const RuleRow *rule = row;
    text_addf(text, "%s%s%s Cost: %s.", str_text(rule->detail), rule->detail ? " " : "",
              str_text(rule->trigger), str_text(rule->cost));
}

static bool needs_capture(const Table *table, const Column *column)
{
    return table->job || (column->argument != offsetof(RuleRow, outcome) &&
                          column->argument != offsetof(RuleRow, detail));
}

static const Column rule_columns[] = {
    {.key = "rule",
     .title = "Rule",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "Its id.",
     .argument = offsetof(RuleRow, rule)},
    {.key = "outcome",
     .title = "Outcome",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "On the given capture: found, found nothing, or lacked data.",
     .argument = offsetof(RuleRow, outcome)},
    {.key = "needs",
     .title = "Needs",
     .type = TYPE_TEXT,
     .fit = FIT_80,
     .help = "What a capture must hold for it.",
     .argument = offsetof(RuleRow, needs)},
    {.key = "thresholds",
     .title = "Fires when",
     .type = TYPE_TEXT,
     .fit = FIT_WIDEST,
     .help = "Its trigger and thresholds.",
     .argument = offsetof(RuleRow, trigger)},
    {.key = "cost",
     .title = "Cost",
     .type = TYPE_TEXT,
     .fit = FIT_SCRIPTS,
     .help = "What the replay takes out of the step.",
     .argument = offsetof(RuleRow, cost)},
    {.key = "detail",
     .title = "Missing",
     .type = TYPE_TEXT,
     .fit = FIT_WIDE,
     .help = "The profiler setting that would supply what it lacks.",
     .argument = offsetof(RuleRow, detail)},
    {.key = "platforms",
     .title = "For",
     .type = TYPE_TEXT,
     .fit = FIT_WIDEST,
     .help = "The hardware that it applies to.",
     .argument = offsetof(RuleRow, platforms)},
};

const TableDef rules_table = {.name = "rules",
                              .title = "Rules",
                              .help = "The advisor's rules, and with a capture each one's outcome",
                              COLUMNS(rule_columns),
                              .row_size = sizeof(RuleRow),
                              .origin = FROM_FINDINGS,
                              .build = build_rules,
                              .describe = describe_rule,
                              .applies = needs_capture};
