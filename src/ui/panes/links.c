/* The links pane: one host's matrix of bandwidth above the list. */
#include "ui/panes/app.h"
#include "ui/panes/grid.h"
#include "ui/panes/pane_list.h"

#include <math.h>
#include <stdio.h>

static const LinkRow *link_at(const View *view, size_t position)
{
    return table_row(view->table, view->rows.items[position]);
}

/* The ranks on the two sides of the matrix, ascending. */
typedef struct {
    const View *view;
    Indices sources, destinations;
} Axes;

static Label id_label(uint32_t id)
{
    Label label;
    snprintf(label.text, sizeof label.text, "%u", id);
    return label;
}

static Label source_label(const void *axes, size_t row)
{
    return id_label(((const Axes *)axes)->sources.items[row]);
}

static Label destination_label(const void *axes, size_t column)
{
    return id_label(((const Axes *)axes)->destinations.items[column]);
}

static Label speed_label(const void *axes, uint32_t position)
{
    Label label;
    const LinkRow *link = link_at(((const Axes *)axes)->view, position);
    double speed = ratio_of(link->bytes, link->time);
    snprintf(label.text, sizeof label.text,
             !(speed >= 0.05) ? "-"
             : speed < 9.95   ? "%.1f"
                              : "%.0f",
             speed);
    return label;
}

static int position_in(const Indices *ids, int64_t id)
{
    for (size_t i = 0; i < ids->count; i++)
        if (ids->items[i] == id)
            return (int)i;
    return -1;
}

/* Keeps at most `room` ids, around one of them. */
static void keep_around(Indices *ids, int64_t id, int room)
{
    indices_sort(ids);
    size_t count = room > 1 ? (size_t)room : 1;
    if (ids->count <= count)
        return;
    size_t first =
        min_size((size_t)max64(0, position_in(ids, id)) / count * count, ids->count - count);
    memmove(ids->items, ids->items + first, count * sizeof *ids->items);
    ids->count = count;
}

/* The links from the selected link's host. No cell ever stands for two ranks. Link types differ in
 * speed by design, so heat is the shortfall against links of the same type. */
static void draw_matrix(View *view, Rect *area)
{
    enum { LABEL_WIDTH = 7, SPEED_WIDTH = 3, CELL_WIDTH = 5, LEAST_HEIGHT = 14 };
    const LinkRow *selected = view_row(view);
    if (area->height < LEAST_HEIGHT || area->width < 40 || !selected ||
        !is_known(selected->destination))
        return;
    uint32_t host = table_rank(view->table, selected->place.rank)->host;
    Axes axes = {.view = view};
    Indices own = {0};
    for (uint32_t i = 0; i < view->rows.count; i++) {
        const LinkRow *link = link_at(view, i);
        if (table_rank(view->table, link->place.rank)->host == host &&
            is_known(link->destination)) {
            VEC_PUSH(own, i);
            VEC_PUSH(axes.sources, (uint32_t)link->source);
            VEC_PUSH(axes.destinations, (uint32_t)link->destination);
        }
    }
    Rect legend = take_top(area, 1);
    keep_around(&axes.sources, selected->source, area->height * 3 / 5 - 1);
    keep_around(&axes.destinations, selected->destination,
                (area->width - LABEL_WIDTH - 1) / CELL_WIDTH);
    Grid grid = grid_fit(take_top(area, (int)axes.sources.count + 1), LABEL_WIDTH,
                         axes.sources.count, axes.destinations.count);
    VEC_EACH (position, own) {
        const LinkRow *link = link_at(view, *position);
        int row = position_in(&axes.sources, link->source);
        int column = position_in(&axes.destinations, link->destination);
        if (row >= 0 && column >= 0)
            grid_put(&grid, (size_t)row, (size_t)column,
                     isnan(link->relative) ? -1 : 1 - link->relative, *position);
    }
    grid_draw(&grid,
              &(GridLook){.coolest = 0,
                          .hottest = 0.5,
                          .cursor_row = position_in(&axes.sources, selected->source),
                          .cursor_column = position_in(&axes.destinations, selected->destination),
                          .label_width = SPEED_WIDTH,
                          .row_label = source_label,
                          .column_label = destination_label,
                          .entry_label = speed_label,
                          .context = &axes});
    grid_free(&grid);
    Str name = view_job(view)->hosts.items[host].name;
    int x = 3 + draw_text(legend.y, 1, legend.width / 2, STYLE_ACCENT,
                          str_text(intern_format("%s%sGB/s from row to column", str_text(name),
                                                 name ? ": " : "")));
    grid_draw_legend(legend.y, x, legend.width - x, "usual speed", "half of it");
    VEC_FREE(own);
    VEC_FREE(axes.sources);
    VEC_FREE(axes.destinations);
}

static bool slowest_first(View *view, Progress *progress, Error *error)
{
    (void)progress, (void)error;
    if (!view->spec.sorting.column)
        view->spec.sorting = (Sorting){table_column(&links_table, "relative"), true};
    return true;
}

static void open_link(App *app, View *view)
{
    ViewSpec spec = app_spec(app, PANE_COMM, view_row_scope(view));
    spec.sorting.column = table_column(&comm_table, "transfer_us");
    app_open(app, spec, OPEN_ABOVE);
}

const Pane links_pane = {.id = PANE_LINKS,
                         .table = &links_table,
                         .whole_job = true,
                         .prepare = slowest_first,
                         .draw_top = draw_matrix,
                         .open = open_link};
