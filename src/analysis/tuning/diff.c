#include "analysis/tuning/diff.h"

#include <math.h>

/* Shares of the step. A smaller finding comes and goes by chance; a smaller rise is no news. */
static const double least_finding = 0.005, least_rise = 0.01;

/* Student's t, which chance exceeds in one of forty cases. */
static double critical_t(double freedom)
{
    static const double values[] = {12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23};
    size_t index = (size_t)fmin(fmax(1, round(freedom)), 1e6) - 1;
    return index < COUNT_OF(values) ? values[index] : 1.96 + 2.7 / freedom;
}

/* Steps that are slow in both runs, such as a first one, are no noise between the runs. */
static double paired_noise(const Timing *old, const Timing *new)
{
    size_t count = old->values.count;
    if (count < 2 || count != new->values.count)
        return NAN;
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        double difference = new->values.items[i] - old->values.items[i];
        sum += difference;
        squares += difference * difference;
    }
    double freedom = (double)(count - 1);
    return critical_t(freedom) *
           sqrt(fmax(0, squares - sum * sum / (double)count) / freedom / (double)count);
}

/* Both runs are taken to vary alike, so that one with a single step borrows the other's spread. */
static double noise_between(const Timing *old, const Timing *new)
{
    double freedom = old->count + new->count - 2;
    double squares = (old->count > 1 ? (old->count - 1) * old->deviation * old->deviation : 0) +
                     (new->count > 1 ? (new->count - 1) * new->deviation *new->deviation : 0);
    if (!(freedom >= 1))
        return NAN;
    return fmin(critical_t(freedom) * sqrt(squares / freedom * (1 / old->count + 1 / new->count)),
                paired_noise(old, new));
}

static int causes_first(const void *a, const void *b, void *sign)
{
    const ItemChange *first = a;
    const ItemChange *second = b;
    if (first->is_consequence != second->is_consequence)
        return first->is_consequence ? 1 : -1;
    if (first->delta != second->delta)
        return (first->delta > second->delta ? -1 : 1) * *(const int *)sign;
    return strcmp(str_text(first->name), str_text(second->name));
}

static ItemChange change_of(const RunItem *old, const RunItem *new)
{
    double wait = new->wait - old->wait;
    return (ItemChange){.name = new->name ? new->name : old->name,
                        .old_time = rounded(old->time),
                        .new_time = rounded(new->time),
                        .delta = rounded(new->time) - rounded(old->time),
                        .old_count = old->count,
                        .new_count = new->count,
                        .is_consequence = fabs(wait) > fabs(new->time - old->time - wait)};
}

/* `shared` becomes the larger of the two runs' shares of time that lie in items of both. */
static ItemChanges compare_items(const RunItems *old, const RunItems *new, int sign, double *shared)
{
    ItemChanges changes = {0};
    IdMap places = {0};
    bool *matched = NEW(bool, old->count);
    double common[2] = {0};
    double whole[2] = {0};
    for (size_t i = 0; i < old->count; i++) {
        id_map_put(&places, old->items[i].name, (int64_t)i);
        whole[0] += old->items[i].time - old->items[i].wait;
    }
    VEC_EACH (item, *new) {
        uint32_t at = id_map_index(&places, item->name);
        whole[1] += item->time - item->wait;
        VEC_PUSH(changes, change_of(at == NONE ? &(RunItem){0} : &old->items[at], item));
        if (at == NONE)
            continue;
        matched[at] = true;
        common[0] += old->items[at].time - old->items[at].wait;
        common[1] += item->time - item->wait;
    }
    for (size_t i = 0; i < old->count; i++)
        if (!matched[i])
            VEC_PUSH(changes, change_of(&old->items[i], &(RunItem){0}));
    if (changes.count)
        qsort_r(changes.items, changes.count, sizeof *changes.items, causes_first, &sign);
    *shared = fmax(common[0] / whole[0], common[1] / whole[1]);
    id_map_free(&places);
    free(matched);
    return changes;
}

static const RunFinding *finding_in(const RunSummary *run, Str name)
{
    VEC_EACH (finding, run->findings)
        if (finding->name == name)
            return finding;
    return NULL;
}

