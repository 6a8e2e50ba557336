/* Taking a view out of the explorer: as a file, or as the command line that reopens it. */
#include "ui/output/chrome_trace.h"
#include "ui/output/writer.h"
#include "ui/panes/app.h"
#include "ui/panes/panes.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_option(Text *line, const char *name, const char *value)
{
    text_addf(line, " --%s%s", name, *value == '-' ? "=" : " ");
    text_add_shell_word(line, value);
}

static void add_path(Text *line, const char *path)
{
    char *real = realpath(path, NULL);
    text_add(line, " ");
    text_add_shell_word(line, real ? real : path);
    free(real);
}

static void add_selection(Text *line, const char *name, const Selection *selection)
{
    VEC_EACH (range, *selection) {
        text_addf(line, "%s%s%s%lld", range == selection->items ? " --" : ",",
                  range == selection->items ? name : "", range == selection->items ? " " : "",
                  (long long)range->first);
        if (range->last != range->first)
            text_addf(line, "-%lld", (long long)range->last);
    }
}

static void add_inputs(const WorkspaceOptions *options, Text *line)
{
    text_add(line, options->reopen ? options->reopen : "");
    for (size_t i = 0; !options->reopen && i < options->library.path_count; i++)
        add_path(line, options->library.paths[i]);
    if (options->baseline) {
        text_add(line, " --baseline");
        add_path(line, options->baseline);
    }
    if (options->capture)
        text_addf(line, " --capture %u", options->capture + 1);
    add_selection(line, "rank", &options->ranks);
    add_selection(line, "step", &options->steps);
}

static void add_scope(const View *view, Text *line)
{
    const Scope *scope = &view->table->scope;
    bool one_step = view->spec.scope.one_step && known(view->spec.scope.step);
    if (scope->rank != NONE || one_step)
        text_add(line, " --at ");
    if (scope->rank != NONE) {
        const Rank *rank = table_rank(view->table, scope->rank);
        text_addf(line, "%d", rank->id);
        if (rank->file->digests.count > 1)
            text_addf(line, ".%d", rank->digest->identity.device);
    }
    if (one_step)
        text_addf(line, ":%lld", (long long)view->spec.scope.step);
    if (scope->op != NONE)
        text_addf(line, " --op %u", scope->op);
    if (scope->type)
        add_option(line, "type", str_text(scope->type));
    if (scope->group)
        add_option(line, "group", str_text(scope->group));
    if (scope->finding != NONE)
        add_option(
            line, "finding",
            str_text(finding_name(&view->workspace->advice->findings.items[scope->finding])));
    if (scope->figure != FIGURE_DELAY)
        add_option(line, "figure", figure_column(scope->figure)->key);
    if (scope->against == AGAINST_RANK)
        text_addf(line, " --against %d", scope->other_rank);
    else if (scope->against)
        add_option(line, "against",
                   scope->against == AGAINST_PEERS   ? "peers"
                   : scope->against == AGAINST_STEPS ? "steps"
                                                     : "baseline");
}

static void add_display(const ViewSpec *spec, Text *line)
{
    Sorting usual = view_spec(spec->pane, spec->scope).sorting;
    if (spec->sorting.column != usual.column || spec->sorting.reversed)
        add_option(line, "sort",
                   spec->sorting.column
                       ? str_text(intern_format("%s%s", spec->sorting.reversed ? "-" : "",
                                                spec->sorting.column->key))
                       : "none");
    if (*spec->filter)
        add_option(line, "filter", spec->filter);
    if (spec->cursor || spec->pane == &timeline_pane)
        text_addf(line, " --row %zu", spec->cursor + 1);
    if (spec->layout)
        add_option(line, "layout", spec->layout == LAYOUT_HOSTS ? "hosts" : "stages");
    if (spec->pane != &timeline_pane)
        return;
    text_addf(line, " --span %lld%s", (long long)spec->span, spec->with_path ? " --path" : "");
    for (size_t i = 0; i < spec->stacked_count; i++)
        text_addf(line, "%s%d", i ? "," : " --stack ", spec->stacked[i]);
}

void app_share(App *app)
{
    const View *view = app_view(app);
    Text line = {0};
    text_add(&line, "rankscope");
    add_inputs(&app->workspace->options, &line);
    if (table_named(view->spec.pane->table->name)) {
        if (view->spec.pane != &ranks_pane)
            add_option(&line, "pane", view->spec.pane->table->name);
        add_scope(view, &line);
        add_display(&view->spec, &line);
    }
    app_say(app, "%s", line.bytes);
    app->shared = text_finish(&line);
}

