/* PyTorch's traces and the exports of Nsight Systems. */
#include "support/nsight.h"
#include "support/program.h"

#include <math.h>

#define BASE_NS "1700000000000000000"

/* The events of a trace that is being written. Times are microseconds. */
static Text events;
static int last_correlation;

static void add_event(const char *category, const char *name, double start, double length,
                      const char *arguments)
{
    text_separate(&events, ",\n");
    text_addf(&events,
              "{\"ph\": \"X\", \"cat\": \"%s\", \"name\": \"%s\", \"pid\": 9, \"tid\": 9, "
              "\"ts\": %.3f, \"dur\": %.3f, \"args\": {%s}}",
              category, name, start, length, arguments);
}

static void add_gpu_op(const char *category, const char *name, double launch, double start,
                       double length, const char *arguments)
{
    const char *correlation = textf("\"correlation\": %d", ++last_correlation);
    add_event(category, name, start, length,
              textf("\"device\": 0, \"stream\": 7, %s%s%s", correlation, *arguments ? ", " : "",
                    arguments));
    add_event("cuda_runtime", "cudaLaunchKernel", launch, 5, correlation);
}

static void add_kernel(const char *name, double start, double length)
{
    add_gpu_op("kernel", name, start - 10, start, length, "");
}

/* The base time follows the events, as it did until 2025. */
static const char *finish_trace(const char *chip)
{
    const char *path = textf("%s/rank-3.json", scratch_folder());
    write_file(path,
               textf("{\"deviceProperties\": [{\"id\": 0, \"name\": \"%s\", \"numSms\": 100}], "
                     "\"traceEvents\": [%s], \"baseTimeNanoseconds\": " BASE_NS "}",
                     chip, text_string(&events)));
    text_clear(&events);
    return path;
}

static const char *column(const json_t *rows, const char *key)
{
    Text text = {0};
    for (size_t row = 0; row < json_array_size(rows); row++) {
        text_separate(&text, " ");
        text_add(&text, json_at(rows, row, key));
    }
    return str_text(text_finish(&text));
}

static void an_op_gets_its_type_shapes_and_stack_from_the_spans_around_its_launch(void **state)
{
    (void)state;
    add_gpu_op("kernel", "void cutlass::Kernel2<gemm_bf16>(Params)", 120, 200.001, 50,
               "\"grid\": [4, 3, 2]");
    add_event(
        "cpu_op", "aten::mm", 110, 30,
        "\"Input Dims\": [[4, 8], [8, 2], [], [[1], [2]]], \"Input type\": [\"half\", \"half\"]");
    add_event("cpu_op", "aten::linear", 110, 40, "");
    add_event("python_function", "nn.Module: Linear_0", 101, 60, "");
    add_event("python_function", "train.py(12): forward", 100, 70, "");
    add_event("gpu_user_annotation", "ProfilerStep#1", 200, 50, "");
    add_kernel("void at::native::(anonymous namespace)::fill<4>(int)", 400, 10);
    const char *path = finish_trace("NVIDIA H100");
    json_t *ops = table("ops", path);
    assert_string_equal(column(ops, "type"), "\"aten::mm\" \"at::native::fill\"");
    assert_string_equal(text_at(ops, 0, "shapes"), "4,8;8,2;;");
    assert_string_equal(json_at(ops, 0, "start_ns"), "1700000000000200001");
    assert_near(number_at(ops, 0, "launch_delay_us"), 80.001, 1e-6);
    assert_int_equal(number_at(ops, 0, "rank"), 3);
    assert_true(is_null_at(ops, 0, "step"));
    assert_has(run("table", "op", path, "--op", "0").out, "train.py(12): forward");
    assert_near(number_at(table("modules", path), 0, "total_us"), 50, 0);
}

