/* The stages of loading, and the first view during each. */
#include "ui/panes/app.h"
#include "ui/panes/pane_list.h"

static void set_root(App *app, const Job *job, PaneId pane)
{
    bool stays = app->views.count && app->views.items[0]->spec.pane->id == pane;
    ViewSpec spec = stays ? app->views.items[0]->spec : app_spec(app, pane, WHOLE_JOB);
    spec.with_details = app->shows_details;
    VEC_EACH (view, app->views)
        view_free(*view);
    app->views.count = 0;
    Error error;
    View *root = view_build(app->workspace, app->panes, job, &spec, NULL, &error);
    VEC_PUSH(app->views, root);
}

static void show_preview(App *app)
{
    const Loader *loader = &app->workspace->loader;
    size_t count = loader->file_count;
    Job *preview = job_new(count ? loader->files : NULL, count, NONE, NULL);
    set_root(app, preview, PANE_RANKS);
    job_free(app->preview);
    app->preview = preview;
}

static bool run_advisor(Task *task)
{
    workspace_run_rules(task->app->workspace, &task->progress);
    return true;
}

static void finish_loading(Task *task)
{
    App *app = task->app;
    app->quit |= !app->workspace->job;
    if (app->quit)
        return;
    app->name = workspace_name(app->workspace);
    const Job *job = app->workspace->job;
    size_t shown = 0;
    VEC_EACH (rank, job->ranks)
        shown += selection_has(&app->workspace->options.ranks, rank->id);
    set_root(app, job, shown > MOST_RANKS_LISTED ? PANE_TREE : PANE_RANKS);
    job_free(app->preview);
    app->preview = NULL;
    task_start(&app->advisor, "Running the rules", run_advisor, NULL);
}

static void prepare_overview(Workspace *workspace)
{
    workspace_efficiency(workspace);
    workspace_compare(workspace);
}

static bool run_loading(Task *task)
{
    bool ok = workspace_load(task->app->workspace, &task->progress, &task->error);
    if (ok && task->app->workspace->job)
        prepare_overview(task->app->workspace);
    return ok;
}

static bool run_switch(Task *task)
{
    workspace_select(task->app->workspace);
    prepare_overview(task->app->workspace);
    return true;
}

void app_switch_capture(App *app, uint32_t capture)
{
    task_cancel(&app->advisor);
    app->preview = job_new(NULL, 0, NONE, NULL);
    set_root(app, app->preview, PANE_RANKS);
    app->workspace->options.capture = capture;
    task_start(&app->work, "Analysing", run_switch, finish_loading);
}

void app_start_loading(App *app)
{
    show_preview(app);
    task_start(&app->work, "Reading", run_loading, finish_loading);
}

void app_update_preview(App *app)
{
    if (app->preview && app->work.run == run_loading)
        show_preview(app);
}
