/* Real captures against the profiler's own figures. They are not part of the project: the tests
 * read $RANKSCOPE_CAPTURES, or ../shared/captures, and are skipped where that is absent. */
#include "support/program.h"

#include <stdio.h>
#include <unistd.h>

static const char *captures, *level0, *level1, *qwen;

static const char *output_of(const char *job, size_t rank, const char *file)
{
    return textf("%s/rank%s%zu_ascend_pt/ASCEND_PROFILER_OUTPUT/%s", job, job == qwen ? "_" : "",
                 rank, file);
}

static const char *main_db(const char *job, size_t rank)
{
    return output_of(job, rank, textf("ascend_pytorch_profiler_%zu.db", rank));
}

static void steps_equal_the_profilers_to_the_nanosecond(void **state)
{
    (void)state;
    static const char *const keys[][2] = {{"computing_us", "computing"},
                                          {"communication_us", "communication"},
                                          {"exposed_us", "communication_not_overlapped"},
                                          {"overlapped_us", "overlapped"},
                                          {"free_us", "free"},
                                          {"stage_us", "stage"},
                                          {"bubble_us", "bubble"},
                                          {"preparing_us", "preparing"},
                                          {"step", "step"}};
    const char *jobs[] = {level0, level1, qwen};
    for (size_t job = 0; job < COUNT_OF(jobs); job++) {
        json_t *steps = table("steps", jobs[job]);
        assert_int_equal(json_array_size(steps), jobs[job] == qwen ? 4 : 2);
        for (size_t rank = 0; rank < json_array_size(steps); rank++)
            for (size_t i = 0; i < COUNT_OF(keys); i++)
                assert_near(number_at(steps, rank, keys[i][0]),
                            query_number(output_of(jobs[job], rank, "analysis.db"),
                                         textf("SELECT %s FROM StepTraceTime", keys[i][1])),
                            0.0005);
    }
}

static void copies_and_step_lengths_equal_msprof_analyzes(void **state)
{
    (void)state;
    static const double expected[][3] = {{151888.750, 866.699, 841.618},
                                         {148265.420, 786.396, 762.215}};
    json_t *steps = table("steps", level1);
    for (size_t rank = 0; rank < 2; rank++) {
        assert_near(number_at(steps, rank, "step_us"), expected[rank][0], 0.0005);
        assert_near(number_at(steps, rank, "memcpy_us"), expected[rank][1], 0.0005);
        assert_near(number_at(steps, rank, "memcpy_exposed_us"), expected[rank][2], 0.0005);
    }
}

static void lanes_equal_the_vendors_intervals(void **state)
{
    (void)state;
    static const char *const lanes[] = {"Computing", "Communication",
                                        "Communication (Not Overlapped)", "Free"};
    json_t *rows = table("timeline", level1, "--rank", "0");
    int found = 0;
    for (size_t row = 0; row < json_array_size(rows); row++) {
        for (int type = 0; type < 4; type++) {
            if (strcmp(text_at(rows, row, "lane"), lanes[type]) != 0)
                continue;
            const char *sql = textf(
                "SELECT endNs - startNs FROM OVERLAP_ANALYSIS WHERE type = %d AND startNs = %s",
                type, json_at(rows, row, "start_ns"));
            assert_near(number_at(rows, row, "duration_us") * 1000,
                        query_number(main_db(level1, 0), sql), 0.01);
            found++;
        }
    }
    assert_int_equal(found, 382);
}

static void bandwidths_equal_the_profilers(void **state)
{
    (void)state;
    json_t *comm = table("comm", level1);
    assert_int_equal(json_array_size(comm), 8);
    for (size_t row = 0; row < 8; row++) {
        const char *summary = output_of(level1, row / 4, "analysis.db");
        const char *from = textf(
            "FROM CommAnalyzerBandwidth WHERE transport_type = 'SDMA' AND hccl_op_name = '%s'",
            text_at(comm, row, "name"));
        assert_near(number_at(comm, row, "sdma_gb_per_s"),
                    query_number(summary, textf("SELECT bandwidth %s", from)), 0.0002);
        assert_near(number_at(comm, row, "sdma_bytes"),
                    query_number(summary, textf("SELECT transit_size * 1e6 %s", from)), 0.5);
    }
    json_t *links = table("links", level1, "--rank", "1");
    assert_int_equal(json_array_size(links), 7);
    for (size_t row = 0; row < 7; row++)
        assert_near(number_at(links, row, "gb_per_s"),
                    query_number(output_of(level1, 1, "analysis.db"),
                                 textf("SELECT bandwidth FROM CommAnalyzerMatrix WHERE "
                                       "hccl_op_name LIKE '%%-total' AND dst_rank = '%s'",
                                       json_at(links, row, "dst"))),
                    0.0002);
}

