/* Real GPU traces against the figures and verdicts in their answers.json. They lie beside the real
 * captures, in kineto and nsys, and the tests are skipped where those are absent. */
#include "support/program.h"

#include <stdio.h>
#include <unistd.h>

static const char *shared;

static json_t *answers_of(const char *format)
{
    json_t *answers = json_load_file(textf("%s/%s/answers.json", shared, format), 0, NULL);
    assert_non_null(answers);
    return answers;
}

static double number_in(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

/* Of the rows of one device, or of all if that is negative. */
static void check_ops(const json_t *ops, int device, const char *kind, double count, double sum)
{
    for (size_t row = 0; row < json_array_size(ops); row++) {
        if ((device < 0 || number_at(ops, row, "device") == device) &&
            !strcmp(text_at(ops, row, "kind"), kind)) {
            count--;
            sum -= number_at(ops, row, "duration_us") * 1000;
        }
    }
    assert_near(count, 0, 0);
    assert_near(sum, 0, 0.5);
}

static void check_kineto_rank(const json_t *rank)
{
    static const char *const kinds[][3] = {{"compute", "compute", "none"},
                                           {"communication", "nccl", "custom"},
                                           {"memcpy", "memcpy", "memset"}};
    static const char *const unions[] = {"computing", "communication", "exposed"};
    const char *path =
        textf("%s/kineto/%s", shared, json_string_value(json_object_get(rank, "file")));
    const json_t *all = json_object_get(rank, "all");
    if (!number_in(all, "compute_count")) {
        assert_has(run("report", path).err, "holds no GPU ops");
        return;
    }
    json_t *ops = table("ops", path);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        check_ops(ops, -1, kinds[i][0],
                  number_in(all, textf("%s_count", kinds[i][1])) +
                      number_in(all, textf("%s_count", kinds[i][2])),
                  number_in(all, textf("%s_sum_ns", kinds[i][1])) +
                      number_in(all, textf("%s_sum_ns", kinds[i][2])));
    json_t *steps = table("steps", path);
    for (size_t row = 0; row < json_array_size(steps); row++) {
        const json_t *step =
            json_object_get(json_object_get(rank, "steps"), json_at(steps, row, "step"));
        for (size_t i = 0; step && !is_null_at(steps, row, "step") && i < COUNT_OF(unions); i++)
            assert_near(number_at(steps, row, textf("%s_us", unions[i])) * 1000,
                        number_in(step, textf("%s_ns", unions[i])), 0.5);
    }
}

static void kineto_figures_equal_the_answers(void **state)
{
    (void)state;
    json_t *answers = answers_of("kineto");
    json_t *sets = json_object_get(answers, "sets");
    size_t checked = 0;
    for (void *set = json_object_iter(sets); set; set = json_object_iter_next(sets, set)) {
        const json_t *rank =
            json_array_get(json_object_get(json_object_iter_value(set), "ranks"), 0);
        checked += rank != NULL;
        if (rank)
            check_kineto_rank(rank);
    }
    assert_true(checked > 20);
    json_decref(answers);
}

static void nsight_figures_equal_the_answers(void **state)
{
    (void)state;
    static const char *const kinds[][3] = {{"compute", "compute", "graph"},
                                           {"communication", "nccl", "none"},
                                           {"memcpy", "memcpy", "memset"}};
    json_t *answers = answers_of("nsys");
    json_t *sets = json_object_get(answers, "sets");
    assert_true(json_object_size(sets) > 10);
    for (void *set = json_object_iter(sets); set; set = json_object_iter_next(sets, set)) {
        const char *path = textf("%s/nsys/%s", shared, json_object_iter_key(set));
        const json_t *units = json_object_get(json_object_iter_value(set), "units");
        json_t *ops = table("ops", path);
        double computing = 0;
        for (size_t at = 0; at < json_array_size(units); at++) {
            const json_t *unit = json_array_get(units, at);
            computing += number_in(unit, "computing_ns");
            for (size_t i = 0; i < COUNT_OF(kinds); i++) {
                const json_t *one = json_object_get(unit, kinds[i][1]);
                const json_t *other = json_object_get(unit, kinds[i][2]);
                check_ops(ops, (int)number_in(unit, "device"), kinds[i][0],
                          number_in(one, "count") + number_in(other, "count"),
                          number_in(one, "sum_ns") + number_in(other, "sum_ns"));
            }
        }
        assert_near(sum_of(table("steps", path), "computing_us") * 1000, computing, 0.5);
    }
    json_decref(answers);
}

static void the_verdicts_are_the_expected_ones(void **state)
{
    (void)state;
    static const struct {
        const char *set, *capture, *ranks, *cause;
        double least_ms, most_ms;
    } cases[] = {{"kineto/torchrec-sleep-4r", "1", "[2]", "host", 950, 1050},
                 {"kineto/torchrec-opt3-4r", "1", "[2]", "host", 10, 40},
                 {"kineto/torchrec-two-runs-4r", "1", "[2]", "host", 10, 40},
                 {"kineto/torchrec-two-runs-4r", "2", "[2]", "host", 950, 1050},
                 {"kineto/megatron-tp2", "1", "[0]", "device", 25, 50},
                 {"kineto/lightllm-decode-8r", "1", "[0,1,2,3,4,5,6,7]", "workload", 1, 25},
                 {"nsys/vllm-2gpu", "1", "[0]", "host", 2, 5.2},
                 {"nsys/vllm-2gpu-plain", "1", "[0]", "host", 2, 5.2},
                 {"nsys/ddp-2gpu", "1", "[1]", "host", 130, 170}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *rows = table("stragglers", textf("%s/%s", shared, cases[i].set), "--capture",
                             cases[i].capture);
        assert_int_equal(json_array_size(rows), 1);
        assert_string_equal(json_at(rows, 0, "ranks"), cases[i].ranks);
        assert_string_equal(text_at(rows, 0, "cause"), cases[i].cause);
        assert_lacks(text_at(rows, 0, "summary"), "once");
        assert_in_range(number_at(rows, 0, "saving_us"), cases[i].least_ms * 1000,
                        cases[i].most_ms * 1000);
    }
    assert_has(run("report", textf("%s/kineto/lightllm-overlap-8r", shared)).out, "Healthy: ");
    assert_has(run("report", textf("%s/kineto/hta-2of128", shared)).out, "Unsure: ");
    assert_string_equal(
        text_at(table("findings", textf("%s/kineto/megatron-tp2", shared)), 0, "rule"),
        "shared-gpu");
    assert_string_equal(
        text_at(table("findings", textf("%s/nsys/mnist-steps-metrics", shared)), 0, "rule"),
        "slow-dataloader");
}

static void the_first_screen_leads_to_the_range_of_the_pause(void **state)
{
    (void)state;
    Terminal *terminal =
        terminal_start(160, 40, WORDS(textf("%s/kineto/torchrec-sleep-4r", shared)));
    terminal_expect(terminal, "Rank 2 (node0, device 2) costs every step");
    terminal_type(terminal, "v");
    terminal_expect(terminal, "Gaps");
    terminal_expect(terminal, "# running sparse arch");
    terminal_type(terminal, "q");
    assert_int_equal(terminal_finish(terminal, NULL), 0);
}

/* torchvision gives 1.814 G multiply-adds an image for ResNet-18, and DeepSeek-V3 has 58 layers of
 * experts. */
static void flops_and_experts_fit_the_published_models(void **state)
{
    (void)state;
    const char *traces = textf("%s/../kineto", real_captures());
    json_t *kernels = table("kernels", textf("%s/tracelens-mi300-resnet18", traces), "--filter",
                            "type:miopen_convolution", "--sort", "tflops");
    json_t *steps =
        table("kernels", textf("%s/tracelens-mi300-resnet18", traces), "--filter", "type:addmm");
    double flops = 0;
    for (size_t row = 0; row < json_array_size(kernels) && !is_null_at(kernels, row, "tflops");
         row++)
        flops += number_at(kernels, row, "tflops") * number_at(kernels, row, "total_us") * 1e6;
    assert_near(flops / (2 * 512 * number_at(steps, 0, "count")), 1.814e9, 0.01e9);
    const char *decode = textf("%s/lightllm-decode-8r", traces);
    assert_int_equal(json_array_size(table("experts", decode)), 8 * 58);
    assert_has(run("table", "experts", decode).out, "The hot rank moves");
}

int main(void)
{
    shared = textf("%s/..", real_captures());
    if (access(textf("%s/kineto", shared), R_OK) || access(textf("%s/nsys", shared), R_OK)) {
        printf("Skipped: there are no real GPU traces at %s\n", shared);
        return 77;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kineto_figures_equal_the_answers),
        cmocka_unit_test(nsight_figures_equal_the_answers),
        cmocka_unit_test(the_verdicts_are_the_expected_ones),
        cmocka_unit_test(the_first_screen_leads_to_the_range_of_the_pause),
        cmocka_unit_test(flops_and_experts_fit_the_published_models),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
