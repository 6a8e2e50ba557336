/* What the command line asks to see, in the user's own terms. */
#ifndef RANKSCOPE_UI_REQUEST_H
#define RANKSCOPE_UI_REQUEST_H

#include "ui/tables/table.h"

typedef struct {
    const TableDef *table; /* or NULL */
    const char *sort, *filter;
    const char *finding; /* "rule" or "rule:subject" */
    const char *type, *shapes, *group;
    Span period; /* as in a Scope */
    Against against;
    int32_t other_rank;
    Figure figure;
    bool has_figure; /* else `figure` is the default */
    int64_t op;      /* or -1 */
    /* Only for panes. */
    int64_t pane_rank, pane_device, pane_step; /* UNKNOWN for none */
    int64_t row, span;
    int64_t layout; /* or -1 */
    Selection stack;
    bool with_path, with_details;
} Request;

#define DEFAULT_REQUEST                                                                            \
    ((Request){.filter = "",                                                                       \
               .figure = METRIC_DELAY,                                                             \
               .op = -1,                                                                           \
               .layout = -1,                                                                       \
               .pane_rank = UNKNOWN,                                                               \
               .pane_device = UNKNOWN,                                                             \
               .pane_step = UNKNOWN})

/* Fails, and lists the choices, if the capture lacks something that was asked for. */
bool request_scope(const Request *request, const Workspace *workspace, Scope *scope, Error *error);

#endif
