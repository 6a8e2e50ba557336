/* The commands. */
#include "base/temporary.h"
#include "options.h"
#include "ui/output/chrome_trace.h"
#include "ui/output/report.h"
#include "ui/output/safe_text.h"
#include "ui/panes/explorer.h"
#include "ui/tables/catalogue.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

enum {
    STATUS_DONE,
    STATUS_FAILED,
    STATUS_USAGE,
    STATUS_PARTIAL,
    STATUS_FINDING,
    STATUS_SIGNAL = 128
};

static int complain_with(int status, const Error *error)
{
    complain("%s", error->message);
    return status;
}

/* Why a workspace could not be opened: its files, or something asked of them. */
static int failure_status(const Workspace *workspace)
{
    size_t captures = workspace->loader.captures.count;
    bool loaded = workspace->job && (workspace->old_run || !workspace->options.baseline);
    return loaded || (captures && workspace->options.capture >= captures) ? STATUS_USAGE
                                                                          : STATUS_FAILED;
}

static void name_unreadable(const Loader *loader)
{
    for (const CaptureFile *file = loader->files; file && file < loader->files + loader->file_count;
         file++) {
        if (file->status == FILE_UNREADABLE ||
            (file->status == FILE_IGNORED && !loader->captures.count))
            complain("%s: %s", file->source->path, str_text(file->problem));
        else if (file->status == FILE_READ && file->shortfall)
            complain("%.*s%s", (int)(basename(file->source->path) - file->source->path),
                     file->source->path, str_text(file->shortfall));
    }
}

static int closing_status(const Options *options, const Workspace *workspace)
{
    name_unreadable(&workspace->loader);
    name_unreadable(&workspace->baseline_loader);
    if (!workspace->job)
        return STATUS_FAILED;
    const Findings *findings = workspace->findings;
    for (size_t i = 0; options->fail_on >= 0 && findings && i < findings->list.count; i++)
        if ((int)findings->list.items[i].priority >= options->fail_on &&
            selects_any(&workspace->options.ranks, &findings->list.items[i].ranks))
            return STATUS_FINDING;
    return workspace_failures(workspace) ? STATUS_PARTIAL : STATUS_DONE;
}

static bool write_table(const Options *options, Workspace *workspace, Scope scope)
{
    const Request *request = &options->request;
    Listing listing = {.def = request->table,
                       .scope = scope,
                       .format = options->format,
                       .filter = request->filter,
                       .columns = options->columns,
                       .top = (size_t)options->top};
    if (request->sort)
        sorting_parse(request->table, request->sort, &listing.sorting);
    return write_listing(workspace, &listing, stdout);
}

/* A run that was read only in part gives no pass, since closing_status then fails it. */
static int write_comparison(const Options *options, Workspace *workspace)
{
    if (!workspace->diff) {
        complain("these runs cannot be compared: %s", str_text(workspace->diff_problem));
        return STATUS_USAGE;
    }
    bool is_gate = options->max_regression >= 0;
    double limit = is_gate ? options->max_regression : USUAL_REGRESSION;
    write_diff(workspace, options->format, (size_t)options->top, limit, stdout);
    return is_gate && diff_regressed(workspace->diff, limit) ? STATUS_FINDING : STATUS_DONE;
}

static int write_output(const Options *options, Workspace *workspace)
{
    Error error;
    Scope scope;
    if (!request_scope(&options->request, workspace, &scope, &error))
        return complain_with(STATUS_USAGE, &error);
    size_t captures = workspace->loader.captures.count;
    if (captures > 1 && !options->workspace.capture)
        complain("these paths hold %zu captures; this is the newest (--capture N opens another)",
                 captures);
    if (options->command == COMMAND_TRACE)
        return write_chrome_trace(workspace, &workspace->options.ranks, &workspace->options.steps,
                                  stdout, NULL, &error)
                   ? STATUS_DONE
                   : complain_with(STATUS_FAILED, &error);
    if (options->request.table)
        return write_table(options, workspace, scope) ? STATUS_DONE : STATUS_PARTIAL;
    workspace_compare(workspace);
    if (options->command == COMMAND_DIFF)
        return write_comparison(options, workspace);
    write_report(workspace, options->format, (size_t)options->top, stdout);
    return STATUS_DONE;
}

