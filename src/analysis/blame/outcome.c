/* Healthy has to be earned. Anything that could hide a culprit is a doubt, and makes the outcome
 * unsure unless a culprit was found all the same. */
#include "analysis/blame/suspect.h"
#include "analysis/blame/thresholds.h"
#include "analysis/job/clocks.h"
#include "analysis/job/edges.h"
#include "analysis/job/phases.h"

#include <math.h>

#define ADD(names, ...) VEC_PUSH(names, intern_format(__VA_ARGS__))

static Str ranks_text(const RankList *ranks)
{
    Text text = {0};
    text_add_ranks(&text, ranks);
    return text_finish(&text);
}

/* The ranks of which something is true, in words; 0 if there is none. */
static Str ranks_where(const Job *job, bool (*is_true)(const Job *, const Rank *))
{
    RankList ranks = {0};
    VEC_EACH (rank, job->ranks)
        if (is_true(job, rank))
            VEC_PUSH(ranks, rank->id);
    Str text = ranks.count ? ranks_text(&ranks) : 0;
    VEC_FREE(ranks);
    return text;
}

static bool has_lost_ops(const Job *job, const Rank *rank)
{
    (void)job;
    return rank->lost_ops;
}

static bool has_no_kernels(const Job *job, const Rank *rank)
{
    (void)job;
    return !rank_has_kernels(rank);
}

static bool has_borrowed_steps(const Job *job, const Rank *rank)
{
    (void)job;
    return rank->steps_borrowed;
}

static bool has_no_step(const Job *job, const Rank *rank)
{
    for (size_t step_index = 0; step_index < job->step_ids.count; step_index++)
        if (job_stretch(job, rank_index(job, rank), step_index).first >=
            job_stretch(job, rank_index(job, rank), step_index).end)
            return true;
    return false;
}

static void doubt_presence(const Job *job, Names *doubts)
{
    bool lacks_members = false;
    VEC_EACH (group, job->groups)
        lacks_members |= group->op_count && group->presence == MEMBERS_MISSING;
    if (job->missing.count)
        ADD(*doubts,
            "Not in the capture: %s%s. A rank that is missing could be a straggler or hide one.",
            str_text(ranks_text(&job->missing)), job->size_exact ? "" : ", and perhaps more");
    else if (job->ranks.count == 1)
        ADD(*doubts, "The capture holds only one rank. Add the other ranks' folders.");
    else if (lacks_members)
        ADD(*doubts, "Some groups have more members than the loaded ranks that use them.");
    else if (!job->size_exact)
        ADD(*doubts, "The files do not say how many ranks the job has, so some may be missing.");
}

static void doubt_data(const Job *job, Names *doubts)
{
    Str lost = ranks_where(job, has_lost_ops);
    Str no_kernels = ranks_where(job, has_no_kernels);
    Str no_step = ranks_where(job, has_no_step);
    if (job->matched_share < 1 - NAMED_SHARE || (isnan(job->matched_share) && job->ranks.count > 1))
        ADD(*doubts, "Only %s of the communication ops were matched across ranks.",
            percent_text(fmax(0, job->matched_share)).text);
    if (lost)
        ADD(*doubts, "Communication ops are missing from the files of %s.", str_text(lost));
    if (no_kernels)
        ADD(*doubts, "No kernel was recorded on %s.", str_text(no_kernels));
    if (no_step)
        ADD(*doubts, "No step is whole on all ranks: work is missing on %s.", str_text(no_step));
}

/* Without steps, a rank whose first op comes late may have been slow, or only slow to start
 * recording. The profiler's own start tells, if it was late too. With steps, the other steps tell.
 */
static void note_late_start(const Job *job, Verdict *verdict)
{
    const Rank *rank = &job->ranks.items[job->left_out.starter];
    int64_t started = rank->digest->identity.started;
    Label lateness = duration_text(job->left_out.lateness);
    bool in_only_step = false;
    for (uint32_t i = 0; job->step_ids.count == 1 && i < job->ranks.count; i++)
        in_only_step |= began_late(job, i, job_stretch(job, i, 0));
    if (rank->digest->identity.content & HAS_STEPS
            ? !in_only_step
            : is_known(started) && (rank->digest->origin - started) * 2 < job->left_out.lateness)
        ADD(verdict->remarks, "The profiler of rank %d started %s late. That time is left out.",
            rank->id, lateness.text);
    else
        ADD(verdict->doubts,
            "Rank %d begins its work %s after the others. That time is left out, since its "
            "profiler may have been slow to start.",
            rank->id, lateness.text);
}

