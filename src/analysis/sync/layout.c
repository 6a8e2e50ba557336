#include "analysis/sync/sync.h"

#include "base/union_find.h"

static bool is_pipeline(const Group *group)
{
    return group->role == ROLE_PP;
}

static void infer_role(Group *group, GroupRole role)
{
    if (group->role == ROLE_UNKNOWN) {
        group->role = role;
        group->role_inferred = true;
    }
}

static void join_members(uint32_t *sets, const Group *group)
{
    VEC_EACH (rank, group->loaded)
        sets_join(sets, group->loaded.items[0], *rank);
}

/* The order of a rank's first sends and receives, which differs from stage to stage. */
static uint64_t schedule_signature(const Rank *rank)
{
    const Communication *comm = &rank->digest->comm;
    uint64_t signature = comm->ops.count;
    for (size_t i = 0, seen = 0; i < comm->ops.count && seen < 20; i++) {
        CommKind kind = site_of(comm, &comm->ops.items[i])->kind;
        if (is_point_to_point(kind)) {
            signature = signature * 3 + (kind - COMM_SEND);
            seen++;
        }
    }
    return signature;
}

/* The rank's place in a group that spans its whole pipeline, or NONE. */
static uint32_t listed_stage(const Job *job, uint32_t rank, size_t longest)
{
    const Rank *own = &job->ranks.items[rank];
    for (uint32_t i = 0; i < own->digest->comm.groups.count; i++) {
        const Group *group = job_group(job, rank, i);
        bool whole = !group->role_inferred ||
                     (group->members.count >= longest && group->presence != MEMBERS_UNVERIFIED);
        for (uint32_t place = 0; is_pipeline(group) && whole && place < group->members.count;
             place++)
            if (group->members.items[place] == own->id)
                return place;
    }
    return NONE;
}

/* A rank whose pipeline is partly missing takes the stage of the nearest rank with its schedule. */
static void place_strays(Job *job, size_t next_stage)
{
    size_t count = job->ranks.count;
    uint64_t *signatures = NEW(uint64_t, count);
    for (size_t i = 0; i < count; i++)
        signatures[i] = schedule_signature(&job->ranks.items[i]);
    for (size_t i = 0; i < count; i++) {
        uint32_t *stage = &job->ranks.items[i].stage;
        for (size_t distance = 1; *stage == NONE && distance < 2 * count; distance++) {
            size_t other = distance % 2 ? i - (distance + 1) / 2 : i + distance / 2;
            if (other < count && signatures[other] == signatures[i])
                *stage = job->ranks.items[other].stage;
        }
        if (*stage == NONE)
            *stage = (uint32_t)next_stage++;
    }
    free(signatures);
}

/* Without metadata, ranks that send to each other form a pipeline, in the order of their ids. */
static void find_stages(Job *job)
{
    size_t count = job->ranks.count;
    uint32_t *pipelines = sets_new(count);
    uint32_t *lengths = NEW(uint32_t, count);
    size_t longest = 0;
    VEC_EACH (group, job->groups) {
        if (is_pipeline(group)) {
            join_members(pipelines, group);
            longest = longest > group->members.count ? longest : group->members.count;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *length = &lengths[sets_root(pipelines, i)];
        job->ranks.items[i].stage = (*length)++;
        longest = longest > *length ? longest : *length;
    }
    bool strays = false;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t listed = listed_stage(job, i, longest);
        if (listed != NONE || lengths[sets_root(pipelines, i)] < longest)
            job->ranks.items[i].stage = listed;
        strays |= job->ranks.items[i].stage == NONE;
    }
    if (strays)
        place_strays(job, longest);
    job->stage_count = longest ? longest : 1;
    VEC_EACH (rank, job->ranks)
        if (rank->stage >= job->stage_count)
            job->stage_count = rank->stage + 1;
    free(pipelines);
    free(lengths);
}

static bool crosses_stages(const Job *job, const Group *group)
{
    VEC_EACH (rank, group->loaded)
        if (job->ranks.items[*rank].stage != job->ranks.items[group->loaded.items[0]].stage)
            return true;
    return false;
}

/* Where not all members are known, the holes between the loaded ones may be missing ranks. */
static bool are_neighbours(const Job *job, const Group *group, int32_t farthest)
{
    bool all_known = group->presence != MEMBERS_UNVERIFIED;
    VEC_EACH (member, group->members)
        all_known &= *member >= 0;
    if (all_known)
        return VEC_LAST(group->members) - group->members.items[0] ==
               (int32_t)group->members.count - 1;
    uint32_t first = group->loaded.items[0];
    uint32_t last = VEC_LAST(group->loaded);
    return last - first == group->loaded.count - 1 &&
           job->ranks.items[last].id - job->ranks.items[first].id < farthest;
}

