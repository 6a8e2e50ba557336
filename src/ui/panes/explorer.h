/* The interactive explorer: all that main needs of it. */
#ifndef RANKSCOPE_UI_PANES_EXPLORER_H
#define RANKSCOPE_UI_PANES_EXPLORER_H

#include "ui/panes/terminal.h"
#include "ui/request.h"

typedef enum { EXPLORE_DONE, EXPLORE_CANCELLED, EXPLORE_FAILED, EXPLORE_NO_TERMINAL } ExploreStatus;

/* Loads the workspace behind a progress display, and runs until the user quits. If the load found
 * nothing to read, it returns at once with no job. `*signal` is the one that ended it, or 0. */
ExploreStatus explore(Workspace *workspace, const Request *request, TerminalOptions options,
                      int *signal, Error *error);
/* The table whose rows are listed by the pane that shows a table. */
const TableDef *explorer_rows_of(const TableDef *table);

#endif