/* With no launch time, nothing says why a rank's first op is late. */
static void note_first_op(const Job *job, Verdict *verdict)
{
    uint32_t latest = NONE;
    int64_t max = step_share(job, ROUGH_SHARE) * (int64_t)job->step_ids.count;
    for (size_t stage = 0; stage < job->stage_count; stage++) {
        uint32_t peer = NONE;
        VEC_EACH (rank, job->stages[stage]) {
            if (job_stretch(job, *rank, 0).first || !job_stretch(job, *rank, 0).end)
                continue;
            peer = peer == NONE ? *rank : peer;
            int64_t lead = on_clock_of(job, peer, *rank, job_digest(job, *rank)->origin) -
                           job_digest(job, peer)->origin;
            if (share_clock(job, *rank, peer) && abs64(lead) > max) {
                max = abs64(lead);
                latest = lead > 0 ? *rank : peer;
            }
        }
    }
    if (latest != NONE)
        ADD(verdict->doubts, "Rank %d begins its first step %s after its peers.",
            job->ranks.items[latest].id, duration_text(max).text);
}

/* Without steps, nothing says that the part which is left out was like the rest. */
static void doubt_coverage(const Work *work, Verdict *verdict)
{
    const Job *job = work->job;
    double min = 1;
    for (uint32_t rank = 0; !is_known(job->step_ids.items[0]) && rank < job->ranks.count; rank++)
        min = fmin(min, ratio_of(work_cell(work, rank, 0)->leg_count,
                                 (int64_t)job_digest(job, rank)->comm.ops.count + 1));
    if (min < MOST_SHARE && !verdict->doubts.count)
        ADD(verdict->doubts, "Only %s of the capture was recorded on all ranks.",
            percent_text(min).text);
}

static void note_window(const Job *job, Verdict *verdict)
{
    Str borrowed = ranks_where(job, has_borrowed_steps);
    if (borrowed)
        ADD(verdict->remarks,
            "The step markers of %s are missing or do not fit, so those of a peer are used.",
            str_text(borrowed));
    if (job->left_out.lateness > step_share(job, ROUGH_SHARE))
        note_late_start(job, verdict);
    else
        note_first_op(job, verdict);
    if (!job->left_out.steps.count)
        return;
    Text steps = {0};
    text_add_ranges(&steps, job->left_out.steps.items, job->left_out.steps.count, 4);
    bool slower = job->left_out.step_time > step_share(job, 1 + ROUGH_SHARE);
    bool several = job->left_out.steps.count > 1;
    Names *list = slower ? &verdict->doubts : &verdict->remarks;
    ADD(*list, "Step%s %s %s left out, because rank %d lacks work there.%s", several ? "s" : "",
        steps.bytes, several ? "are" : "is", job->ranks.items[job->left_out.lacking].id,
        slower ? " The job was slower there." : "");
    text_free(&steps);
}

/* A host that is late for a barrier leaves all devices idle alike. */
static void note_barriers(const Job *job, Verdict *verdict)
{
    int64_t min =
        is_known(job->step_ids.items[0]) ? step_share(job, ROUGH_SHARE) : LEAST_PAUSE * LIKE_FACTOR;
    int64_t hidden = 0;
    int64_t rest = 0;
    VEC_EACH (barrier, job->barriers) {
        if (barrier->is_rest)
            rest += barrier->shared;
        else if (barrier->step_index != NONE && barrier->shared > min)
            hidden += barrier->shared / (int64_t)job->step_ids.count;
    }
    if (rest)
        ADD(verdict->remarks, "All ranks had nothing to do for %s. That time is left out.",
            duration_text(rest).text);
    if (hidden > step_share(job, ROUGH_SHARE))
        ADD(verdict->doubts,
            "Ranks idle together for %s%s and go on at one moment. One host may be late for a "
            "barrier there.",
            duration_text(hidden).text, is_known(job->step_ids.items[0]) ? " a step" : "");
}

