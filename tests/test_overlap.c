/* The interval algebra against a brute-force one, and which step owns an op. */
#include "analysis/job/path.h"
#include "analysis/rank/coverage.h"
#include "analysis/rank/overlap.h"
#include "model/read/steps.h"
#include "support/fixture.h"
#include "support/program.h"

enum { HORIZON = 300, MOST_OPS = 300 };

/* Random ops in one step, and how many of each kind run in each nanosecond. */
typedef struct {
    Profile profile;
    DeviceTrace trace;
    int running[OP_MEMCPY + 1][2 * HORIZON];
} Sketch;

static Sketch *draw_sketch(uint64_t *random)
{
    Sketch *sketch = NEW(Sketch, 1);
    DeviceTrace *trace = &sketch->trace;
    *trace = (DeviceTrace){.profile = &sketch->profile, .identity.content = HAS_COPIES};
    VEC_PUSH(sketch->profile.kernels, (Kernel){0});
    VEC_PUSH(trace->comm.op_classes, (CommOpClass){0});
    VEC_PUSH(trace->comm.ops, comm_op_blank(0, 0, 0));
    VEC_PUSH(trace->steps, (Step){UNKNOWN, 0, HORIZON});
    int64_t longest = 1 + random_below(random, 40);
    for (int64_t count = 1 + random_below(random, random_below(random, 4) ? 30 : MOST_OPS); count;
         count--) {
        int64_t start = 1 + random_below(random, HORIZON);
        Op op = {start, start + random_below(random, longest), UNKNOWN,
                 .kind = (uint8_t)(count == 1 ? OP_COMPUTE : random_below(random, 3))};
        VEC_PUSH(trace->ops, op);
        for (int64_t time = op.start; time < op.end; time++)
            sketch->running[op.kind][time]++;
    }
    VEC_SORT_BY(trace->ops, start);
    steps_index(trace);
    return sketch;
}

static void free_sketch(Sketch *sketch)
{
    trace_free(&sketch->trace);
    VEC_FREE(sketch->profile.kernels);
    free(sketch);
}

static void lanes_equal_brute_force(void **state)
{
    (void)state;
    uint64_t random = 1;
    for (int round = 0; round < 1000; round++) {
        Sketch *sketch = draw_sketch(&random);
        Lanes lanes = {0};
        lanes_build(&sketch->trace, 0, &lanes);
        int64_t copies_exposed = 0;
        for (int64_t time = 0; time < 2 * (int64_t)HORIZON; time++) {
            bool computes = sketch->running[OP_COMPUTE][time];
            bool talks = sketch->running[OP_COMMUNICATION][time];
            bool expected[] = {computes, talks, talks && !computes,
                               !talks && !computes && time >= lanes.span.start &&
                                   time < lanes.span.end};
            for (Lane lane = 0; lane < LANE_COUNT; lane++)
                assert_int_equal(spans_within(&lanes.of[lane], time, time + 1), expected[lane]);
            copies_exposed += sketch->running[OP_MEMCPY][time] && !computes && !talks;
        }
        Breakdown time = lanes_breakdown(&sketch->trace, 0, &lanes);
        assert_int_equal(time.of[METRIC_COMPUTING] + time.of[METRIC_EXPOSED] + time.of[METRIC_FREE],
                         lanes.span.end - lanes.span.start);
        assert_int_equal(time.of[METRIC_MEMCPY_EXPOSED], copies_exposed);
        lanes_free(&lanes);
        free_sketch(sketch);
    }
}

static void serial_time_equals_brute_force(void **state)
{
    (void)state;
    uint64_t random = 2;
    for (int round = 0; round < 1000; round++) {
        Sketch *sketch = draw_sketch(&random);
        int64_t *serial = serial_times(&sketch->trace, true);
        VEC_EACH (op, sketch->trace.ops) {
            int64_t alone = 0;
            for (int64_t time = op->start; op->kind != OP_MEMCPY && time < op->end; time++)
                alone +=
                    sketch->running[OP_COMPUTE][time] + sketch->running[OP_COMMUNICATION][time] ==
                    1;
            assert_int_equal(serial[op - sketch->trace.ops.items], alone);
        }
        free(serial);
        free_sketch(sketch);
    }
}

