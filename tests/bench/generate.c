/* generate NAME FOLDER: writes one of the benchmark's captures. */
#include "support/scratch.h"

#include <stdio.h>

static const struct {
    const char *name;
    int tp, pp, dp, layers, microbatches, steps;
    bool counters, framework, summary, text, kineto, healthy;
} captures[] = {
    {"small", 2, 2, 4, 4, 4, 3, true, true, true},
    {"deep", 2, 2, 4, 8, 16, 15, true, true, true},
    {"deep-tenth", 2, 2, 4, 8, 8, 3, true, true, false},
    {"wide", 8, 4, 32, 8, 14, 1, false, false, true},
    {"ranks-4096", 8, 4, 128, 8, 14, 1, false, false, false},
    {"healthy-4096", 8, 4, 128, 8, 14, 1, .healthy = true},
    {"ranks-384", 8, 4, 12, 8, 14, 1, false, false, false},
    {"ops-1M", 1, 1, 1, 32, 16, 68, false, true, false},
    {"ops-10M", 1, 1, 1, 32, 16, 675, false, true, false},
    {"text-1GB", 2, 1, 1, 32, 16, 29, true, true, true, true},
    {"kineto-200MB", 1, 1, 1, 32, 16, 30, .kineto = true},
    {"kineto-2GB", 1, 1, 1, 32, 16, 300, .kineto = true},
    {"kineto-32-ranks", 2, 2, 8, 8, 8, 3, .kineto = true},
    {"kineto-256-ranks", 2, 2, 64, 8, 8, 3, .kineto = true},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 3 && i < COUNT_OF(captures); i++) {
        if (strcmp(captures[i].name, argv[1]) != 0)
            continue;
        SimOptions options = small_job(captures[i].tp, captures[i].pp, captures[i].dp);
        options.layers = captures[i].layers;
        options.microbatches = captures[i].microbatches;
        options.steps = captures[i].steps;
        options.counters = captures[i].counters;
        options.framework = captures[i].framework;
        options.summary = captures[i].summary;
        options.text = captures[i].text;
        options.kineto = captures[i].kineto;
        options.fault = options.dp > 1 && !captures[i].healthy ? FAULT_SLOW_DEVICE : FAULT_NONE;
        parallel_set_jobs(parallel_default_jobs());
        Error error;
        SimTruth truth;
        if (!sim_write(&options, argv[2], &truth, &error)) {
            fprintf(stderr, "%s\n", error.message);
            return 1;
        }
        printf("%d ranks, %.2f M ops\n", options.tp * options.pp * options.dp,
               (double)truth.op_count / 1e6);
        sim_truth_free(&truth);
        return 0;
    }
    return 2;
}