/* This comparison needs no exchange and no replay, so no fault in those can hide it. */
static void find_lead(const Work *work, const Excess *excesses, Verdict *verdict)
{
    const Job *job = work->job;
    uint32_t worst = NONE;
    int64_t max = step_share(job, ROUGH_SHARE);
    for (uint32_t rank = 0; rank < job->ranks.count; rank++) {
        const Excess *excess = &excesses[rank];
        if (excess->stands_out && excess->amount[excess->kind] > max &&
            !verdict_causes_of(verdict, &job->ranks.items[rank])) {
            max = excess->amount[excess->kind];
            worst = rank;
        }
    }
    if (worst == NONE)
        return;
    const Excess *excess = &excesses[worst];
    verdict->rank = worst;
    verdict->proof =
        excess->kind == TIME_IDLE && (job_digest(job, worst)->identity.content & HAS_OPS)
            ? PROOF_GAPS
            : PROOF_KERNELS;
    verdict->lead =
        excess->kind == TIME_COMPUTE
            ? intern_format("Rank %d computes %.2fx as long as its peers.",
                            job->ranks.items[worst].id, 1 + ratio_of(max, excess->usual_compute))
            : intern_format("Rank %d idles %s a step longer than its peers.",
                            job->ranks.items[worst].id, duration_text(max).text);
}

/* Where it slows a whole stage, a slow CPU may hide among the other stages' waits. */
static void doubt_launches(const Work *work, Verdict *verdict)
{
    const Job *job = work->job;
    RankList ranks = {0};
    for (uint32_t rank = 0; rank < job->ranks.count; rank++) {
        int64_t idle = 0;
        for (size_t step_index = 0; work->launches_slowly[rank] && step_index < work->step_count;
             step_index++)
            idle += work_cell(work, rank, step_index)->of[TIME_IDLE] / (int64_t)work->step_count;
        if (idle > step_share(job, ROUGH_SHARE) &&
            !verdict_causes_of(verdict, &job->ranks.items[rank]))
            VEC_PUSH(ranks, job->ranks.items[rank].id);
    }
    if (ranks.count)
        ADD(verdict->doubts, "Kernels are launched slowly on %s, and the device idles there.",
            str_text(ranks_text(&ranks)));
    VEC_FREE(ranks);
}

/* A stage that idles far more than the others may be waiting at a barrier that was not found. */
static void doubt_stages(const Work *work, Verdict *verdict)
{
    const Job *job = work->job;
    for (size_t stage = 0; job->stage_count > 1 && stage < job->stage_count; stage++) {
        int64_t excess = 0;
        for (size_t step_index = 0; step_index < work->step_count; step_index++)
            excess += stage_excess(work, stage, step_index, TIME_IDLE) / (int64_t)work->step_count;
        if (excess > step_share(job, ROUGH_SHARE) && !verdict->stragglers.count) {
            ADD(verdict->doubts,
                "Stage %zu idles %s longer than a usual stage, and no exchange explains it.", stage,
                duration_text(excess).text);
            return;
        }
    }
}

void outcome_find(const Work *work, const Excess *over_peers, int64_t unproven, Verdict *verdict)
{
    const Job *job = work->job;
    if (!job->op_count) {
        ADD(verdict->doubts, job->ranks.count == 1
                                 ? "The capture holds one rank, with no communication."
                                 : "No communication op was recorded.");
    } else {
        doubt_presence(job, &verdict->doubts);
        doubt_data(job, &verdict->doubts);
    }
    if (verdict->replay_error > ROUGH_SHARE)
        ADD(verdict->doubts,
            "A replay with ordinary transfer times misses the recorded step by %s, so costs are "
            "rough.",
            percent_text(verdict->replay_error).text);
    if (unproven > step_share(job, ROUGH_SHARE)) {
        verdict->proof = verdict->doubts.count ? verdict->proof : PROOF_GROUPS;
        ADD(verdict->doubts,
            "Transfers take %s a step longer than expected, and no similar group shows whether a "
            "link "
            "is slow.",
            duration_text(unproven).text);
    }
    const char *level = job_platform(job)->words.detailed_level;
    if (!routes_have_likes(job) && !job_has(job, HAS_COMM_TASKS) && job->routes.count &&
        !verdict->doubts.count)
        ADD(verdict->remarks,
            "No group has a similar one and no link was recorded, so only a very "
            "slow link would show.%s%s%s",
            level ? " " : "", level ? level : "", level ? " records links." : "");
    note_window(job, verdict);
    doubt_coverage(work, verdict);
    note_barriers(job, verdict);
    doubt_launches(work, verdict);
    doubt_stages(work, verdict);
    find_lead(work, over_peers, verdict);
    if (verdict->lead && !verdict->doubts.count && !verdict->stragglers.count)
        ADD(verdict->doubts, "One rank stands out, but the replay finds no cost for it.");
    verdict->outcome = verdict->stragglers.count ? OUTCOME_STRAGGLER
                       : verdict->doubts.count   ? OUTCOME_UNSURE
                                                 : OUTCOME_HEALTHY;
}
