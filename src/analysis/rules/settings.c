/* The job's settings and memory use. None of these has a cost that a capture can measure. */
#include "analysis/rules/inspection.h"

#include "analysis/memory_use.h"

#define MEBIBYTE (INT64_C(1) << 20)

static void report_plain(Inspection *inspection, const char *subject, Str summary,
                         const char *advice)
{
    report(inspection, &DRAFT, intern(subject), summary, advice);
}

static bool is_host_bound(const Inspection *inspection)
{
    return inspection->starved * 100 >= inspection->length * 3;
}

static void env_settings(Inspection *inspection)
{
    VEC_EACH (setting, inspection->trace->profile->environment) {
        const char *name = str_text(setting->name);
        const char *value = str_text(setting->value);
        const char *advice = NULL;
        if (!strcmp(name, "ASCEND_LAUNCH_BLOCKING") && !strcmp(value, "1"))
            advice =
                "Unset it: it makes the host wait for every kernel, and is meant for debugging.";
        else if (!strcmp(name, "ASCEND_GLOBAL_LOG_LEVEL") &&
                 (!strcmp(value, "0") || !strcmp(value, "1")))
            advice = "Set it to 3: debug and info logging write to disk on every launch.";
        else if (!strcmp(name, "ACLNN_CACHE_LIMIT") && *value && strtol(value, NULL, 10) < 10000 &&
                 is_host_bound(inspection))
            advice = "Unset it or raise it to 100000: the job is host-bound, and a small cache "
                     "repeats each op's set-up.";
        if (advice)
            report_plain(inspection, name, intern_format("%s=%.40s slows the host", name, value),
                         advice);
    }
}

const Rule rule_env_settings = {"env-settings", HAS_ENVIRONMENT,
                                "ASCEND_LAUNCH_BLOCKING is 1; ASCEND_GLOBAL_LOG_LEVEL is 0 or 1; "
                                "or ACLNN_CACHE_LIMIT is set below 10000 in a host-bound job.",
                                "unknown", .inspect = env_settings};

static void profiler_overhead(Inspection *inspection)
{
    uint32_t content = inspection->trace->identity.content;
    if (!(content & (HAS_STACKS | HAS_FRAMEWORK_SHAPES)) || !is_host_bound(inspection))
        return;
    report_plain(
        inspection, NULL,
        intern_format("Recording %s slows the host, and the device waits for launches %s of the "
                      "time: this capture overstates that",
                      !(content & HAS_STACKS)          ? "shapes"
                      : content & HAS_FRAMEWORK_SHAPES ? "stacks and shapes"
                                                       : "stacks",
                      percent_text(ratio_of(inspection->starved, inspection->length)).text),
        "Before tuning the host, capture again with with_stack, with_modules, record_shapes and "
        "profile_memory off.");
}

const Rule rule_profiler_overhead = {
    "profiler-overhead", HAS_OPS | HAS_FRAMEWORK,
    "Stacks or shapes were recorded, and launch, sync and compile gaps fill 3% of the time.",
    "unknown", .inspect = profiler_overhead};

static void memory_growth(Inspection *inspection)
{
    StepMemory *steps = memory_by_step(inspection->trace);
    int64_t rises = 0;
    int64_t total = 0;
    bool steady = true;
    for (size_t i = 0; i < inspection->trace->steps.count; i++) {
        if (known(steps[i].growth) && known(inspection->trace->steps.items[i].id)) {
            steady &= steps[i].growth >= MEBIBYTE;
            total += steps[i].growth;
            rises++;
        }
    }
    free(steps);
    if (steady && rises >= 2)
        report_plain(inspection, NULL,
                     intern_format("Allocated memory grows by %s every step, over %d steps",
                                   bytes_text(total / rises).text, (int)rises + 1),
                     "Look for tensors kept across steps, such as a loss summed or logged without "
                     ".detach(). The memory pane lists the blocks that are never released.");
}

const Rule rule_memory_growth = {
    "memory-growth", HAS_MEMORY | HAS_STEPS,
    "Allocated memory ends each of at least three steps 1 MiB or more above the step before.",
    "unknown", .inspect = memory_growth};

static void memory_fragmentation(Inspection *inspection)
{
    int64_t allocated = 0;
    int64_t reserved = 0;
    VEC_EACH (sample, inspection->trace->memory) {
        allocated = max64(allocated, sample->allocated);
        reserved = max64(reserved, sample->reserved);
    }
    if (reserved - allocated >= 1024 * MEBIBYTE && ratio_of(allocated, reserved) < 0.7)
        report_plain(inspection, NULL,
                     intern_format("The allocator holds %s, but at most %s is in use",
                                   bytes_text(reserved).text, bytes_text(allocated).text),
                     "Set PYTORCH_NPU_ALLOC_CONF=expandable_segments:True, and pad inputs so that "
                     "tensor sizes repeat.");
}

const Rule rule_memory_fragmentation = {
    "memory-fragmentation", HAS_MEMORY,
    "Peak allocated memory is under 70% of peak reserved, and 1 GiB or more below it.", "unknown",
    .inspect = memory_fragmentation};
