/* Transfers that take longer than they need to. Waiting for a peer is never billed here. */
#include "analysis/advisor/rules/rules.h"
#include "analysis/advisor/transfer_rule.h"
#include "analysis/job/links.h"

#include <math.h>

static int64_t per_step(const Job *job, int64_t total)
{
    return total / (int64_t)job->step_ids.count;
}

/* No working network is slower than this, in bytes per nanosecond. */
static const double slowest_network = 0.5;

static bool timed_out(const CommOp *op)
{
    double expected = (double)expand(op->moved[FABRIC_NETWORK]) / slowest_network;
    return expand(op->transit) >= SECOND &&
           (double)op->moving[FABRIC_NETWORK] > expected + (double)SECOND;
}

static void rdma_retransmit(JobCheck *check)
{
    const Job *job = check->job;
    PendingFinding pending = pending_new(check);
    int64_t count = 0;
    int64_t total = 0;
    int64_t longest = 0;
    for (uint32_t rank = 0; rank < job->ranks.count; rank++) {
        for (OpRef ref = {rank, 0}; ref.op < job->ranks.items[rank].digest->comm.ops.count;
             ref.op++) {
            const CommOp *op = job_op(job, ref);
            if ((!op->retried && !timed_out(op)) || job_exchange(job, ref)->step_index == NONE)
                continue;
            int64_t transfer = job_exchange(job, ref)->transfer;
            total +=
                bill_transfer(check, &pending, *job_exchange_entry(job, ref),
                              (double)transfer - (double)message_size(op) / (20 * slowest_network));
            VEC_PUSH(pending.finding.ranks, job->ranks.items[rank].id);
            pending.finding.rank = transfer > longest ? rank : pending.finding.rank;
            longest = max64(longest, transfer);
            count++;
        }
    }
    if (!count)
        return;
    pending.finding.summary =
        intern_format("RDMA timed out or was resent in %d op%s; the longest took %s", (int)count,
                      plural((size_t)count), duration_text(longest).text);
    pending.remedy = REMEDY_RETRANSMIT;
    pending_submit(check, &pending, CAUSE_NETWORK, per_step(job, total));
}

const Rule rule_rdma_retransmit = {
    .id = "rdma-retransmit",
    .platforms = PLATFORMS_WITH_SENSORS,
    .needs = HAS_COMM,
    .trigger = "An op carries the retry or relay flag, or its RDMA transfers "
               "take a second longer than 0.5 GB/s would.",
    .cost = "its transfer time beyond that at 10 GB/s",
    .check_job = rdma_retransmit};

static void bill_links(JobCheck *check, PendingFinding *pending, const LinkUses *links)
{
    const Job *job = check->job;
    float *gains = NEW(float, job->exchanges.count);
    const LinkUse *worst = links->items;
    VEC_EACH (use, *links) {
        link_fix(job, use, gains);
        VEC_PUSH(pending->finding.ranks, job->ranks.items[use->rank].id);
        if (use->peer >= 0)
            VEC_PUSH(pending->finding.ranks, use->peer);
        worst = use->time > worst->time ? use : worst;
    }
    int64_t total = 0;
    for (uint32_t i = 0; i < job->exchanges.count; i++)
        total += gains[i] > 0 ? bill_transfer(check, pending, i, gains[i]) : 0;
    free(gains);
    Text others = {0};
    if (links->count > 2)
        text_addf(&others, "; %zu links are slow", links->count);
    pending->finding.rank = worst->rank;
    pending->finding.summary = intern_format(
        "The %s link from rank %d to rank %s runs at %.1f GB/s, but similar links reach %.1f%s",
        job_platform(job)->words.links[worst->link], job->ranks.items[worst->rank].id,
        worst->peer < 0 ? "?" : str_text(intern_format("%d", worst->peer)), link_speed(worst),
        worst->usual, text_string(&others));
    text_free(&others);
    pending->remedy = is_copy_link(worst->link)  ? REMEDY_SERVER_LINK
                      : worst->link == LINK_RDMA ? REMEDY_NETWORK_LINK
                                                 : REMEDY_BUS_LINK;
    pending->min = max64(1, step_share(job, 0.001));
    pending_submit(check, pending, CAUSE_NETWORK, per_step(job, total));
}

static void slow_link(JobCheck *check)
{
    PendingFinding pending = pending_new(check);
    if (check->verdict->slow_links.count)
        bill_links(check, &pending, &check->verdict->slow_links);
}

const Rule rule_slow_link = {
    .id = "slow-link",
    .platforms = PLATFORMS_WITH_SENSORS,
    .needs = TASK_NEEDS,
    .trigger =
        "A link takes 1.4 times as long as the median of at least three links of its type with "
        "messages of its size (64 KiB or more), after the last member has arrived, and "
        "loses 0.5% of the step so. Of a ring, only the slowest count.",
    .cost = "its transfers' time beyond that at the median",
    .check_job = slow_link};

/* Only the transfer counts: overlap while waiting for a peer contends for nothing. */
static bool transfers_beside_kernels(const Job *job, size_t exchange)
{
    const CommOp *op = first_op(job, exchange);
    return expand(op->held) * 2 < job->exchanges.items[exchange].transfer;
}

