/* The key "run" of a report in JSON. Users keep such reports to compare with, so every later
 * release must open each version that was ever written. docs/usage.md describes it. */
#ifndef RANKSCOPE_WORKSPACE_SAVED_RUN_H
#define RANKSCOPE_WORKSPACE_SAVED_RUN_H

#include "analysis/tuning/run.h"

/* Appends one JSON object, in ASCII. */
void saved_run_write(const RunSummary *run, Text *text);
/* Whether a path is a report, rather than a capture. */
bool is_saved_report(const char *path);
/* Fills a zeroed summary, which is to be freed whatever the outcome. */
bool saved_run_read(const char *path, RunSummary *run, Error *error);

#endif
