#include "analysis/tuning/pipeline.h"

#include <math.h>

/* The passes of one rank in one step. */
typedef struct {
    size_t first, count;
    size_t stage;
} Run;

typedef VEC(Run) Runs;

/* The forward passes that a stage runs before its first backward pass. */
static size_t warm_up_of(const Job *job, const Pipeline *plan, size_t stage)
{
    size_t later = job->stage_count - 1 - stage;
    size_t all = plan->microbatches * plan->chunks;
    if (plan->schedule == PIPELINE_1F1B)
        return min_size(all, later + 1);
    return plan->schedule == PIPELINE_GPIPE
               ? all
               : min_size(all, 2 * later + (plan->chunks - 1) * job->stage_count + 1);
}

/* After the warm-up the two directions take turns, until the forward passes run out. */
static bool run_fits(const Job *job, const Pipeline *plan, const Run *run)
{
    size_t warm_up = warm_up_of(job, plan, run->stage);
    bool fits = run->count == 2 * plan->microbatches * plan->chunks;
    for (size_t i = 0; fits && i < run->count; i++)
        fits = plan->passes.items[run->first + i].backward !=
               (i < warm_up || (i + warm_up < run->count && (i - warm_up) % 2));
    return fits;
}

/* A damaged rank or step must not hide the schedule of the rest. */
static bool most_fit(const Job *job, const Pipeline *plan, const Runs *runs)
{
    size_t misses = 0;
    VEC_EACH (run, *runs)
        misses += !run_fits(job, plan, run);
    return misses * 4 < runs->count;
}

/* Whether the last stage hands its results to the first, which only chunks need. */
static bool stages_form_a_ring(const Job *job)
{
    VEC_EACH (exchange, job->exchanges) {
        const OpRef *members = exchange_members(job, exchange);
        if (job->stage_count > 2 && exchange->count + exchange->partners == 2 &&
            is_point_to_point(job_op_class(job, *members)->kind) &&
            abs64((int64_t)job->ranks.items[members[0].rank].stage -
                  job->ranks.items[members[1].rank].stage) +
                    1 ==
                (int64_t)job->stage_count)
            return true;
    }
    return false;
}

static void recognise(const Job *job, const Runs *runs, Pipeline *pipeline)
{
    int64_t *counts = NEW(int64_t, runs->count);
    for (size_t i = 0; i < runs->count; i++)
        counts[i] = (int64_t)runs->items[i].count;
    size_t all = (size_t)median(counts, runs->count) / 2;
    free(counts);
    pipeline->microbatches = all;
    pipeline->schedule = PIPELINE_1F1B;
    if (most_fit(job, pipeline, runs))
        return;
    pipeline->schedule = PIPELINE_GPIPE;
    if (most_fit(job, pipeline, runs)) {
        /* With as many micro-batches as stages, Megatron runs every chunk forward first. */
        if (all > job->stage_count && all % job->stage_count == 0 && stages_form_a_ring(job)) {
            pipeline->schedule = PIPELINE_INTERLEAVED;
            pipeline->microbatches = job->stage_count;
            pipeline->chunks = all / job->stage_count;
        }
        return;
    }
    pipeline->schedule = PIPELINE_INTERLEAVED;
    for (pipeline->chunks = 2; pipeline->chunks * job->stage_count <= all; pipeline->chunks++) {
        pipeline->microbatches = all / pipeline->chunks;
        if (all % pipeline->chunks == 0 && most_fit(job, pipeline, runs))
            return;
    }
    pipeline->schedule = PIPELINE_UNKNOWN;
    pipeline->microbatches = all;
    pipeline->chunks = 1;
}

/* Micro-batches go through all chunks in sets, of one for each stage. */
static void number_passes(const Job *job, const Run *run, Pipeline *pipeline)
{
    size_t seen[2] = {0};
    for (PipelinePass *pass = pipeline->passes.items + run->first;
         pass < pipeline->passes.items + run->first + run->count; pass++) {
        size_t nth = seen[pass->backward]++;
        size_t set = nth / job->stage_count;
        size_t chunk = set % pipeline->chunks;
        pass->microbatch =
            (uint32_t)(set / pipeline->chunks * job->stage_count + nth % job->stage_count);
        pass->chunk = (uint32_t)(pass->backward ? pipeline->chunks - 1 - chunk : chunk);
    }
}

/* The first stage begins and ends the schedule, so its passes give the length with no shared clock.
 * Each pass beyond one takes as long as it does on the slowest stage. */
