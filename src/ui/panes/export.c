/* Taking a view out of the explorer as a file. */
#include "model/read/guard.h"
#include "ui/output/chrome_trace.h"
#include "ui/output/report.h"
#include "ui/panes/app.h"

#define EXTENSIONS ".csv .json .txt .trace.json, or the report as .md .html"

static bool has_extension(const char *path, const char *extension)
{
    size_t length = strlen(path);
    return length >= strlen(extension) && !strcasecmp(path + length - strlen(extension), extension);
}

static bool format_of(const char *path, Format *format)
{
    static const char *const extensions[] = {[FORMAT_TEXT] = ".txt",
                                             [FORMAT_CSV] = ".csv",
                                             [FORMAT_JSON] = ".json",
                                             [FORMAT_MARKDOWN] = ".md",
                                             [FORMAT_HTML] = ".html"};
    for (*format = 0; *format < COUNT_OF(extensions); ++*format)
        if (has_extension(path, extensions[*format]))
            return true;
    return false;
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
    Writer writer = {.out = out, .format = app->export.format, .fit = FIT_WIDEST};
    for (size_t done = 0;
         !done || (done < view->rows.count && !is_cancelled(progress) && !ferror(out));
         done += ROWS_BETWEEN_CHECKS)
        writer_rows(&writer, view->table, view->rows.items + done,
                    min_size(ROWS_BETWEEN_CHECKS, view->rows.count - done));
    writer_finish(&writer);
}

static bool run_export(Task *task)
{
    App *app = task->app;
    Replacement file;
    if (!replacement_open(&app->export.target, &file, &task->error))
        return false;
    bool ok = true;
    if (has_extension(app->export.path, ".trace.json"))
        ok = write_trace(app, file.out, task);
    else if (app->export.format > FORMAT_JSON)
        write_report(app->workspace, app->export.format, 0, file.out);
    else
        write_rows(app, file.out, &task->progress);
    if (ok && !is_cancelled(&task->progress))
        return replacement_commit(&file, &task->error);
    replacement_discard(&file);
    return ok;
}

static void finish_export(Task *task)
{
    app_say(task->app, "Wrote %s", task->app->export.path);
}

static void confirm_overwrite(App *app, const char *answer)
{
    if (*answer == 'y')
        task_start(&app->work, "Writing", run_export, finish_export);
    else
        app_say(app, "Nothing was written.");
}

static bool is_guarded(const Workspace *workspace, const char *folder)
{
    return is_inside_profile(folder) || sources_lie_in(&workspace->loader.sources, folder) ||
           sources_lie_in(&workspace->baseline_loader.sources, folder);
}

/* A task, because it looks at the folders of every rank. */
static bool check_target(Task *task)
{
    const Workspace *workspace = task->app->workspace;
    Target *target = &task->app->export.target;
    if (!target_find(task->app->export.path, target, &task->error))
        return false;
    if (is_guarded(workspace, target->folder) ||
        sources_link_to(&workspace->loader.sources, target->path, &task->progress) ||
        sources_link_to(&workspace->baseline_loader.sources, target->path, &task->progress))
        return error_set(
            &task->error,
            "That is part of a profile, where rankscope never writes. Choose another path.");
    return true;
}

static void finish_check(Task *task)
{
    App *app = task->app;
    if (app->export.target.exists)
        app->prompt = (Prompt){.label = "It exists. Overwrite? (y/n)",
                               .single_key = true,
                               .accept = confirm_overwrite};
    else
        task_start(&app->work, "Writing", run_export, finish_export);
}

static void accept_path(App *app, const char *path)
{
    const char *home = starts_with(path, "~/") ? getenv("HOME") : NULL;
    if (!*path)
        return;
    app->export.path = str_text(intern_format("%s%s", home ? home : "", path + !!home));
    if (!format_of(path, &app->export.format))
        app_say(app, "Nothing was written. End the name with one of " EXTENSIONS);
    else if (app->export.format > FORMAT_JSON && !app->workspace->findings)
        app_say(
            app,
            "Nothing was written. The report needs the findings, and the rules are still running.");
    else
        task_start(&app->work, "Checking", check_target, finish_check);
}

static bool is_working_in_capture(const Workspace *workspace)
{
    char *here = realpath(".", NULL);
    bool inside = here && is_guarded(workspace, here);
    for (size_t i = 0; here && i < workspace->options.loader.path_count; i++) {
        char *root = realpath(workspace->options.loader.paths[i], NULL);
        inside |= root && starts_with(here, root) && strchr("/", here[strlen(root)]);
        free(root);
    }
    free(here);
    return inside;
}

void app_export(App *app)
{
    app->prompt = (Prompt){.label = "Export to (.csv .json .txt .trace.json .md .html)",
                           .accept = accept_path,
                           .replaceable = true};
    snprintf(app->prompt.text, sizeof app->prompt.text, "%srankscope-%s.csv",
             is_working_in_capture(app->workspace) ? "~/" : "", app_view(app)->table->def->name);
}
