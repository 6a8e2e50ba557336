#include "analysis/job.h"

#include "analysis/blame/blame.h"
#include "analysis/sync/sync.h"
#include "base/key_index.h"
#include "base/sort.h"

#include <math.h>

static int compare_ranks(const void *a, const void *b)
{
    const Rank *first = a;
    const Rank *second = b;
    const Identity *one = &first->digest->identity;
    const Identity *other = &second->digest->identity;
    if (first->id != second->id) /* unknown ids go last */
        return (uint32_t)first->id < (uint32_t)second->id ? -1 : 1;
    int by_host = strverscmp(str_text(one->host_id), str_text(other->host_id));
    by_host = by_host ? by_host : strverscmp(str_text(one->host), str_text(other->host));
    if (by_host || one->device != other->device)
        return by_host ? by_host : one->device < other->device ? -1 : 1;
    return (first->file > second->file) - (first->file < second->file);
}

static void add_file(Job *job, const File *file)
{
    for (uint32_t i = 0; i < file->digests.count; i++) {
        const Digest *digest = &file->digests.items[i];
        VEC_PUSH(job->ranks,
                 (Rank){.digest = digest, .file = file, .trace = i, .id = digest->identity.rank});
    }
}

/* Ranks with no id are numbered by host and device, after the others. */
static void order_ranks(Job *job)
{
    if (job->ranks.count)
        qsort(job->ranks.items, job->ranks.count, sizeof(Rank), compare_ranks);
    KeyIndex hosts = {0};
    for (uint32_t i = 0; i < job->ranks.count; i++) {
        Rank *rank = &job->ranks.items[i];
        const Identity *identity = &rank->digest->identity;
        rank->id_guessed = rank->id < 0;
        if (rank->id_guessed)
            rank->id = i ? rank[-1].id + 1 : 0;
        Str key[] = {identity->host_id, identity->host};
        rank->host = key_index_add(&hosts, key, sizeof key);
        if (rank->host == job->hosts.count)
            VEC_PUSH(job->hosts, (HostMachine){.name = identity->host});
        VEC_PUSH(job->hosts.items[rank->host].ranks, i);
        rank->clock = i;
        rank->first_op = (uint32_t)job->op_count;
        rank->first_beat = (uint32_t)job->beat_count;
        job->op_count += rank->digest->comm.ops.count;
        job->beat_count += rank->digest->beats.count;
    }
    key_index_free(&hosts);
}

static bool is_chosen(const Rank *rank, const StepDigest *step, const Selection *steps)
{
    return is_counted(rank->digest, step) && selection_has(steps, step->step.id);
}

static void list_step_ids(Job *job, const Selection *steps)
{
    VEC_EACH (rank, job->ranks)
        VEC_EACH (step, rank->digest->steps)
            if (is_chosen(rank, step, steps))
                VEC_PUSH(job->step_ids, step->step.id);
    sort_records(job->step_ids.items, job->step_ids.count, sizeof(int64_t), 0);
    size_t kept = 0;
    VEC_EACH (id, job->step_ids)
        if (!kept || *id != job->step_ids.items[kept - 1])
            job->step_ids.items[kept++] = *id;
    job->step_ids.count = kept;
}

static void add_steps(Job *job, const Selection *steps)
{
    list_step_ids(job, steps);
    VEC_EACH (rank, job->ranks) {
        rank->first_step = (uint32_t)job->steps.count;
        VEC_EACH (step, rank->digest->steps) {
            size_t slot = lower_bound(job->step_ids.items, job->step_ids.count, sizeof(int64_t), 0,
                                      step->step.id);
            double compute = 0;
            double idle = 0;
            for (uint32_t i = step->first_beat; i < step->first_beat + step->beat_count; i++) {
                compute += (double)rank->digest->beats.items[i].compute;
                idle += (double)rank->digest->beats.items[i].idle;
            }
            VEC_PUSH(job->steps,
                     (RankStep){step->time, is_chosen(rank, step, steps) ? (uint32_t)slot : NONE,
                                rounded(compute), rounded(idle), 0});
        }
    }
}