static void alexnet_waits_for_a_rank_outside_the_capture(void **state)
{
    (void)state;
    json_t *stragglers = table("stragglers", level1);
    assert_int_equal(json_array_size(stragglers), 1);
    assert_string_equal(json_at(stragglers, 0, "ranks"), "[6]");
    assert_string_equal(text_at(stragglers, 0, "cause"), "unknown");
    assert_near(number_at(stragglers, 0, "saving_us"), 92500, 7500);
    json_t *comm = table("comm", level1, "--rank", "1");
    assert_near(number_at(comm, 0, "waited_for"), 6, 0);
    assert_near(number_at(comm, 0, "wait_us"), 84920, 10);
    assert_near(number_at(comm, 0, "transit_us"), 270, 10);
    assert_string_equal(json_at(table("stragglers", main_db(level1, 0)), 0, "ranks"), "[6]");

    json_t *findings = table("findings", level1);
    assert_string_equal(text_at(findings, 0, "rule"), "straggler");
    assert_true(row_with(findings, "rule", "launch-bound") <
                row_with(findings, "rule", "block-dim"));
    assert_string_equal(text_at(findings, row_with(findings, "rule", "no-pipe-bound"), "priority"),
                        "low");
}

static void level0_neither_blames_nor_clears_anyone(void **state)
{
    (void)state;
    assert_int_equal(json_array_size(table("stragglers", level0)), 0);
    assert_has(run("report", level0).out, "Cannot tell who slows the job");
    json_t *comm = table("comm", level0);
    assert_string_equal(text_at(comm, 0, "split"), "bound");
    assert_true(is_null_at(comm, 0, "transit_us") && is_null_at(comm, 0, "wait_ratio") &&
                is_null_at(comm, 0, "sdma_bytes"));
    json_t *rules = table("rules", level0);
    assert_has(text_at(rules, row_with(rules, "rule", "block-dim"), "detail"),
               "profiler_level=Level1");
}

static void qwen_is_held_up_by_its_last_stage(void **state)
{
    (void)state;
    json_t *stragglers = table("stragglers", qwen);
    assert_int_equal(json_array_size(stragglers), 1);
    assert_string_equal(json_at(stragglers, 0, "ranks"), "[2,3]");
    assert_string_equal(text_at(stragglers, 0, "pattern"), "stage");
    json_t *comm = table("comm", qwen, "--rank", "0");
    assert_near(number_at(comm, 1, "waited_for"), 2, 0);
    assert_near(number_at(comm, 1, "peer_wait_us"), 158553.28 - 804.12, 0.01);
    assert_has(run("table", "ops", qwen).err, "Op detail is missing");
}