static void communication_is_known_by_its_records_and_not_by_its_kernels_name(void **state)
{
    (void)state;
    const char *group = "\"In msg nelems\": 10, \"Out msg nelems\": 20, \"dtype\": \"Float\", "
                        "\"Process Group Name\": \"5\", \"Process Group Ranks\": \"[1, 3]\", "
                        "\"Process Group Description\": \"TENSOR_MODEL_PARALLEL_GROUP\"";
    add_event("cpu_op", "record_param_comms", 80, 30,
              textf("\"Collective name\": \"_allgather_base\", %s", group));
    add_kernel("ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t(ncclWork*)", 100, 10);
    add_event("user_annotation", "nccl:all_to_all", 180, 30, "");
    add_kernel("ncclDevKernel_Generic", 200, 10);
    add_event("cpu_op", "record_param_comms", 260, 5,
              textf("\"Collective name\": \"send\", %s", group));
    add_event("cpu_op", "record_param_comms", 270, 5,
              textf("\"Collective name\": \"recv\", %s", group));
    add_kernel("ncclDevKernel_SendRecv", 300, 10);
    add_kernel("ncclDevKernel_SendRecv", 400, 10);
    add_kernel("void vllm::cross_device_reduce_1stage<half, 2>(RankData*)", 500, 10);
    add_kernel("void deep_ep::internode_ll::combine<3>(void*)", 600, 10);
    add_kernel("void deep_ep::internode::get_dispatch_layout<3>(void*)", 700, 10);
    add_kernel("triton_poi_fused_all_reduce_kernel_add", 800, 10);
    json_t *comm = table("comm", finish_trace("NVIDIA H100"), "--sort", "start_ns");
    assert_string_equal(
        column(comm, "name"),
        "\"nccl:all_gather\" \"nccl:all_to_all\" \"nccl:sendrecv\" \"nccl:unknown\" "
        "\"vllm::cross_device_reduce_1stage\" \"deep_ep::internode_ll::combine\"");
    assert_int_equal(number_at(comm, 0, "bytes"), 80);
    assert_string_equal(text_at(comm, 0, "role"), "tp");
    assert_int_equal(number_at(comm, 0, "size"), 2);
    assert_string_equal(text_at(comm, 3, "group"), "group 5"); /* that of its stream */
}

static const char *trace_with_ranges(const char *format)
{
    for (int i = 1; i <= 3; i++) {
        add_event("user_annotation",
                  textf("%s%s", format, ends_with(format, " ") ? textf("%d", i + 6) : ""), 1000 * i,
                  300, "");
        add_kernel("fill", 1000 * i + 100, 50);
        add_kernel("fill", 1000 * i + 200, 50);
    }
    return finish_trace("NVIDIA H100");
}

static void steps_are_inferred_from_ranges_that_recur_and_never_from_gaps(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"Batch ", "7 8 9", "1000.0 1000.0 300.0"},
        {"train step ", "7 8 9", "1000.0 1000.0 300.0"},
        {"execute_context_1", "1 2 3", "1000.0 1000.0 300.0"},
        {"Optimizer.step#SGD.step", "1 2 3", "300.0 1000.0 1000.0"},
        {"microbatch ", "null", "2150.0"},
        {"layer ", "null", "2150.0"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *path = trace_with_ranges(cases[i][0]);
        assert_string_equal(column(table("steps", path), "step"), cases[i][1]);
        assert_string_equal(column(table("steps", path), "step_us"), cases[i][2]);
        assert_int_equal(!!strstr(run("report", path).out, "(inferred)"),
                         !!strcmp(cases[i][1], "null"));
    }
    const char *path = trace_with_ranges("layer ");
    table("steps", path); /* the cache must not hold on to this */
    assert_string_equal(column(table("steps", path, "--step-marker", "lay*"), "step"), "7 8 9");
    Output output = run("report", path, "--step-marker", "nothing");
    assert_int_equal(output.status, 2);
    assert_has(output.err, "fits no range");
}

