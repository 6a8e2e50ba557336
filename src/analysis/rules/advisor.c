#include "analysis/rules/advisor.h"

#include "analysis/rules/survey.h"

#include <math.h>

static const double high_share = 0.05, medium_share = 0.03;

const char *priority_name(Priority priority)
{
    static const char *const names[] = {"low", "medium", "high"};
    return names[priority];
}

static void replay_claim(void *context, size_t index)
{
    const Survey *survey = context;
    const Job *job = survey->job;
    Claim *claim = &survey->claims.items[index];
    if (known(claim->finding.cost) ||
        !(claim->transfers.count + claim->shares.count + claim->sightings.count))
        return;
    Fix fix = fix_new(job);
    int64_t mended = 0;
    if (claim->after_links && survey->verdict->slow_transfers) {
        memcpy(fix.matches, survey->verdict->slow_transfers, job->matches.count * sizeof(float));
        mended = replay_saving(job, &fix);
    }
    VEC_EACH (transfer, claim->transfers)
        fix.matches[transfer->index] += (float)transfer->key;
    VEC_EACH (share, claim->shares)
        fix_scale_step(job, share->step, share->share, &fix);
    VEC_EACH (sighting, claim->sightings)
        fix_observation(job, sighting->rank, &sighting->observation->saving, &fix);
    claim->finding.cost = max64(0, replay_saving(job, &fix) - mended);
    fix_free(&fix);
}

/* A rank that was read only for its digest is known to hold what that saw. */
static uint32_t content_of(const Rank *rank)
{
    const File *file = rank->file;
    return file->observed ? file->observations.contents.items[rank->trace]
                          : rank->digest->identity.content & ~(uint32_t)HAS_OPS;
}

static RuleOutcome check_needs(const Job *job, const Rule *rule)
{
    RuleOutcome outcome = {0};
    VEC_EACH (rank, job->ranks) {
        uint32_t lacking = rule->needs & ~content_of(rank);
        outcome.ranks_lacking += lacking != 0;
        outcome.lacking |= lacking;
    }
    return outcome;
}

/* What is probably a wait for unloaded ranks is no transfer to be made faster. */
static float *billable_transfers(const Job *job)
{
    float *times = NEW(float, job->matches.count);
    for (size_t i = 0; i < job->matches.count; i++) {
        const Match *match = &job->matches.items[i];
        bool unsplit = match->split == SPLIT_BOUND && match->count == 1;
        float doubt = match->split == SPLIT_BOUND ? match->outside : 0;
        times[i] = match->slot != NONE && !unsplit ? fmaxf(0, (float)match->transfer - doubt) : 0;
    }
    return times;
}

static int costlier_first(const void *a, const void *b)
{
    const Finding *first = a;
    const Finding *second = b;
    if (first->cost != second->cost)
        return first->cost > second->cost ? -1 : 1;
    if (first->rule != second->rule)
        return first->rule < second->rule ? -1 : 1;
    return strcmp(str_text(first->summary), str_text(second->summary));
}

static void keep_finding(const Job *job, Claim *claim, Advice *advice)
{
    Finding *finding = &claim->finding;
    if (known(finding->cost) && finding->cost < claim->least)
        return;
    double share = ratio_of(finding->cost, job->step_time);
    finding->priority = share >= high_share     ? PRIORITY_HIGH
                        : share >= medium_share ? PRIORITY_MEDIUM
                                                : PRIORITY_LOW;
    advice->outcomes[finding->rule].findings++;
    VEC_PUSH(advice->findings, *finding);
    *finding = (Finding){0};
}

Advice *advise(const Job *job, const Verdict *verdict)
{
    Advice *advice = NEW(Advice, 1);
    advice->outcomes = NEW(RuleOutcome, rule_count());
    Survey survey = {.job = job,
                     .verdict = verdict,
                     .unbilled = billable_transfers(job),
                     .stalled = NEW(int64_t, job->step_ids.count)};
    for (; survey.rule < rule_count(); survey.rule++) {
        const Rule *rule = rule_at(survey.rule);
        advice->outcomes[survey.rule] = check_needs(job, rule);
        if (advice->outcomes[survey.rule].ranks_lacking < job->ranks.count && job->step_ids.count)
            (rule->survey ? rule->survey : survey_observations)(&survey);
    }
    parallel_for(survey.claims.count, replay_claim, &survey);
    VEC_EACH (claim, survey.claims) {
        keep_finding(job, claim, advice);
        claim_free(claim);
    }
    if (advice->findings.count)
        qsort(advice->findings.items, advice->findings.count, sizeof(Finding), costlier_first);
    VEC_FREE(survey.claims);
    free(survey.unbilled);
    free(survey.stalled);
    return advice;
}

void advice_free(Advice *advice)
{
    if (!advice)
        return;
    VEC_EACH (finding, advice->findings) {
        VEC_FREE(finding->ranks);
        free(finding->matches);
    }
    VEC_FREE(advice->findings);
    free(advice->outcomes);
    free(advice);
}

const Finding *advice_cause_of(const Advice *advice, size_t straggler)
{
    for (size_t i = 0; advice && i < advice->findings.count; i++)
        if (advice->findings.items[i].straggler == straggler &&
            rule_at(advice->findings.items[i].rule) != &rule_straggler)
            return &advice->findings.items[i];
    return NULL;
}

bool finding_cites(const Job *job, const Finding *finding, uint32_t rank, const Trace *trace,
                   const EvidenceList *evidence, uint32_t op)
{
    const Op *cited = &trace->ops.items[op];
    if (finding->matches) {
        uint32_t match = cited->kind == OP_COMMUNICATION
                             ? *job_match_slot(job, (OpRef){rank, cited->info})
                             : NONE;
        return match != NONE && finding->matches[match / 8] >> match % 8 & 1;
    }
    if (!rank_list_has(&finding->ranks, job->ranks.items[rank].id))
        return false;
    VEC_EACH (own, *evidence)
        if (own->rule == finding->rule && own->subject == finding->subject)
            return indices_has(&own->ops, op);
    return false;
}