static void an_op_leads_to_its_python_line(void **state)
{
    (void)state;
    json_t *ops = table("ops", level1, "--rank", "1");
    const char *index =
        json_at(ops, row_with(ops, "name", "aclnnAddmm_MatMulCommon_MatMulV2"), "op");
    const char *sheet = run("table", "op", level1, "--rank", "1", "--op", index).out;
    static const char *const parts[] = {"aten::addmm",
                                        "aten::linear",
                                        "nn.Module: Linear_0",
                                        "linear.py(114): forward",
                                        "alexnet.py(51): forward",
                                        "TFLOP/s"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_has(sheet, parts[i]);
    index = json_at(ops, row_with(ops, "type", "Conv2DBackpropFilter"), "op");
    sheet = run("table", "op", level1, "--rank", "1", "--op", index).out;
    assert_has(sheet, "Forward Python");
    assert_has(sheet, "conv.py");
}

static void path_gaps_and_calls_add_up(void **state)
{
    (void)state;
    json_t *step = table("steps", level1, "--rank", "1");
    assert_near(sum_of(table("critical-path", level1, "--rank", "1"), "on_path_us"),
                number_at(step, 0, "stage_us"), 0.0005);
    assert_near(sum_of(table("gaps", level1, "--rank", "1"), "duration_us"),
                number_at(step, 0, "free_us") + number_at(step, 0, "preparing_us"), 0.0005);
    json_t *calls = table("host-calls", level1, "--rank", "1");
    assert_near(number_at(calls, row_with(calls, "name", "aten::item"), "total_us"),
                query_number(main_db(level1, 1),
                             "SELECT sum(endNs - startNs) / 1e3 FROM PYTORCH_API JOIN "
                             "STRING_IDS ON id = name WHERE value = 'aten::item'"),
                0.0005);
    assert_near(number_at(table("memory", level1, "--rank", "1"), 0, "peak_allocated_bytes"),
                query_number(main_db(level1, 1),
                             "SELECT max(totalAllocated) FROM MEMORY_RECORD JOIN "
                             "STRING_IDS ON id = component WHERE value = 'PTA'"),
                0);
}

static void alexnets_longest_gap_has_four_causes(void **state)
{
    (void)state;
    json_t *gaps = table("gaps", level1, "--rank", "0", "--top", "1");
    assert_near(number_at(gaps, 0, "duration_us"), 18100, 50);
    assert_string_equal(text_at(gaps, 0, "cause"), "mixed");
    double loading = query_number(main_db(level1, 0),
                                  "SELECT max(endNs - startNs) FROM PYTORCH_API JOIN STRING_IDS ON "
                                  "id = name WHERE value LIKE '%DataLoader%next%'");
    assert_has(text_at(gaps, 0, "split"), textf("data-loader %.2f ms", loading / 1e6));
    assert_has(text_at(gaps, 0, "split"), "stream-sync 5.");
    assert_has(text_at(gaps, 0, "split"), "compilation 2.");
    const char *findings = run("table", "findings", level1, "--format", "csv").out;
    assert_has(findings, "non_blocking=True");
    assert_has(findings, "pin_memory=True");
    assert_has(findings, "5 calls a step of this kind, and 44 calls a step of other types");
    assert_lacks(findings, "--overlap");
    assert_near(number_at(table("ops", level1, "--rank", "1", "--sort", "gap_before_us"), 0,
                          "gap_before_us"),
                number_at(table("gaps", level1, "--rank", "1", "--top", "1"), 0, "duration_us"), 0);
}

static void qwens_idle_time_and_bubble_have_findings(void **state)
{
    (void)state;
    json_t *findings = table("findings", qwen);
    assert_string_equal(
        text_at(findings, row_with(findings, "rule", "unexplained-idle"), "priority"), "high");
    double bubble = number_at(findings, row_with(findings, "rule", "pipeline-bubble"), "cost_us");
    assert_near(number_at(table("ranks", qwen, "--rank", "3"), 0, "stage_wait_us"), bubble,
                0.2 * bubble);
    assert_true(row_with(table("groups", qwen), "role", "embd") != SIZE_MAX);
}

int main(void)
{
    captures = real_captures();
    level0 = textf("%s/alexnet-level0", captures);
    level1 = textf("%s/alexnet-level1", captures);
    qwen = textf("%s/qwen-pp2-dp2", captures);
    if (access(level1, R_OK)) {
        printf("Skipped: there are no real captures at %s\n", captures);
        return 77;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_equal_the_profilers_to_the_nanosecond),
        cmocka_unit_test(copies_and_step_lengths_equal_msprof_analyzes),
        cmocka_unit_test(lanes_equal_the_vendors_intervals),
        cmocka_unit_test(bandwidths_equal_the_profilers),
        cmocka_unit_test(alexnet_waits_for_a_rank_outside_the_capture),
        cmocka_unit_test(level0_neither_blames_nor_clears_anyone),
        cmocka_unit_test(qwen_is_held_up_by_its_last_stage),
        cmocka_unit_test(an_op_leads_to_its_python_line),
        cmocka_unit_test(path_gaps_and_calls_add_up),
        cmocka_unit_test(alexnets_longest_gap_has_four_causes),
        cmocka_unit_test(qwens_idle_time_and_bubble_have_findings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