static void measure(const Job *job, const Runs *runs, Pipeline *pipeline)
{
    typedef struct {
        VEC(int64_t) busy;
        double sum;
    } Stage;
    Stage *stages = NEW(Stage, job->stage_count);
    double length = 0;
    VEC_EACH (run, *runs) {
        const PipelinePass *passes = pipeline->passes.items + run->first;
        int64_t busy = 0;
        for (size_t i = 0; i < run->count; i++)
            busy += passes[i].span.end - passes[i].span.start;
        VEC_PUSH(stages[run->stage].busy, busy);
        stages[run->stage].sum += (double)busy;
        length += run->stage ? 0 : (double)(passes[run->count - 1].span.end - passes->span.start);
    }
    length /= (double)stages->busy.count;
    double mean = 0;
    double usual = 0;
    double slowest = 0;
    for (Stage *stage = stages; stage < stages + job->stage_count; stage++) {
        double typical =
            stage->busy.count ? (double)median(stage->busy.items, stage->busy.count) : (double)NAN;
        mean += stage->sum / (double)stage->busy.count / (double)job->stage_count;
        usual += typical / (double)job->stage_count;
        slowest = fmax(slowest, typical);
        VEC_FREE(stage->busy);
    }
    free(stages);
    pipeline->bubble = mean <= length ? 1 - mean / length : (double)NAN;
    if (pipeline->schedule != PIPELINE_UNKNOWN)
        pipeline->even_saving = rounded(
            (slowest - usual) * (1 - 1 / (double)(pipeline->microbatches * pipeline->chunks)));
}

Pipeline pipeline_find(const Job *job)
{
    Pipeline pipeline = {.chunks = 1, .bubble = NAN, .even_saving = UNKNOWN};
    Runs runs = {0};
    bool trains = job->stage_count > 1 && job_trains(job);
    for (RankStepRef own = {0, 0}; job->stage_count > 1 && own.rank < job->ranks.count;
         own.rank++) {
        const Rank *rank = &job->ranks.items[own.rank];
        for (own.step = 0; own.step < rank->digest->steps.count; own.step++) {
            size_t first = pipeline.passes.count;
            if (job_step(job, rank, own.step)->step_index != NONE)
                passes_add(job, own, trains, &pipeline.passes);
            if (pipeline.passes.count > first)
                VEC_PUSH(runs, (Run){.first = first,
                                     .count = pipeline.passes.count - first,
                                     .stage = rank->stage});
        }
    }
    if (runs.count && trains) {
        recognise(job, &runs, &pipeline);
        measure(job, &runs, &pipeline);
    } else if (runs.count) {
        pipeline.schedule = PIPELINE_FORWARD_ONLY;
    }
    VEC_EACH (run, runs)
        number_passes(job, run, &pipeline);
    VEC_FREE(runs);
    return pipeline;
}

/* With stages that are equal, and transfers that take no time. */
static double own_bubble(const Job *job, size_t passes)
{
    return (double)(job->stage_count - 1) / (double)(passes + job->stage_count - 1);
}

void pipeline_describe(const Job *job, const Pipeline *pipeline, Text *text)
{
    static const char *const names[] = {[PIPELINE_UNKNOWN] = "An unknown schedule",
                                        [PIPELINE_1F1B] = "1F1B",
                                        [PIPELINE_GPIPE] = "GPipe",
                                        [PIPELINE_INTERLEAVED] = "Interleaved 1F1B",
                                        [PIPELINE_FORWARD_ONLY] = "Forward passes only"};
    if (!pipeline->passes.count) {
        text_add(text, job->stage_count < 2
                           ? "The capture does not hold several pipeline stages."
                           : "No pass was found between the sends and receives of the stages.");
        return;
    }
    bool is_known_schedule =
        pipeline->schedule != PIPELINE_UNKNOWN && pipeline->schedule != PIPELINE_FORWARD_ONLY;
    size_t passes = pipeline->microbatches * pipeline->chunks;
    text_addf(text, "%s, %zu stages", names[pipeline->schedule], job->stage_count);
    if (pipeline->chunks > 1)
        text_addf(text, " of %zu chunks", pipeline->chunks);
    if (is_known_schedule)
        text_addf(text, ", %zu micro-batch%s", pipeline->microbatches,
                  pipeline->microbatches == 1 ? "" : "es");
    if (is_known_schedule || !isnan(pipeline->bubble))
        text_addf(text, ": bubble %s",
                  isnan(pipeline->bubble) ? "unknown" : percent_text(pipeline->bubble).text);
    if (is_known_schedule)
        text_addf(text, " (the schedule's own %s; with %zu micro-batches %s)",
                  percent_text(own_bubble(job, passes)).text, 2 * pipeline->microbatches,
                  percent_text(own_bubble(job, 2 * passes)).text);
    text_add(text, ".");
    if (pipeline->even_saving >= max64(1, step_share(job, 0.01)))
        text_addf(text, " Stages of equal length would save about %s a step.",
                  duration_text(pipeline->even_saving).text);
    bool estimated = false;
    VEC_EACH (pass, pipeline->passes)
        estimated |= pass->estimated;
    text_add(text, estimated ? " Passes marked ? are estimated from the traffic alone." : "");
}
