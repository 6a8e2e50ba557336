#include "analysis/advisor/merge.h"

#include "analysis/advisor/registry.h"
#include "analysis/advisor/tally.h"
#include "base/key_index.h"

/* One rank's part in a pending finding. */
typedef struct {
    uint32_t rank;
    Tally tally;
    Str summary;
} Witness;

typedef struct {
    PendingFinding pending;
    VEC(Witness) witnesses;
} Case;

static bool is_worse(const RankFinding *one, const RankFinding *other)
{
    if (one->saving.total != other->saving.total)
        return one->saving.total > other->saving.total;
    return one->amount > other->amount;
}

static Tally tally_of(const Job *job, const Rank *rank, const RankFindingRef *sources, size_t count)
{
    Tally tally = {.worst = sources->rank_finding,
                   .steps = rank_step_count(job, rank),
                   .has_steps = is_known(job->step_ids.items[0]),
                   .named = UNKNOWN};
    for (size_t i = 0; i < count; i++) {
        const RankFinding *own = sources[i].rank_finding;
        tally.worst = is_worse(own, tally.worst) ? own : tally.worst;
        tally.steps_seen += !i || own->step != sources[i - 1].rank_finding->step;
        tally.saving += own->saving.total;
        tally.count += own->count;
        tally.largest = max64(tally.largest, own->largest);
        tally.long_gaps += own->long_gaps;
        tally.amount += own->amount;
        tally.whole += own->whole;
    }
    for (size_t i = 0; i < count; i++)
        if (sources[i].rank_finding->example == tally.worst->example)
            tally.cases += sources[i].rank_finding->cases;
    return tally;
}

static double saving_per_step(const Witness *witness)
{
    return (double)witness->tally.saving / witness->tally.steps;
}

/* The pending finding's sightings are by rank. Ranks of which the rule has nothing to say are left
 * out. */
static void hear_witnesses(const JobCheck *check, Case *own)
{
    const Job *job = check->job;
    const RankFindingRef *sources = own->pending.finding.fix.sources.items;
    for (size_t first = 0, end = 0; first < own->pending.finding.fix.sources.count; first = end) {
        while (end < own->pending.finding.fix.sources.count &&
               sources[end].rank == sources[first].rank)
            end++;
        Witness witness = {.rank = sources[first].rank,
                           .tally = tally_of(job, &job->ranks.items[sources[first].rank],
                                             sources + first, end - first)};
        witness.summary = rule_at(check->rule)->describe(&witness.tally);
        if (witness.summary)
            VEC_PUSH(own->witnesses, witness);
    }
}

/* Of a stall, ranks with a small fraction of the worst rank's amount have the ordinary level. */
static void keep_witnesses(JobCheck *check, Case *own, const Witness *worst)
{
    const Job *job = check->job;
    bool stall = rule_at(check->rule)->stall;
    PendingFinding *pending = &own->pending;
    bool *kept = NEW(bool, job->ranks.count);
    VEC_EACH (witness, own->witnesses) {
        kept[witness->rank] = !stall || saving_per_step(witness) * 4 >= saving_per_step(worst);
        if (kept[witness->rank])
            VEC_PUSH(pending->finding.ranks, job->ranks.items[witness->rank].id);
    }
    size_t count = 0;
    VEC_EACH (ref, pending->finding.fix.sources) {
        const RankFinding *rank_finding = ref->rank_finding;
        uint32_t step_index =
            job_step(job, &job->ranks.items[ref->rank], rank_finding->step)->step_index;
        if (kept[ref->rank] && stall)
            check->stalled[step_index] = max64(check->stalled[step_index], rank_finding->largest);
        if (kept[ref->rank] && rank_finding->saving.estimated)
            pending->finding.fix.sources.items[count++] = *ref;
    }
    pending->finding.fix.sources.count = count;
    count = 0;
    VEC_EACH (witness, own->witnesses)
        if (kept[witness->rank])
            own->witnesses.items[count++] = *witness;
    own->witnesses.count = count;
    free(kept);
}