/* Tensor parallelism is a few neighbours that stop for each other many times a step. */
static bool looks_tensor_parallel(const Job *job, const Group *group)
{
    enum { LARGEST = 16, LEAST_OPS_PER_STEP = 8 };
    size_t size = group->members.count;
    size_t steps = job->ranks.items[group->loaded.items[0]].digest->steps.count;
    return (size > 1 || job->missing.count) && size <= LARGEST &&
           are_neighbours(job, group, LARGEST) &&
           group->op_count >= LEAST_OPS_PER_STEP * steps * group->loaded.count &&
           group->blocking_count * 10 >= group->op_count * 8;
}

static void infer_collective_roles(Job *job)
{
    size_t world = job->ranks.count + job->missing.count;
    size_t in_use = 0;
    VEC_EACH (group, job->groups)
        in_use += group->op_count && group->members.count > 1;
    VEC_EACH (group, job->groups) {
        /* The default group carries the gradients if nothing else does. */
        if (in_use == 1 && group->role == ROLE_WORLD && group->op_count)
            group->role = ROLE_UNKNOWN;
        if (!group->op_count || (group->members.count < 2 && in_use &&
                                 (group->presence == MEMBERS_LOADED || !job->missing.count)))
            continue;
        if (group->has_all_to_all)
            infer_role(group, ROLE_EP);
        else if (looks_tensor_parallel(job, group) && !crosses_stages(job, group))
            infer_role(group, ROLE_TP);
        else if ((group->members.count == world ||
                  (job->missing.count && group->loaded.count == job->ranks.count)) &&
                 in_use > 1)
            infer_role(group, ROLE_WORLD);
        else
            infer_role(group, crosses_stages(job, group) ? ROLE_MODEL : ROLE_DP);
    }
}

/* Groups of one role are equally large, so where ranks are missing, a smaller one lacks some.
 * The largest are whole if the smaller ones have room for all that are missing. */
static void judge_unverified_groups(Job *job)
{
    size_t largest[ROLE_COUNT] = {0};
    size_t count[ROLE_COUNT] = {0};
    size_t members[ROLE_COUNT] = {0};
    VEC_EACH (group, job->groups) {
        largest[group->role] = group->members.count > largest[group->role] ? group->members.count
                                                                           : largest[group->role];
        count[group->role]++;
        members[group->role] += group->loaded.count;
    }
    VEC_EACH (group, job->groups) {
        if (group->presence != MEMBERS_UNVERIFIED)
            continue;
        bool smaller = group->members.count < largest[group->role];
        size_t holes = count[group->role] * largest[group->role] - members[group->role];
        group->presumed_whole = !job->missing.count || (!smaller && holes >= job->missing.count);
        while (!group->presumed_whole && group->members.count < largest[group->role] + !smaller) {
            VEC_PUSH(group->members, -1);
            group->presence = MEMBERS_MISSING;
        }
    }
}

static void find_replicas(Job *job)
{
    uint32_t *sets = sets_new(job->ranks.count);
    VEC_EACH (group, job->groups)
        if (group->role == ROLE_TP || group->role == ROLE_PP || group->role == ROLE_CP)
            join_members(sets, group);
    job->replica_count = 0;
    for (uint32_t i = 0; i < job->ranks.count; i++) {
        uint32_t root = sets_root(sets, i);
        job->ranks.items[i].replica =
            root == i ? (uint32_t)job->replica_count++ : job->ranks.items[root].replica;
    }
    free(sets);
}

/* Data parallelism joins replicas, so a group inside one only sums something over the model. */
static void correct_inferred_roles(Job *job)
{
    VEC_EACH (group, job->groups) {
        bool inside = group->role == ROLE_DP && group->role_inferred && group->loaded.count > 1;
        VEC_EACH (rank, group->loaded)
            inside &=
                job->ranks.items[*rank].replica == job->ranks.items[group->loaded.items[0]].replica;
        if (inside && job->replica_count > 1)
            group->role = ROLE_MODEL;
    }
}

void layout_find(Job *job)
{
    VEC_EACH (group, job->groups)
        if (group->has_point_to_point)
            infer_role(group, ROLE_PP);
    find_stages(job);
    job->stages = NEW(Indices, job->stage_count);
    for (uint32_t i = 0; i < job->ranks.count; i++)
        VEC_PUSH(job->stages[job->ranks.items[i].stage], i);
    infer_collective_roles(job);
    find_replicas(job);
    correct_inferred_roles(job);
    judge_unverified_groups(job);
}
