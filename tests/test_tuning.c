/* FLOPs, the step's parts, fixes together, the pipeline, kernels, experts and memory. */
#include "support/fixture.h"
#include "support/program.h"

#include <math.h>

static const char *demo(const char *options)
{
    const char *folder = textf("%s/job", scratch_folder());
    shell(textf("$RANKSCOPE demo --write %s %s", folder, options));
    return folder;
}

static json_t *report_of(const char *job)
{
    return rows_in(textf("[%s]", run("report", job, "--format", "json").out));
}

static double flops_of(const json_t *kernels, size_t row)
{
    return number_at(kernels, row, "tflops") * number_at(kernels, row, "total_us") * 1e6;
}

static void ascend_kernels_have_the_flops_of_their_shapes(void **state)
{
    (void)state;
    static const struct {
        const char *type, *in, *out, *format;
        double flops; /* 0 if it cannot be known */
    } cases[] = {
        {"MatMulV2", "300,500;700,500", "300,700", "ND", 2.0 * 300 * 500 * 700},
        {"MatMulV3", "500,300;500,700", "300,700", "ND", 2.0 * 300 * 500 * 700},
        {"MatMulV2", "32,16,16,16;8,32,16,16", "8,16,16,16", "FRACTAL_NZ", 2.0 * 256 * 512 * 128},
        {"BatchMatMulV2", "300,500;6,500,700", "6,300,700", "ND", 12.0 * 300 * 500 * 700},
        {"WeightQuantBatchMatmulV2", "300,512;512,100", "300,800", "ND", 2.0 * 300 * 512 * 800},
        {"GroupedMatmul", "900,500;4,500,700", "900,700", "ND", 2.0 * 900 * 500 * 700},
        {"GroupedMatmul", "900,500;900,700", "4,500,700", "ND", 2.0 * 900 * 500 * 700},
        {"FlashAttentionScore", "2,8,1000,64;2,2,3000,64;2,2,3000,64", "2,8,1000,8", "ND",
         4.0 * 2 * 8 * 1000 * 3000 * 64},
        {"FlashAttentionScore", "4096,2,512;4096,2,512;4096,2,512;;;;2048,2048", "2,4,4096,8", "ND",
         2.0 * 2 * 4096 * 4096 * 512},
        {"FlashAttentionScoreGrad", "2,999,512;2,999,512;2,999,512;2,999,512;;2,4,999,8",
         "2,999,512", "ND", 10.0 * 2 * 999 * 999 * 512},
        {"Conv2D", "8,16,30,30;32,16,3,3", "8,32,28,28", "NCHW", 2.0 * 8 * 28 * 28 * 32 * 16 * 9},
        {"Conv2DBackpropFilter", "8,1,30,30,16;4;8,2,28,28,16", "9,2,16,16", "NC1HWC0",
         2.0 * 8 * 28 * 28 * 32 * 16 * 9},
        {"FlashAttentionScore", "5000,8,64;5000,8,64;5000,8,64", "5000,8,8", "ND", 0},
        {"MatMulV2", "3000,500;700,400", "300,700", "ND", 0},
        {"Add", "300,500;300,500", "300,500", "ND", 0}};
    const char *path = textf("%s/kernel_details.csv", scratch_folder());
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *format = cases[i].format;
        write_file(path,
                   textf("Name,Type,Start Time(us),Duration(us),Input Shapes,Input Formats,Output "
                         "Shapes,Output Formats\n"
                         "k,%s,1700000000000000.5,10.25,\"%s\",%s;%s;%s,\"%s\",%s\n",
                         cases[i].type, cases[i].in, format, format, format, cases[i].out, format));
        json_t *kernels = table("kernels", path, "--no-cache");
        if (cases[i].flops > 0)
            assert_near(flops_of(kernels, 0), cases[i].flops, cases[i].flops * 1e-5);
        else
            assert_true(is_null_at(kernels, 0, "tflops") &&
                        is_null_at(table("ranks", path, "--no-cache"), 0, "tflops"));
        assert_true(is_null_at(kernels, 0, "flops_utilization"));
    }
}

