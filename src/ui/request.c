#include "ui/request.h"

#include "ui/choices.h"

static bool find_finding(const Request *request, const Findings *findings, Scope *scope,
                         Error *error)
{
    for (uint32_t i = 0; i < findings->list.count; i++) {
        const Finding *finding = &findings->list.items[i];
        if (finding_name(finding) == intern(request->finding) ||
            !strcmp(rule_at(finding->rule)->id, request->finding)) {
            scope->finding = i;
            return true;
        }
    }
    Names names = {0};
    VEC_EACH (finding, findings->list)
        VEC_PUSH(names, finding_name(finding));
    error_set(error, "there is no finding '%.200s' here", request->finding);
    return offer_choices(error, &names);
}

static bool refuse_rank(const Job *job, const char *option, Error *error)
{
    RankList ids = {0};
    Text loaded = {0};
    VEC_EACH (rank, job->ranks)
        VEC_PUSH(ids, rank->id);
    text_add_ranks(&loaded, &ids);
    VEC_FREE(ids);
    return error_set(error, "--%s: no such rank in this capture; it has %s", option,
                     str_text(text_finish(&loaded)));
}

static bool has_any_rank(const Job *job, const Selection *ids)
{
    VEC_EACH (rank, job->ranks)
        if (selection_has(ids, rank->id))
            return true;
    return false;
}

static bool check_ranks(const Request *request, const Workspace *workspace, Error *error)
{
    const Job *job = workspace->job;
    if (!has_any_rank(job, &workspace->options.ranks))
        return refuse_rank(job, "rank", error);
    if (is_known(request->pane_rank) && job_find_rank(job, (int32_t)request->pane_rank) == NONE)
        return refuse_rank(job, "at", error);
    if (request->against == AGAINST_RANK && job_find_rank(job, request->other_rank) == NONE)
        return refuse_rank(job, "against", error);
    VEC_EACH (range, request->stack)
        if (!has_any_rank(job, &(Selection){range, 1, 1}))
            return refuse_rank(job, "stack", error);
    return true;
}

static bool refuse_step(const Job *job, const char *option, Error *error)
{
    bool marked = false;
    int64_t first = INT64_MAX;
    int64_t last = UNKNOWN;
    VEC_EACH (rank, job->ranks) {
        marked |= !!(rank->digest->identity.content & HAS_STEPS);
        VEC_EACH (step, rank->digest->steps) {
            bool offered = is_known(step->step.id) && is_counted(rank->digest, step);
            first = offered ? min64(first, step->step.id) : first;
            last = offered ? max64(last, step->step.id) : last;
        }
    }
    if (!marked)
        return error_set(error, "this capture marks no steps, so --%s cannot choose one", option);
    if (!is_known(last))
        return error_set(error, "no marked step of this capture holds any work");
    return error_set(error, "--%s: no such step in this capture; it has %lld to %lld", option,
                     (long long)first, (long long)last);
}

static bool check_steps(const Request *request, const Job *job, Error *error)
{
    if (!job->step_ids.count)
        return refuse_step(job, "step", error);
    bool found = !is_known(request->pane_step);
    VEC_EACH (rank, job->ranks)
        found = found || rank_find_step(rank, request->pane_step) != NONE;
    return found || refuse_step(job, "at", error);
}

static bool refuse_device(const Request *request, const Job *job, Error *error)
{
    Names devices = {0};
    VEC_EACH (rank, job->ranks)
        if (rank->id == request->pane_rank && rank->digest->identity.device >= 0)
            VEC_PUSH(devices, intern_format("%d", rank->digest->identity.device));
    error_set(error, "--at: rank %lld has no device %lld", (long long)request->pane_rank,
              (long long)request->pane_device);
    return offer_choices(error, &devices);
}

static bool is_asked_for(const Request *request, const Workspace *workspace, const Rank *rank)
{
    if (!is_known(request->pane_rank))
        return selection_has(&workspace->options.ranks, rank->id);
    return rank->id == request->pane_rank &&
           (!is_known(request->pane_device) ||
            rank->digest->identity.device == request->pane_device);
}

