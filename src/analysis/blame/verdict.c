#include "analysis/blame/verdict.h"

#include "analysis/blame/blame.h"

#include <ctype.h>

const char *cause_name(Cause cause)
{
    static const char *const names[] = {"unknown", "device", "workload", "host", "network"};
    return names[cause];
}

const char *pattern_name(Pattern pattern)
{
    static const char *const names[] = {"rank",  "ranks", "host",     "replica",
                                        "stage", "link",  "wandering"};
    return names[pattern];
}

static void add_place(const Job *job, int32_t id, Text *text)
{
    uint32_t index = job_find_rank(job, id);
    if (index == NONE) {
        text_add(text, "not in the capture");
        return;
    }
    const Identity *identity = &job->ranks.items[index].digest->identity;
    text_add(text, identity->host ? str_text(identity->host) : "host unknown");
    if (identity->device >= 0)
        text_addf(text, ", device %d", identity->device);
    if (job->ranks.items[index].id_guessed)
        text_add(text, ", rank guessed");
}

static void add_unit(const Job *job, const Straggler *straggler, Text *text)
{
    const Rank *rank = &job->ranks.items[straggler->rank];
    if (straggler->pattern == PATTERN_HOST)
        text_addf(text, "all of host %s", str_text(rank->digest->identity.host));
    else if (straggler->pattern == PATTERN_REPLICA)
        text_addf(text, "data-parallel replica %u", rank->replica);
    else if (straggler->pattern == PATTERN_STAGE && rank->stage + 1 == job->stage_count)
        text_add(text, "the last pipeline stage");
    else if (straggler->pattern == PATTERN_STAGE)
        text_addf(text, "pipeline stage %u", rank->stage);
    else if (straggler->pattern == PATTERN_WANDERING)
        text_add(text, "a different one each step");
    if (straggler->ranks.count > 2 || (text->length && straggler->ranks.count > 1))
        return;
    VEC_EACH (id, straggler->ranks) {
        text_separate(text, "; ");
        add_place(job, *id, text);
    }
}

void verdict_headline(const Job *job, const Straggler *straggler, Text *text)
{
    size_t start = text->length;
    bool link = straggler->pattern == PATTERN_LINK;
    if (link)
        text_add(text, straggler->ranks.count == 1   ? "The link of "
                       : straggler->ranks.count == 2 ? "The link between "
                                                     : "A link among ");
    text_add_ranks(text, &straggler->ranks);
    text->bytes[start] = (char)toupper((unsigned char)text->bytes[start]);
    Text unit = {0};
    add_unit(job, straggler, &unit);
    if (unit.length)
        text_addf(text, " (%s)", unit.bytes);
    text_free(&unit);
    text_addf(
        text, " cost%s every step %s%s (%s): %s%s.", link || straggler->ranks.count == 1 ? "s" : "",
        straggler->replayed ? "" : "up to ", duration_text(straggler->saving).text,
        percent_text(ratio_of(straggler->saving, job->step_time)).text, str_text(straggler->reason),
        !straggler->cause_guessed          ? ""
        : straggler->cause == CAUSE_DEVICE ? " (a guess: the device)"
                                           : " (a guess: the workload)");
}

void verdict_detail(const Job *job, const Straggler *straggler, Text *text)
{
    Text detail = {0};
    text_add(&detail, str_text(straggler->detail));
    if (job->stragglers.count > 1 &&
        abs64(straggler->saving - straggler->saving_alone) > straggler->saving / 5) {
        text_separate(&detail, " ");
        text_addf(&detail, "Fixed alone it saves %s, because another culprit masks it.",
                  duration_text(straggler->saving_alone).text);
    }
    if (straggler->replayed && job->replay_error > 0.05) {
        text_separate(&detail, " ");
        text_addf(&detail, "The cost is rough: the replay misses the recorded time by %s.",
                  percent_text(job->replay_error).text);
    }
    text_add(text, text_string(&detail));
    text_free(&detail);
}

const char *verdict_advice(const Straggler *straggler)
{
    switch (straggler->cause) {
    case CAUSE_DEVICE:
        return "Check the card's temperature, power cap, ECC errors and other processes with "
               "npu-smi info, "
               "and move the job off it until it is mended.";
    case CAUSE_WORKLOAD:
        return straggler->pattern == PATTERN_STAGE
                   ? "Give this stage fewer layers (Megatron: --decoder-last-pipeline-num-layers "
                     "or --num-layer-list)."
                   : "Balance the work: pack or sort samples so that each replica gets as many "
                     "tokens.";
    case CAUSE_HOST:
        return "Open its idle gaps to see what the host was doing. If no call explains them, look "
               "for CPU "
               "contention on that machine and pin the job's threads (CPU_AFFINITY_CONF=1).";
    case CAUSE_NETWORK:
        return "Test these ranks' links with hccn_tool and hccl_test, and check their cables, "
               "optics and switch ports.";
    default:
        return "Open the culprit's main DB with the others; it tells a slow device from more work "
               "or a stalled host.";
    }
}

bool verdict_none(const Job *job, Text *text)
{
    if (!job->op_count || !job->step_ids.count) {
        text_add(text, job->ranks.count == 1
                           ? "No straggler to look for: one rank, with no communication."
                           : "Cannot tell who slows the job: no communication op was recorded.");
        return false;
    }
    if (job->doubted_wait > job->step_time / 20) {
        text_addf(
            text,
            "Cannot tell who slows the job: collectives take %s a step longer than larger ones, so "
            "a rank "
            "outside the capture may be late. Add all ranks, or capture at Level1 to name it.",
            duration_text(job->doubted_wait).text);
        return false;
    }
    if (job->ranks.count == 1) {
        text_add(text,
                 "Cannot tell who slows the job from one rank: add the other ranks' folders.");
        return false;
    }
    if (!(job->matched_share >= 0.5)) {
        text_add(text, "Cannot tell who slows the job: most communication ops have no match on "
                       "another loaded rank.");
        return false;
    }
    if (job->missing.count) {
        text_add(text, "No straggler found, but a rank that is not in the capture could be or hide "
                       "one. Add all ranks to be sure.");
        return false;
    }
    text_addf(text, "No straggler: no rank, host, stage or link costs 2%% of the %s.",
              known(job->step_ids.items[0]) ? "step" : "time");
    return true;
}
