#include "ui/workspace.h"

#include "analysis/blame/verdict.h"

enum { DETAIL_BUDGET = 48 << 20 };

static bool load_baseline(Workspace *workspace, Progress *progress, Error *error)
{
    Library *library = &workspace->baseline_library;
    LibraryOptions options = {
        &workspace->options.baseline, 1, workspace->options.library.cache_folder, false, 0, 0};
    if (!library_load(library, &options, progress, error))
        return false;
    if (!library->captures.count)
        return fail(error, "the baseline cannot be read: %s: %s", library->files->source->path,
                    str_text(library->files->problem));
    workspace->baseline = job_build(library->files, library->file_count, 0, NULL);
    return true;
}

void workspace_select(Workspace *workspace)
{
    advice_free(workspace->advice);
    workspace->advice = NULL;
    job_free(workspace->job);
    workspace->job = job_build(workspace->library.files, workspace->library.file_count,
                               workspace->options.capture, &workspace->options.steps);
}

bool workspace_load(Workspace *workspace, Progress *progress, Error *error)
{
    const WorkspaceOptions *options = &workspace->options;
    workspace->details = details_new(DETAIL_BUDGET);
    if (!library_load(&workspace->library, &options->library, progress, error))
        return false;
    size_t captures = workspace->library.captures.count;
    if (!captures)
        return true;
    if (options->capture >= captures)
        return fail(error, "there is no capture %u; these paths hold %zu", options->capture + 1,
                    captures);
    workspace_select(workspace);
    return !options->baseline || load_baseline(workspace, progress, error);
}

void workspace_advise(Workspace *workspace, Progress *progress)
{
    library_observe(&workspace->library, workspace->options.capture, progress);
    if (!is_cancelled(progress))
        workspace->advice = advise(workspace->job);
}

void workspace_free(Workspace *workspace)
{
    advice_free(workspace->advice);
    details_free(workspace->details);
    job_free(workspace->job);
    job_free(workspace->baseline);
    library_free(&workspace->library);
    library_free(&workspace->baseline_library);
}

size_t workspace_failures(const Workspace *workspace)
{
    size_t count = library_count(&workspace->baseline_library, FILE_UNREADABLE);
    for (size_t i = 0; i < workspace->library.file_count; i++) {
        const File *file = &workspace->library.files[i];
        count +=
            file->status == FILE_UNREADABLE || (file->status == FILE_READ && file->detail_problem);
    }
    return count;
}

/* The real path of the folder that holds a file, or NULL. */
static char *folder_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    char *folder = slash ? xformat("%.*s/", (int)(slash - path), path) : xstrdup(".");
    char *real = realpath(folder, NULL);
    free(folder);
    return real;
}

static bool is_beside(const char *folder, const char *file)
{
    char *other = file ? folder_of(file) : NULL;
    bool same = other && !strcmp(folder, other);
    free(other);
    return same;
}

bool workspace_holds(const Workspace *workspace, const char *path)
{
    char *folder = folder_of(path);
    bool holds = false;
    const Library *libraries[] = {&workspace->library, &workspace->baseline_library};
    for (size_t i = 0; folder && i < COUNT_OF(libraries); i++)
        VEC_EACH (source, libraries[i]->sources)
            holds = holds || is_beside(folder, source->path) ||
                    is_beside(folder, source->settings_path);
    free(folder);
    return holds;
}

Str workspace_name(const Workspace *workspace)
{
    const char *path = workspace->options.library.paths[0];
    char *real = realpath(path, NULL);
    Str name = intern(basename(real ? real : path));
    free(real);
    return name;
}

static void describe_layout(const Job *job, const char *separator, Text *text)
{
    static const GroupRole roles[] = {ROLE_TP, ROLE_CP, ROLE_EP, ROLE_PP, ROLE_DP};
    bool inferred = false;
    bool any = false;
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        size_t size = roles[i] == ROLE_PP ? job->stage_count : 0;
        VEC_EACH (group, job->groups) {
            if (group->role == roles[i] &&
                (group->presence != MEMBERS_UNVERIFIED || job->hosts.count > 1) &&
                group->members.count > 1 && group->members.count >= size) {
                size = group->members.count;
                inferred |= group->role_inferred;
            }
        }
        if (size > 1)
            text_addf(text, "%s%s%zu", any ? " " : separator, role_name(roles[i]), size);
        any |= size > 1;
    }
    text_add(text, inferred ? " (inferred)" : "");
}

void workspace_describe(const Workspace *workspace, const char *separator, Text *text)
{
    const Job *job = workspace->job;
    if (job->missing.count)
        text_addf(text, "%zu of %zu ranks", job->ranks.count,
                  job->ranks.count + job->missing.count);
    else
        text_addf(text, "%zu rank%s", job->ranks.count, plural(job->ranks.count));
    if (job->hosts.items->name)
        text_addf(text, "%s%zu host%s", separator, job->hosts.count, plural(job->hosts.count));
    size_t first = job->step_ids.count > 1 && !known(job->step_ids.items[0]);
    if (job->step_ids.count && !known(job->step_ids.items[first]))
        text_addf(text, "%swhole capture", separator);
    else if (job->step_ids.count)
        text_addf(text, "%sstep%s %lld", separator, plural(job->step_ids.count),
                  (long long)job->step_ids.items[first]);
    if (job->step_ids.count > first + 1)
        text_addf(text, "-%lld", (long long)VEC_LAST(job->step_ids));
    describe_layout(job, separator, text);
}

void workspace_caveats(const Workspace *workspace, Text *text)
{
    const Job *job = workspace->job;
    size_t failures = workspace_failures(workspace);
    size_t summaries = 0;
    size_t guessed = 0;
    size_t odd = 0;
    VEC_EACH (rank, job->ranks) {
        summaries += !(rank->digest->identity.content & HAS_OPS);
        guessed += rank->id_guessed;
        odd += rank->digest->identity.remarks != 0;
    }
    if (failures)
        text_addf(text, "%zu file%s could not be read. ", failures, plural(failures));
    if (workspace->library.captures.count > 1)
        text_addf(text,
                  "This is %s %u of %zu (--capture N, or Enter in the capture pane, switches). ",
                  workspace->options.capture ? "capture" : "the newest capture,",
                  workspace->options.capture + 1, workspace->library.captures.count);
    if (summaries)
        text_addf(text, "Op detail is missing for %zu rank%s: only a summary DB was found. ",
                  summaries, plural(summaries));
    if (job->missing.count) {
        text_add(text, "Not in the capture: ");
        text_add_ranks(text, &job->missing);
        text_add(text, ". ");
    }
    if (guessed && job->ranks.count > 1)
        text_add(text, "Ranks marked ? are guessed from host and device. ");
    if (odd)
        text_addf(text, "The capture table has remarks on %zu rank%s. ", odd, plural(odd));
    if (text->length)
        text->bytes[--text->length] = '\0';
}

void workspace_explain(const Workspace *workspace, size_t index, Text *text)
{
    const Straggler *straggler = &workspace->job->stragglers.items[index];
    const Finding *cause = advice_cause_of(workspace->advice, index);
    /* A throttled clock and a slow link are in the verdict's own words already. */
    if (cause && !straggler->throttled && straggler->cause != CAUSE_NETWORK)
        text_addf(text, "%s. ", str_text(cause->summary));
    verdict_detail(workspace->job, straggler, text);
}

bool selects_any(const Selection *selection, const RankList *ranks)
{
    VEC_EACH (id, *ranks)
        if (selection_has(selection, *id))
            return true;
    return !ranks->count;
}