/* A selection of exactly one rank makes it the subject, as opening its row would. */
static bool find_rank(const Request *request, const Workspace *workspace, Scope *scope,
                      Error *error)
{
    const Job *job = workspace->job;
    size_t count = 0;
    VEC_EACH (rank, job->ranks)
        if (is_asked_for(request, workspace, rank))
            scope->rank = count++ ? scope->rank : rank_index(job, rank);
    if (!is_known(request->pane_rank) && (count > 1 || !workspace->options.ranks.count))
        scope->rank = NONE;
    return count || refuse_device(request, job, error);
}

static bool check_op(const Request *request, const Workspace *workspace, Error *error)
{
    if (request->op < 0)
        return true;
    int64_t max = 0;
    VEC_EACH (rank, workspace->job->ranks)
        if (is_asked_for(request, workspace, rank))
            max = max64(max, digest_op_count(rank->digest));
    if (!max)
        return error_set(error, "--op: %s", job_content_advice(workspace->job, HAS_OPS));
    return request->op < max || error_set(error, "there is no op %lld; choose from 0 to %lld",
                                          (long long)request->op, (long long)max - 1);
}

/* Frees the names. */
static bool check_name(const char *kind, const char *wanted, Names *names, Error *error)
{
    Str id = intern(wanted);
    bool found = false;
    VEC_EACH (name, *names)
        found |= id && *name == id;
    if (found) {
        VEC_FREE(*names);
        return true;
    }
    error_set(error, "there is no %s '%.200s' here", kind, wanted);
    return offer_choices(error, names);
}

/* A type that only the baseline has is a row of op-types too, and can be opened. */
static bool check_type(const char *type, const Workspace *workspace, Error *error)
{
    const Job *jobs[] = {workspace->job, workspace->baseline};
    Names types = {0};
    for (size_t i = 0; i < COUNT_OF(jobs) && jobs[i]; i++)
        VEC_EACH (rank, jobs[i]->ranks)
            VEC_EACH (total, rank->digest->totals)
                VEC_PUSH(types, total_label(total));
    return check_name("op type", type, &types, error);
}

static bool check_shapes(const char *shapes, const Job *job, Error *error)
{
    Names all = {0};
    VEC_EACH (rank, job->ranks)
        VEC_EACH (total, rank->digest->totals)
            if (total->shapes)
                VEC_PUSH(all, total->shapes);
    return check_name("kernel with the shapes", shapes, &all, error);
}

static bool check_group(const char *name, const Job *job, Error *error)
{
    Names groups = {0};
    VEC_EACH (group, job->groups)
        if (group->op_count)
            VEC_PUSH(groups, group->name);
    return check_name("group", name, &groups, error);
}

bool request_scope(const Request *request, const Workspace *workspace, Scope *scope, Error *error)
{
    const Job *job = workspace->job;
    *scope = (Scope){.op = request->op < 0 ? NONE : (uint32_t)request->op,
                     .comm_op = NONE,
                     .finding = NONE,
                     .type = intern(request->type),
                     .shapes = intern(request->shapes),
                     .period = request->period,
                     .group = intern(request->group),
                     .against = request->against,
                     .other_rank = request->other_rank,
                     .figure = request->figure};
    if (!check_steps(request, job, error) || !check_ranks(request, workspace, error))
        return false;
    scope->one_step = is_known(request->pane_step) ||
                      (workspace->options.steps.count && job->step_ids.count == 1);
    scope->step = is_known(request->pane_step) ? request->pane_step : job->step_ids.items[0];
    if (workspace->old_run && !workspace->baseline && request->table)
        return error_set(error, "a saved report is a baseline only for `report`, `diff` and the "
                                "first screen; give the old capture");
    return find_rank(request, workspace, scope, error) && check_op(request, workspace, error) &&
           (!request->type || check_type(request->type, workspace, error)) &&
           (!request->shapes || check_shapes(request->shapes, job, error)) &&
           (!request->group || check_group(request->group, job, error)) &&
           (!request->finding || find_finding(request, workspace->findings, scope, error));
}
