#include "model/capture.h"

#include "base/key_index.h"
#include "base/sort.h"

/* Hosts' clocks may be a whole time zone apart, but no further. */
#define LONGEST_SKEW (SECOND * 27 * 3600)

ReadStatus file_read(const File *file, const ReadRequest *request, Profile **profile, Error *error)
{
    ReadStatus status = profile_read(file->source, request, profile, error);
    if (same_fingerprint(file->fingerprint, source_fingerprint(file->source)))
        return status;
    if (status == READ_OK)
        profile_free(*profile);
    *profile = NULL;
    fail(error, "still being written (it changed while open); wait, then open it again");
    return READ_FAILED;
}

typedef struct {
    int64_t start, end;
    int64_t first_step, last_step; /* UNKNOWN without markers */
    uint32_t owner;                /* numbers the distinct ranks */
    int64_t order;                 /* scratch */
    File *file;
} Member;

typedef struct {
    VEC(Member) members;
    uint32_t *seen; /* per owner; zero between uses */
    Captures *captures;
} Separation;

static Member describe(File *file, KeyIndex *owners)
{
    const Digest *digest = file->digests.items;
    const Identity *identity = &digest->identity;
    /* Files with no rank are told apart by the device that they ran on. */
    int64_t owner[] = {identity->rank, 0, 0, identity->device};
    if (identity->rank < 0) {
        owner[1] = identity->host_id;
        owner[2] = identity->host;
    } else {
        owner[3] = 0;
    }
    Member member = {digest->origin,
                     UNKNOWN,
                     UNKNOWN,
                     UNKNOWN,
                     key_index_add(owners, owner, sizeof owner),
                     0,
                     file};
    VEC_EACH (step, digest->steps) {
        member.end = max64(member.end, step->device_end);
        if (!known(member.first_step))
            member.first_step = step->step.id;
        member.last_step = max64(member.last_step, step->step.id);
    }
    return member;
}

/* How many files each rank has, if all have the same number; 0 otherwise. Numbers each rank's
 * files in `order`. */
static uint32_t files_per_rank(Separation *separation, Member *members, size_t count)
{
    for (size_t i = 0; i < count; i++)
        members[i].order = separation->seen[members[i].owner]++;
    uint32_t common = separation->seen[members->owner];
    for (size_t i = 0; i < count; i++)
        if (separation->seen[members[i].owner] != common)
            common = 0;
    for (size_t i = 0; i < count; i++)
        separation->seen[members[i].owner] = 0;
    return common;
}

static void add_capture(Separation *separation, const Member *members, size_t count)
{
    for (size_t i = 0; i < count; i++)
        members[i].file->capture = (uint32_t)separation->captures->count;
    VEC_PUSH(*separation->captures, (Capture){members[count / 2].start, count});
}

static int64_t pause_before(const Member *member)
{
    return known(member[-1].start) ? member->start - member[-1].start : 0;
}

/* Splits files that cover the same steps, sorted by start, until no rank appears twice. */
static void split_by_time(Separation *separation, Member *members, size_t count)
{
    while (count) {
        uint32_t each = files_per_rank(separation, members, count);
        size_t cut = 1;
        for (size_t i = 2; i < count; i++)
            if (pause_before(&members[i]) > pause_before(&members[cut]))
                cut = i;
        if (count == 1 || (each && pause_before(&members[cut]) < LONGEST_SKEW)) {
            each = each ? each : 1;
            /* Every rank took part in every run, so its nth file is of the nth run on any clock. */
            SORT_BY(members, count, order);
            for (size_t first = 0; first < count; first += count / each)
                add_capture(separation, members + first, count / each);
            return;
        }
        /* Recursing into the shorter side keeps the depth logarithmic. */
        bool head_shorter = cut <= count / 2;
        split_by_time(separation, head_shorter ? members : members + cut,
                      head_shorter ? cut : count - cut);
        members += head_shorter ? cut : 0;
        count = head_shorter ? count - cut : cut;
    }
}