static void take_means(Job *job)
{
    VEC_EACH (rank, job->ranks) {
        for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
            int64_t sum = 0;
            int64_t count = 0;
            for (size_t i = 0; i < rank->digest->steps.count; i++) {
                const RankStep *step = job_step(job, rank, i);
                if (step->slot != NONE && known(step->time.of[figure])) {
                    sum += step->time.of[figure];
                    count++;
                }
            }
            rank->mean.of[figure] = count ? (sum + count / 2) / count : UNKNOWN;
        }
    }
}

/* A host that runs ahead closes its steps early, so a step is as long as the device takes if
 * that is longer. */
static int64_t rank_step_time(const Job *job, const Rank *rank)
{
    int64_t on_device = 0;
    int64_t count = 0;
    for (size_t i = 0; i < rank->digest->steps.count; i++) {
        if (job_step(job, rank, i)->slot != NONE) {
            on_device += device_step_length(rank->digest, i);
            count++;
        }
    }
    return max64(rank->mean.of[FIGURE_STEP], count ? on_device / count : UNKNOWN);
}

static void find_step_time(Job *job)
{
    int64_t sum = 0;
    int64_t count = 0;
    VEC_EACH (rank, job->ranks) {
        int64_t time = rank_step_time(job, rank);
        sum += max64(0, time);
        count += time > 0;
    }
    job->step_time = count ? sum / count : UNKNOWN;
}

static void begin(Job *job, const Selection *steps)
{
    job->stage_count = job->replica_count = 1;
    job->matched_share = job->replay_error = NAN;
    order_ranks(job);
    add_steps(job, steps);
    take_means(job);
    find_step_time(job);
}

Job *job_preview(const File *files, size_t file_count)
{
    Job *job = NEW(Job, 1);
    for (size_t i = 0; i < file_count; i++)
        if (files[i].status == FILE_READ)
            add_file(job, &files[i]);
    begin(job, NULL);
    return job;
}

Job *job_build(const File *files, size_t file_count, uint32_t capture, const Selection *steps)
{
    Job *job = NEW(Job, 1);
    for (size_t i = 0; i < file_count; i++)
        if (files[i].capture == capture)
            add_file(job, &files[i]);
    begin(job, steps);
    groups_find(job);
    layout_find(job);
    matches_find(job);
    waits_split(job);
    blame(job);
    if (!job->stragglers.count && job->op_count && job->step_ids.count)
        job->doubted_wait = outside_doubted_wait(job);
    take_means(job);
    return job;
}

void job_free(Job *job)
{
    if (!job)
        return;
    VEC_EACH (host, job->hosts)
        VEC_FREE(host->ranks);
    VEC_EACH (group, job->groups) {
        VEC_FREE(group->members);
        VEC_FREE(group->loaded);
    }
    VEC_EACH (straggler, job->stragglers)
        VEC_FREE(straggler->ranks);
    VEC_FREE(job->ranks);
    VEC_FREE(job->hosts);
    VEC_FREE(job->step_ids);
    VEC_FREE(job->steps);
    VEC_FREE(job->missing);
    VEC_FREE(job->groups);
    VEC_FREE(job->group_of);
    VEC_FREE(job->matches);
    VEC_FREE(job->members);
    VEC_FREE(job->replay_order);
    VEC_FREE(job->path);
    VEC_FREE(job->stragglers);
    for (size_t i = 0; job->stages && i < job->stage_count; i++)
        VEC_FREE(job->stages[i]);
    free(job->stages);
    free(job->match_of);
    free(job);
}

uint32_t job_find_rank(const Job *job, int32_t id)
{
    size_t low = 0;
    for (size_t high = job->ranks.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (job->ranks.items[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < job->ranks.count && job->ranks.items[low].id == id ? (uint32_t)low : NONE;
}

uint32_t rank_find_step(const Rank *rank, int64_t id)
{
    for (uint32_t i = 0; i < rank->digest->steps.count; i++)
        if (rank->digest->steps.items[i].step.id == id)
            return i;
    return NONE;
}

unsigned job_causes_of(const Job *job, const Rank *rank)
{
    unsigned causes = 0;
    VEC_EACH (straggler, job->stragglers)
        if (rank_list_has(&straggler->ranks, rank->id))
            causes |= 1U << straggler->cause;
    return causes;
}

bool job_has(const Job *job, uint32_t content)
{
    VEC_EACH (rank, job->ranks)
        if ((rank->digest->identity.content & content) != content)
            return false;
    return true;
}
