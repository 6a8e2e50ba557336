#include "support/sweep.h"

#include "analysis/blame/verdict.h"

#include <math.h>
#include <stdio.h>

static SimOptions draw_job(SimFault fault, int level, int most_ranks, uint64_t *state)
{
    for (;;) {
        int tp = 1 << random_below(state, 4);
        int pp = 1 + (int)random_below(state, 4);
        SimOptions options = small_job(tp, pp, 2 + (int)random_below(state, 15));
        options.fault = fault;
        options.level = level;
        options.seed = (uint64_t)random_below(state, 1000000);
        options.steps = 1 + (int)random_below(state, 3);
        options.microbatches = 2 << random_below(state, 3);
        options.metadata = random_below(state, 2);
        options.batch_send_recv = random_below(state, 2);
        Error error;
        if (options.tp * options.pp * options.dp <= most_ranks && sim_check(&options, &error))
            return options;
    }
}

static bool is_named(const Job *job, const SimCulprit *culprit)
{
    VEC_EACH (straggler, job->stragglers)
        if (straggler->ranks.count == culprit->rank_count &&
            !strcmp(cause_name(straggler->cause), culprit->cause) &&
            !memcmp(straggler->ranks.items, culprit->ranks, culprit->rank_count * sizeof(int)))
            return true;
    return false;
}

static void print_miss(const SimOptions *options, const SimTruth *truth, const Job *job)
{
    printf("missed %s: tp%d pp%d dp%d, %d steps of %d micro-batches, Level%d, seed %d%s%s; the "
           "truth is %s of %s:",
           sim_fault_name(options->fault), options->tp, options->pp, options->dp, options->steps,
           options->microbatches, options->level, (int)options->seed,
           options->metadata ? "" : ", no metadata", options->batch_send_recv ? ", batched" : "",
           duration_text(truth->saving_ns).text, duration_text(truth->step_ns).text);
    Text text = {0};
    for (size_t i = 0; i < truth->culprit_count; i++) {
        text_add(&text, " ");
        text_add_ranks(&text,
                       &(RankList){truth->culprits[i].ranks, truth->culprits[i].rank_count, 0});
    }
    VEC_EACH (straggler, job->stragglers) {
        text_add(&text, "\n    ");
        verdict_headline(job, straggler, &text);
    }
    printf("%s\n", str_text(text_finish(&text)));
}

Score sweep(SimFault fault, int level, int count, int most_ranks, uint64_t seed)
{
    Score score = {0};
    uint64_t state = (seed * FAULT_COUNT + fault) * 3 + (uint64_t)level;
    for (; score.jobs < count; score.jobs++) {
        SimOptions options = draw_job(fault, level, most_ranks, &state);
        SimTruth truth;
        const char *folder = simulate(options, &truth);
        Workspace *workspace = open_capture(folder);
        const Job *job = workspace->job;
        bool right = job->stragglers.count == truth.culprit_count;
        for (size_t i = 0; i < truth.culprit_count; i++)
            right &= is_named(job, &truth.culprits[i]);
        int64_t saving = 0;
        VEC_EACH (straggler, job->stragglers)
            saving += straggler->saving;
        double error =
            truth.culprit_count ? fabs(ratio_of(saving, truth.saving_ns) - 1) : saving > 0;
        score.right += right;
        score.costed += error <= 0.2;
        score.worst_error = fmax(score.worst_error, error);
        score.worst_replay_error = fmax(score.worst_replay_error, job->replay_error);
        if (!right || error > 0.2)
            print_miss(&options, &truth, job);
        sim_truth_free(&truth);
        close_capture(workspace);
        remove_tree(folder);
    }
    return score;
}