static void invalid_json_loses_one_event_and_says_so(void **state)
{
    (void)state;
    static const char *const faults[][2] = {
        {"say \"hi\" twice", ""},  {"C:\\qux", ""},         {"two\nlines", ""},
        {"fill", "\"rate\": inf"}, {"fill", "\"group\": "}, {"fill", "\"a\": 1,, \"b\": 2"}};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        add_kernel("first", 100, 10);
        add_gpu_op("kernel", faults[i][0], 190, 200, 10, faults[i][1]);
        add_kernel("last", 300, 10);
        const char *path = finish_trace("NVIDIA H100");
        assert_string_equal(column(table("ops", path), "start_ns"),
                            "1700000000000100000 1700000000000300000");
        assert_has(text_at(table("capture", path), 0, "detail"), "up to 1 event lost");
    }
    add_kernel("first", 100, 10);
    const char *path = finish_trace("NVIDIA H100");
    shell(
        textf("sed -i '1s/^{/{\"note\": a \"b\", \"distributedInfo\": {\"rank\": 6}, /' %s", path));
    assert_int_equal(number_at(table("ops", path), 0, "rank"), 6);
}

/* Its cost, NAN if that is unknown, or -1 if the rule does not fire. */
static double cost_of(const char *rule, const char *path, const char *advice)
{
    json_t *findings = table("findings", path);
    size_t row = row_with(findings, "rule", rule);
    if (row == SIZE_MAX)
        return -1;
    assert_has(text_at(findings, row, "advice"), advice);
    return is_null_at(findings, row, "cost_us") ? NAN : number_at(findings, row, "cost_us");
}

static const char *trace_with_gaps(double launch_lead)
{
    for (int i = 1; i <= 11; i++)
        add_gpu_op("kernel", "fill", 3000 * i - launch_lead, 3000 * i, 600, "");
    return finish_trace("NVIDIA H100");
}

static const char *trace_with_copy(const char *name)
{
    add_kernel("fill", 100, 1000);
    add_gpu_op("gpu_memcpy", name, 200, 1100, 500, "");
    add_gpu_op("kernel", "fill", 300, 1600, 1000, "");
    return finish_trace("NVIDIA H100");
}

static const char *trace_of_one(const char *name, const char *grid, const char *chip)
{
    add_gpu_op("kernel", name, 90, 100, 1000, textf("\"grid\": [%s, 1, 1]", grid));
    return finish_trace(chip);
}

static void each_gpu_rule_fires_on_its_case_and_not_on_a_near_miss(void **state)
{
    (void)state;
    assert_near(cost_of("shared-gpu", trace_with_gaps(2900), "nvidia-smi"), 10 * 2400, 1);
    assert_near(cost_of("shared-gpu", trace_with_gaps(10), ""), -1, 0);
    assert_near(cost_of("pageable-copies", trace_with_copy("Memcpy HtoD (Pageable -> Device)"),
                        "pin_memory=True"),
                500, 1);
    assert_near(cost_of("pageable-copies", trace_with_copy("Memcpy HtoD (Pinned -> Device)"), ""),
                -1, 0);
    assert_true(isnan(
        cost_of("fp32-matmul", trace_of_one("ampere_sgemm_nn", "900", "NVIDIA A100"), "TF32")));
    assert_near(cost_of("fp32-matmul", trace_of_one("maxwell_sgemm_nn", "900", "Tesla P100"), ""),
                -1, 0);
    assert_near(cost_of("fp32-matmul",
                        trace_of_one("sm80_xmma_gemm_tf32f32_f32f32", "900", "NVIDIA A100"), ""),
                -1, 0);
    assert_near(cost_of("small-grid", trace_of_one("scan", "20", "NVIDIA A100"), "more blocks"),
                800, 1);
    assert_near(cost_of("small-grid", trace_of_one("scan", "96", "NVIDIA A100"), ""), -1, 0);
    assert_near(
        cost_of("small-grid", trace_of_one("ncclDevKernel_AllReduce", "2", "NVIDIA A100"), ""), -1,
        0);
    add_kernel("fill", 100, 1000);
    add_event("cuda_driver", "cuLibraryLoadData", 1200, 4000, "");
    add_kernel("scan", 5300, 1000);
    assert_near(cost_of("module-loading", finish_trace("NVIDIA H100"), "CUDA_MODULE_LOADING=EAGER"),
                4000, 1);
}

