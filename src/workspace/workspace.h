/* All that one run of the program has open. Every table is built from it. */
#ifndef RANKSCOPE_WORKSPACE_WORKSPACE_H
#define RANKSCOPE_WORKSPACE_WORKSPACE_H

#include "analysis/advisor/advisor.h"
#include "analysis/tuning/diff.h"
#include "workspace/loader.h"
#include "workspace/trace_cache.h"

typedef struct {
    LoaderOptions loader;
    const char *baseline;      /* path of a capture or of a saved report, or NULL */
    bool baseline_takes_steps; /* `steps` chooses among the baseline's too */
    double peak_tflops;        /* as in Job */
    uint32_t capture;          /* 0 is the newest */
    Selection ranks, steps;
    const char *reopen; /* words that open the same input, if not its paths */
} WorkspaceOptions;

typedef struct {
    WorkspaceOptions options;
    Loader loader, baseline_loader;
    Job *job;                   /* NULL until loaded, and if no file could be read */
    Verdict *verdict;           /* on that job */
    Efficiency *efficiency;     /* of that job; NULL until workspace_efficiency */
    Job *baseline;              /* NULL without one, and if it is a saved report */
    RunSummary *old_run;        /* of the baseline; NULL without one */
    RunDiff *diff;              /* from that run to this; NULL until workspace_compare */
    Str diff_problem;           /* why that could not give one, or 0 */
    Findings *_Atomic findings; /* NULL until the rules have run */
    TraceCache *trace_cache;
} Workspace;

/* Reads the inputs of a zeroed workspace that has its options. Unreadable files are no failure. */
bool workspace_load(Workspace *workspace, Progress *progress, Error *error);
/* Analyses the capture that the options name. Nothing may be using the previous one. */
void workspace_select(Workspace *workspace);
/* Runs the advisor. Other threads may build tables meanwhile. */
void workspace_run_rules(Workspace *workspace, Progress *progress);
/* The first call takes a replay, and no other thread may call meanwhile. */
const Efficiency *workspace_efficiency(Workspace *workspace);
/* Sets `diff` or `diff_problem`, if there is a baseline. */
void workspace_compare(Workspace *workspace);
/* Of the open capture, for the caller to free. */
RunSummary workspace_summarise(Workspace *workspace);
void workspace_free(Workspace *workspace);

/* Files that could not be read, whether in full or at all. */
size_t workspace_failures(const Workspace *workspace);
/* The last part of the first path; with several captures, the folder of the open one. */
Str workspace_name(const Workspace *workspace);
/* "64 ranks", "8 hosts", "steps 10-12" and "tp8 pp4 dp2", with the separator between them. */
void workspace_describe(const Workspace *workspace, const char *separator, Text *text);
/* Sentences on what limits the verdict or the capture, for the caller to free. */
Names workspace_caveats(const Workspace *workspace);
/* The same as one text; without the doubt that the headline gives already if `after_headline`. */
void workspace_caveat_text(const Workspace *workspace, bool after_headline, Text *text);
/* How it differs from the baseline, in a sentence or two; nothing without one. */
void workspace_diff_text(const Workspace *workspace, Text *text);
/* The verdict on one straggler after its headline, with the finding that explains it. */
void workspace_explain(const Workspace *workspace, size_t straggler, Text *text);

bool selects_any(const Selection *selection, const RankList *ranks);

#endif
