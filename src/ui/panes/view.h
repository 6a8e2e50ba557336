/* A pane is a kind of screen; a view is one on display, with its table and cursor. */
#ifndef RANKSCOPE_UI_PANES_VIEW_H
#define RANKSCOPE_UI_PANES_VIEW_H

#include "ui/panes/canvas.h"
#include "ui/panes/keys.h"
#include "ui/tables/order.h"
#include "ui/tables/query.h"

typedef struct App App;
typedef struct View View;
typedef struct ViewSpec ViewSpec;

/* Only `id` and `table` are required: by default a pane is its table's rows. */
struct Pane {
    PaneId id;
    const TableDef *table;  /* gives its name, title and help */
    const TableDef *list;   /* the rows that it shows, if they are another table's */
    const TableDef *totals; /* a table that sums its rows up, and has no pane of its own */
    const char *details;    /* keys of the columns that it hides until asked, between spaces */
    const char *order;      /* key of the column that sorts it, if not the table's own */
    bool is_map;            /* it shows no rows, and draw_top has the whole area */
    bool whole_job;         /* it ignores the rank and step that it is opened from */
    bool needs_step;        /* opened for no step, it takes the first */
    bool shows_findings;    /* below its rows, those that concern it */
    /* Runs on a worker thread once the table is built, and may set View.state. */
    bool (*prepare)(View *view, Progress *progress, Error *error);
    void (*release)(View *view); /* what `state` owns; that block itself is freed after */
    /* Takes the lines that it needs off the top of the area. */
    void (*draw_top)(View *view, Rect *area);
    void (*draw_row)(const View *view, size_t position, Rect line, bool selected);
    bool (*act)(App *app, View *view, Action action); /* false to leave it to the general one */
    void (*open)(App *app, View *view);               /* Enter on a row */
    /* Whether what it shows must be built again, from this spec. */
    bool (*has_moved_on)(const View *view, ViewSpec *spec);
    Place (*place)(const View *view); /* if not that of the selected row */
};

/* The share of a step from which a pause draws the cursor to itself. */
#define LONG_PAUSE 0.03

enum { MOST_STACKED = 4, WORDS_SIZE = 128 };

/* All that decides what a view shows: enough to build it again, or to reopen it from a shell. */
struct ViewSpec {
    const Pane *pane;
    Scope scope;
    Scope origin; /* the scope that it was opened with, which a pane about the whole job drops */
    Sorting sorting;
    char filter[WORDS_SIZE];
    size_t cursor;     /* position among the rows shown */
    bool keeps_cursor; /* the pane is not to choose a first row itself */
    Place seek;        /* if its rank is not NONE, the row to put the cursor on instead */
    int64_t span;      /* nanoseconds across the timeline; 0 for the step */
    int32_t stacked[MOST_STACKED]; /* ids of the ranks below it */
    size_t stacked_count;
    bool with_path;
    bool with_details;
    int layout;          /* of the heat map; -1 leaves the choice to it */
    const Pane *subject; /* of the help pane */
};

struct View {
    ViewSpec spec;
    Workspace *workspace;
    const Panes *panes;
    Table *table;
    Indices sorted, rows;  /* all rows in order; those that pass the filter */
    size_t minor_count;    /* rows that are hidden as details */
    size_t finding_cursor; /* from 1 while the cursor is among the findings below the rows */
    size_t findings_drawn;
    size_t own_row; /* where the pane put the cursor, or SIZE_MAX if it was told where */
    size_t top;     /* position of the first row on screen */
    Rect list;      /* where the rows were last drawn */
    int *widths;    /* per column: what its cells need; 0 if it is not for this view */
    bool from_tab;  /* another tab replaces it, rather than going on top */
    bool is_inset;  /* it is drawn inside another view, and has no cursor */
    bool had_findings;
    bool is_replaced; /* its successor has been asked for */
    void *state;
};

/* The pane that shows a table. */
const Pane *pane_of(const Panes *panes, const TableDef *table);
ViewSpec view_spec(const Pane *pane, Scope scope);
/* May take long, and draws nothing. NULL on failure. */
View *view_build(Workspace *workspace, const Panes *panes, const Job *job, const ViewSpec *spec,
                 Progress *progress, Error *error);
void view_free(View *view);

/* After a change to the sorting or filter. The cursor stays on its row if that is still shown. */
void view_sort(View *view);
void view_filter(View *view);
void view_move(View *view, int64_t rows);
/* Moves to the next row with the words, from the cursor plus `skip`, wrapping around. */
bool view_search(View *view, const char *words, int direction, size_t skip);

/* The selected row, or NULL. */
const void *view_row(const View *view);
Place view_place(const View *view);
/* Whether the selected row is one communication op, and not a sum of them. */
bool view_is_on_comm_op(const View *view);
/* The view's rank and step, narrowed to those of the selected row. */
Scope view_row_scope(const View *view);

/* The index of the rank whose id the user typed, or NONE. */
uint32_t rank_named(const Job *job, const char *text);

/* Whether `prepare` may put the cursor on a row of the table, by its index. */
static inline bool view_chooses_row(const View *view)
{
    return !view->spec.keeps_cursor && !view->spec.sorting.column && !*view->spec.filter;
}

static inline const Job *view_job(const View *view)
{
    return view->table->job;
}

#endif