/* The end of the first group of files, sorted by first step, whose steps overlap. */
static size_t end_of_same_steps(const Member *members, size_t count)
{
    int64_t last_step = members->last_step;
    size_t end = 1;
    for (; end < count && members[end].first_step <= last_step; end++)
        last_step = max64(last_step, members[end].last_step);
    return end;
}

static bool run_at_once(const Member *members, size_t count)
{
    int64_t latest_start = INT64_MIN;
    int64_t earliest_end = INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        latest_start = max64(latest_start, members[i].start);
        earliest_end = min64(earliest_end, members[i].end);
    }
    return latest_start <= earliest_end;
}

static void split(Separation *separation)
{
    Member *members = separation->members.items;
    size_t count = separation->members.count;
    if (files_per_rank(separation, members, count) == 1 && run_at_once(members, count)) {
        add_capture(separation, members, count);
        return;
    }
    /* A rank that marks no steps, where no rank repeats, is taken to be part of the same run. */
    SORT_BY(members, count, first_step);
    size_t marked = FIRST_FROM(members, count, first_step, UNKNOWN + 1);
    if (marked < count && files_per_rank(separation, members, count) == 1)
        for (size_t i = 0; i < marked; i++)
            members[i].first_step = members[i].last_step = members[marked].first_step;
    for (size_t first = 0; first < count;) {
        size_t length = end_of_same_steps(members + first, count - first);
        SORT_BY(members + first, length, start);
        split_by_time(separation, members + first, length);
        first += length;
    }
}

static void order_newest_first(File *files, size_t count, Captures *captures)
{
    SortKey *order = NEW(SortKey, captures->count);
    Capture *unordered = xmemdup(captures->items, captures->count, sizeof *unordered);
    uint32_t *position = NEW(uint32_t, captures->count);
    for (size_t i = 0; i < captures->count; i++)
        order[i] = (SortKey){unordered[i].start, i};
    sort_keys(order, captures->count);
    for (uint32_t i = 0; i < captures->count; i++) {
        size_t index = order[captures->count - 1 - i].index;
        captures->items[i] = unordered[index];
        position[index] = i;
    }
    for (size_t i = 0; i < count; i++)
        if (files[i].capture != NONE)
            files[i].capture = position[files[i].capture];
    free(order);
    free(unordered);
    free(position);
}

static void collect_members(Separation *separation, File *files, size_t count)
{
    KeyIndex owners = {0};
    KeyIndex runs = {0};
    /* Main files go first, so that a summary of the same run is the duplicate. */
    for (int summaries = 0; summaries < 2; summaries++) {
        for (File *file = files; file < files + count; file++) {
            if (file->status != FILE_READ ||
                summaries == !!(file->digests.items->identity.content & HAS_OPS))
                continue;
            Member member = describe(file, &owners);
            const Communication *comm = &file->digests.items->comm;
            int64_t moment =
                comm->ops.count ? comm->ops.items->start / (10 * MILLISECOND) : member.start;
            int64_t run[] = {member.owner, member.first_step, moment};
            if (known(moment) && key_index_find(&runs, run, sizeof run) != NONE) {
                file->status = FILE_DUPLICATE;
                continue;
            }
            key_index_add(&runs, run, sizeof run);
            VEC_PUSH(separation->members, member);
        }
    }
    separation->seen = NEW(uint32_t, owners.count);
    key_index_free(&owners);
    key_index_free(&runs);
}

void captures_separate(File *files, size_t count, Captures *captures)
{
    Separation separation = {.captures = captures};
    collect_members(&separation, files, count);
    VEC_SORT_BY(separation.members, start);
    if (separation.members.count)
        split(&separation);
    order_newest_first(files, count, captures);
    free(separation.seen);
    VEC_FREE(separation.members);
}
