#include "workspace/saved_run.h"

#include "model/read/byte_stream.h"

#include <jansson.h>
#include <math.h>
#include <sys/stat.h>

enum { VERSION = 1, LARGEST_REPORT = 256 << 20 };

/* A file's names need not be UTF-8, and JSON must be. Such a name is kept by its bytes. */
static json_t *text_json(Str text)
{
    json_t *value = text ? json_string(str_text(text)) : json_null();
    Text spelled = {0};
    if (value)
        return value;
    text_add_ascii_shell_word(&spelled, str_text(text));
    return json_string(str_text(text_finish(&spelled)));
}

static json_t *number_json(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *time_json(double nanoseconds)
{
    return number_json(round(nanoseconds) / (double)MICROSECOND);
}

static json_t *timing_json(const Timing *timing)
{
    json_t *values = json_array();
    VEC_EACH (value, timing->values)
        json_array_append_new(values, time_json(*value));
    return json_pack("{sI so so so}", "count", (json_int_t)timing->count, "mean_us",
                     time_json(timing->mean), "deviation_us", time_json(timing->deviation),
                     "each_us", values);
}

static json_t *items_json(const RunItems *items)
{
    json_t *array = json_array();
    VEC_EACH (item, *items)
        json_array_append_new(array,
                              json_pack("{so so so so}", "name", text_json(item->name), "time_us",
                                        time_json(item->time), "wait_us", time_json(item->wait),
                                        "count", number_json(item->count)));
    return array;
}

void saved_run_write(const RunSummary *run, Text *text)
{
    json_t *findings = json_array();
    json_t *rules = json_array();
    VEC_EACH (finding, run->findings)
        json_array_append_new(findings, json_pack("{so so so}", "name", text_json(finding->name),
                                                  "cost_us", time_json(finding->cost), "summary",
                                                  text_json(finding->summary)));
    VEC_EACH (rule, run->rules_run)
        json_array_append_new(rules, text_json(*rule));
    json_t *root = json_pack(
        "{si so so so sb sb so so so so so so so so so so so}", "version", VERSION, "platform",
        text_json(run->platform), "chip", text_json(run->chip), "layout", text_json(run->layout),
        "has_steps", run->has_steps, "has_types", run->has_types, "steps", timing_json(&run->steps),
        "kernel", text_json(run->kernel), "kernel_facts", text_json(run->kernel_facts), "calls",
        run->kernel ? timing_json(&run->calls) : json_null(), "op_count",
        number_json(run->kernel_count), "peak_memory_bytes", number_json(run->peak_memory), "parts",
        items_json(&run->parts), "op_types", items_json(&run->op_types), "families",
        items_json(&run->families), "findings", findings, "rules_run", rules);
    char *json = json_dumps(root, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    if (!json)
        out_of_memory();
    text_add(text, json);
    free(json);
    json_decref(root);
}

bool is_saved_report(const char *path)
{
    char start[64 << 10];
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode))
        return false;
    stream_peek(path, start, sizeof start);
    /* A tool may have sorted the keys. */
    return start[strspn(start, " \t\r\n")] == '{' && !strstr(start, "\"traceEvents\"") &&
           (strstr(start, "\"verdict\"") || strstr(start, "\"capture\"") ||
            strstr(start, "\"run\""));
}

static Str text_at(const json_t *object, const char *key)
{
    return intern(json_string_value(json_object_get(object, key)));
}

static double number_of(const json_t *value)
{
    return json_is_number(value) && fabs(json_number_value(value)) < 1e15 ? json_number_value(value)
                                                                          : (double)NAN;
}

static double time_at(const json_t *object, const char *key)
{
    return number_of(json_object_get(object, key)) * (double)MICROSECOND;
}

static Timing timing_at(const json_t *run, const char *key)
{
    const json_t *object = json_object_get(run, key);
    const json_t *values = json_object_get(object, "each_us");
    Timing timing = {.count = number_of(json_object_get(object, "count")),
                     .mean = time_at(object, "mean_us"),
                     .deviation = time_at(object, "deviation_us")};
    for (size_t i = 0; i < json_array_size(values); i++)
        VEC_PUSH(timing.values, number_of(json_array_get(values, i)) * (double)MICROSECOND);
    return timing;
}

static RunItems items_at(const json_t *run, const char *key)
{
    RunItems items = {0};
    const json_t *array = json_object_get(run, key);
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        VEC_PUSH(items, (RunItem){.name = text_at(item, "name"),
                                  .time = fmax(0, time_at(item, "time_us")),
                                  .wait = fmax(0, time_at(item, "wait_us")),
                                  .count = number_of(json_object_get(item, "count"))});
    }
    return items;
}

static bool take_run(const json_t *saved, RunSummary *run, Error *error)
{
    double version = number_of(json_object_get(saved, "version"));
    if (isnan(version))
        return error_set(error, "it has no key \"run\", as reports of 0.1.0 have none; save "
                                "`report --format json` again");
    if (version != VERSION)
        return error_set(error,
                         "it has format %g, and this rankscope reads format %d; upgrade rankscope",
                         version, VERSION);
    *run = (RunSummary){.platform = text_at(saved, "platform"),
                        .chip = text_at(saved, "chip"),
                        .layout = text_at(saved, "layout"),
                        .has_steps = json_is_true(json_object_get(saved, "has_steps")),
                        .has_types = json_is_true(json_object_get(saved, "has_types")),
                        .steps = timing_at(saved, "steps"),
                        .calls = timing_at(saved, "calls"),
                        .kernel = text_at(saved, "kernel"),
                        .kernel_facts = text_at(saved, "kernel_facts"),
                        .kernel_count = number_of(json_object_get(saved, "op_count")),
                        .peak_memory = number_of(json_object_get(saved, "peak_memory_bytes")),
                        .parts = items_at(saved, "parts"),
                        .op_types = items_at(saved, "op_types"),
                        .families = items_at(saved, "families")};
    const json_t *findings = json_object_get(saved, "findings");
    const json_t *rules = json_object_get(saved, "rules_run");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        VEC_PUSH(run->findings, (RunFinding){.name = text_at(finding, "name"),
                                             .summary = text_at(finding, "summary"),
                                             .cost = time_at(finding, "cost_us")});
    }
    for (size_t i = 0; i < json_array_size(rules); i++)
        VEC_PUSH(run->rules_run, intern(json_string_value(json_array_get(rules, i))));
    return true;
}

static bool take_block(void *text, const char *bytes, size_t length)
{
    text_add_bytes(text, bytes, length);
    return ((Text *)text)->length <= LARGEST_REPORT;
}

bool saved_run_read(const char *path, RunSummary *run, Error *error)
{
    Text text = {0};
    json_error_t problem;
    bool ok = stream_file(path, NULL, take_block, &text, error) &&
              (text.length <= LARGEST_REPORT ||
               error_set(error, "it is above the limit of 256 MiB for a saved report"));
    json_t *root =
        ok ? json_loadb(text_string(&text), text.length, JSON_ALLOW_NUL, &problem) : NULL;
    text_free(&text);
    ok = ok &&
         (root || error_set(error, "it is cut short or is not JSON (%s, at line %d)", problem.text,
                            problem.line)) &&
         take_run(json_object_get(root, "run"), run, error);
    json_decref(root);
    return ok;
}
