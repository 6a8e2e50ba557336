/* The host leaves the device idle. Each gap has one cause, so no stall is billed twice, and a
 * pause that queued work hides leaves no gap. */
#include "analysis/rules/inspection.h"

#define IDLE_COST "the idle time that such calls cover"

static const char *call_name(const Inspection *inspection, const Draft *draft)
{
    const HostCall *call = host_call(&inspection->trace->profile->host, draft->call);
    return call ? str_text(call->name) : "no recorded call";
}

static void report_stall(Inspection *inspection, GapCause cause, const char *what,
                         const char *advice)
{
    Draft *draft = &inspection->gaps[cause];
    if (!draft->count)
        return;
    draft->stall = intern(what);
    report(inspection, draft, 0,
           intern_format("%s idles the device %s a step: %s, the longest %s", what,
                         per_step(inspection, draft->saving.total).text,
                         count_per_step(inspection, draft->count, "gap").text,
                         duration_text(draft->largest).text),
           advice);
}

static void python_gc(Inspection *inspection)
{
    report_stall(inspection, GAP_GC, "Python garbage collection",
                 "Call gc.disable() and run gc.collect() every few hundred steps, at the same step "
                 "on all ranks "
                 "(Megatron: --manual-gc); gc.freeze() after set-up shortens each collection.");
}

const Rule rule_python_gc = {
    "python-gc", HAS_OPS | HAS_GC, "A collection covers a third or more of an idle gap.",
    IDLE_COST,   python_gc,        .stall = true};

static void slow_dataloader(Inspection *inspection)
{
    report_stall(inspection, GAP_DATALOADER, "The data loader",
                 "Raise num_workers and prefetch_factor, set pin_memory=True and "
                 "persistent_workers=True, and read "
                 "unpacked data from local storage.");
}

const Rule rule_slow_dataloader = {"slow-dataloader",
                                   HAS_OPS | HAS_FRAMEWORK,
                                   "A batch fetch covers a third or more of an idle gap.",
                                   IDLE_COST,
                                   slow_dataloader,
                                   .stall = true};

static void op_compile(Inspection *inspection)
{
    report_stall(inspection, GAP_COMPILE, "Compiling ops at run time",
                 "Call torch_npu.npu.set_compile_mode(jit_compile=False), set "
                 "torch_npu.npu.config.allow_internal_format "
                 "= False, and install CANN's prebuilt kernels package.");
}

const Rule rule_op_compile = {"op-compile",
                              HAS_OPS | HAS_RUNTIME_CALLS,
                              "aclopCompile* calls cover a third or more of an idle gap.",
                              IDLE_COST,
                              op_compile,
                              .stall = true};

static void device_alloc(Inspection *inspection)
{
    report_stall(inspection, GAP_ALLOCATE, call_name(inspection, &inspection->gaps[GAP_ALLOCATE]),
                 "Set PYTORCH_NPU_ALLOC_CONF=expandable_segments:True and remove empty_cache() "
                 "from the loop. If memory "
                 "is nearly full, the allocator is freeing its cache to retry: shrink the batch.");
}

const Rule rule_device_alloc = {
    "device-alloc",
    HAS_OPS | HAS_RUNTIME_CALLS,
    "The driver's malloc, free or map calls cover a third or more of an idle gap.",
    IDLE_COST,
    device_alloc,
    .stall = true};

static void sync_every_launch(Inspection *inspection)
{
    enum { LEAST_LAUNCHES = 20 };
    const Host *host = &inspection->trace->profile->host;
    bool *launched = NEW(bool, host->threads.count); /* since the thread's last sync */
    int64_t launches = 0;
    int64_t synced = 0;
    VEC_EACH (call, host->calls) {
        if (call->role != CALL_LAUNCH && call->role != CALL_SYNC)
            continue;
        launches += call->role == CALL_LAUNCH;
        synced += call->role == CALL_SYNC && launched[call->thread];
        launched[call->thread] = call->role == CALL_LAUNCH;
    }
    free(launched);
    if (launches < LEAST_LAUNCHES || synced * 2 <= launches)
        return;
    Draft *draft = &inspection->gaps[GAP_SYNC];
    draft_absorb(draft, &inspection->gaps[GAP_LAUNCH]);
    report(inspection, draft, 0,
           intern_format(
               "The host waits for the device after %s of launches, which idles it %s a step",
               percent_text(ratio_of(synced, launches)).text,
               per_step(inspection, draft->saving.total).text),
           "Unset ASCEND_LAUNCH_BLOCKING, and remove any synchronize() from hooks or wrappers "
           "around each op.");
}

const Rule rule_sync_every_launch = {
    "sync-every-launch",
    HAS_OPS | HAS_RUNTIME_CALLS,
    "More than half of at least 20 launches are followed by a sync on their thread.",
    "all idle time after syncs and between launches",
    sync_every_launch,
    .stall = true};

static void blocking_sync(Inspection *inspection)
{
    report_stall(inspection, GAP_SYNC,
                 str_text(intern_format("Waiting in %s",
                                        call_name(inspection, &inspection->gaps[GAP_SYNC]))),
                 "Keep values on the device: replace .item(), .cpu(), print(tensor) and tensor "
                 "conditions by device "
                 "ops, or read them only every N steps.");
}

const Rule rule_blocking_sync = {
    "blocking-sync",
    HAS_OPS | HAS_RUNTIME_CALLS,
    "A sync or read-back returns inside an idle gap, so the queue had run empty.",
    "the gaps that follow such calls",
    blocking_sync,
    .stall = true};

static void launch_bound(Inspection *inspection)
{
    Draft *draft = &inspection->gaps[GAP_LAUNCH];
    if (draft->saving.total * 100 < inspection->length)
        return;
    report(inspection, draft, 0,
           intern_format(
               "The host launches too slowly: the device waits %s a step for its next op, in %s",
               per_step(inspection, draft->saving.total).text,
               count_per_step(inspection, draft->count, "gap").text),
           "Set TASK_QUEUE_ENABLE=2 and CPU_AFFINITY_CONF=1, and look for other load on the host's "
           "cores. Larger "
           "micro-batches, fused ops or graph mode cut the launches.");
}

const Rule rule_launch_bound = {"launch-bound",
                                HAS_OPS | HAS_RUNTIME_CALLS,
                                "Gaps in which the next op was not yet launched, and nothing else "
                                "explains why, fill 1% of the time.",
                                "those gaps",
                                launch_bound,
                                .stall = true};

static void silent_stall(Inspection *inspection)
{
    Draft *draft = &inspection->gaps[GAP_UNEXPLAINED];
    if (draft->largest < 10 * MILLISECOND ||
        draft->largest * 50 < inspection->length / inspection->steps)
        return;
    bool watched = inspection->trace->identity.content & HAS_GC;
    report(inspection, draft, 0,
           intern_format("The device idles %s a step with the host silent, once for %s in %s",
                         per_step(inspection, draft->saving.total).text,
                         duration_text(draft->largest).text, call_name(inspection, draft)),
           watched ? "It is no garbage collection. Look for checkpoint or log writes, locks, and "
                     "threads that take the core."
                   : "Capture with gc_detect_threshold=1 and with_stack=True to tell garbage "
                     "collection from I/O or a lock.");
}

const Rule rule_silent_stall = {
    "silent-stall",
    HAS_OPS | HAS_RUNTIME_CALLS,
    "An unexplained gap lasts 10 ms and 2% of a step, with under one host call a millisecond.",
    "the unexplained gaps",
    silent_stall,
    .stall = true};
