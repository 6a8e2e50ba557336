/* Real text exports against the profiler's own figures. They lie beside the real captures, in
 * ascend-text, and the tests are skipped where that is absent. */
#include "support/program.h"

#include <stdio.h>
#include <unistd.h>

#define OUTPUT "ASCEND_PROFILER_OUTPUT"

static const char *exports;

static const char *export_of(const char *name)
{
    return textf("%s/%s", exports, name);
}

/* A cell of the first row of a CSV without quotes, by way of awk. */
static double cell_of(const char *path, const char *column)
{
    Output output = run_shell(textf("tr -d '\\r' < %s | awk -F, 'NR == 1 { for (i = 1; i <= NF; "
                                    "i++) if ($i == \"%s\") at = i } NR == 2 && at { print $at }'",
                                    path, column));
    assert_true(*output.out);
    return strtod(output.out, NULL);
}

static void check_steps(const char *rank, const char *kept)
{
    static const char *const keys[][2] = {{"step", "Step"},
                                          {"computing_us", "Computing"},
                                          {"communication_us", "Communication"},
                                          {"exposed_us", "Communication(Not Overlapped)"},
                                          {"overlapped_us", "Overlapped"},
                                          {"free_us", "Free"},
                                          {"stage_us", "Stage"},
                                          {"bubble_us", "Bubble"},
                                          {"preparing_us", "Preparing"}};
    const char *output = textf("%s/" OUTPUT, export_of(rank));
    const char *alone = scratch_folder();
    shell(textf("cd %s && cp %s %s", output, kept, alone));
    json_t *steps = table("steps", alone);
    assert_int_equal(json_array_size(steps), 1);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (i + 1 == COUNT_OF(keys) && !strstr(kept, "trace"))
            assert_true(is_null_at(steps, 0, keys[i][0]));
        else
            assert_near(number_at(steps, 0, keys[i][0]),
                        cell_of(textf("%s/step_trace_time.csv", output), keys[i][1]), 0.3);
    }
}

static void steps_equal_the_profilers_without_its_file(void **state)
{
    (void)state;
    for (int i = 0; i < 4; i++) {
        const char *rank = textf("alexnet-910b-level%d/rank%d_ascend_pt", i / 2, i % 2);
        check_steps(rank, "kernel_details.csv trace_view.json");
        check_steps(rank, "kernel_details.csv");
        check_steps(rank, "trace_view.json");
    }
    check_steps("qwen3-pp2-dp2/rank_0_ascend_pt", "kernel_details.csv");
    check_steps("qwen3-pp2-dp2/rank_2_ascend_pt", "kernel_details.csv");
}

static void op_types_equal_the_profilers_statistic(void **state)
{
    (void)state;
    const char *output = export_of("qwen3-pp2-dp2/rank_0_ascend_pt/" OUTPUT);
    const char *statistic = textf("%s/op_statistic.csv", output);
    json_t *types = table("op-types", output);
    size_t row = row_with(types, "type", "FlashAttentionScoreGrad");
    assert_near(number_at(types, row, "count"), cell_of(statistic, "Count"), 0);
    assert_near(number_at(types, row, "total_us"), cell_of(statistic, "Total Time(us)"), 0.01);
}

static void only_the_trace_names_alexnets_absent_rank(void **state)
{
    (void)state;
    const char *job = export_of("alexnet-910b-level1");
    assert_string_equal(json_at(table("stragglers", job), 0, "ranks"), "[5]");
    const char *copy = textf("%s/job", scratch_folder());
    shell(textf("cp -r %s %s && chmod -R u+w %s && rm %s/*/*/trace_view.json", job, copy, copy,
                copy));
    assert_has(run("report", copy).out, "Unsure: ");
    const char *level0 = run("report", export_of("alexnet-910b-level0")).out;
    assert_has(level0, "Unsure: ");
    assert_has(level0, "for a rank whose ops are not in the capture");
}

