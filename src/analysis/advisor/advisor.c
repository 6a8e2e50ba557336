#include "analysis/advisor/advisor.h"

#include "analysis/advisor/costs.h"
#include "analysis/advisor/merge.h"
#include "analysis/advisor/remedies.h"
#include "analysis/advisor/rules/rules.h"

#include <math.h>

static const double high_share = 0.05, medium_share = 0.03;

const char *priority_name(Priority priority)
{
    static const char *const names[] = {
        [PRIORITY_LOW] = "low", [PRIORITY_MEDIUM] = "medium", [PRIORITY_HIGH] = "high"};
    return names[priority];
}

Str finding_name(const Finding *finding)
{
    return intern_format("%s%s%s", rule_at(finding->rule)->id, finding->subject ? ":" : "",
                         str_text(finding->subject));
}

static void cost_pending(void *context, size_t index)
{
    const JobCheck *check = context;
    PendingFinding *pending = &check->pending_findings.items[index];
    if (!is_known(pending->finding.cost) && fix_is_replayed(&pending->finding.fix))
        pending->finding.cost = pending_cost(check, pending);
}

/* A rank that was read only for its digest shows nothing to a rank rule. */
static uint32_t content_of(const Rank *rank)
{
    return rank_identity(rank).content & ~(rank->file->rules_have_run ? 0 : (uint32_t)HAS_OPS);
}

static RuleOutcome check_needs(const Job *job, const Rule *rule)
{
    RuleOutcome outcome = {.applies = rule_applies(rule, job_platform(job)->id)};
    if (!outcome.applies)
        return outcome;
    VEC_EACH (rank, job->ranks) {
        uint32_t lacking = rule->needs & ~content_of(rank);
        if (lacking && !outcome.ranks_lacking++) {
            Identity identity = rank_identity(rank);
            outcome.advice =
                intern(rank->file->lacks_detail ? "Part of the rank's file could not be read."
                                                : content_advice(&identity, lacking));
        }
    }
    return outcome;
}

/* What is probably a wait for unloaded ranks is no transfer to be made faster. */
static float *billable_transfers(const Job *job)
{
    float *times = NEW(float, job->exchanges.count);
    for (size_t i = 0; i < job->exchanges.count; i++) {
        const Exchange *exchange = &job->exchanges.items[i];
        bool unsplit = exchange->split == WAIT_BOUND && exchange->count == 1;
        float doubt = exchange->split == WAIT_BOUND ? exchange->unloaded_wait : 0;
        times[i] = exchange->step_index != NONE && !unsplit
                       ? fmaxf(0, (float)exchange->transfer - doubt)
                       : 0;
    }
    return times;
}

static int costlier_first(const void *a, const void *b)
{
    const Finding *first = &((const PendingFinding *)a)->finding;
    const Finding *second = &((const PendingFinding *)b)->finding;
    if (first->cost != second->cost)
        return first->cost > second->cost ? -1 : 1;
    if (first->rule != second->rule)
        return first->rule < second->rule ? -1 : 1;
    return strcmp(str_text(first->summary), str_text(second->summary));
}

/* A cost is what the step would gain, which need not be the time that was seen. */
static Str explain_cost(const Job *job, const PendingFinding *pending)
{
    const Finding *finding = &pending->finding;
    int64_t difference =
        is_known(pending->named) && is_known(finding->cost) ? finding->cost - pending->named : 0;
    const char *reason = NULL;
    if (pending->finding.is_culprits && finding->straggler == NONE)
        reason = "This is part of the straggler's cost";
    else if (abs64(difference) * 10 <= pending->named || abs64(difference) < step_share(job, 0.001))
        return finding->summary;
    else if (difference > 0)
        reason = job->ranks.count > 1 ? "A fix saves more than that, since ranks also wait for "
                                        "each other because of it"
                                      : "A fix saves more than that, since other work waits for it";
    else
        reason = job->ranks.count > 1
                     ? "A fix saves less than that, since part of it lies beside other work or "
                       "where the rank would only wait for others"
                     : "A fix saves less than that, since part of it lies beside other work or "
                       "before the first op";
    return intern_format("%s. %s", str_text(finding->summary), reason);
}

