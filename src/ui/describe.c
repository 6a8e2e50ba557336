/* The open capture in words: its name, its size and layout, and what limits it. */
#include "analysis/job/layout_words.h"
#include "ui/output/command_line.h"
#include "workspace/workspace.h"

Str workspace_name(const Workspace *workspace)
{
    const Captures *captures = &workspace->loader.captures;
    const char *path = workspace->options.loader.paths[0];
    if (workspace->job && captures->count > 1)
        return captures->items[workspace->options.capture].folder;
    return intern(basename(str_text(absolute_path(path))));
}

static void describe_steps(const Job *job, const char *separator, Text *text)
{
    enum { MOST_RUNS = 4 };
    if (job->step_ids.count && !is_known(job->step_ids.items[0])) {
        text_addf(text, "%swhole capture", separator);
        return;
    }
    RankList ids = {0};
    VEC_EACH (id, job->step_ids)
        VEC_PUSH(ids, (int32_t)clamp64(*id, INT32_MIN, INT32_MAX - 1));
    if (ids.count)
        text_addf(text, "%sstep%s ", separator, plural(ids.count));
    text_add_ranges(text, ids.items, ids.count, MOST_RUNS);
    if (ids.count && job_has_steps_from(job, STEPS_INFERRED))
        text_add(text, " (inferred)");
    VEC_FREE(ids);
}

void workspace_describe(const Workspace *workspace, const char *separator, Text *text)
{
    const Job *job = workspace->job;
    job_describe_size(job, text);
    size_t hosts = 0;
    VEC_EACH (host, job->hosts)
        hosts += host->known;
    if (hosts)
        text_addf(text, "%s%s%zu host%s%s", separator, hosts < job->hosts.count ? "at least " : "",
                  hosts, plural(hosts), job->hosts_inferred ? " (by folder name)" : "");
    describe_steps(job, separator, text);
    job_describe_layout(job, separator, text);
}

static Str other_captures(const Workspace *workspace)
{
    enum { MOST_LISTED = 8 };
    const Captures *captures = &workspace->loader.captures;
    uint32_t open = workspace->options.capture;
    Text text = {0};
    text_addf(&text, "This is %s %u of %zu, in %s. The others (--capture N):",
              open ? "capture" : "the newest capture,", open + 1, captures->count,
              str_text(captures->items[open].folder));
    size_t listed = 0;
    for (size_t i = 0; i < captures->count && listed < MOST_LISTED; i++)
        if (i != open)
            text_addf(&text, "%s %zu in %s (%zu file%s)", listed++ ? "," : "", i + 1,
                      str_text(captures->items[i].folder), captures->items[i].file_count,
                      plural(captures->items[i].file_count));
    text_add(&text, listed + 1 < captures->count ? ", and more in the capture table." : ".");
    return text_finish(&text);
}

static void add_files_to_fetch(const Job *job, Names *caveats)
{
    Names told = {0};
    VEC_EACH (rank, job->ranks) {
        Str advice = intern(job_platform(job)->file_to_add(&rank->digest->identity));
        VEC_EACH (earlier, told)
            advice = *earlier == advice ? 0 : advice;
        if (advice)
            VEC_PUSH(told, advice);
    }
    VEC_EACH (advice, told) {
        RankList ranks = {0};
        VEC_EACH (rank, job->ranks)
            if (intern(job_platform(job)->file_to_add(&rank->digest->identity)) == *advice)
                VEC_PUSH(ranks, rank->id);
        rank_list_normalise(&ranks);
        Text text = {0};
        text_add(&text, str_text(*advice));
        if (ranks.count < job->ranks.count) {
            text_add(&text, " on ");
            text_add_ranks(&text, &ranks);
        }
        text_add(&text, ".");
        VEC_PUSH(*caveats, text_finish(&text));
        VEC_FREE(ranks);
    }
    VEC_FREE(told);
}

Names workspace_caveats(const Workspace *workspace)
{
    const Job *job = workspace->job;
    const Verdict *verdict = workspace->verdict;
    size_t failures = workspace_failures(workspace);
    size_t copies = loader_count(&workspace->loader, FILE_DUPLICATE);
    size_t summaries = 0;
    size_t guessed = 0;
    size_t odd = 0;
    VEC_EACH (rank, job->ranks) {
        summaries += !(rank->digest->identity.content & HAS_OPS);
        guessed += rank->id_guessed;
        odd += rank->digest->identity.remarks != 0;
    }
    Names caveats = {0};
    if (failures)
        VEC_PUSH(caveats, intern_format("%zu file%s could not be read, or not in full.", failures,
                                        plural(failures)));
    if (workspace->loader.captures.count > 1)
        VEC_PUSH(caveats, other_captures(workspace));
    VEC_EACH (doubt, verdict->doubts)
        VEC_PUSH(caveats, *doubt);
    if (verdict->lead)
        VEC_PUSH(caveats, verdict->lead);
    VEC_EACH (remark, verdict->remarks)
        VEC_PUSH(caveats, *remark);
    if (summaries)
        VEC_PUSH(caveats,
                 intern_format("Op detail is missing for %zu rank%s: only a summary was read.",
                               summaries, plural(summaries)));
    add_files_to_fetch(job, &caveats);
    if (guessed && job->ranks.count > 1)
        VEC_PUSH(caveats, intern("Ranks marked ? are guessed from host and device."));
    if (copies)
        VEC_PUSH(caveats, intern_format("%zu file%s left out as a copy of another.", copies,
                                        copies > 1 ? "s are" : " is"));
    if (odd)
        VEC_PUSH(caveats,
                 intern_format("The capture table has remarks on %zu rank%s.", odd, plural(odd)));
    return caveats;
}

void workspace_caveat_text(const Workspace *workspace, bool after_headline, Text *text)
{
    const Verdict *verdict = workspace->verdict;
    bool skips = after_headline && verdict->outcome == OUTCOME_UNSURE;
    Names caveats = workspace_caveats(workspace);
    VEC_EACH (caveat, caveats) {
        if (skips && (*caveat == verdict->doubts.items[0] || *caveat == verdict->lead))
            continue;
        text_separate(text, " ");
        text_add(text, str_text(*caveat));
    }
    VEC_FREE(caveats);
}

void workspace_diff_text(const Workspace *workspace, Text *text)
{
    if (workspace->diff) {
        text_add(text, "Baseline: ");
        diff_headline(workspace->diff, text);
    } else if (workspace->diff_problem) {
        text_addf(text, "The baseline cannot be compared: %s.", str_text(workspace->diff_problem));
    }
}
