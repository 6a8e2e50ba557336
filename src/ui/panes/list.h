/* Draws a view's rows, with as many columns as fit. */
#ifndef RANKSCOPE_UI_PANES_LIST_H
#define RANKSCOPE_UI_PANES_LIST_H

#include "ui/panes/view.h"

void list_draw(View *view, Rect area);
/* The column to sort by after the present one; NULL after the last, for the table's own order. */
const Column *list_next_sort(View *view);
/* The column under a position of the header line, or NULL. */
const Column *list_column_at(View *view, int x);
/* A priority as a coloured word. Returns the cells used. */
int draw_priority(int y, int x, Priority priority, bool selected);

#endif