static bool is_kept(const PendingFinding *pending)
{
    return !is_known(pending->finding.cost) || pending->finding.cost >= pending->min;
}

/* Where two remedies exclude each other, that of the verdict wins, and then the costlier. */
static void write_advice(const JobCheck *check)
{
    Audience audience = audience_of(check->job);
    for (int of_verdict = 1; of_verdict >= 0; of_verdict--) {
        VEC_EACH (pending, check->pending_findings) {
            if (!is_kept(pending) || (pending->finding.straggler != NONE) != of_verdict)
                continue;
            Text words = {0};
            remedy_write(pending->remedy, pending->replacement, &audience, &words);
            if (pending->line)
                text_addf(&words, " The costliest is at %s.", str_text(pending->line));
            pending->finding.advice = text_finish(&words);
        }
    }
}

static void keep_finding(const Job *job, PendingFinding *pending, Findings *findings)
{
    Finding *finding = &pending->finding;
    finding->summary = explain_cost(job, pending);
    double share = ratio_of(finding->cost, job->step_time);
    finding->priority = share >= high_share     ? PRIORITY_HIGH
                        : share >= medium_share ? PRIORITY_MEDIUM
                                                : PRIORITY_LOW;
    findings->outcomes[finding->rule].findings++;
    VEC_PUSH(findings->list, *finding);
    *finding = (Finding){0};
}

Findings *findings_find(const Job *job, const Verdict *verdict)
{
    Findings *findings = NEW(Findings, 1);
    findings->outcomes = NEW(RuleOutcome, rule_count());
    JobCheck check = {.job = job,
                      .verdict = verdict,
                      .mended = verdict->mending.beats ? &verdict->mending : NULL,
                      .unbilled = billable_transfers(job),
                      .stalled = NEW(int64_t, job->step_ids.count)};
    for (; check.rule < rule_count(); check.rule++) {
        const Rule *rule = rule_at(check.rule);
        findings->outcomes[check.rule] = check_needs(job, rule);
        if (findings->outcomes[check.rule].applies &&
            findings->outcomes[check.rule].ranks_lacking < job->ranks.count && job->step_ids.count)
            (rule->check_job ? rule->check_job : merge_rank_findings)(&check);
    }
    check.mended_saving = check.mended ? replay_saving(job, what_if_copy(job, check.mended)) : 0;
    parallel_for(check.pending_findings.count, cost_pending, &check);
    if (check.pending_findings.count)
        qsort(check.pending_findings.items, check.pending_findings.count, sizeof(PendingFinding),
              costlier_first);
    write_advice(&check);
    VEC_EACH (pending, check.pending_findings) {
        if (is_kept(pending))
            keep_finding(job, pending, findings);
        pending_free(pending);
    }
    VEC_FREE(check.pending_findings);
    free(check.unbilled);
    free(check.stalled);
    return findings;
}

void findings_free(Findings *findings)
{
    if (!findings)
        return;
    VEC_EACH (finding, findings->list)
        finding_free(finding);
    VEC_FREE(findings->list);
    free(findings->outcomes);
    free(findings);
}

const Finding *finding_behind(const Findings *findings, size_t straggler)
{
    for (size_t i = 0; findings && i < findings->list.count; i++)
        if (findings->list.items[i].straggler == straggler &&
            rule_at(findings->list.items[i].rule) != &rule_straggler)
            return &findings->list.items[i];
    return NULL;
}

bool finding_cites(const Job *job, const Finding *finding, uint32_t rank, const DeviceTrace *trace,
                   const EvidenceList *evidence, uint32_t op)
{
    const Op *cited = &trace->ops.items[op];
    if (job_step(job, &job->ranks.items[rank], cited->step)->step_index == NONE)
        return false;
    if (finding->exchanges) {
        uint32_t exchange = cited->kind == OP_COMMUNICATION
                                ? *job_exchange_entry(job, (OpRef){rank, cited->info})
                                : NONE;
        return exchange != NONE && finding->exchanges[exchange / 8] >> exchange % 8 & 1;
    }
    if (!rank_list_has(&finding->ranks, job->ranks.items[rank].id))
        return false;
    VEC_EACH (own, *evidence)
        if (own->rule == finding->rule && own->subject == finding->subject)
            return indices_has(&own->ops, op);
    return false;
}