static SimOptions gpu_job(SimFault fault)
{
    SimOptions options = sim_default_options();
    options.layers = 1;
    options.steps = options.dp = 2;
    options.fault = fault;
    options.kineto = true;
    return options;
}

static void a_gpu_job_has_the_figures_of_its_ascend_twin_and_none_of_its_words(void **state)
{
    (void)state;
    SimOptions options = gpu_job(FAULT_GC);
    const char *job = simulate(options, NULL);
    options.kineto = false;
    const char *twin = simulate(options, NULL);
    static const char *const keys[] = {"step_us", "computing_us", "exposed_us", "free_us",
                                       "peer_wait_us"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        assert_string_equal(column(table("steps", job), keys[i]),
                            column(table("steps", twin), keys[i]));
    assert_string_equal(column(table("stragglers", job), "ranks"),
                        column(table("stragglers", twin), "ranks"));
    assert_string_equal(
        shell(
            textf("($RANKSCOPE report %s; for name in $($RANKSCOPE table | cut -d' ' -f1); do "
                  "$RANKSCOPE table $name %s 2>&1; done) | grep -ciE "
                  "'ascend|cann\\b|hcc[ls]|npu\\b|level[012]|ai ?(core|cpu)|mstx|\\(null' || true",
                  job, job)),
        "0\n");
    json_t *families = table("op-types", job, "--baseline", twin);
    static const char *const same[] = {"matmul", "communication", "norm", "attention"};
    for (size_t i = 0; i < COUNT_OF(same); i++)
        assert_near(number_at(families, row_with(families, "type", same[i]), "delta_us"), 0, 0.01);
    assert_true(row_with(table("compare", job, "--baseline", twin), "name", "matmul") != SIZE_MAX);
}

static void amd_gets_amds_advice(void **state)
{
    (void)state;
    const char *job = simulate(gpu_job(FAULT_SLOW_DEVICE), NULL);
    assert_has(run("report", job).out, "nvidia-smi");
    shell(textf("sed -i 's/\"cuda\\([A-Z]\\)/\"hip\\1/; s/NVIDIA H100/AMD Instinct MI300X/' %s/* "
                "&& gzip -1 %s/*",
                job, job));
    const char *report = run("report", job).out;
    assert_has(report, "amd-smi");
    assert_lacks(report, "nvidia");
}

/* Profilers start apart, and record no kernel that was launched before they did. */
static void a_rank_that_lacks_its_first_collective_is_still_judged(void **state)
{
    (void)state;
    SimTruth truth;
    SimOptions options = gpu_job(FAULT_DATALOADER);
    options.steps = 3;
    const char *job = simulate(options, &truth);
    shell(textf("sed -i '0,/ncclDevKernel/{/ncclDevKernel/d}' %s/node000_%d.*", job,
                41000 + truth.culprits[0].ranks[0]));
    json_t *culprits = table("stragglers", job);
    assert_string_equal(column(culprits, "ranks"), textf("[%d]", truth.culprits[0].ranks[0]));
    assert_string_equal(text_at(culprits, 0, "cause"), "host");
    sim_truth_free(&truth);
}

static const char *nsight_export(const char *sql)
{
    const char *path = textf("%s/node.sqlite", scratch_folder());
    run_sql(path, NSIGHT_EXPORT);
    run_sql(path, sql);
    return path;
}

static void a_nodes_export_holds_several_ranks(void **state)
{
    (void)state;
    const char *path = nsight_export("");
    json_t *culprits = table("stragglers", path);
    assert_string_equal(column(culprits, "ranks"), "[0]");
    assert_string_equal(text_at(culprits, 0, "cause"), "host");
    assert_near(number_at(culprits, 0, "saving_us"), 5000, 500);
    assert_string_equal(column(table("steps", path, "--rank", "1"), "step"), "5 6 7 8");
    json_t *ops = table("ops", path, "--rank", "1", "--step", "6");
    assert_string_equal(
        column(ops, "name"),
        "\"ampere_sgemm_128x64_nn\" \"nccl:all_reduce\" \"Memcpy DtoH (Device -> Pinned)\"");
    assert_string_equal(text_at(ops, 0, "shapes"), "4,512;512,8;");
    assert_string_equal(json_at(ops, 0, "start_ns"), "1786438152703854155");
    assert_near(number_at(ops, 0, "launch_delay_us"), 15, 0); /* by its own process's call */
    assert_near(number_at(ops, 1, "peer_wait_us"), 5000, 0);
    json_t *comm = table("comm", path);
    assert_string_equal(text_at(comm, 0, "group"), "communicator ffffffffffffffc5");
    assert_int_equal(number_at(comm, 0, "bytes"), 33554432);
    assert_true(row_with(table("host-calls", path, "--rank", "1"), "name", "cudaLaunchKernel") !=
                SIZE_MAX);
}

static void payloads_are_read_from_blobs_too(void **state)
{
    (void)state;
    const char *path =
        nsight_export("UPDATE NVTX_EVENTS SET jsonText = NULL, binaryData = "
                      "x'0100000000000000040000010000000010000000000000002000000000000000"
                      "07000000000000000080000000000000' WHERE textId = 4;"
                      "CREATE TABLE NVTX_PAYLOAD_SCHEMA_ENTRIES (schemaId, name, offset);"
                      "INSERT INTO NVTX_PAYLOAD_SCHEMA_ENTRIES VALUES (16777220, 'NCCL "
                      "communicator ID', NULL), (16777220, 'Message size [bytes]', 8)");
    json_t *comm = table("comm", path);
    assert_string_equal(text_at(comm, 0, "group"), "communicator 0000000000000007");
    assert_int_equal(number_at(comm, 0, "bytes"), 32768);
}

static void an_export_for_each_rank_takes_its_rank_from_the_launcher(void **state)
{
    (void)state;
    const char *job = scratch_folder();
    for (int rank = 0; rank < 2; rank++) {
        const char *own =
            nsight_export(textf("DELETE FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE deviceId = %d; DROP "
                                "TABLE CUPTI_ACTIVITY_KIND_MEMCPY;"
                                "DELETE FROM NVTX_EVENTS WHERE text = 'ncclCommInitRank';"
                                "UPDATE TARGET_INFO_SYSTEM_ENV SET value = "
                                "'SLURM_PROCID=%d;SLURM_NTASKS=2' WHERE name != 'Hostname'",
                                rank, rank));
        shell(textf("mv %s %s/report%d.sqlite", own, job, 7 - rank));
    }
    assert_string_equal(column(table("stragglers", job), "ranks"), "[1]");
    assert_string_equal(column(table("ranks", job), "rank_guessed"), "false false");
}

static void no_secret_of_an_export_reaches_any_output_or_the_cache(void **state)
{
    (void)state;
    const char *node = nsight_export("");
    const char *alone = nsight_export("DELETE FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE deviceId; DROP "
                                      "TABLE CUPTI_ACTIVITY_KIND_MEMCPY");
    assert_int_equal(number_at(table("ranks", alone), 0, "rank"), 6);
    const char *cache = scratch_folder();
    const char *all =
        shell(textf("for file in %s %s; do for command in report trace $($RANKSCOPE table | sed "
                    "'s/ .*//; s/^/table:/'); do "
                    "$RANKSCOPE $(echo $command | tr : ' ') $file --cache-dir %s 2>&1; done; done; "
                    "find %s -type f -exec cat {} + | tr -d '\\0'",
                    node, alone, cache, cache));
    assert_has(all, "gpu-3");
    assert_lacks(all, NSIGHT_SECRET);
    assert_has(shell(textf("find %s -type f -exec cat {} + | tr -d '\\0'", cache)), "sgemm");
    Terminal *terminal = terminal_start(160, 40, WORDS(node, "--pane", "capture"));
    terminal_expect(terminal, "A100");
    terminal_type(terminal, "q");
    assert_int_equal(terminal_finish(terminal, &all), 0);
    assert_lacks(all, NSIGHT_SECRET);
}

static void a_report_that_is_not_exported_gets_its_command(void **state)
{
    (void)state;
    const char *folder = scratch_folder();
    write_file(textf("%s/rank 0.nsys-rep", folder), "report");
    Output output = run("report", folder);
    assert_int_equal(output.status, 1);
    assert_has(
        output.err,
        textf(
            "nsys export -t sqlite --include-json true -o '%s/rank 0.sqlite' '%s/rank 0.nsys-rep'",
            folder, folder));
    shell(textf("mv %s '%s/rank 0.sqlite'", nsight_export(""), folder));
    write_file(textf("%s/config.json", folder), "{\"layers\": 3}");
    assert_int_equal(run("report", folder).status, 0);
}

static void add_math(const char *op, const char *shapes, const char *dtype, const char *values,
                     const char *kernel)
{
    add_event(
        "cpu_op", op, 50, 40,
        textf("\"Input Dims\": %s, \"Input type\": [\"%s\", \"%s\"], \"Concrete Inputs\": [%s]",
              shapes, dtype, dtype, values));
    add_gpu_op("kernel", "prepare", 60, 100, 10, "");
    add_gpu_op("kernel", kernel, 70, 110, 990, "");
    text_add(&events,
             ",{\"ph\": \"i\", \"name\": \"[memory]\", \"ts\": 65, \"args\": {\"Device Type\": 1, "
             "\"Device Id\": 0, "
             "\"Addr\": 8, \"Bytes\": 9, \"Total Allocated\": 250, \"Total Reserved\": 300}}");
}

static void an_ops_flops_are_counted_once_against_a_listed_peak(void **state)
{
    (void)state;
    static const struct {
        const char *op, *shapes, *dtype, *values, *kernel;
        double flops, peak;
    } cases[] = {
        {"aten::addmm", "[[700], [300, 500], [500, 700]]", "c10::BFloat16", "", "ampere_gemm",
         2.0 * 300 * 500 * 700, 312},
        {"aten::bmm", "[[6, 300, 500], [6, 500, 700]]", "float", "", "ampere_sgemm",
         12.0 * 300 * 500 * 700, 19.5},
        {"aten::mm", "[[300, 500], [500, 700]]", "float", "", "sm80_xmma_gemm_tf32f32",
         2.0 * 300 * 500 * 700, 156},
        {"aten::_int_mm", "[[300, 500], [500, 700]]", "signed char", "", "gemm",
         2.0 * 300 * 500 * 700, 624},
        {"aten::_flash_attention_forward", "[[2, 999, 8, 64], [2, 999, 8, 64], [2, 999, 8, 64]]",
         "c10::Half", "\"\", \"999\", \"0.\", \"True\", \"False\"", "flash_fwd",
         2.0 * 2 * 8 * 999 * 999 * 64, 312},
        {"aten::_flash_attention_backward",
         "[[2, 999, 8, 64], [2, 999, 8, 64], [2, 999, 8, 64], [2, 999, 8, 64]]", "c10::Half",
         "\"0.1\", \"False\"", "flash_bwd", 10.0 * 2 * 8 * 999 * 999 * 64, 312},
        {"aten::cudnn_convolution", "[[8, 3, 224, 224], [64, 3, 7, 7]]", "c10::Half",
         "\"[3, 3]\", \"[2, 2]\", \"[1, 1]\"", "implicit_gemm", 2.0 * 8 * 112 * 112 * 64 * 3 * 49,
         312},
        {"aten::convolution_backward", "[[8, 64, 112, 112], [8, 3, 224, 224], [64, 3, 7, 7]]",
         "c10::Half", "\"False\", \"[False, True, False]\"", "implicit_gemm",
         2.0 * 8 * 112 * 112 * 64 * 3 * 49, 312}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        add_math(cases[i].op, cases[i].shapes, cases[i].dtype, cases[i].values, cases[i].kernel);
        const char *path = finish_trace("NVIDIA A100-SXM4-80GB");
        shell(textf("sed -i 's/\"numSms\": 100/\"numSms\": 108, \"totalGlobalMem\": 1000/' %s",
                    path));
        json_t *ranks = table("ranks", path);
        double tflops = cases[i].flops / 1e9;
        assert_near(number_at(ranks, 0, "tflops"), tflops, tflops * 1e-4);
        assert_near(number_at(ranks, 0, "flops_utilization") * cases[i].peak, tflops,
                    tflops * 1e-3);
        assert_near(number_at(ranks, 0, "memory_share"), 0.25, 0);
        assert_near(number_at(table("kernels", path), 0, "p50_us"), 990, 0);
    }
    /* With fewer SMs it is a slice of that chip. */
    add_math(cases->op, cases->shapes, cases->dtype, "", cases->kernel);
    assert_true(
        is_null_at(table("ranks", finish_trace("NVIDIA A100-SXM4-80GB")), 0, "flops_utilization"));
}

static void calls_that_start_no_work_change_no_step_and_are_still_listed(void **state)
{
    (void)state;
    const char *path = nsight_export(
        "INSERT INTO StringIds VALUES (6, 'cudaEventQuery_v3020');"
        "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME SELECT end + 100, end + 200, globalTid, "
        "correlationId + 1000, 6 FROM CUPTI_ACTIVITY_KIND_RUNTIME;"
        /* Such row ids make several threads share the table. */
        "UPDATE CUPTI_ACTIVITY_KIND_RUNTIME SET rowid = rowid * 100000");
    assert_true(json_equal(table("steps", path, "--no-cache"),
                           table("steps", nsight_export(""), "--no-cache")));
    assert_true(json_equal(table("ops", path), table("ops", nsight_export(""))));
    json_t *calls = table("host-calls", path, "--rank", "1");
    assert_near(number_at(calls, row_with(calls, "name", "cudaEventQuery"), "count"),
                number_at(calls, row_with(calls, "name", "cudaLaunchKernel"), "count"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_op_gets_its_type_shapes_and_stack_from_the_spans_around_its_launch),
        cmocka_unit_test(communication_is_known_by_its_records_and_not_by_its_kernels_name),
        cmocka_unit_test(steps_are_inferred_from_ranges_that_recur_and_never_from_gaps),
        cmocka_unit_test(invalid_json_loses_one_event_and_says_so),
        cmocka_unit_test(each_gpu_rule_fires_on_its_case_and_not_on_a_near_miss),
        cmocka_unit_test(a_gpu_job_has_the_figures_of_its_ascend_twin_and_none_of_its_words),
        cmocka_unit_test(amd_gets_amds_advice),
        cmocka_unit_test(a_rank_that_lacks_its_first_collective_is_still_judged),
        cmocka_unit_test(a_nodes_export_holds_several_ranks),
        cmocka_unit_test(payloads_are_read_from_blobs_too),
        cmocka_unit_test(an_export_for_each_rank_takes_its_rank_from_the_launcher),
        cmocka_unit_test(no_secret_of_an_export_reaches_any_output_or_the_cache),
        cmocka_unit_test(a_report_that_is_not_exported_gets_its_command),
        cmocka_unit_test(an_ops_flops_are_counted_once_against_a_listed_peak),
        cmocka_unit_test(calls_that_start_no_work_change_no_step_and_are_still_listed),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    text_free(&events);
    return failed;
}