static void overlap_contention(JobCheck *check)
{
    const Job *job = check->job;
    Speeds alone = {0};
    for (size_t i = 0; i < job->exchanges.count; i++)
        if (!transfers_beside_kernels(job, i))
            speeds_add(&alone, first_op(job, i));
    PendingFinding pending = pending_new(check);
    double sum = 0;
    int count = 0;
    for (uint32_t i = 0; i < job->exchanges.count; i++) {
        double relative =
            transfers_beside_kernels(job, i) ? relative_speed(&alone, first_op(job, i)) : 1;
        if (relative < 0.8 &&
            bill_transfer(check, &pending, i,
                          (double)expand(first_op(job, i)->transit) * (1 - relative))) {
            pending_add_members(check, &pending, &job->exchanges.items[i]);
            sum += relative;
            count++;
        }
    }
    if (count)
        pending_submit_as(
            check, &pending,
            intern_format(
                "Transfers beside kernels run at %s of the speed of similar ones that run alone",
                percent_text(sum / count).text),
            REMEDY_CONTENTION);
    else
        pending_free(&pending);
}

const Rule rule_overlap_contention = {.id = "overlap-contention",
                                      .platforms = PLATFORMS_WITH_SENSORS,
                                      .needs = TASK_NEEDS | HAS_OPS,
                                      .trigger = "An in-server transfer beside kernels runs below "
                                                 "80% of transfers of its size that run alone.",
                                      .cost = "its transit time beyond theirs",
                                      .check_job = overlap_contention};

/* Its payload would take less than half of its time even at this many bytes per nanosecond. */
static const double modest_speed = 10;

static bool is_small(const Job *job, size_t exchange)
{
    OpRef ref = first_member(job, exchange);
    int64_t bytes = job_message_size(job, ref);
    return is_chosen(job, exchange) && bytes > 0 && bytes < 1 << 20 &&
           job_op_group(job, ref)->members.count > 1 &&
           (double)bytes / modest_speed * 2 < (double)job->exchanges.items[exchange].transfer;
}

static void small_transfers(JobCheck *check)
{
    enum { LEAST_PER_STEP = 10 };
    const Job *job = check->job;
    int64_t ops = 0;
    int64_t bytes = 0;
    for (size_t i = 0; i < job->exchanges.count; i++) {
        int64_t members = is_small(job, i) ? job->exchanges.items[i].count : 0;
        ops += members;
        bytes += members ? members * job_message_size(job, first_member(job, i)) : 0;
    }
    int64_t each_step = per_step(job, ops / (int64_t)job->ranks.count);
    if (each_step < LEAST_PER_STEP)
        return;
    PendingFinding pending = pending_new(check);
    for (uint32_t i = 0; i < job->exchanges.count; i++) {
        if (is_small(job, i)) {
            bill_transfer(check, &pending, i,
                          (double)job->exchanges.items[i].transfer -
                              (double)job_message_size(job, first_member(job, i)) / modest_speed);
            pending_add_members(check, &pending, &job->exchanges.items[i]);
        }
    }
    pending.min = max64(1, step_share(job, 0.001));
    pending_submit_as(check, &pending,
                      intern_format("%d messages a step average only %s, and pay mostly latency",
                                    (int)each_step, bytes_text(bytes / ops).text),
                      REMEDY_SMALL_TRANSFERS);
}

const Rule rule_small_transfers = {.id = "small-transfers",
                                   .needs = HAS_COMM,
                                   .trigger =
                                       "A rank has 10 ops a step whose whole message is under 1 "
                                       "MiB, and that take over twice as long as 10 GB/s would.",
                                   .cost = "their transfer time beyond that at 10 GB/s",
                                   .check_job = small_transfers};

static Remedy overlap_remedy(GroupRole role)
{
    switch (role) {
    case ROLE_TP: return REMEDY_EXPOSED_TP;
    case ROLE_DP: return REMEDY_EXPOSED_DP;
    case ROLE_PP: return REMEDY_EXPOSED_PP;
    case ROLE_EP: return REMEDY_EXPOSED_EP;
    case ROLE_CP: return REMEDY_EXPOSED_CP;
    case ROLE_EMBEDDING: return REMEDY_EXPOSED_EMBEDDING;
    default: return REMEDY_EXPOSED_OTHER;
    }
}

static void exposed_communication(JobCheck *check)
{
    const Job *job = check->job;
    PendingFinding pending_findings[ROLE_COUNT];
    int64_t exposed[ROLE_COUNT] = {0};
    for (GroupRole role = 0; role < ROLE_COUNT; role++)
        pending_findings[role] = pending_new(check);
    for (uint32_t i = 0; i < job->exchanges.count; i++) {
        const Exchange *exchange = &job->exchanges.items[i];
        GroupRole role = job_op_group(job, *exchange_members(job, exchange))->role;
        if (!is_chosen(job, i))
            continue;
        float mended = check->mended ? check->mended->exchanges[i] : 0;
        int64_t billed = bill_transfer(check, &pending_findings[role], i,
                                       (double)exchange->transfer - (double)mended);
        exposed[role] +=
            min64(billed, max64(0, expand(first_op(job, i)->exposed))) * exchange->count;
        pending_add_members(check, &pending_findings[role], exchange);
    }
    for (GroupRole role = 0; role < ROLE_COUNT; role++) {
        int64_t mean = per_step(job, exposed[role] / (int64_t)job->ranks.count);
        pending_findings[role].min = max64(1, step_share(job, 0.01));
        pending_findings[role].named = mean;
        pending_findings[role].finding.subject = intern(role_name(role));
        if (mean >= pending_findings[role].min / 2)
            pending_submit_as(
                check, &pending_findings[role],
                intern_format(
                    "Transfers in %s groups are not hidden by compute: %s a step on each rank",
                    role_name(role), duration_text(mean).text),
                overlap_remedy(role));
        else
            pending_free(&pending_findings[role]);
    }
}

const Rule rule_exposed_communication = {
    .id = "exposed-communication",
    .needs = HAS_COMM,
    .trigger = "Hiding the transfers of one parallel dimension would save 1% of the step.",
    .cost = "those transfers, without the waits for peers",
    .check_job = exposed_communication};