static bool write_trace(App *app, FILE *out, Task *task)
{
    const View *view = app_view(app);
    const ViewSpec *spec = &view->spec;
    Scope scope = spec->pane->list ? view_row_scope(view) : view->table->scope;
    Selection ranks = {0};
    for (size_t i = 0; scope.rank != NONE && i <= (spec->pane->list ? spec->stacked_count : 0);
         i++) {
        int32_t id = i ? spec->stacked[i - 1] : table_rank(view->table, scope.rank)->id;
        VEC_PUSH(ranks, (Range){id, id});
    }
    Selection step = {&(Range){scope.step, scope.step}, 1, 1};
    const WorkspaceOptions *options = &app->workspace->options;
    bool ok = write_chrome_trace(app->workspace, ranks.count ? &ranks : &options->ranks,
                                 scope.one_step ? &step : &options->steps, out, &task->progress,
                                 &task->error);
    VEC_FREE(ranks);
    return ok;
}

static void write_rows(const App *app, FILE *out, const Progress *progress)
{
    enum { ROWS_BETWEEN_CHECKS = 100000 };
    const View *view = app_view(app);
    const char *path = app->export_path;
    Writer writer = {out,
                     ends_with(path, ".json")  ? FORMAT_JSON
                     : ends_with(path, ".txt") ? FORMAT_TEXT
                                               : FORMAT_CSV,
                     FIT_WIDEST, .widths = NULL};
    for (size_t done = 0; !done || (done < view->rows.count && !is_cancelled(progress));
         done += ROWS_BETWEEN_CHECKS)
        writer_rows(&writer, view->table, view->rows.items + done,
                    min_size(ROWS_BETWEEN_CHECKS, view->rows.count - done));
    writer_finish(&writer);
}

/* A file that this export created is removed again if it is not complete. */
static bool run_export(Task *task)
{
    App *app = task->app;
    const char *path = app->export_path;
    FILE *out = fopen(path, app->export_overwrites ? "we" : "wxe");
    if (!out)
        return fail(&task->error, "Cannot write %.900s: %s", path, strerror(errno));
    bool ok = true;
    if (ends_with(path, ".trace.json"))
        ok = write_trace(app, out, task);
    else
        write_rows(app, out, &task->progress);
    if (ferror(out) | fclose(out))
        ok = fail(&task->error, "Cannot write %.900s: %s", path, strerror(errno));
    if ((!ok || is_cancelled(&task->progress)) && !app->export_overwrites)
        unlink(path);
    return ok;
}

static void finish_export(Task *task)
{
    app_say(task->app, "Wrote %s", task->app->export_path);
}

static void confirm_overwrite(App *app, const char *answer)
{
    app->export_overwrites = *answer == 'y';
    if (app->export_overwrites)
        task_start(&app->work, "Writing", run_export, finish_export);
    else
        app_say(app, "Nothing was written.");
}

static void accept_path(App *app, const char *path)
{
    const char *home = starts_with(path, "~/") ? getenv("HOME") : NULL;
    snprintf(app->export_path, sizeof app->export_path, "%s%s", home ? home : "", path + !!home);
    app->export_overwrites = false;
    struct stat status;
    if (!*path)
        return;
    if (workspace_holds(app->workspace, app->export_path))
        app_say(app,
                "That is beside a profile, where rankscope never writes. Choose another folder.");
    else if (!lstat(app->export_path, &status))
        app->prompt = (Prompt){"It exists. Overwrite? (y/n)", .single_key = true,
                               .accept = confirm_overwrite};
    else
        task_start(&app->work, "Writing", run_export, finish_export);
}

static bool is_working_in_capture(const Workspace *workspace)
{
    char *here = realpath(".", NULL);
    bool inside = workspace_holds(workspace, "./export");
    for (size_t i = 0; here && i < workspace->options.library.path_count; i++) {
        char *root = realpath(workspace->options.library.paths[i], NULL);
        inside |= root && starts_with(here, root) && strchr("/", here[strlen(root)]);
        free(root);
    }
    free(here);
    return inside;
}

void app_export(App *app)
{
    app->prompt = (Prompt){"Export to (.csv .json .txt .trace.json)", .accept = accept_path,
                           .replaceable = true};
    snprintf(app->prompt.text, sizeof app->prompt.text, "%srankscope-%s.csv",
             is_working_in_capture(app->workspace) ? "~/" : "", app_view(app)->table->def->name);
}
