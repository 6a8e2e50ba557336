#include "ui/request.h"

Str finding_name(const Finding *finding)
{
    return intern_format("%s%s%s", rule_at(finding->rule)->id, finding->subject ? ":" : "",
                         str_text(finding->subject));
}

static bool find_finding(const Request *request, const Advice *advice, Scope *scope, Error *error)
{
    for (uint32_t i = 0; i < advice->findings.count; i++) {
        const Finding *finding = &advice->findings.items[i];
        if (finding_name(finding) == intern(request->finding) ||
            !strcmp(rule_at(finding->rule)->id, request->finding)) {
            scope->finding = i;
            return true;
        }
    }
    return fail(error, "there is no finding '%s' here", request->finding);
}

/* A selection of exactly one rank makes it the subject, as opening its row would. */
static bool find_rank(const Request *request, const Workspace *workspace, Scope *scope,
                      Error *error)
{
    const Job *job = workspace->job;
    bool named = known(request->pane_rank);
    size_t count = 0;
    VEC_EACH (rank, job->ranks) {
        if (named ? rank->id == request->pane_rank &&
                        (!known(request->pane_device) ||
                         rank->digest->identity.device == request->pane_device)
                  : selection_has(&workspace->options.ranks, rank->id))
            scope->rank = count++ ? scope->rank : rank_index(job, rank);
    }
    if (!named && (count > 1 || !workspace->options.ranks.count))
        scope->rank = NONE;
    if (count)
        return true;
    RankList ids = {0};
    Text loaded = {0};
    VEC_EACH (rank, job->ranks)
        VEC_PUSH(ids, rank->id);
    text_add_ranks(&loaded, &ids);
    VEC_FREE(ids);
    return fail(error, "no such rank in this capture; it has %s", str_text(text_finish(&loaded)));
}

bool request_scope(const Request *request, const Workspace *workspace, Scope *scope, Error *error)
{
    const Job *job = workspace->job;
    *scope = (Scope){.op = request->op < 0 ? NONE : (uint32_t)request->op,
                     .comm_op = NONE,
                     .finding = NONE,
                     .type = intern(request->type),
                     .group = intern(request->group),
                     .against = request->against,
                     .other_rank = request->other_rank,
                     .figure = request->figure};
    if (!job->step_ids.count) {
        const Digest *digest = job->ranks.items->digest;
        if (!(digest->identity.content & HAS_STEPS))
            return fail(error, "this capture marks no steps, so --step cannot choose one");
        int64_t first = INT64_MAX;
        int64_t last = UNKNOWN;
        VEC_EACH (step, digest->steps) {
            first = is_counted(digest, step) ? min64(first, step->step.id) : first;
            last = is_counted(digest, step) ? max64(last, step->step.id) : last;
        }
        if (!known(last))
            return fail(error, "no marked step of this capture holds any work");
        return fail(error, "no such step in this capture; it has %lld to %lld", (long long)first,
                    (long long)last);
    }
    scope->one_step =
        known(request->pane_step) || (workspace->options.steps.count && job->step_ids.count == 1);
    scope->step = known(request->pane_step) ? request->pane_step : job->step_ids.items[0];
    return find_rank(request, workspace, scope, error) &&
           (!request->finding || find_finding(request, workspace->advice, scope, error));
}