static uint32_t lane_of_kind(const void *context, const void *record)
{
    (void)context;
    return 1U << ((const Op *)record)->kind;
}

static void timeline_coverage_equals_brute_force(void **state)
{
    (void)state;
    uint64_t random = 3;
    for (int round = 0; round < 100; round++) {
        Sketch *sketch = draw_sketch(&random);
        Coverage coverage = coverage_build((Events){
            sketch->trace.ops.items, sketch->trace.ops.count, sizeof(Op), 3, lane_of_kind, NULL});
        int64_t busy[3] = {0};
        for (int64_t time = 0; time < 2 * (int64_t)HORIZON; time++) {
            LaneState states[MAX_LANES];
            coverage_at(&coverage, time, states);
            for (size_t kind = 0; kind < 3; kind++) {
                assert_int_equal(states[kind].busy, busy[kind]);
                busy[kind] += sketch->running[kind][time] > 0;
            }
        }
        coverage_free(&coverage);
        free_sketch(sketch);
    }
}

static void critical_path_tiles_the_span_exactly(void **state)
{
    (void)state;
    uint64_t random = 4;
    for (int round = 0; round < 1000; round++) {
        Sketch *sketch = draw_sketch(&random);
        Span span = {INT64_MAX, 0};
        VEC_EACH (op, sketch->trace.ops) {
            op->start *= round % 2 ? 1 : 3000;
            op->end *= round % 2 ? 1 : 3000;
            span = op->kind == OP_MEMCPY
                       ? span
                       : (Span){min64(span.start, op->start), max64(span.end, op->end)};
        }
        Path path = {0};
        Error error;
        assert_true(path_of_rank(&sketch->trace, 0, NULL, DEPTH_HOST, NULL, &path, &error));
        VEC_EACH (segment, path) {
            assert_int_equal(segment->start, span.start);
            assert_true(segment->length > 0);
            span.start += segment->length;
        }
        assert_int_equal(span.start, span.end);
        VEC_FREE(path);
        free_sketch(sketch);
    }
}

static void ops_land_in_the_step_that_launched_them(void **state)
{
    (void)state;
    const char *job = scratch_folder();
    Fixture *rank = fixture_open(job, 0);
    for (int step = 0; step < 20; step++) { /* the device falls further behind in each */
        add_step(rank, step, 100 * step, 100 * step + 100);
        add_kernel(rank, 50 + 400 * step, 100 + step, .launch = 100 * step + 10);
        add_task(rank, "MEMCPY_ASYNC", 200 + 400 * step, 7, 100 * step + 20);
        add_comm(rank, 250 + 400 * step, 30, .launch = 100 * step + 30, .kind = "receive",
                 .counter = step);
    }
    fixture_close(rank);
    json_t *steps = table("steps", job);
    assert_int_equal(json_array_size(steps), 20);
    for (size_t step = 0; step < 20; step++) {
        assert_near(number_at(steps, step, "computing_us"), 100 + step, 0);
        assert_near(number_at(steps, step, "memcpy_us"), 7, 0);
        assert_near(number_at(steps, step, "bubble_us"), 30, 0);
        assert_near(number_at(steps, step, "stage_us"), 200, 0);
        assert_near(number_at(steps, step, "preparing_us"), 50 + 300 * step, 0);
    }
}

static void work_outside_every_step_is_kept_apart(void **state)
{
    (void)state;
    const char *job = scratch_folder();
    Fixture *rank = fixture_open(job, 0);
    add_step(rank, 5, 1000000, 1001000);
    add_kernel(rank, 100, 11);
    add_kernel(rank, 1000100, 200);
    add_kernel(rank, 1000400, 30, .launch = -1);     /* unmatched: by device time */
    add_kernel(rank, 1001200, 4, .launch = 1001100); /* the end of the step's queue */
    add_kernel(rank, 9000000, 13);
    fixture_close(rank);
    json_t *steps = table("steps", job);
    assert_int_equal(json_array_size(steps), 3);
    assert_true(is_null_at(steps, 0, "step") && is_null_at(steps, 2, "step"));
    assert_near(sum_of(steps, "computing_us"), 258, 0);
    assert_near(number_at(table("ranks", job), 0, "computing_us"), 234, 0);
}