static int run_batch(const Options *options, Workspace *workspace)
{
    const TableDef *table = options->request.table;
    bool needs_findings =
        options->fail_on >= 0 || options->request.finding ||
        (table ? table->origin == FROM_FINDINGS : options->command != COMMAND_TRACE);
    bool needs_memory = table && table->shows_memory &&
                        (table != &heatmap_table || options->request.figure >= FIGURE_MEMORY);
    workspace->options.loader.runs_rules = needs_findings ? RULES_ALWAYS
                                           : needs_memory ? RULES_ONLY_MEMORY
                                                          : RULES_NEVER;
    Error error;
    if (!workspace_load(workspace, NULL, &error))
        return complain_with(failure_status(workspace), &error);
    if (workspace->job && needs_findings)
        workspace_run_rules(workspace, NULL);
    int status = STATUS_DONE;
    if (workspace->job)
        status = write_output(options, workspace);
    else if (table == &capture_table)
        write_table(options, workspace, WHOLE_JOB);
    int closing = closing_status(options, workspace);
    return status && status != STATUS_PARTIAL ? status : closing ? closing : status;
}

static int print_instead(const Options *options, Workspace *workspace)
{
    Error error;
    if (options_check_printed(options, &error))
        return run_batch(options, workspace);
    complain("the explorer needs a terminal, and %s", error.message);
    return STATUS_USAGE;
}

static int run_explorer(const Options *options, Workspace *workspace)
{
    Error error;
    int signal = 0;
    workspace->options.loader.runs_rules = RULES_IF_CHEAP;
    bool interactive =
        options->use == USE_EXPLORER && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    ExploreStatus status =
        interactive ? explore(workspace, &options->request, options->terminal, &signal, &error)
                    : EXPLORE_NO_TERMINAL;
    if (status == EXPLORE_NO_TERMINAL)
        return print_instead(options, workspace);
    if (status == EXPLORE_FAILED)
        return complain_with(failure_status(workspace), &error);
    if (signal)
        return STATUS_SIGNAL + signal;
    return status == EXPLORE_CANCELLED ? STATUS_DONE : closing_status(options, workspace);
}

/* A batch script has a task count too, but only the tasks that srun starts have a step. */
static void take_slurm_shard(LoaderOptions *loader)
{
    const char *task = getenv("SLURM_PROCID");
    const char *count = getenv("SLURM_STEP_NUM_TASKS");
    if (!count && !getenv("SLURM_JOB_ID"))
        count = getenv("SLURM_NTASKS");
    if (!loader->shard_count && task && count &&
        strtoul(task, NULL, 10) < strtoul(count, NULL, 10)) {
        loader->shard = strtoul(task, NULL, 10);
        loader->shard_count = strtoul(count, NULL, 10);
    }
}

static int run_index(Workspace *workspace)
{
    Loader *loader = &workspace->loader;
    LoaderOptions *options = &workspace->options.loader;
    options->runs_rules = RULES_ALWAYS;
    take_slurm_shard(options);
    Error error;
    if (!loader_load(loader, options, NULL, &error))
        return complain_with(STATUS_FAILED, &error);
    name_unreadable(loader);
    if (!loader->all_cached) {
        complain("cannot write the cache in %s; choose another folder with --cache-dir",
                 options->cache_folder ? options->cache_folder : "$HOME");
        return STATUS_FAILED;
    }
    size_t read = loader_count(loader, FILE_READ) + loader_count(loader, FILE_DUPLICATE);
    size_t failures = workspace_failures(workspace);
    printf("Indexed %zu of %zu files.\n", read, (size_t)loader->file_count);
    return !failures                                    ? STATUS_DONE
           : read || loader_count(loader, FILE_PENDING) ? STATUS_PARTIAL
                                                        : STATUS_FAILED;
}

