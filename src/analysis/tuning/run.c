#include "analysis/tuning/run.h"

#include "analysis/job/compare.h"
#include "analysis/job/layout_words.h"
#include "analysis/job/phases.h"
#include "base/key_index.h"

#include <math.h>

enum { MOST_STEPS_KEPT = 200 };

static Timing timing_of(double count, double sum, double squares)
{
    double mean = sum / count;
    return (Timing){.count = count,
                    .mean = mean,
                    .deviation = count > 1 ? sqrt(fmax(0, squares - sum * mean) / (count - 1))
                                           : (double)NAN};
}

/* Each step's length on the mean rank. */
static Timing step_lengths(const Job *job, bool on_device)
{
    size_t count = job->step_ids.count;
    double *sums = NEW(double, count);
    double *ranks = NEW(double, count);
    VEC_EACH (rank, job->ranks) {
        for (size_t i = 0; i < (on_device ? count : rank->digest->steps.count); i++) {
            size_t step = on_device ? i : job_step(job, rank, i)->step_index;
            int64_t length =
                on_device ? stretch_length(rank->digest, job_stretch(job, rank_index(job, rank), i))
                          : job_step(job, rank, i)->time.of[METRIC_STEP];
            if (step != NONE && length > 0 && (on_device || !rank->steps_borrowed)) {
                sums[step] += (double)length;
                ranks[step]++;
            }
        }
    }
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        sums[i] /= fmax(1, ranks[i]);
        sum += sums[i];
        squares += sums[i] * sums[i];
    }
    Timing timing = timing_of((double)count, sum, squares);
    for (size_t i = 0; count <= MOST_STEPS_KEPT && i < count; i++)
        VEC_PUSH(timing.values, sums[i]);
    free(sums);
    free(ranks);
    return timing;
}

/* A host that runs ahead has steps of any length, and the device's first step may be cut. Of the
 * two that give the job's step time, the steadier shows how much steps really vary. */
static Timing time_steps(const Job *job)
{
    Timing both[] = {step_lengths(job, false), step_lengths(job, true)};
    double misses[] = {fabs(both[0].mean / (double)job->step_time - 1),
                       fabs(both[1].mean / (double)job->step_time - 1)};
    bool on_device = fmax(misses[0], misses[1]) < 0.02 ? both[1].deviation < both[0].deviation
                                                       : misses[1] < misses[0];
    VEC_FREE(both[!on_device].values);
    both[on_device].mean = (double)job->step_time;
    return both[on_device];
}

static Timing time_calls(const Job *job, Str label)
{
    double count = 0;
    double sum = 0;
    double squares = 0;
    VEC_EACH (total, job_digest(job, 0)->totals) {
        if (total_label(total) == label &&
            job_step(job, job->ranks.items, total->step)->step_index != NONE) {
            count += total->count;
            sum += (double)total->total;
            squares += total->squares;
        }
    }
    return timing_of(count, sum, squares);
}

typedef struct {
    RunItems *items;
    IdMap places; /* by name */
} ItemIndex;

static RunItem *item_for(ItemIndex *index, Str name)
{
    if (!id_map_find(&index->places, name)) {
        id_map_put(&index->places, name, (int64_t)index->items->count);
        VEC_PUSH(*index->items, (RunItem){.name = name});
    }
    return &VEC_AT(*index->items, id_map_index(&index->places, name));
}

static void add_parts(const Job *job, const Verdict *verdict, RunSummary *run)
{
    Efficiency efficiency = efficiency_find(job, verdict);
    ItemIndex parts = {.items = &run->parts};
    VEC_EACH (part, efficiency.parts) {
        RunItem *item =
            item_for(&parts, part_is_compute(part->kind) ? intern("kernels") : part->name);
        item->time += (double)part->time;
        item->wait = part->kind == PART_BUBBLE || part->kind == PART_STRAGGLERS ? item->time : 0;
    }
    id_map_free(&parts.places);
    VEC_FREE(efficiency.parts);
}

