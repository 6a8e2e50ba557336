/* Transfers that take longer than they need to. Waiting for a peer is never billed here. */
#include "analysis/rules/survey.h"

#include "analysis/sync/links.h"

#include <math.h>

#define TASK_NEEDS (HAS_COMM | HAS_COMM_TASKS)

static const CommOp *first_op(const Job *job, size_t match)
{
    return job_op(job, *match_members(job, &job->matches.items[match]));
}

static int64_t per_step(const Job *job, int64_t total)
{
    return total / (int64_t)job->step_ids.count;
}

static void submit(Survey *survey, Claim *claim, Str summary, const char *advice)
{
    claim->finding.summary = summary;
    claim->finding.advice = intern(advice);
    claim_submit(survey, claim, CAUSE_UNKNOWN, 0);
}

/* No working network is slower than this, in bytes per nanosecond. */
static const double slowest_network = 0.5;

static bool timed_out(const CommOp *op)
{
    double expected = (double)op->moved[FABRIC_NETWORK] / slowest_network;
    return op->transit >= SECOND && (double)op->moving[FABRIC_NETWORK] > expected + (double)SECOND;
}

static void rdma_retransmit(Survey *survey)
{
    const Job *job = survey->job;
    Claim claim = claim_new(survey);
    int64_t count = 0;
    int64_t total = 0;
    int64_t longest = 0;
    for (uint32_t rank = 0; rank < job->ranks.count; rank++) {
        for (OpRef ref = {rank, 0}; ref.op < job->ranks.items[rank].digest->comm.ops.count;
             ref.op++) {
            const CommOp *op = job_op(job, ref);
            if (!op->retried && !timed_out(op))
                continue;
            int64_t transfer = job_match(job, ref)->transfer;
            total += claim_transfer(survey, &claim, *job_match_slot(job, ref),
                                    (double)transfer -
                                        (double)message_size(op) / (20 * slowest_network));
            VEC_PUSH(claim.finding.ranks, job->ranks.items[rank].id);
            claim.finding.rank = transfer > longest ? rank : claim.finding.rank;
            longest = max64(longest, transfer);
            count++;
        }
    }
    if (!count)
        return;
    claim.finding.summary =
        intern_format("RDMA timed out or was resent in %d op%s; the longest took %s", (int)count,
                      plural((size_t)count), duration_text(longest).text);
    claim.finding.advice =
        intern("Check that HCCL_RDMA_TC and HCCL_RDMA_SL match the switches' PFC priority, then "
               "these ranks' optics and drop counters (hccn_tool -i N -stat -g).");
    claim_submit(survey, &claim, CAUSE_NETWORK, per_step(job, total));
}

const Rule rule_rdma_retransmit = {"rdma-retransmit", HAS_COMM,
                                   "An op carries the retry or relay flag, or its RDMA transfers "
                                   "take a second longer than 0.5 GB/s would.",
                                   "its transfer time beyond that at 10 GB/s",
                                   .survey = rdma_retransmit};

static void bill_links(Survey *survey, Claim *claim, const LinkUses *links)
{
    const Job *job = survey->job;
    float *gains = NEW(float, job->matches.count);
    const LinkUse *worst = links->items;
    VEC_EACH (use, *links) {
        link_fix(job, use, gains);
        VEC_PUSH(claim->finding.ranks, job->ranks.items[use->rank].id);
        if (use->peer >= 0)
            VEC_PUSH(claim->finding.ranks, use->peer);
        worst = use->time > worst->time ? use : worst;
    }
    int64_t total = 0;
    for (uint32_t i = 0; i < job->matches.count; i++)
        total += gains[i] > 0 ? claim_transfer(survey, claim, i, gains[i]) : 0;
    free(gains);
    Text others = {0};
    if (links->count > 2)
        text_addf(&others, "; %zu links are slow", links->count);
    claim->finding.rank = worst->rank;
    claim->finding.summary = intern_format(
        "The %s link from rank %d to rank %s runs at %.1f GB/s, where like links reach %.1f%s",
        link_name(worst->link), job->ranks.items[worst->rank].id,
        worst->peer < 0 ? "?" : str_text(intern_format("%d", worst->peer)), link_speed(worst),
        worst->usual, text_string(&others));
    text_free(&others);
    claim->finding.advice = intern(
        worst->link == LINK_RDMA ? "Check the speed and error counters of both ports (hccn_tool -i "
                                   "N -speed -g), their cable and optics, and the switch between."
                                 : "Check both cards' link width and state (npu-smi info -t hccs), "
                                   "and have the board reseated.");
    claim->least = max64(1, step_share(job, 0.001));
    claim_submit(survey, claim, CAUSE_NETWORK, per_step(job, total));
}

static void slow_link(Survey *survey)
{
    LinkUses links = links_measure(survey->job, NULL);
    size_t kept = 0;
    VEC_EACH (use, links)
        if (link_is_slow(use))
            links.items[kept++] = *use;
    links.count = kept;
    Claim claim = claim_new(survey);
    if (kept)
        bill_links(survey, &claim, &links);
    VEC_FREE(links);
}

