/* Idle time that has a cause particular to GPUs. */
#include "analysis/advisor/gpu/rules.h"
#include "analysis/advisor/rank_check.h"

static void module_loading(RankCheck *check)
{
    if (check->idle[GAP_LOAD].count)
        add_rank_finding(check, &check->idle[GAP_LOAD],
                         (RankFinding){.example = intern("Loading the code of kernels"),
                                       .remedy = REMEDY_LOAD_MODULES});
}

const Rule rule_module_loading = {
    .id = "module-loading",
    .platforms = GPU_PLATFORMS,
    .needs = HAS_OPS | HAS_RUNTIME_CALLS,
    .trigger = "The device idles while the driver loads a module or library.",
    .cost = "the idle time that such calls cover",
    .check_rank = module_loading,
    .describe = describe_stall,
    .stall = true};

/* Such a copy also blocks the host, so it accounts for the time in blocking copies too. */
static void pageable_copies(RankCheck *check)
{
    int64_t pageable = 0, all = 0;
    for (size_t i = 0; i < check->op_count; i++) {
        const Op *op = checked_op(check, i);
        if (op->kind != OP_MEMCPY)
            continue;
        all += op_duration(op);
        pageable +=
            strstr(str_text(check->kernels[op->info].name), "Pageable") ? op_duration(op) : 0;
    }
    if (pageable * 100 < check->length || pageable * 4 < all * 3)
        return;
    Bill *bill = &check->idle[IDLE_BLOCKING_COPY];
    bill_absorb(bill, &check->idle[GAP_MEMCPY]);
    if (bill->count)
        add_rank_finding(check, bill,
                         (RankFinding){.example = intern("Copying pageable host memory"),
                                       .remedy = REMEDY_PAGEABLE_COPIES});
}

const Rule rule_pageable_copies = {
    .id = "pageable-copies",
    .platforms = GPU_PLATFORMS,
    .needs = HAS_OPS | HAS_COPIES,
    .trigger = "Copies of pageable memory take 1% of a step, and three quarters of all copy time.",
    .cost = "the idle time during copies, an upper bound",
    .check_rank = pageable_copies,
    .describe = describe_stall,
    .stall = true};

/* Processes get a GPU in turns of about equal length. */
static void shared_gpu(RankCheck *check)
{
    enum { LEAST_GAPS = 5, PERCENT = 5, UNEVEN = 3 };
    Bill *bill = &check->idle[IDLE_QUEUED];
    if (bill->long_gaps >= LEAST_GAPS && bill->saving.total * 100 >= check->length * PERCENT &&
        bill->largest * bill->long_gaps <= bill->saving.total * UNEVEN)
        add_rank_finding(check, bill, (RankFinding){.remedy = REMEDY_SHARED_DEVICE});
}

static Str describe_sharing(Tally *tally)
{
    return intern_format(
        "The GPU idles %s with work queued, in %s of up to %s; another process probably shares it",
        time_per_step(tally, tally->saving).text, count_per_step(tally, tally->count, "gap").text,
        duration_text(tally->worst->largest).text);
}

const Rule rule_shared_gpu = {.id = "shared-gpu",
                              .platforms = GPU_PLATFORMS,
                              .needs = HAS_OPS | HAS_RUNTIME_CALLS,
                              .trigger = "Launched work waits in five or more similar gaps of a "
                                         "millisecond, which fill 5% of a step.",
                              .cost = "those gaps",
                              .check_rank = shared_gpu,
                              .describe = describe_sharing,
                              .of_device = true,
                              .stall = true};
