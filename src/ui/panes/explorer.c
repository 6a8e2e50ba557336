/* The main loop. */
#include "ui/panes/explorer.h"

#include "ui/output/safe_text.h"
#include "ui/panes/app.h"
#include "ui/panes/pane_list.h"

#include <stdio.h>

/* A view that is ready within a frame appears without a "loading" frame before it. */
enum { FRAME_MILLISECONDS = 12, PROGRESS_MILLISECONDS = 100 };

static Panes panes = {
    [PANE_RANKS] = &ranks_pane,
    [PANE_STEPS] = &steps_pane,
    [PANE_HEATMAP] = &heatmap_pane,
    [PANE_OPS] = &ops_pane,
    [PANE_OP_TYPES] = &op_types_pane,
    [PANE_OP] = &op_pane,
    [PANE_TIMELINE] = &timeline_pane,
    [PANE_COMM] = &comm_pane,
    [PANE_GROUPS] = &groups_pane,
    [PANE_LINKS] = &links_pane,
    [PANE_HOSTS] = &hosts_pane,
    [PANE_PATH] = &path_pane,
    [PANE_PATH_RANKS] = &path_ranks_pane,
    [PANE_GAPS] = &gaps_pane,
    [PANE_FLAME] = &flame_pane,
    [PANE_COMPARE] = &compare_pane,
    [PANE_HOST_CALLS] = &host_calls_pane,
    [PANE_MODULES] = &modules_pane,
    [PANE_MEMORY] = &memory_pane,
    [PANE_COMMUNICATORS] = &communicators_pane,
    [PANE_TREE] = &tree_pane,
    [PANE_CLOCK] = &clock_pane,
    [PANE_STRAGGLERS] = &stragglers_pane,
    [PANE_FINDINGS] = &findings_pane,
    [PANE_RULES] = &rules_pane,
    [PANE_CAPTURE] = &capture_pane,
    [PANE_KERNELS] = &kernels_pane,
    [PANE_EFFICIENCY] = &efficiency_pane,
    [PANE_PIPELINE] = &pipeline_pane,
    [PANE_EXPERTS] = &experts_pane,
    [PANE_HELP] = &help_pane,
    [PANE_MENU] = &menu_pane,
};

const TableDef *explorer_rows_of(const TableDef *table)
{
    const Pane *pane = pane_of(&panes, table);
    return pane->list ? pane->list : pane->table;
}

/* False if the command line asks for something that the capture lacks. */
static bool meet_request(App *app)
{
    const Request *request = app->request;
    Scope scope;
    app->request = NULL;
    if (!request_scope(request, app->workspace, &scope, &app->work.error))
        return false;
    bool is_plain = !request->table && !request->sort && !*request->filter && !request->row;
    bool is_workbench = is_plain && job_is_one_device(app->workspace->job);
    if (is_plain && !is_workbench)
        return true;
    if (!request->has_figure)
        scope.figure = telling_metric(app->workspace);
    const Pane *pane = pane_of(app->panes, request->table ? request->table
                                           : is_workbench ? &kernels_table
                                                          : &ranks_table);
    ViewSpec spec = view_spec(pane, scope);
    if (request->sort)
        sorting_parse(pane->list ? pane->list : pane->table, request->sort, &spec.sorting);
    snprintf(spec.filter, sizeof spec.filter, "%s", request->filter);
    spec.cursor = (size_t)max64(0, request->row - 1);
    spec.span = request->span;
    spec.layout = (int)request->layout;
    spec.with_path = request->with_path;
    spec.keeps_cursor = request->row > 0;
    stack_ranks(app->workspace->job, &request->stack, &spec);
    app_open(app, spec, pane->id == PANE_RANKS ? OPEN_INSTEAD : OPEN_ABOVE);
    return true;
}

/* Whether the view lists findings, and was built before they came. */
static bool is_outdated(const App *app)
{
    const View *view = app_view(app);
    const TableDef *def = view->spec.pane->table;
    return !app->work.running && !app->prompt.label && !view->had_findings &&
           app->workspace->findings && (def->origin == FROM_FINDINGS || def == &op_table);
}

/* Does whatever needs no key. False on a failure that ends the program. */
static bool catch_up(App *app)
{
    bool loading = app->preview;
    if (!task_collect(&app->work)) {
        if (loading)
            return false;
        app_say(app, "%s", app->work.error.message);
    }
    task_collect(&app->advisor);
    if (app->work.running || app->quit)
        return true;
    if (app->request && (!app->request->finding || app->workspace->findings))
        return meet_request(app);
    if (is_outdated(app)) {
        app_view(app)->had_findings = true;
        app_open(app, app_view(app)->spec, OPEN_INSTEAD);
    }
    return true;
}

static void take_keys(App *app)
{
    while (app->typeahead.count && !app->work.running && !app->quit) {
        int code = app->typeahead.items[0];
        memmove(app->typeahead.items, app->typeahead.items + 1,
                --app->typeahead.count * sizeof code);
        app_take_key(app, code);
    }
    for (int code = terminal_key(); code >= 0 && !app->quit; code = terminal_key())
        if ((app->typeahead.count && !app_is_urgent(app, code)) || !app_take_key(app, code))
            VEC_PUSH(app->typeahead, code);
}

/* It is tried once: a read that fails would fail again at every frame. */
static void follow_view(App *app)
{
    View *view = app_view(app);
    ViewSpec spec;
    if (!app->work.running && !app->prompt.label && !view->is_replaced &&
        view->spec.pane->has_moved_on && view->spec.pane->has_moved_on(view, &spec)) {
        view->is_replaced = true;
        app_open(app, spec, OPEN_INSTEAD);
    }
}

static bool run(App *app)
{
    for (bool waited = false; !app->quit && !terminal_ending_signal();) {
        if (!catch_up(app))
            return false;
        take_keys(app);
        if (app->quit)
            break;
        follow_view(app);
        if (app->work.running && !waited) {
            terminal_wait(FRAME_MILLISECONDS);
            waited = true;
            continue;
        }
        waited = app->work.running;
        app_update_preview(app);
        app_draw(app);
        app->work.frames++;
        if (!is_outdated(app))
            terminal_wait(app->work.running || app->advisor.running ? PROGRESS_MILLISECONDS : -1);
    }
    return true;
}

ExploreStatus explore(Workspace *workspace, const Request *request, TerminalOptions options,
                      int *signal, Error *error)
{
    if (!terminal_open(&options))
        return EXPLORE_NO_TERMINAL;
    canvas_set_up(&options);
    App *app = NEW(App, 1);
    *app = (App){.workspace = workspace,
                 .panes = &panes,
                 .name = workspace_name(workspace),
                 .request = request,
                 .shows_details = request->with_details,
                 .work.app = app,
                 .advisor.app = app};
    app_start_loading(app);
    bool ok = run(app);
    bool loaded =
        !app->preview || (app->work.done && app->work.ok && !app->work.progress.cancelled);
    *signal = terminal_ending_signal();
    app->advisor.progress.cancelled = true;
    task_cancel(&app->work);
    task_cancel(&app->advisor);
    terminal_close();
    if (app->shared)
        print_line(stdout, str_text(app->shared));
    *error = app->work.error;
    view_free(app->pending.view);
    VEC_EACH (view, app->views)
        view_free(*view);
    VEC_FREE(app->views);
    VEC_FREE(app->typeahead);
    job_free(app->preview);
    text_free(&app->message);
    free(app);
    return !ok ? EXPLORE_FAILED : loaded ? EXPLORE_DONE : EXPLORE_CANCELLED;
}