/* Whether the rule behind a finding had its data in a run. */
static bool was_checked(const RunSummary *run, Str finding)
{
    Str rule = intern_bytes(str_text(finding), strcspn(str_text(finding), ":"));
    VEC_EACH (other, run->rules_run)
        if (*other == rule)
            return true;
    return false;
}

static void add_finding(RunDiff *diff, const char *status, const RunFinding *old,
                        const RunFinding *new)
{
    const RunFinding *shown = new ? new : old;
    if (!(shown->cost < least_finding * (double)diff->old_time))
        VEC_PUSH(diff->findings, (FindingChange){.name = shown->name,
                                                 .status = intern(status),
                                                 .summary = shown->summary,
                                                 .old_cost = old ? rounded(old->cost) : UNKNOWN,
                                                 .new_cost = new ? rounded(new->cost) : UNKNOWN});
}

static void compare_findings(const RunSummary *old, const RunSummary *new, RunDiff *diff)
{
    VEC_EACH (finding, new->findings) {
        const RunFinding *before = finding_in(old, finding->name);
        if (!before && was_checked(old, finding->name))
            add_finding(diff, "new", NULL, finding);
        else if (before && finding->cost - before->cost >
                               fmax(least_rise * (double)diff->old_time, before->cost / 10))
            add_finding(diff, "worse", before, finding);
    }
    VEC_EACH (finding, old->findings)
        if (!finding_in(new, finding->name) && was_checked(new, finding->name))
            add_finding(diff, "fixed", finding, NULL);
}

static void add_notes(const RunSummary *old, const RunSummary *new, RunDiff *diff)
{
    if (old->layout != new->layout)
        VEC_PUSH(diff->notes, intern_format("The layout changed from %s to %s.",
                                            str_text(old->layout), str_text(new->layout)));
    if (old->chip && new->chip && old->chip != new->chip)
        VEC_PUSH(diff->notes, intern_format("The chip changed from %s to %s.", str_text(old->chip),
                                            str_text(new->chip)));
    if (fabs(new->peak_memory / old->peak_memory - 1) >= least_rise)
        VEC_PUSH(diff->notes, intern_format("Peak memory changed from %s to %s.",
                                            bytes_text(rounded(old->peak_memory)).text,
                                            bytes_text(rounded(new->peak_memory)).text));
    if (diff->unit == UNIT_CALL) {
        VEC_PUSH(diff->notes,
                 intern_format("The old kernel is %s.",
                               str_text(old->kernel_facts ? old->kernel_facts : old->kernel)));
        VEC_PUSH(diff->notes,
                 intern_format("The new kernel is %s.",
                               str_text(new->kernel_facts ? new->kernel_facts : new->kernel)));
    }
    if (!is_known(diff->noise))
        VEC_PUSH(diff->notes, intern_format("Each run has only one %s, so the noise is unknown.",
                                            diff_unit_name(diff->unit)));
}

static bool choose_unit(const RunSummary *old, const RunSummary *new, DiffUnit *unit, Error *error)
{
    static const double same_work = 0.01;
    if (!(old->steps.mean > 0) || !(new->steps.mean > 0))
        return error_set(error, "the %s run has no step that holds any work",
                         old->steps.mean > 0 ? "new" : "old");
    *unit = old->kernel && new->kernel ? UNIT_CALL : old->has_steps ? UNIT_STEP : UNIT_CAPTURE;
    if (*unit != UNIT_CALL && old->has_steps != new->has_steps)
        return error_set(error, "only the %s run has steps; mark the steps in both",
                         old->has_steps ? "old" : "new");
    if (*unit == UNIT_CAPTURE && !(fabs(new->kernel_count / old->kernel_count - 1) <= same_work))
        return error_set(error,
                         "neither run has steps, and they do not hold the same work (%.0f and %.0f "
                         "ops on a rank); mark the steps in both",
                         old->kernel_count, new->kernel_count);
    return true;
}