const Rule rule_slow_link = {
    "slow-link", TASK_NEEDS,
    "A link takes 1.4 times as long as the median of at least three links of its type with "
    "messages of its size (64 KiB or more), after the last member has arrived.",
    "its transfers' time beyond that at the median", .survey = slow_link};

static double server_speed(const CommOp *op)
{
    return op->moving[FABRIC_SERVER] > 0
               ? (double)op->moved[FABRIC_SERVER] / (double)op->moving[FABRIC_SERVER]
               : (double)NAN;
}

/* In-server speed of one class of op, by the power of two of its size. */
typedef struct {
    double bytes[64], time[64];
} Speeds;

static size_t size_class(const CommOp *op)
{
    return op->moved[FABRIC_SERVER] > 0 ? (size_t)ilogb((double)op->moved[FABRIC_SERVER]) : 0;
}

static void speeds_add(Speeds *speeds, const CommOp *op)
{
    speeds->bytes[size_class(op)] += (double)op->moved[FABRIC_SERVER];
    speeds->time[size_class(op)] += (double)op->moving[FABRIC_SERVER];
}

/* The op's speed as a share of that of ops of its size; NAN if there are none. */
static double relative_speed(const Speeds *speeds, const CommOp *op)
{
    size_t size = size_class(op);
    return speeds->time[size] > 0 ? server_speed(op) * speeds->time[size] / speeds->bytes[size]
                                  : (double)NAN;
}

static void unaligned_transfer(Survey *survey)
{
    const Job *job = survey->job;
    Speeds aligned = {0};
    for (size_t i = 0; i < job->matches.count; i++)
        if (!first_op(job, i)->unaligned_percent)
            speeds_add(&aligned, first_op(job, i));
    Claim claim = claim_new(survey);
    const CommOp *worst = NULL;
    for (uint32_t i = 0; i < job->matches.count; i++) {
        const CommOp *op = first_op(job, i);
        double relative = op->unaligned_percent ? relative_speed(&aligned, op) : 1;
        /* With no aligned op to compare, it is worth a word only if it is most of a long op. */
        if (isnan(relative) ? op->unaligned_percent < 50 || op->transit < step_share(job, 0.0005)
                            : relative > 0.95)
            continue;
        claim_transfer(survey, &claim, i, (double)op->transit * (1 - relative));
        claim_members(survey, &claim, &job->matches.items[i]);
        worst = !worst || op->transit > worst->transit ? op : worst;
    }
    if (worst)
        submit(survey, &claim,
               intern_format(
                   "Copies that are no multiple of %d bytes run at %.1f GB/s, in ops of %s",
                   COPY_ALIGNMENT, server_speed(worst), bytes_text(message_size(worst)).text),
               "Pad each tensor or gradient bucket so that every rank's share is a multiple of 512 "
               "bytes.");
}

const Rule rule_unaligned_transfer = {
    "unaligned-transfer", TASK_NEEDS | HAS_OPS,
    "An op with in-server copies that are no multiple of 512 bytes is 5% slower than aligned ops "
    "of its size, or has none to compare with.",
    "its transit time beyond the aligned ops'; else unknown", .survey = unaligned_transfer};

/* Only the transfer counts: overlap while waiting for a peer contends for nothing. */
static bool transfers_beside_kernels(const Job *job, size_t match)
{
    const CommOp *op = first_op(job, match);
    return (op->end - op->held_from) * 2 < job->matches.items[match].transfer;
}

static void overlap_contention(Survey *survey)
{
    const Job *job = survey->job;
    Speeds alone = {0};
    for (size_t i = 0; i < job->matches.count; i++)
        if (!transfers_beside_kernels(job, i))
            speeds_add(&alone, first_op(job, i));
    Claim claim = claim_new(survey);
    double sum = 0;
    int count = 0;
    for (uint32_t i = 0; i < job->matches.count; i++) {
        double relative =
            transfers_beside_kernels(job, i) ? relative_speed(&alone, first_op(job, i)) : 1;
        if (relative < 0.8 &&
            claim_transfer(survey, &claim, i, (double)first_op(job, i)->transit * (1 - relative))) {
            claim_members(survey, &claim, &job->matches.items[i]);
            sum += relative;
            count++;
        }
    }
    if (count)
        submit(
            survey, &claim,
            intern_format(
                "%d transfer%s beside kernels run at %s of the speed of like ones that run alone",
                count, plural((size_t)count), percent_text(sum / count).text),
            "Time the step with overlap off (Megatron: without --overlap-grad-reduce), and keep "
            "whichever is faster.");
    else
        claim_free(&claim);
}

const Rule rule_overlap_contention = {
    "overlap-contention", TASK_NEEDS | HAS_OPS,
    "An in-server transfer beside kernels runs below 80% of transfers of its size that run alone.",
    "its transit time beyond theirs", .survey = overlap_contention};