static int write_demo(const Options *options)
{
    SimTruth truth;
    Error error;
    if (!sim_write(&options->demo, options->write_folder, &truth, &error))
        return complain_with(STATUS_FAILED, &error);
    bool serving = options->demo.serving;
    printf("Wrote a simulated job of %d ranks and %lld ops, %s %s.\n",
           sim_world_size(&options->demo), (long long)truth.op_count,
           serving ? "which serves for" : "with steps of", duration_text(truth.step_ns).text);
    for (const SimCulprit *culprit = truth.culprits; culprit < truth.culprits + truth.culprit_count;
         culprit++) {
        Text ranks = {0};
        text_add_ranks(&ranks,
                       &(RankList){culprit->ranks, culprit->rank_count, culprit->rank_count});
        printf("Planted: %s on %s%s, which costs %s %s.\n", sim_fault_name(culprit->fault),
               ranks.bytes, culprit->wandering ? " in turn" : "",
               duration_text(culprit->alone_ns).text, serving ? "in all" : "a step");
        text_free(&ranks);
    }
    sim_truth_free(&truth);
    return STATUS_DONE;
}

static int run_demo(Options *options, Workspace *workspace)
{
    if (options->write_folder)
        return write_demo(options);
    char *scratch = xformat("%s/rankscope-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir);
    Error error;
    int status = STATUS_FAILED;
    TemporaryState state = temporary_fork(scratch, &status);
    if (state == TEMPORARY_READY) {
        signal(SIGPIPE, SIG_IGN); /* `demo | head` is no failure */
        const char *folder = str_text(intern_format("%s/demo", scratch));
        workspace->options.loader = (LoaderOptions){.paths = &folder, .path_count = 1};
        workspace->options.reopen =
            str_text(intern_format(" demo%s", text_string(&options->demo_words)));
        status = sim_write(&options->demo, folder, NULL, &error)
                     ? run_explorer(options, workspace)
                     : complain_with(STATUS_FAILED, &error);
    } else if (state == TEMPORARY_FAILED) {
        complain("cannot make a folder for the demo at %s (set TMPDIR): %s", scratch,
                 strerror(errno));
    }
    free(scratch);
    return status;
}

static int run_table(const Options *options, Workspace *workspace)
{
    if (options->workspace.loader.path_count)
        return run_batch(options, workspace);
    if (options->request.table)
        write_table(options, workspace, WHOLE_JOB);
    for (const TableDef *const *def = all_tables; !options->request.table && *def; def++)
        printf("%-14s %s\n", (*def)->name, (*def)->help);
    return STATUS_DONE;
}

static int run(Options *options, Workspace *workspace)
{
    switch (options->command) {
    case COMMAND_HELP:
        print_help(options->topic, options->request.table, stdout);
        return STATUS_DONE;
    case COMMAND_VERSION: puts("rankscope " RANKSCOPE_VERSION); return STATUS_DONE;
    case COMMAND_EXPLORE: return run_explorer(options, workspace);
    case COMMAND_TABLE: return run_table(options, workspace);
    case COMMAND_INDEX: return run_index(workspace);
    case COMMAND_DEMO: return run_demo(options, workspace);
    default: return run_batch(options, workspace);
    }
}

int main(int argc, char **argv)
{
    Options options;
    Error error;
    if (!options_parse(argc, argv, &options, &error)) {
        complain("%s (see rankscope --help)", error.message);
        options_free(&options);
        return STATUS_USAGE;
    }
    memory_keep_freed();
    parallel_set_jobs(options.jobs ? (int)options.jobs : parallel_default_jobs());
    char *default_cache = cache_default_folder();
    Workspace workspace = {.options = options.workspace};
    const char **cache = &workspace.options.loader.cache_folder;
    *cache = options.no_cache ? NULL : *cache ? *cache : default_cache;
    int status = run(&options, &workspace);
    if (status < STATUS_SIGNAL && (fflush(stdout) || ferror(stdout)) && errno != EPIPE) {
        complain("cannot write the output: %s", strerror(errno));
        status = STATUS_FAILED;
    }
    workspace_free(&workspace);
    options_free(&options);
    free(default_cache);
    return status;
}
