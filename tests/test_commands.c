/* The command line's contract with scripts, the cache, and sharding. */
#include "support/program.h"
#include "ui/tables/catalogue.h"
#include "workspace/trace_cache.h"

#include <stdio.h>
#include <sys/stat.h>

static const char *job;

static int set_up(void **state)
{
    (void)state;
    SimOptions options = sim_default_options();
    options.dp = options.ep = options.layers = options.steps = 2;
    job = simulate(options, NULL);
    return 0;
}

static void tables_have_the_promised_keys(void **state)
{
    (void)state;
    static const char *const contract[][2] = {
        {"ranks", "rank host device step_us computing_us peer_wait_us transfer_us"},
        {"steps",
         "rank device step step_us computing_us communication_us exposed_us overlapped_us free_us "
         "bubble_us stage_us preparing_us memcpy_us memcpy_exposed_us peer_wait_us transfer_us"},
        {"ops", "rank step kind name type stream start_ns duration_us"},
        {"op-types", "type count total_us mean_us min_us max_us"},
        {"comm", "rank step name group elapsed_us peer_wait_us transfer_us waited_for transit_us "
                 "wait_us sync_us idle_us wait_ratio sync_ratio"},
        {"groups", "rank step group elapsed_us peer_wait_us transfer_us transit_us wait_us sync_us "
                   "idle_us wait_ratio sync_ratio"},
        {"links", "src dst link bytes gb_per_s"},
        {"critical-path", "rank step kind name on_path_us serial_us parallel_us"},
        {"gaps", "rank step start_ns duration_us cause"},
        {"stragglers", "ranks cause saving_us"},
        {"findings", "rule priority ranks cost_us summary advice"},
        {"rules", "rule needs"},
        {"ranks", "tflops flops_utilization peak_memory_bytes"},
        {"steps", "tflops flops_utilization peak_memory_bytes"},
        {"kernels", "type shapes count total_us p50_us p99_us tflops core limit"},
        {"pipeline", "rank stage step phase microbatch start_ns duration_us"},
        {"capture", "path rank status detail"},
    };
    for (size_t i = 0; i < COUNT_OF(contract); i++) {
        json_t *rows = table(contract[i][0], job, "--top", "1");
        assert_int_equal(json_array_size(rows), 1);
        for (const char *key = contract[i][1]; *key;
             key += strcspn(key, " "), key += strspn(key, " "))
            assert_non_null(json_at(rows, 0, textf("%.*s", (int)strcspn(key, " "), key)));
    }
}

static size_t count_lines(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

static void every_table_has_rows_in_every_format(void **state)
{
    (void)state;
    for (const TableDef *const *def = all_tables; *def; def++) {
        size_t rows = json_array_size(table((*def)->name, job, "--step", "11"));
        assert_true(rows > 0);
        assert_int_equal(
            count_lines(run("table", (*def)->name, job, "--step", "11", "--format", "csv").out),
            rows + 1);
        assert_true(count_lines(run("table", (*def)->name, job, "--step", "11").out) > rows);
    }
}

static void rank_step_and_top_choose_rows(void **state)
{
    (void)state;
    json_t *steps = table("steps", job, "--rank", "0-1,5", "--step", "11");
    assert_int_equal(json_array_size(steps), 3);
    assert_near(sum_of(steps, "rank"), 6, 0);
    assert_near(sum_of(steps, "step"), 33, 0);
    json_t *all = table("ops", job);
    double longest = 0;
    for (size_t row = 0; row < json_array_size(all); row++)
        longest = number_at(all, row, "duration_us") > longest ? number_at(all, row, "duration_us")
                                                               : longest;
    assert_near(number_at(table("ops", job, "--top", "3"), 0, "duration_us"), longest, 0);
    assert_near(sum_of(table("op-types", job), "total_us"), sum_of(all, "duration_us"), 0.01);
    assert_near(number_at(table("ranks", job, "--sort", "-rank"), 0, "rank"), 7, 0);
}

static void exit_statuses_are_as_documented(void **state)
{
    (void)state;
    assert_int_equal(run(job).status, 0);
    assert_string_equal(run(job).out, run("report", job).out);
    assert_has(run("--help").out, "--fail-on");
    assert_has(run("--version").out, "rankscope 0.");
    assert_int_equal(run("report", "/no/such/folder").status, 1);
    assert_int_equal(run("report", scratch_folder()).status, 1);
    assert_int_equal(run("table", "compare", job, "--baseline", scratch_folder()).status, 1);
    const char *const *wrong[] = {WORDS("report"),
                                  WORDS("--nonsense"),
                                  WORDS("table", "nonsense", job),
                                  WORDS(job, "--format", "xml"),
                                  WORDS(job, "--rank", "x"),
                                  WORDS(job, "--rank", "99"),
                                  WORDS(job, "--step", "99"),
                                  WORDS(job, "--top", "0"),
                                  WORDS(job, "--jobs"),
                                  WORDS("index", job, "--shard", "2/2"),
                                  WORDS("demo", "--fault", "x")};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        Output output = run_words(wrong[i]);
        assert_int_equal(output.status, 2);
        assert_string_equal(output.out, "");
        assert_has(output.err, "rankscope: ");
    }
    assert_int_equal(run("report", job, "/no/such/folder").status, 3);
    assert_int_equal(run("report", job, "--fail-on", "high").status, 4);
    assert_int_equal(run("table", "ranks", job, "--fail-on", "low").status, 4);
}

