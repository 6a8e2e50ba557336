#include "analysis/job/layout_words.h"

void job_describe_size(const Job *job, Text *text)
{
    if (job->missing.count)
        text_addf(text, "%zu of %s%zu ranks", job->ranks.count, job->size_exact ? "" : "at least ",
                  job->ranks.count + job->missing.count);
    else
        text_addf(text, "%zu rank%s", job->ranks.count, plural(job->ranks.count));
}

typedef struct {
    size_t size;
    bool exact, inferred;
} Dimension;

static Dimension dimension_of(const Job *job, GroupRole role)
{
    Dimension dimension = {.size = 1, .exact = true};
    VEC_EACH (group, job->groups) {
        /* A dense job lists expert groups too. */
        if (group->role != role || group->compound || group->members.count < dimension.size ||
            (role == ROLE_EP && !group->op_count) ||
            (group->members.count == dimension.size && group->role_inferred && dimension.size > 1))
            continue;
        dimension =
            (Dimension){.size = group->members.count,
                        .exact = group->size_exact || (job->size_exact && !job->missing.count),
                        .inferred = group->role_inferred};
    }
    if (role == ROLE_PP && job->stage_count > dimension.size)
        dimension = (Dimension){.size = job->stage_count,
                                .exact = !job->missing.count && job->size_exact,
                                .inferred = true};
    return dimension;
}

void job_describe_layout(const Job *job, const char *separator, Text *text)
{
    static const GroupRole roles[] = {ROLE_TP, ROLE_CP, ROLE_EP, ROLE_PP, ROLE_DP};
    bool inferred = false;
    bool any = false;
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        Dimension dimension = dimension_of(job, roles[i]);
        if (dimension.size < 2)
            continue;
        text_addf(text, "%s%s%s%zu", any ? " " : separator, role_name(roles[i]),
                  dimension.exact ? "" : " at least ", dimension.size);
        inferred |= dimension.inferred;
        any = true;
    }
    text_add(text, inferred ? " (inferred)" : "");
}