/* Its payload would take less than half of its time even at this many bytes per nanosecond. */
static const double modest_speed = 10;

static bool is_small(const Job *job, size_t match)
{
    int64_t bytes = message_size(first_op(job, match));
    return bytes > 0 && bytes < 1 << 20 &&
           job_op_group(job, *match_members(job, &job->matches.items[match]))->members.count > 1 &&
           (double)bytes / modest_speed * 2 < (double)job->matches.items[match].transfer;
}

static void small_transfers(Survey *survey)
{
    enum { LEAST_PER_STEP = 10 };
    const Job *job = survey->job;
    int64_t ops = 0;
    int64_t bytes = 0;
    for (size_t i = 0; i < job->matches.count; i++) {
        ops += is_small(job, i) ? job->matches.items[i].count : 0;
        bytes +=
            is_small(job, i) ? job->matches.items[i].count * message_size(first_op(job, i)) : 0;
    }
    int64_t each_step = per_step(job, ops / (int64_t)job->ranks.count);
    if (each_step < LEAST_PER_STEP)
        return;
    Claim claim = claim_new(survey);
    for (uint32_t i = 0; i < job->matches.count; i++) {
        if (is_small(job, i)) {
            claim_transfer(survey, &claim, i,
                           (double)job->matches.items[i].transfer -
                               (double)message_size(first_op(job, i)) / modest_speed);
            claim_members(survey, &claim, &job->matches.items[i]);
        }
    }
    claim.least = max64(1, step_share(job, 0.001));
    submit(survey, &claim,
           intern_format("%d messages a step average only %s, and pay mostly latency",
                         (int)each_step, bytes_text(bytes / ops).text),
           "Send fewer, larger messages: raise the gradient bucket size (bucket_cap_mb), "
           "accumulate more micro-batches, and reduce metrics in one tensor.");
}

const Rule rule_small_transfers = {
    "small-transfers", HAS_COMM,
    "A rank has 10 ops a step under 1 MiB that take over twice as long as 10 GB/s would.",
    "their transfer time beyond that at 10 GB/s", .survey = small_transfers};

static const char *overlap_advice(GroupRole role)
{
    switch (role) {
    case ROLE_TP:
        return "Lower the tensor-parallel size if memory allows, or overlap it with the matmuls "
               "(MindSpeed: --use-ascend-mc2 or --use-ascend-coc).";
    case ROLE_DP:
        return "Overlap it with backward (Megatron: --overlap-grad-reduce --overlap-param-gather), "
               "reduce in bf16, or accumulate more micro-batches.";
    case ROLE_PP:
        return "Overlap sends and receives with compute (interleaved schedule with p2p overlap), "
               "and enable sequence parallelism to shrink them.";
    case ROLE_EP:
        return "Keep expert groups inside a host, or overlap dispatch with the experts (MindSpeed: "
               "--moe-alltoall-overlap-comm).";
    case ROLE_CP:
        return "Overlap the ring with attention (MindSpeed: --use-cp-send-recv-overlap), or lower "
               "the context-parallel size.";
    default: return "Issue these ops with async_op=True and wait for them later, or merge them.";
    }
}

static void exposed_communication(Survey *survey)
{
    const Job *job = survey->job;
    Claim claims[ROLE_COUNT];
    int64_t exposed[ROLE_COUNT] = {0};
    for (GroupRole role = 0; role < ROLE_COUNT; role++)
        claims[role] = claim_new(survey);
    for (uint32_t i = 0; i < job->matches.count; i++) {
        const Match *match = &job->matches.items[i];
        GroupRole role = job_op_group(job, *match_members(job, match))->role;
        /* What a slow link adds is billed to it in the verdict. */
        const float *slow = survey->verdict->slow_transfers;
        int64_t billed = claim_transfer(survey, &claims[role], i,
                                        (double)match->transfer - (slow ? (double)slow[i] : 0));
        exposed[role] += min64(billed, max64(0, first_op(job, i)->exposed)) * match->count;
        claim_members(survey, &claims[role], match);
    }
    for (GroupRole role = 0; role < ROLE_COUNT; role++) {
        int64_t mean = per_step(job, exposed[role] / (int64_t)job->ranks.count);
        claims[role].least = max64(1, step_share(job, 0.01));
        claims[role].after_links = true;
        claims[role].finding.subject = intern(role_name(role));
        if (mean >= claims[role].least / 2)
            submit(survey, &claims[role],
                   intern_format(
                       "Transfers in %s groups are not hidden by compute: %s a step on each rank",
                       role_name(role), duration_text(mean).text),
                   overlap_advice(role));
        else
            claim_free(&claims[role]);
    }
}

const Rule rule_exposed_communication = {
    "exposed-communication", HAS_COMM,
    "Hiding the transfers of one parallel dimension would save 1% of the step.",
    "those transfers, without the waits for peers", .survey = exposed_communication};