static void a_failed_write_is_an_error_and_a_closed_pipe_is_not(void **state)
{
    (void)state;
    Output full = run_shell(textf("$RANKSCOPE table ops %s > /dev/full", job));
    assert_int_equal(full.status, 1);
    assert_has(full.err, "No space left");
    assert_string_equal(run_shell(textf("$RANKSCOPE table ops %s | head -1", job)).err, "");
}

static void the_trace_is_json_whose_lanes_add_up(void **state)
{
    (void)state;
    json_t *trace = json_loads(run("trace", job, "--rank", "0,4", "--step", "10").out, 0, NULL);
    json_t *events = json_object_get(trace, "traceEvents");
    const char *shared = text_at(
        table("comm", job, "--rank", "0", "--step", "10", "--filter", "role:mp"), 0, "name");
    double computing = 0;
    double ends[2] = {0};
    for (size_t i = 0; i < json_array_size(events); i++) {
        if (strcmp(text_at(events, i, "ph"), "X") != 0)
            continue;
        assert_true(number_at(events, i, "ts") >= 0);
        computing +=
            strcmp(text_at(events, i, "name"), "Computing") ? 0 : number_at(events, i, "dur");
        if (!strcmp(text_at(events, i, "name"), shared))
            ends[number_at(events, i, "pid") > 1] =
                number_at(events, i, "ts") + number_at(events, i, "dur");
    }
    assert_near(computing,
                sum_of(table("steps", job, "--rank", "0,4", "--step", "10"), "computing_us"), 0.01);
    assert_near(ends[0], ends[1], 50);
    json_decref(trace);
}

static void the_demo_is_labelled_and_leaves_nothing_behind(void **state)
{
    (void)state;
    const char *temporary = scratch_folder();
    assert_has(run(textf("TMPDIR=%s", temporary), "demo", "--dp", "2", "--layers", "1").out,
               "SIMULATED");
    assert_string_equal(run_shell(textf("ls -A %s", temporary)).out, "");
    assert_int_equal(run("demo", "--write", job).status, 1);
}

static size_t files_from_cache(const char *path, const char *cache)
{
    Loader loader = {0};
    Error error;
    assert_true(loader_load(
        &loader, &(LoaderOptions){.paths = &path, .path_count = 1, .cache_folder = cache}, NULL,
        &error));
    size_t count = 0;
    for (size_t i = 0; i < loader.file_count; i++)
        count += loader.files[i].from_cache;
    loader_free(&loader);
    return count;
}

static void nothing_that_befalls_the_cache_changes_a_result(void **state)
{
    (void)state;
    static const char *const accidents[] = {
        ":",
        "truncate -s 30001 *",
        "for f in *; do printf garbage | dd of=$f bs=1 seek=2000 conv=notrunc; done",
        "for f in *; do yes | head -c 99 > $f; done",
        "for f in *; do mv $f ${f%.pack}.part; done",
        "rm * && cd .. && rmdir cache && touch cache"};
    const char *expected = run("report", job, "--no-cache", "--format", "json").out;
    for (size_t i = 0; i < COUNT_OF(accidents); i++) {
        const char *cache = textf("%s/cache", scratch_folder());
        assert_string_equal(run("report", job, "--cache-dir", cache, "--format", "json").out,
                            expected);
        assert_string_equal(run_shell(textf("find %s -perm /077", cache)).out, "");
        assert_int_equal(run_shell(textf("cd %s && %s", cache, accidents[i])).status, 0);
        assert_string_equal(run("report", job, "--cache-dir", cache, "--format", "json").out,
                            expected);
        assert_true(i || files_from_cache(job, cache) == 8);
    }
    const char *report =
        textf("$RANKSCOPE report %s --format json --cache-dir %s", job, scratch_folder());
    assert_string_equal(run_shell(textf("trap '' XFSZ; (ulimit -f 8; %s) | cat", report)).out,
                        expected);
    assert_string_equal(run_shell(textf("%s > /dev/null & %s; wait", report, report)).out,
                        expected);
    assert_string_equal(run_shell(textf("ulimit -n 16; %s --jobs 64 --no-cache", report)).out,
                        expected);
}