static bool wanders(const JobCheck *check, uint32_t rank)
{
    VEC_EACH (straggler, check->verdict->stragglers)
        if (straggler->pattern == PATTERN_WANDERING && straggler->cause == CAUSE_HOST &&
            rank_list_has(&straggler->ranks, check->job->ranks.items[rank].id))
            return true;
    return false;
}

/* One rank's figures say little of a stall that moves from rank to rank. */
static Str wandering_summary(const Case *own, const Witness *worst)
{
    int64_t gaps = 0;
    int64_t longest = 0;
    VEC_EACH (witness, own->witnesses) {
        gaps += witness->tally.long_gaps;
        longest = max64(longest, witness->tally.largest);
    }
    return intern_format(
        "%s idles one device after another: %lld gaps on %zu ranks, the longest %s",
        str_text(worst->tally.worst->example), (long long)gaps, own->witnesses.count,
        duration_text(longest).text);
}

static void submit_case(JobCheck *check, Case *own)
{
    const Rule *rule = rule_at(check->rule);
    PendingFinding *pending = &own->pending;
    Witness worst = own->witnesses.items[0];
    VEC_EACH (witness, own->witnesses)
        worst = saving_per_step(witness) > saving_per_step(&worst) ? *witness : worst;
    keep_witnesses(check, own, &worst);
    const RankFinding *example = worst.tally.worst;
    pending->finding.rank = worst.rank;
    pending->finding.has_ops = worst.tally.count > 0;
    pending->finding.summary = worst.summary;
    pending->remedy = (Remedy)example->remedy;
    pending->replacement = example->replacement;
    pending->line = example->line;
    pending->named = worst.tally.named;
    pending->min = rule->stall ? max64(1, step_share(check->job, 0.001)) : 0;
    double amount = saving_per_step(&worst);
    if (example->saving.exchanges)
        pending->finding.cost = rounded(amount);
    if (rule->stall && wanders(check, worst.rank)) { /* each rank has only part of the cost */
        amount = 0;
        VEC_EACH (witness, own->witnesses)
            amount += saving_per_step(witness);
        if (rule->describe == describe_stall && own->witnesses.count > 1 &&
            worst.tally.largest >= MILLISECOND) {
            pending->finding.summary = wandering_summary(own, &worst);
            pending->named = UNKNOWN;
        }
    }
    pending_submit(check, pending,
                   rule->of_device ? CAUSE_DEVICE
                   : rule->stall   ? CAUSE_HOST
                                   : CAUSE_UNKNOWN,
                   rounded(amount));
}

void merge_rank_findings(JobCheck *check)
{
    const Job *job = check->job;
    KeyIndex subjects = {0};
    VEC(Case) cases = {0};
    VEC_EACH (rank, job->ranks) {
        VEC_EACH (rank_finding, rank->file->rank_findings.list) {
            if (rank_finding->rule != check->rule || rank_finding->trace != rank->trace_index ||
                job_step(job, rank, rank_finding->step)->step_index == NONE)
                continue;
            uint32_t index = key_index_add(&subjects, &rank_finding->subject, sizeof(Str));
            if (index == cases.count)
                VEC_PUSH(cases, (Case){.pending = pending_new(check)});
            PendingFinding *pending = &cases.items[index].pending;
            pending->finding.subject = rank_finding->subject;
            VEC_PUSH(pending->finding.fix.sources,
                     (RankFindingRef){rank_index(job, rank), rank_finding});
        }
    }
    VEC_EACH (own, cases) {
        hear_witnesses(check, own);
        if (own->witnesses.count)
            submit_case(check, own);
        else
            pending_free(&own->pending);
        VEC_FREE(own->witnesses);
    }
    VEC_FREE(cases);
    key_index_free(&subjects);
}
