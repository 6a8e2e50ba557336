/* Going from view to view. Back retraces every step. */
#include "analysis/job/phases.h"
#include "ui/panes/app.h"
#include "ui/tables/proof.h"
#include "ui/tables/tables.h"

#include <stdarg.h>
#include <stdio.h>

enum { MOST_VIEWS = 32 };

void app_say(App *app, const char *format, ...)
{
    text_clear(&app->message);
    va_list arguments;
    va_start(arguments, format);
    text_vaddf(&app->message, format, arguments);
    va_end(arguments);
}

static bool build_pending(Task *task)
{
    App *app = task->app;
    app->pending.view = view_build(app->workspace, app->panes, app->workspace->job,
                                   &app->pending.spec, &task->progress, &task->error);
    return app->pending.view;
}

static void show_pending(Task *task)
{
    App *app = task->app;
    View *view = app->pending.view;
    View *below = app_view(app);
    app->pending.view = NULL;
    view->from_tab =
        app->pending.how == OPEN_INSTEAD ? below->from_tab : app->pending.how == OPEN_AS_TAB;
    if (app->pending.how == OPEN_INSTEAD || (view->from_tab && below->from_tab)) {
        view_free(below);
        app->views.count--;
    } else if (app->views.count == MOST_VIEWS) { /* each may hold a rank's detail */
        view_free(app->views.items[1]);
        memmove(app->views.items + 1, app->views.items + 2,
                (--app->views.count - 1) * sizeof(View *));
    }
    VEC_PUSH(app->views, view);
}

void app_open(App *app, ViewSpec spec, Opening how)
{
    /* The first row of the ranks is the one that the user would pick. */
    if (is_per_rank(spec.pane->table) && spec.scope.rank == NONE) {
        uint32_t selected = view_place(app->views.items[0]).rank;
        spec.scope.rank = selected == NONE ? 0 : selected;
    }
    view_free(app->pending.view);
    app->pending.view = NULL;
    spec.with_details = app->shows_details;
    app->pending.spec = spec;
    app->pending.how = how;
    task_start(&app->work, "Reading", build_pending, show_pending);
}

void app_show(App *app, PaneId pane)
{
    const View *view = app_view(app);
    Place place = view_place(view);
    Scope scope = view_row_scope(view);
    /* The rules belong to the whole view, not to the row that happens to be selected. */
    if (pane == PANE_RULES)
        scope = view->spec.scope;
    scope.ignores_baseline = true;
    ViewSpec spec = app_spec(app, pane, scope);
    if (place.op != NONE || view_is_on_comm_op(view))
        spec.seek = place;
    if (pane == PANE_OP) {
        spec.scope.op = place.op;
        spec.scope.comm_op = place.comm_op;
        spec.seek = NOWHERE;
    }
    app_open(app, spec, OPEN_ABOVE);
}

bool app_show_gap(App *app, Span gap)
{
    const View *view = app_view(app);
    ViewSpec spec = app_spec(app, PANE_FLAME, view_row_scope(view));
    spec.scope.period = gap;
    /* A table of several ranks holds no trace. The flame pane then says what is missing. */
    const DeviceTrace *trace = view->table->trace;
    bool has_calls = !trace || trace->identity.content & (HAS_RUNTIME_CALLS | HAS_FRAMEWORK);
    if (has_calls)
        app_open(app, spec, OPEN_ABOVE);
    return has_calls;
}

void app_show_tab(App *app, PaneId pane)
{
    const Scope *present = &app_view(app)->spec.origin;
    Scope scope = WHOLE_JOB;
    scope.rank = present->rank;
    scope.one_step = present->one_step;
    scope.step = present->step;
    if (pane != PANE_RANKS) {
        /* A tab is about the whole job, unless its pane can show only one rank. */
        ViewSpec spec = app_spec(
            app, pane,
            is_per_rank((*app->panes)[pane]->table) || pane == PANE_COMPARE ? scope : WHOLE_JOB);
        spec.origin = scope;
        spec.scope.figure = telling_metric(app->workspace);
        app_open(app, spec, OPEN_AS_TAB);
        return;
    }
    while (app->views.count > 1)
        app_back(app);
}

void app_back(App *app)
{
    if (app->views.count > 1)
        view_free(app->views.items[--app->views.count]);
}

void app_show_evidence(App *app, size_t straggler)
{
    ProofView proof = proof_view(app->workspace, straggler);
    ViewSpec spec = view_spec(pane_of(app->panes, proof.def), proof.scope);
    spec.sorting = proof.sorting;
    app_open(app, spec, OPEN_ABOVE);
}

static bool is_culprit(const App *app, uint32_t rank)
{
    return verdict_causes_of(app->workspace->verdict, &app->workspace->job->ranks.items[rank]) &
           ~(1U << CAUSE_NETWORK);
}

static ViewSpec spec_at_op(const App *app, const View *from, OpRef ref)
{
    const Job *job = view_job(from);
    const Digest *digest = job->ranks.items[ref.rank].digest;
    PaneId pane = from->spec.pane->id;
    if (!(digest->identity.content & HAS_OPS) || job_op_class(job, ref)->fused)
        pane = PANE_COMM;
    else if (pane != PANE_TIMELINE && pane != PANE_COMM)
        pane = PANE_OPS;
    Scope scope = WHOLE_JOB;
    scope.rank = ref.rank;
    scope.one_step = true;
    scope.step = digest->steps.items[job_op(job, ref)->step].step.id;
    ViewSpec spec = app_spec(app, pane, scope);
    spec.seek = (Place){.rank = ref.rank, .step = NONE, .op = NONE, .comm_op = ref.op};
    spec.span = from->spec.span;
    spec.stacked[spec.stacked_count++] = job->ranks.items[view_place(from).rank].id;
    return spec;
}

void app_follow_wait(App *app)
{
    const View *view = app_view(app);
    const Job *job = view_job(view);
    Place place = view_place(view);
    if (!view_is_on_comm_op(view)) {
        app_say(app, "Select a communication op first: w goes to the rank that it waited for.");
        return;
    }
    OpRef own = {place.rank, place.comm_op};
    OpRef waiter;
    OpRef late = op_follow_wait(job, own, &waiter);
    int32_t id = job->ranks.items[place.rank].id;
    Label wait = duration_text(op_peer_wait(job, waiter));
    if (!op_peer_wait(job, own) && is_culprit(app, own.rank)) {
        app_say(
            app,
            "Rank %d arrived last, and is the verdict's culprit: c compares it, i shows its gaps.",
            id);
    } else if (late.rank != NONE) {
        app_open(app, spec_at_op(app, view, late), OPEN_ABOVE);
        app_say(app, "Rank %d %swaited %s for this op of rank %d.", id,
                waiter.op == own.op ? "" : "arrived last, but had earlier ", wait.text,
                job->ranks.items[late.rank].id);
    } else if (op_waited_for(job, waiter) >= 0) {
        app_say(app, "Rank %d waited %s for rank %d, which is not in the capture.", id, wait.text,
                op_waited_for(job, waiter));
    } else if (job_exchange(job, own)->split != WAIT_EXACT) {
        app_say(
            app,
            "Whom rank %d waited for is unknown: members are missing, and its tasks name no peer.",
            id);
    } else {
        app_say(app, "Rank %d arrived last and had waited for no one: it was working or idle.", id);
    }
}
