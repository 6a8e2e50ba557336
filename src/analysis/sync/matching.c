/* Which ops on different ranks are one exchange. */
#include "analysis/sync/pairing.h"
#include "analysis/sync/sync.h"

Match *match_add(Job *job, size_t count)
{
    uint32_t first = (uint32_t)(job->members.count - count);
    for (size_t i = first; i < job->members.count; i++)
        *job_match_slot(job, job->members.items[i]) = (uint32_t)job->matches.count;
    VEC_PUSH(job->matches,
             (Match){.first = first, .count = (uint32_t)count, .late.rank = NONE, .absent = -1});
    return &VEC_LAST(job->matches);
}

/* A group's ops, as one sequence per loaded member. */
typedef struct {
    Sequence *collectives, *paired;
    Alignment *alignments; /* of each member's collectives to the reference's */
    size_t reference;
} GroupOps;

typedef struct {
    Job *job;
    GroupOps *groups;
} Matcher;

static size_t member_position(const Group *group, uint32_t rank)
{
    size_t low = 0;
    for (size_t high = group->loaded.count - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (group->loaded.items[middle] < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void sort_rank_ops(void *context, size_t rank)
{
    const Matcher *matcher = context;
    const Job *job = matcher->job;
    const Communication *comm = &job->ranks.items[rank].digest->comm;
    Sequence **targets = NEW(Sequence *, comm->sites.count);
    for (size_t i = 0; i < comm->sites.count; i++) {
        const CommSite *site = &comm->sites.items[i];
        const Group *group = job_group(job, (uint32_t)rank, site->group);
        const GroupOps *ops = &matcher->groups[group - job->groups.items];
        targets[i] = &(is_point_to_point(site->kind)
                           ? ops->paired
                           : ops->collectives)[member_position(group, (uint32_t)rank)];
        VEC_RESERVE(targets[i]->ops, site->op_count);
    }
    for (uint32_t i = 0; i < comm->ops.count; i++)
        VEC_PUSH(targets[comm->ops.items[i].site]->ops, (Numbered){i, comm->ops.items[i].counter});
    free(targets);
}

static void align_group(void *context, size_t index)
{
    const Matcher *matcher = context;
    const Group *group = &matcher->job->groups.items[index];
    GroupOps *ops = &matcher->groups[index];
    /* Sends and receives advance the counter too, by another amount on each member. */
    bool by_counter = !group->has_point_to_point;
    for (size_t i = 0; i < group->loaded.count; i++) {
        by_counter &= sequence_rises(&ops->collectives[i]);
        if (ops->collectives[i].ops.count > ops->collectives[ops->reference].ops.count)
            ops->reference = i;
    }
    for (size_t i = 0; !by_counter && i < group->loaded.count; i++)
        sequence_number_by_position(&ops->collectives[i]);
    for (size_t i = 0; i < group->loaded.count; i++)
        if (i != ops->reference)
            ops->alignments[i] = sequence_align(matcher->job, &ops->collectives[ops->reference],
                                                &ops->collectives[i]);
}

static void match_collectives(Job *job, const Group *group, const GroupOps *ops, ClockLinks *links)
{
    const Sequence *reference = &ops->collectives[ops->reference];
    size_t *next = NEW(size_t, group->loaded.count);
    VEC_EACH (own, reference->ops) {
        size_t before = job->members.count;
        for (size_t i = 0; i < group->loaded.count; i++) {
            const Sequence *member = &ops->collectives[i];
            int64_t number = own->number + ops->alignments[i].shift;
            if (member != reference && !ops->alignments[i].samples)
                continue;
            while (next[i] < member->ops.count && member->ops.items[next[i]].number < number)
                next[i]++;
            if (next[i] < member->ops.count && member->ops.items[next[i]].number == number)
                VEC_PUSH(job->members, (OpRef){member->rank, member->ops.items[next[i]].op});
        }
        size_t count = job->members.count - before;
        match_add(job, count)->paired = count > 1;
    }
    for (size_t i = 0; i < group->loaded.count; i++)
        clock_links_add(links, reference->rank, ops->collectives[i].rank, &ops->alignments[i]);
    free(next);
}

static Sequence *member_sequences(const Group *group)
{
    Sequence *sequences = NEW(Sequence, group->loaded.count);
    for (size_t i = 0; i < group->loaded.count; i++)
        sequences[i].rank = group->loaded.items[i];
    return sequences;
}

static void free_sequences(const Group *group, Sequence *sequences)
{
    for (size_t i = 0; i < group->loaded.count; i++)
        VEC_FREE(sequences[i].ops);
    free(sequences);
}

static void add_unmatched(Job *job)
{
    for (uint32_t rank = 0; rank < job->ranks.count; rank++) {
        for (OpRef ref = {rank, 0}; ref.op < job->ranks.items[rank].digest->comm.ops.count;
             ref.op++) {
            if (*job_match_slot(job, ref) == NONE) {
                VEC_PUSH(job->members, ref);
                match_add(job, 1);
            }
        }
    }
}

void matches_find(Job *job)
{
    job->match_of = NEW(uint32_t, job->op_count);
    memset(job->match_of, 0xff, job->op_count * sizeof *job->match_of);
    VEC_RESERVE(job->members, job->op_count);
    const Group *groups = job->groups.items;
    size_t count = job->groups.count;
    Matcher matcher = {job, NEW(GroupOps, count)};
    for (size_t i = 0; i < count; i++)
        matcher.groups[i] = (GroupOps){member_sequences(&groups[i]), member_sequences(&groups[i]),
                                       NEW(Alignment, groups[i].loaded.count), 0};
    parallel_for(job->ranks.count, sort_rank_ops, &matcher);
    parallel_for(count, align_group, &matcher);

    ClockLinks links = {0};
    for (size_t i = 0; i < count; i++) {
        match_collectives(job, &groups[i], &matcher.groups[i], &links);
        free_sequences(&groups[i], matcher.groups[i].collectives);
        free(matcher.groups[i].alignments);
        if (groups[i].has_point_to_point)
            pair_by_order(job, &groups[i], matcher.groups[i].paired, &links);
    }
    clocks_solve(job, &links);
    for (size_t i = 0; i < count; i++)
        if (groups[i].has_point_to_point)
            link_by_vote(job, &groups[i], matcher.groups[i].paired, &links);
    clocks_solve(job, &links);
    for (size_t i = 0; i < count; i++) {
        pair_by_time(job, &groups[i], matcher.groups[i].paired);
        free_sequences(&groups[i], matcher.groups[i].paired);
    }
    add_unmatched(job);
    VEC_FREE(links);
    free(matcher.groups);
}
