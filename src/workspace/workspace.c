#include "workspace/workspace.h"

#include "analysis/analyse.h"
#include "analysis/blame/wording.h"
#include "workspace/kernel_reading.h"
#include "workspace/saved_run.h"

enum { DETAIL_BUDGET = 48 << 20 };

static RunSummary summarise(Workspace *workspace, const Job *job, const Verdict *verdict,
                            const Findings *findings)
{
    RunSummary run = run_summarise(job, verdict, findings);
    KernelRows rows = {.job = job};
    RankList read = {0};
    Error error;
    if (run.kernel && kernel_rows_read(&rows, &(Indices){&(uint32_t){0}, 1, 1},
                                       workspace->trace_cache, &read, NULL, &error)) {
        int64_t longest = -1;
        VEC_EACH (row, rows.rows) {
            run.kernel_facts =
                row->total > longest ? kernel_row_describe(job, row) : run.kernel_facts;
            longest = max64(longest, row->total);
        }
    }
    VEC_FREE(rows.rows);
    VEC_FREE(read);
    return run;
}

RunSummary workspace_summarise(Workspace *workspace)
{
    return summarise(workspace, workspace->job, workspace->verdict, workspace->findings);
}

static bool load_saved_baseline(Workspace *workspace, Error *error)
{
    RunSummary run = {0};
    Error cause;
    if (!saved_run_read(workspace->options.baseline, &run, &cause)) {
        run_summary_free(&run);
        return error_set(error, "%s: %s", workspace->options.baseline, cause.message);
    }
    workspace->old_run = xmemdup(&run, 1, sizeof run);
    return true;
}

/* Its findings are wanted only where those of the open capture are waited for. */
static bool load_baseline(Workspace *workspace, Progress *progress, Error *error)
{
    const WorkspaceOptions *own = &workspace->options;
    if (is_saved_report(own->baseline))
        return load_saved_baseline(workspace, error);
    Loader *loader = &workspace->baseline_loader;
    bool runs_rules = own->loader.runs_rules == RULES_ALWAYS;
    LoaderOptions options = {.paths = &own->baseline,
                             .path_count = 1,
                             .runs_rules = runs_rules ? RULES_ALWAYS : RULES_NEVER,
                             .step_marker = own->loader.step_marker,
                             .cache_folder = own->loader.cache_folder};
    if (!loader_load(loader, &options, progress, error))
        return false;
    if (!loader->captures.count)
        return error_set(error, "the baseline cannot be read: %s: %s", loader->files->source->path,
                         str_text(loader->files->problem));
    Verdict *verdict = NULL;
    workspace->baseline = analyse(loader->files, loader->file_count, 0,
                                  own->baseline_takes_steps ? &own->steps : NULL, &verdict);
    Findings *findings = runs_rules ? findings_find(workspace->baseline, verdict) : NULL;
    RunSummary run = summarise(workspace, workspace->baseline, verdict, findings);
    workspace->old_run = xmemdup(&run, 1, sizeof run);
    findings_free(findings);
    verdict_free(verdict);
    return true;
}

static void forget_diff(Workspace *workspace)
{
    if (workspace->diff)
        run_diff_free(workspace->diff);
    free(workspace->diff);
    workspace->diff = NULL;
    workspace->diff_problem = 0;
}

void workspace_compare(Workspace *workspace)
{
    if (!workspace->old_run || !workspace->job)
        return;
    forget_diff(workspace);
    RunSummary run = workspace_summarise(workspace);
    Error error;
    workspace->diff = NEW(RunDiff, 1);
    if (!run_diff(workspace->old_run, &run, workspace->diff, &error)) {
        forget_diff(workspace);
        workspace->diff_problem = intern(error.message);
    }
    run_summary_free(&run);
}

const Efficiency *workspace_efficiency(Workspace *workspace)
{
    if (!workspace->efficiency) {
        Efficiency found = efficiency_find(workspace->job, workspace->verdict);
        workspace->efficiency = xmemdup(&found, 1, sizeof found);
    }
    return workspace->efficiency;
}

static void forget_efficiency(Workspace *workspace)
{
    if (workspace->efficiency)
        VEC_FREE(workspace->efficiency->parts);
    free(workspace->efficiency);
    workspace->efficiency = NULL;
}

void workspace_select(Workspace *workspace)
{
    forget_efficiency(workspace);
    findings_free(workspace->findings);
    workspace->findings = NULL;
    job_free(workspace->job);
    verdict_free(workspace->verdict);
    workspace->job =
        analyse(workspace->loader.files, workspace->loader.file_count, workspace->options.capture,
                &workspace->options.steps, &workspace->verdict);
    workspace->job->peak_tflops = workspace->options.peak_tflops;
}

bool workspace_load(Workspace *workspace, Progress *progress, Error *error)
{
    const WorkspaceOptions *options = &workspace->options;
    workspace->trace_cache = trace_cache_new(DETAIL_BUDGET);
    if (!loader_load(&workspace->loader, &options->loader, progress, error))
        return false;
    size_t captures = workspace->loader.captures.count;
    if (!captures)
        return true;
    if (options->capture >= captures)
        return error_set(error, "there is no capture %u; these paths hold %zu",
                         options->capture + 1, captures);
    workspace_select(workspace);
    if (options->loader.step_marker && !job_has_steps_from(workspace->job, STEPS_BY_USER))
        return error_set(error,
                         "--step-marker '%s' fits no range of a GPU trace here; the host-calls "
                         "table lists the ranges",
                         options->loader.step_marker);
    return !options->baseline || load_baseline(workspace, progress, error);
}

void workspace_run_rules(Workspace *workspace, Progress *progress)
{
    loader_run_rules(&workspace->loader, workspace->options.capture, progress);
    if (!is_cancelled(progress))
        workspace->findings = findings_find(workspace->job, workspace->verdict);
}

void workspace_free(Workspace *workspace)
{
    findings_free(workspace->findings);
    trace_cache_free(workspace->trace_cache);
    forget_efficiency(workspace);
    job_free(workspace->job);
    verdict_free(workspace->verdict);
    job_free(workspace->baseline);
    forget_diff(workspace);
    if (workspace->old_run)
        run_summary_free(workspace->old_run);
    free(workspace->old_run);
    loader_free(&workspace->loader);
    loader_free(&workspace->baseline_loader);
}

size_t workspace_failures(const Workspace *workspace)
{
    size_t count = loader_count(&workspace->baseline_loader, FILE_UNREADABLE);
    for (size_t i = 0; i < workspace->loader.file_count; i++) {
        const CaptureFile *file = &workspace->loader.files[i];
        count += file->status == FILE_UNREADABLE || (file->status == FILE_READ && file->shortfall);
    }
    return count;
}

void workspace_explain(const Workspace *workspace, size_t index, Text *text)
{
    const Straggler *straggler = &workspace->verdict->stragglers.items[index];
    const Finding *cause = finding_behind(workspace->findings, index);
    /* A throttled clock and a slow link are in the verdict's own words already. */
    if (cause && !straggler->throttled && straggler->cause != CAUSE_NETWORK)
        text_addf(text, "%s. ", str_text(cause->summary));
    straggler_detail(workspace->verdict, straggler, text);
    while (text->length && text->bytes[text->length - 1] == ' ')
        text->bytes[--text->length] = '\0';
}

bool selects_any(const Selection *selection, const RankList *ranks)
{
    VEC_EACH (id, *ranks)
        if (selection_has(selection, *id))
            return true;
    return !ranks->count;
}