static void a_cache_filled_for_a_folder_serves_any_part_of_it(void **state)
{
    (void)state;
    const char *cache = scratch_folder();
    assert_int_equal(run("index", job, "--cache-dir", cache).status, 0);
    assert_int_equal(files_from_cache(rank_folder(job, 3), cache), 1);
    assert_int_equal(files_from_cache(rank_database(job, 5), cache), 1);
}

static void too_many_ops_are_refused_unless_they_are_one_step(void **state)
{
    (void)state;
    StepDigest steps[] = {{.step.id = 1, .op_count = 60},
                          {.step.id = 2, .op_count = 200},
                          {.step.id = 3, .op_count = 40}};
    Rank rank = {.digest = &(Digest){.steps = {steps, 3, 3}}};
    Error error;
    assert_true(steps_fit(&rank, NULL, 300, &error));
    assert_true(steps_fit(&rank, &(Selection){&(Range){2, 2}, 1, 1}, 100, &error));
    assert_false(steps_fit(&rank, &(Selection){&(Range){2, 3}, 1, 1}, 100, &error));
    assert_has(error.message, "240 ops");
}

static void a_changed_file_is_read_again(void **state)
{
    (void)state;
    const char *own = simulate(small_job(1, 1, 2), NULL);
    double before = number_at(table("steps", own), 0, "step_us");
    const char *path = rank_database(own, 0);
    const char *stamp = textf("%s/stamp", scratch_folder());
    run_shell(textf("touch -r %s %s", path, stamp));
    run_sql(path, "UPDATE STEP_TIME SET startNs = startNs - 1000 WHERE id = 10");
    run_shell(textf("touch -r %s %s", stamp, path)); /* the same size and time */
    assert_near(number_at(table("steps", own), 0, "step_us"), before + 1, 0.0005);
}

static void the_cache_is_bounded_and_spares_other_files(void **state)
{
    (void)state;
    const char *folder = scratch_folder();
    write_file(textf("%s/mine.pack", folder), "keep");
    Text entry = {0};
    text_addf(&entry, "%1000s", "");
    for (uint64_t i = 0; i < 10; i++) {
        Cache *cache = cache_open(folder, 3500);
        cache_write(cache, ENTRY_DIGESTS, (Fingerprint){.content = i}, &entry);
        cache_close(cache);
    }
    text_free(&entry);
    assert_int_equal(count_lines(run_shell(textf("ls %s", folder)).out), 4);
    assert_string_equal(read_file(textf("%s/mine.pack", folder)), "keep");
}

static void shards_together_fill_the_cache(void **state)
{
    (void)state;
    const char *cache = scratch_folder();
    assert_has(run("index", job, "--cache-dir", cache, "--shard", "0/3").out, "Indexed 3 of 8");
    assert_has(
        run("SLURM_PROCID=1", "SLURM_STEP_NUM_TASKS=3", "index", job, "--cache-dir", cache).out,
        "Indexed 3 of 8");
    assert_int_equal(files_from_cache(job, cache), 6);
    assert_has(run("SLURM_PROCID=0", "SLURM_NTASKS=3", "SLURM_JOB_ID=1", "index", job,
                   "--cache-dir", cache)
                   .out,
               "Indexed 8 of 8");
    assert_int_equal(run("index", job, "--cache-dir", "/dev/null/cache").status, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_have_the_promised_keys),
        cmocka_unit_test(every_table_has_rows_in_every_format),
        cmocka_unit_test(rank_step_and_top_choose_rows),
        cmocka_unit_test(exit_statuses_are_as_documented),
        cmocka_unit_test(a_failed_write_is_an_error_and_a_closed_pipe_is_not),
        cmocka_unit_test(the_trace_is_json_whose_lanes_add_up),
        cmocka_unit_test(the_demo_is_labelled_and_leaves_nothing_behind),
        cmocka_unit_test(nothing_that_befalls_the_cache_changes_a_result),
        cmocka_unit_test(a_cache_filled_for_a_folder_serves_any_part_of_it),
        cmocka_unit_test(too_many_ops_are_refused_unless_they_are_one_step),
        cmocka_unit_test(a_changed_file_is_read_again),
        cmocka_unit_test(the_cache_is_bounded_and_spares_other_files),
        cmocka_unit_test(shards_together_fill_the_cache),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