static bool compare_work(const RunSummary *old, const RunSummary *new, RunDiff *diff, Error *error)
{
    int sign = diff->new_time < diff->old_time ? -1 : 1;
    double shared = 0;
    diff->parts = compare_items(&old->parts, &new->parts, sign, &shared);
    compare_findings(old, new, diff);
    if (!old->op_types.count || !new->op_types.count)
        return true;
    bool by_family = old->platform != new->platform || old->has_types != new->has_types;
    diff->op_types = compare_items(by_family ? &old->families : &old->op_types,
                                   by_family ? &new->families : &new->op_types, sign, &shared);
    return by_family || !(shared < 0.5) ||
           error_set(error,
                     "they seem to be different programs: at most %s of their op time is in op "
                     "types that both have",
                     percent_text(shared).text);
}

bool run_diff(const RunSummary *old, const RunSummary *new, RunDiff *diff, Error *error)
{
    *diff = (RunDiff){0};
    if (!choose_unit(old, new, &diff->unit, error))
        return false;
    const Timing *before = diff->unit == UNIT_CALL ? &old->calls : &old->steps;
    const Timing *after = diff->unit == UNIT_CALL ? &new->calls : &new->steps;
    diff->old_time = rounded(before->mean);
    diff->new_time = rounded(after->mean);
    if (diff->old_time <= 0 || diff->new_time <= 0)
        return error_set(error, "one of them has no time that can be measured");
    diff->change = ratio_of(diff->new_time - diff->old_time, diff->old_time);
    diff->noise = rounded(noise_between(before, after));
    add_notes(old, new, diff);
    if (diff->unit != UNIT_CALL)
        return compare_work(old, new, diff, error);
    VEC_PUSH(diff->op_types,
             change_of(&(RunItem){.time = before->mean, .count = 1},
                       &(RunItem){.name = new->kernel, .time = after->mean, .count = 1}));
    return true;
}

void run_diff_free(RunDiff *diff)
{
    VEC_FREE(diff->parts);
    VEC_FREE(diff->op_types);
    VEC_FREE(diff->findings);
    VEC_FREE(diff->notes);
}

bool diff_regressed(const RunDiff *diff, double limit)
{
    return diff->change > limit && diff->new_time - diff->old_time > diff->noise;
}

const char *diff_unit_name(DiffUnit unit)
{
    static const char *const names[] = {
        [UNIT_STEP] = "step", [UNIT_CALL] = "call", [UNIT_CAPTURE] = "capture"};
    return names[unit];
}

void diff_headline(const RunDiff *diff, Text *text)
{
    int64_t delta = diff->new_time - diff->old_time;
    text_addf(text, "%s %s takes %s, against %s before", diff->unit == UNIT_CAPTURE ? "The" : "A",
              diff_unit_name(diff->unit), duration_text(diff->new_time).text,
              duration_text(diff->old_time).text);
    if (delta)
        text_addf(text, ": %s %s", percent_text(fabs(diff->change)).text,
                  delta > 0 ? "slower" : "faster");
    if (delta && abs64(delta) <= diff->noise)
        text_addf(text, ", which is within the noise of %s", duration_text(diff->noise).text);
    text_add(text, ".");
    const ItemChange *largest = NULL;
    VEC_EACH (part, diff->parts)
        if (abs64(delta) > max64(0, diff->noise) &&
            ratio_of(part->delta, delta) > (largest ? ratio_of(largest->delta, delta) : 0))
            largest = part;
    if (largest)
        text_addf(text, " The largest part is %s%s, with %s %s.",
                  largest->is_consequence ? "waiting for " : "",
                  largest->is_consequence && largest->name == intern("bubble")
                      ? "other stages"
                      : str_text(largest->name),
                  duration_text(abs64(largest->delta)).text, delta > 0 ? "more" : "less");
    const FindingChange *first = diff->findings.items; /* the new run's come first, by cost */
    if (largest && delta > 0 && first &&
        ratio_of(first->new_cost - max64(0, first->old_cost), delta) >= 0.5 &&
        is_known(first->new_cost))
        text_addf(text, " The finding %s is %s.", str_text(first->name), str_text(first->status));
}
