/* A matrix of any size, folded to fit the screen. A cell shows the hottest entry folded into it,
 * so a single hot rank stays visible among thousands. */
#ifndef RANKSCOPE_UI_PANES_GRID_H
#define RANKSCOPE_UI_PANES_GRID_H

#include "base/numbers.h"
#include "ui/panes/view.h"

typedef struct {
    double heat;    /* NAN if empty */
    uint32_t entry; /* the caller's number for it */
} GridCell;

typedef struct {
    Rect area;
    int row_fold, column_fold; /* entries per cell */
    int rows, columns;         /* of cells, before wrapping */
    int band_columns;          /* a wide matrix wraps into bands of this many */
    int cell_width;
    GridCell *cells;
} Grid;

/* Labels take `label_width` cells on the left, and one line above each band. */
Grid grid_fit(Rect area, int label_width, size_t rows, size_t columns);
void grid_put(Grid *grid, size_t row, size_t column, double heat, uint32_t entry);
void grid_free(Grid *grid);
/* Moves a view's cursor from a place in the matrix to the next cell that is not empty. Entries must
 * be positions among its rows. False if the action is no move. */
bool grid_move(const Grid *grid, size_t from_row, size_t from_column, Action action, View *view);

static inline GridCell *grid_cell(const Grid *grid, int row, int column)
{
    return &grid->cells[row * grid->columns + column];
}

typedef struct {
    double coolest, hottest;
    int cursor_row, cursor_column; /* a cell, or -1 */
    int label_width;               /* narrower cells show no entry's label */
    Label (*row_label)(const void *context, size_t row);
    Label (*column_label)(const void *context, size_t column);
    Label (*entry_label)(const void *context, uint32_t entry);
    const void *context;
} GridLook;

/* Returns the lines used. */
int grid_draw(const Grid *grid, const GridLook *look);
/* The ramp of heat between two labels. Returns the cells used. */
int grid_draw_legend(int y, int x, int width, const char *coolest, const char *hottest);

#endif