/* Per layer and token: 12 h h weights at 6 FLOPs each, and causal attention at 7 s h. */
static void a_job_does_the_flops_of_its_model_in_any_format(void **state)
{
    (void)state;
    const char *job =
        demo("--tp 1 --pp 1 --dp 2 --layers 2 --microbatches 3 --steps 2 --fault none");
    json_t *kernels = table("kernels", job);
    char *rest = NULL;
    double tokens = strtod(text_at(kernels, row_with(kernels, "type", "RmsNorm"), "shapes"), &rest);
    double hidden = strtod(rest + 1, NULL);
    double flops = 2 * 3 * tokens * (72 * hidden * hidden + 7 * tokens * hidden);
    json_t *steps = table("steps", job, "--no-cache");
    assert_near(number_at(steps, 1, "tflops") * number_at(steps, 1, "step_us") * 1e6, flops,
                flops * 1e-4);
    assert_near(number_at(steps, 1, "flops_utilization"),
                number_at(steps, 1, "tflops") / (24 * 1.8 * 8.192), 1e-5);
    assert_near(number_at(table("ranks", job, "--peak-tflops", "500"), 0, "flops_utilization"),
                number_at(steps, 1, "tflops") / 500, 0.003);
    const char *text =
        demo("--tp 1 --pp 1 --dp 2 --layers 2 --microbatches 3 --steps 2 --fault none --text");
    assert_near(number_at(table("steps", text), 1, "tflops"), number_at(steps, 1, "tflops"), 0.01);
    json_t *modules = table("modules", job, "--rank", "0");
    assert_near(number_at(modules, row_with(modules, "name", "FlashAttention_0"), "tflops"), 120,
                3);
    assert_true(is_null_at(table("ranks", demo("--bare --dp 2")), 0, "flops_utilization"));
    assert_true(is_null_at(table("ranks", demo("--level 0 --dp 2")), 0, "tflops"));
}

static void the_parts_add_up_and_a_straggler_leaves_the_bubble_alone(void **state)
{
    (void)state;
    static const char *const jobs[] = {
        "--fault none", "--fault slow-device", "--fault gc --host-barrier",
        "--level 0",    "--ep 2 --kineto",     "--serving"};
    json_t *parts[COUNT_OF(jobs)];
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        const char *job = demo(textf("--bare --layers 2 %s", jobs[i]));
        parts[i] = table("efficiency", job, "--peak-tflops", "400");
        assert_near(sum_of(parts[i], "time_us"), number_at(report_of(job), 0, "step_us"), 0.01);
    }
    double bubble = number_at(parts[0], row_with(parts[0], "part", "bubble"), "time_us");
    assert_near(number_at(parts[1], row_with(parts[1], "part", "bubble"), "time_us"), bubble,
                bubble * 0.03);
    assert_true(number_at(parts[0], row_with(parts[0], "part", "stragglers"), "share") < 0.01);
    assert_true(number_at(parts[1], row_with(parts[1], "part", "stragglers"), "share") > 0.05);
    /* The simulator's matmuls run at 200 TFLOP/s, and its attention at 120. */
    assert_near(number_at(parts[0], 0, "time_us") / number_at(parts[0], 1, "time_us"), 0.85, 0.1);
}

static void fixes_together_give_the_step_of_a_job_without_them(void **state)
{
    (void)state;
    SimOptions options = small_job(2, 2, 4);
    options.fault = FAULT_TWO;
    options.steps = 3;
    SimTruth truth;
    Workspace *workspace = open_capture(simulate(options, &truth));
    workspace_run_rules(workspace, NULL);
    const Findings *findings = workspace->findings;
    FindingSet culprits = 0;
    for (size_t i = 0; i < findings->list.count; i++) {
        const Finding *finding = &findings->list.items[i];
        if (finding->straggler == NONE)
            continue;
        culprits |= UINT64_C(1) << i;
        assert_near(
            prospect_of(workspace->job, workspace->verdict, findings, UINT64_C(1) << i).saving,
            workspace->verdict->stragglers.items[finding->straggler].saving_alone,
            (double)truth.step_ns / 200);
    }
    Prospect both = prospect_of(workspace->job, workspace->verdict, findings, culprits);
    assert_int_equal(both.count, 2);
    assert_near(both.saving, truth.saving_ns, (double)truth.saving_ns / 8);
    assert_near(both.card_hours,
                16.0 * 24 * (double)both.saving / (double)workspace->job->step_time, 1e-6);
    /* Nothing that the advisor suggests takes the kernels away. */
    Prospect all = prospect_of(workspace->job, workspace->verdict, findings, UINT64_MAX);
    assert_true(all.step_time < both.step_time);
    assert_true(all.step_time > workspace->job->ranks.items->mean.of[METRIC_COMPUTING] * 9 / 10);
    sim_truth_free(&truth);
    close_capture(workspace);
}

static const char *order_of(const json_t *passes)
{
    Text order = {0};
    for (size_t row = 0; row < json_array_size(passes); row++)
        text_addf(&order, "%c%s", *text_at(passes, row, "phase") == 'f' ? 'F' : 'B',
                  json_at(passes, row, "microbatch"));
    return str_text(text_finish(&order));
}