static void add_rank_ops(const Job *job, const Rank *rank, double weight, ItemIndex *types,
                         ItemIndex *families, IdMap *family_of)
{
    VEC_EACH (total, rank->digest->totals) {
        if (job_step(job, rank, total->step)->step_index == NONE)
            continue;
        int64_t key = (int64_t)total->name << 32 | total->type;
        if (!id_map_find(family_of, key))
            id_map_put(family_of, key, total_family(total));
        RunItem *items[] = {item_for(types, total_label(total)),
                            item_for(families, (Str)id_map_get(family_of, key))};
        for (size_t i = 0; i < COUNT_OF(items); i++) {
            items[i]->time += weight * (double)total->total;
            items[i]->count += weight * total->count;
        }
    }
    Str communication = total_family(&(OpTotal){.kind = OP_COMMUNICATION});
    for (OpRef ref = {rank_index(job, rank), 0}; ref.op < rank->digest->comm.ops.count; ref.op++) {
        if (job_op_class(job, ref)->fused ||
            job_step(job, rank, job_op(job, ref)->step)->step_index == NONE)
            continue;
        item_for(types, job_op_class(job, ref)->type)->wait +=
            weight * (double)op_peer_wait(job, ref);
        item_for(families, communication)->wait += weight * (double)op_peer_wait(job, ref);
    }
}

static bool shows_ops(const Job *job, const Rank *rank)
{
    return rank->digest->identity.content & HAS_OPS && rank_step_count(job, rank) > 0;
}

static void add_ops(const Job *job, RunSummary *run)
{
    double ranks = 0;
    VEC_EACH (rank, job->ranks)
        ranks += shows_ops(job, rank);
    ItemIndex types = {.items = &run->op_types};
    ItemIndex families = {.items = &run->families};
    IdMap family_of = {0};
    VEC_EACH (rank, job->ranks) {
        if (!shows_ops(job, rank))
            continue;
        add_rank_ops(job, rank, 1 / (ranks * rank_step_count(job, rank)), &types, &families,
                     &family_of);
        run->has_types |= !!(rank->digest->identity.content & HAS_KERNEL_INFO);
    }
    VEC_EACH (family, run->families)
        run->kernel_count += family->count;
    id_map_free(&types.places);
    id_map_free(&families.places);
    id_map_free(&family_of);
}

static void add_findings(const Job *job, const Findings *findings, RunSummary *run)
{
    VEC_EACH (finding, findings->list) {
        RunFinding own = {.name = finding_name(finding),
                          .summary = finding->summary,
                          .cost = is_known(finding->cost) ? (double)finding->cost : (double)NAN};
        size_t at = 0;
        while (at < run->findings.count && run->findings.items[at].name != own.name)
            at++;
        if (at < run->findings.count) /* as several stragglers are */
            run->findings.items[at].cost += own.cost;
        else
            VEC_PUSH(run->findings, own);
    }
    for (size_t i = 0; i < rule_count(); i++)
        if (findings->outcomes[i].applies && findings->outcomes[i].ranks_lacking < job->ranks.count)
            VEC_PUSH(run->rules_run, intern(rule_at(i)->id));
}

RunSummary run_summarise(const Job *job, const Verdict *verdict, const Findings *findings)
{
    uint32_t fullest = job_fullest_rank(job);
    Text layout = {0};
    job_describe_size(job, &layout);
    job_describe_layout(job, ", ", &layout);
    RunSummary run = {.platform = intern(job_platform(job)->words.name),
                      .chip = job_digest(job, 0)->identity.chip,
                      .layout = text_finish(&layout),
                      .peak_memory = fullest == NONE ? (double)NAN
                                                     : (double)rank_peak_memory(
                                                           job, (RankStepRef){fullest, NONE})};
    if (job->step_time <= 0 || !job->step_ids.count)
        return run;
    run.has_steps = is_known(job->step_ids.items[0]);
    run.steps = time_steps(job);
    run.kernel = lone_kernel(job);
    if (run.kernel)
        run.calls = time_calls(job, run.kernel);
    add_parts(job, verdict, &run);
    add_ops(job, &run);
    if (findings)
        add_findings(job, findings, &run);
    return run;
}

void run_summary_free(RunSummary *run)
{
    VEC_FREE(run->steps.values);
    VEC_FREE(run->calls.values);
    VEC_FREE(run->parts);
    VEC_FREE(run->op_types);
    VEC_FREE(run->families);
    VEC_FREE(run->findings);
    VEC_FREE(run->rules_run);
}