static void graph_replays_go_by_device_time(void **state)
{
    (void)state;
    const char *job = scratch_folder();
    Fixture *rank = fixture_open(job, 0);
    long long kernel = add_kernel(rank, 100, 50, .launch = 10);
    for (int step = 0; step < 3; step++) {
        add_step(rank, step, 1000 * step, 1000 * step + 1000);
        long long op = add_comm(rank, 1000 * step + 200, 100 + step, .launch = -1);
        add_comm_task(rank, op, "Memcpy", 1000 * step + 200, 10 + step, 0, 1, 4096);
        if (step)
            fixture_sql(
                rank,
                "INSERT INTO TASK SELECT startNs + %d, endNs + %d, deviceId, connectionId, "
                "globalTaskId, taskType, streamId, 7 FROM TASK WHERE globalTaskId = %lld LIMIT 1",
                step * 1000000, step * 1000000, kernel);
    }
    fixture_sql(rank, "UPDATE TASK SET globalTaskId = 900 WHERE streamId = 4; UPDATE "
                      "COMMUNICATION_TASK_INFO SET globalTaskId = 900");
    fixture_close(rank);
    json_t *steps = table("steps", job);
    json_t *comm = table("comm", job);
    for (size_t step = 0; step < 3; step++) {
        assert_near(number_at(steps, step, "computing_us"), 50, 0);
        assert_near(number_at(steps, step, "communication_us"), 100 + step, 0);
        assert_near(number_at(comm, step, "transit_us"), 10 + step, 0);
        assert_near(number_at(comm, step, "sdma_bytes"), 4096, 0);
    }
}

static void only_described_tasks_are_work(void **state)
{
    (void)state;
    const char *job = scratch_folder();
    Fixture *rank = fixture_open(job, 0);
    add_task(rank, "AI_CORE", 90, 500, 0); /* a wrapper */
    add_task(rank, "EVENT_WAIT", 0, 900, 0);
    add_kernel(rank, 100, 50);
    add_comm(rank, 200, 100);
    add_kernel(rank, 200, 100, .name = "allReduceAivKernel");
    add_kernel(rank, 400, 20, .name = "allGatherAivKernel");
    fixture_close(rank);
    json_t *steps = table("steps", job);
    assert_near(number_at(steps, 0, "computing_us"), 50, 0);
    assert_near(number_at(steps, 0, "exposed_us"), 120, 0);
    assert_true(is_null_at(steps, 0, "step") && is_null_at(steps, 0, "preparing_us"));
    assert_has(run("report", job).out, "whole capture");
}

static void devices_of_one_file_are_kept_apart(void **state)
{
    (void)state;
    const char *job = scratch_folder();
    Fixture *rank = fixture_open(job, 3);
    add_kernel(rank, 100, 50, .device = 3);
    add_kernel(rank, 100, 70, .device = 4);
    fixture_close(rank);
    json_t *steps = table("steps", job);
    for (size_t i = 0; i < 2; i++) {
        assert_near(number_at(steps, i, "rank"), 3, 0);
        assert_near(number_at(steps, i, "device"), 3 + i, 0);
        assert_near(number_at(steps, i, "computing_us"), 50 + 20 * i, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lanes_equal_brute_force),
        cmocka_unit_test(serial_time_equals_brute_force),
        cmocka_unit_test(timeline_coverage_equals_brute_force),
        cmocka_unit_test(critical_path_tiles_the_span_exactly),
        cmocka_unit_test(ops_land_in_the_step_that_launched_them),
        cmocka_unit_test(work_outside_every_step_is_kept_apart),
        cmocka_unit_test(graph_replays_go_by_device_time),
        cmocka_unit_test(only_described_tasks_are_work),
        cmocka_unit_test(devices_of_one_file_are_kept_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