static void schedules_are_recognised_at_any_level(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"--pp 3 --microbatches 4", "1F1B, 3 stages, 4 micro-batches", "F1F2B1F3B2F4B3B4"},
        {"--pp 3 --microbatches 4 --gpipe", "GPipe, 3 stages, 4 micro-batches", "F1F2F3F4B1B2B3B4"},
        {"--pp 2 --microbatches 4 --chunks 2",
         "Interleaved 1F1B, 2 stages of 2 chunks, 4 micro-batches",
         "F1F2F1B1F2B2F3B1F4B2F3B3F4B4B3B4"},
        {"--pp 3 --microbatches 4 --cp 2", "1F1B, 3 stages, 4 micro-batches", "F1F2B1F3B2F4B3B4"}};
    static const char *const ways[] = {"", "--level 0", "--level 0 --batched", "--kineto"};
    for (size_t i = 0; i < COUNT_OF(cases) * COUNT_OF(ways); i++) {
        const char *const *own = cases[i / COUNT_OF(ways)];
        const char *job = demo(textf("--bare --tp 1 --dp 1 --layers 2 --steps 1 --fault none %s %s",
                                     own[0], ways[i % COUNT_OF(ways)]));
        assert_has(run("table", "pipeline", job).out, own[1]);
        assert_string_equal(order_of(table("pipeline", job, "--filter", "stage:1", "--top", "99",
                                           "--sort", "rank")),
                            strstr(own[0], "--cp") ? textf("%s%s", own[2], own[2]) : own[2]);
    }
}

static void passes_have_their_lengths_and_a_summary_gives_estimates(void **state)
{
    (void)state;
    SimOptions options = small_job(1, 4, 1);
    options.microbatches = 8;
    options.summary = true;
    const char *job = simulate(options, NULL);
    json_t *middle = table("pipeline", job, "--rank", "2", "--step", "11");
    json_t *last = table("pipeline", job, "--rank", "3", "--step", "11");
    /* The last stage cuts its passes apart by names alone, and has only the loss besides. */
    assert_near(number_at(last, 0, "duration_us") / number_at(middle, 0, "duration_us"), 1.03,
                0.05);
    assert_near(number_at(last, 1, "duration_us") / number_at(middle, 2, "duration_us"), 1.03,
                0.05);
    assert_has(run("table", "pipeline", job).out,
               "(the schedule's own 27%; with 16 micro-batches 16%)");
    const char *first = order_of(table("pipeline", job, "--step", "11"));
    for (int rank = 0; rank < 4; rank++)
        remove_tree(rank_database(job, rank));
    json_t *guessed = table("pipeline", job, "--step", "11");
    assert_string_equal(order_of(guessed), first);
    assert_string_equal(json_at(guessed, 0, "estimated"), "true");
    assert_has(run("table", "pipeline", simulate(small_job(1, 1, 2), NULL)).err,
               "does not hold several pipeline stages");
}

static void kernel_rows_are_per_step_and_leave_waiting_out(void **state)
{
    (void)state;
    const char *job = scratch_folder();
    Fixture *rank = fixture_open(job, 0);
    for (int step = 0; step < 2; step++) {
        add_step(rank, step, step * 100000, step * 100000 + 90000);
        for (int i = 0; i < 50; i++)
            add_kernel(rank, step * 100000 + 100 + i * 200, 1 + step * 50 + i, .type = "Mul",
                       .shapes = "8,8", .pipes = "aiv_vec_ratio=0.3 aiv_mte2_ratio=0.9");
        add_kernel(rank, step * 100000 + 20000, 2525, .type = "Mul", .shapes = "9,9");
        add_comm(rank, step * 100000 + 30000, 50000, .counter = step);
    }
    fixture_close(rank);
    json_t *rows = table("kernels", job, "--sort", "count");
    assert_int_equal(json_array_size(rows), 2);
    assert_near(number_at(rows, 0, "count"), 50, 0);
    assert_near(number_at(rows, 0, "total_us"), 2525, 0);
    assert_near(number_at(rows, 0, "share"), 0.5, 0);
    assert_near(number_at(rows, 0, "p50_us"), 50, 0);
    assert_near(number_at(rows, 0, "p99_us"), 99, 0);
    assert_string_equal(text_at(rows, 0, "limit"), "vector mte2");
    assert_string_equal(text_at(rows, 0, "core"), "Vector Core");
    assert_true(is_null_at(rows, 1, "limit"));
    assert_near(number_at(table("kernels", job, "--sort", "count", "--step", "1"), 0, "p50_us"), 75,
                0);
    assert_int_equal(json_array_size(table("ops", job, "--shapes", "9,9")), 2);
}