static void qwens_last_stage_has_a_large_head_and_an_unfused_loss(void **state)
{
    (void)state;
    const char *job = export_of("qwen3-pp2-dp2");
    json_t *culprits = table("stragglers", job);
    assert_string_equal(json_at(culprits, 0, "ranks"), "[2,3]");
    assert_string_equal(text_at(culprits, 0, "cause"), "workload");
    assert_string_equal(json_at(culprits, 0, "cause_guessed"), "false");
    assert_near(number_at(culprits, 0, "saving_us"), 160000, 8000);
    const char *report = run_shell(textf("$RANKSCOPE report %s | tr -s ' \\n' ' '", job)).out;
    assert_has(report, "size 151936");
    assert_has(report, "51.6 ms in the output head's matmuls and 96.9 ms in an unfused loss");
    assert_has(report, "Use a fused cross-entropy loss");
    assert_has(report, "Give this stage fewer layers");
    json_t *ranks = table("ranks", job);
    for (size_t rank = 0; rank < 4; rank++)
        assert_near(number_at(ranks, rank, "free_us") / number_at(ranks, rank, "step_us"), 0.18,
                    0.02);
}

static void gpt3s_two_ranks_share_a_stage_and_wait_for_others(void **state)
{
    (void)state;
    const char *job = export_of("gpt3-tp8-pp2");
    Output report = run("report", job);
    assert_has(report.out, "Unsure: ");
    assert_has(report.out, "for a rank whose ops are not in the capture");
    assert_has(report.err, "memory_record.csv: its times have become like 1.69512E+15");
    json_t *ranks = table("ranks", job);
    assert_string_equal(json_at(ranks, 0, "stage"), json_at(ranks, 1, "stage"));
    assert_string_equal(json_at(ranks, 0, "replica"), json_at(ranks, 1, "replica"));
    assert_near(sum_of(ranks, "computing_us"), 75174.575 + 75422.22, 0.01); /* not the cut CSVs' */
}

static void lone_files_open(void **state)
{
    (void)state;
    json_t *steps = table("steps", export_of("advisor-samples/llm-tp-2023/kernel_details.csv"));
    assert_near(number_at(steps, 0, "computing_us"), 49171.58, 0.3);
    assert_near(number_at(steps, 0, "exposed_us"), 345405.4, 0.3);
    steps = table("steps", export_of("advisor-samples/trace-2024/trace_view.json"));
    assert_near(number_at(steps, 0, "computing_us"), 1788.266, 0.3);
    assert_near(number_at(steps, 0, "preparing_us"), 2615.193, 0.3);
    assert_has(text_at(table("capture", export_of("advisor-samples/hand-edited")), 0, "detail"),
               "repeated row");
}

/* Qwen3-0.6B has 0.596 B weights, with its tied embedding used once in the head. Each costs 6 FLOPs
 * a token, and one replica of two stages takes two micro-batches of 4,096 tokens. */
static void qwens_matmuls_fit_the_models_published_size(void **state)
{
    (void)state;
    const char *job = export_of("qwen3-pp2-dp2");
    json_t *kernels = table("kernels", job, "--filter", "type:MatMul");
    double flops = 0;
    for (size_t row = 0; row < json_array_size(kernels); row++)
        flops += number_at(kernels, row, "tflops") * number_at(kernels, row, "total_us") * 1e6 *
                 number_at(kernels, row, "rank_count");
    assert_near(flops / (6 * 2 * 4096), 0.596e9, 0.001e9);
    assert_true(is_null_at(table("ranks", job), 0, "flops_utilization"));
    assert_has(run("table", "pipeline", job).out, "1F1B, 2 stages, 2 micro-batches");
    assert_has(run("table", "pipeline", textf("%s/qwen-pp2-dp2", real_captures())).out,
               "1F1B, 2 stages, 2 micro-batches");
    assert_has(run("table", "pipeline", textf("%s/production-slow-worker", real_captures())).out,
               "1F1B, 4 stages, 32 micro-batches");
}

int main(void)
{
    exports = textf("%s/../ascend-text", real_captures());
    if (access(exports, R_OK)) {
        printf("Skipped: there are no real exports at %s\n", exports);
        return 77;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_equal_the_profilers_without_its_file),
        cmocka_unit_test(op_types_equal_the_profilers_statistic),
        cmocka_unit_test(only_the_trace_names_alexnets_absent_rank),
        cmocka_unit_test(qwens_last_stage_has_a_large_head_and_an_unfused_loss),
        cmocka_unit_test(gpt3s_two_ranks_share_a_stage_and_wait_for_others),
        cmocka_unit_test(lone_files_open),
        cmocka_unit_test(qwens_matmuls_fit_the_models_published_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