static void a_hot_rank_is_told_from_one_that_moves(void **state)
{
    (void)state;
    const char *shape = "--bare --tp 1 --pp 1 --dp 8 --ep 8 --layers 6 --microbatches 2";
    const char *moving = demo(textf("%s --fault uneven-experts", shape));
    assert_has(run("table", "experts", moving).out, "The hot rank moves");
    json_t *loads = table("experts", moving, "--rank", "0", "--step", "11");
    json_t *types = table("op-types", moving, "--rank", "0", "--step", "11");
    assert_int_equal(json_array_size(loads), 6);
    assert_near(sum_of(loads, "load_us"),
                number_at(types, row_with(types, "type", "GroupedMatmul"), "total_us"), 0.01);
    assert_has(run("table", "experts", demo(textf("%s --fault slow-device", shape))).out,
               "mostly the same rank");
    assert_has(run("table", "experts", demo(textf("%s --fault none", shape))).out, "load is even");
}

static void memory_peaks_are_the_same_by_every_way_to_read_them(void **state)
{
    (void)state;
    const char *job = demo("--tp 1 --dp 1 --layers 2 --steps 2 --fault none");
    double peak =
        query_number(rank_database(job, 1), "SELECT max(totalAllocated) FROM MEMORY_RECORD");
    table("stragglers", job); /* it fills the cache without them */
    for (int again = 0; again < 2; again++)
        assert_near(number_at(table("ranks", job, "--rank", "1"), 0, "peak_memory_bytes"), peak, 0);
    json_t *report =
        rows_in(textf("[%s]", run("report", job, "--rank", "1", "--format", "json").out));
    assert_near(
        number_at(json_object_get(json_array_get(report, 0), "ranks"), 0, "peak_memory_bytes"),
        peak, 0);
    json_t *hottest =
        table("heatmap", job, "--figure", "peak_memory_bytes", "--rank", "1", "--top", "1");
    assert_near(number_at(hottest, 0, "peak_memory_bytes"), peak, 0);
    assert_true(is_null_at(table("ranks", job), 0, "memory_share"));
    assert_true(
        is_null_at(table("steps", simulate(small_job(1, 1, 1), NULL)), 0, "peak_memory_bytes"));
}

static void the_explorer_toggles_findings_and_opens_a_pass(void **state)
{
    (void)state;
    const char *job = demo("--layers 2 --steps 2");
    Terminal *terminal = terminal_start(120, 30, WORDS(job));
    terminal_type(terminal, "6");
    terminal_expect(terminal, "With the top 3 findings fixed together, a step would take");
    terminal_type(terminal, " ");
    terminal_expect(terminal, "With the 1 marked finding fixed");
    terminal_type(terminal, "8");
    assert_has(terminal_expect(terminal, "forward pass of micro-batch 1"), "B4");
    terminal_type(terminal, "l");
    terminal_expect(terminal, "backward pass of micro-batch 1");
    terminal_type(terminal, "\r");
    assert_has(terminal_expect(terminal, "CrossEntropyLossGrad"), "Ops");
    terminal_type(terminal, "q");
    assert_int_equal(terminal_finish(terminal, NULL), 0);

    terminal = terminal_start(80, 24, WORDS(demo("--tp 1 --pp 1 --dp 1 --fault none")));
    assert_has(terminal_expect(terminal, "p99"), "MatMulV2");
    terminal_type(terminal, "q");
    assert_int_equal(terminal_finish(terminal, NULL), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ascend_kernels_have_the_flops_of_their_shapes),
        cmocka_unit_test(a_job_does_the_flops_of_its_model_in_any_format),
        cmocka_unit_test(the_parts_add_up_and_a_straggler_leaves_the_bubble_alone),
        cmocka_unit_test(fixes_together_give_the_step_of_a_job_without_them),
        cmocka_unit_test(schedules_are_recognised_at_any_level),
        cmocka_unit_test(passes_have_their_lengths_and_a_summary_gives_estimates),
        cmocka_unit_test(kernel_rows_are_per_step_and_leave_waiting_out),
        cmocka_unit_test(a_hot_rank_is_told_from_one_that_moves),
        cmocka_unit_test(memory_peaks_are_the_same_by_every_way_to_read_them),
        cmocka_unit_test(the_explorer_toggles_findings_and_opens_a_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
