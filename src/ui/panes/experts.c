/* The experts' load as a map: ranks down, layers across, one step at a time. */
#include "ui/panes/app.h"
#include "ui/panes/grid.h"
#include "ui/panes/pane_list.h"

#include <math.h>
#include <stdio.h>

enum { LABEL_WIDTH = 10, VALUE_WIDTH = 4 };

typedef struct {
    Grid grid; /* as last drawn */
    size_t layers, rank_count;
    uint32_t *line_of; /* per rank of the job */
    int32_t *ids;      /* per line */
} LoadMap;

static const ExpertLoad *load_at(const View *view, size_t position)
{
    return table_row(view->table, view->rows.items[position]);
}

static uint32_t step_of(const View *view, const ExpertLoad *load)
{
    return job_step(view_job(view), table_rank(view->table, load->rank), load->step)->step_index;
}

static bool prepare(View *view, Progress *progress, Error *error)
{
    (void)progress, (void)error;
    LoadMap *map = view->state = NEW(LoadMap, 1);
    map->line_of = NEW(uint32_t, view_job(view)->ranks.count);
    map->ids = NEW(int32_t, view_job(view)->ranks.count);
    for (size_t row = 0; row < view->table->count; row++) {
        const ExpertLoad *load = table_row(view->table, row);
        map->layers = load->layer < map->layers ? map->layers : load->layer + 1;
        if (!row || load[-1].rank != load->rank) {
            map->ids[map->rank_count] = table_rank(view->table, load->rank)->id;
            map->line_of[load->rank] = (uint32_t)map->rank_count++;
        }
    }
    return true;
}

static void release(View *view)
{
    LoadMap *map = view->state;
    grid_free(&map->grid);
    free(map->line_of);
    free(map->ids);
}

static Label rank_label(const void *context, size_t line)
{
    Label label;
    snprintf(label.text, sizeof label.text, "rank %d",
             ((const LoadMap *)((const View *)context)->state)->ids[line]);
    return label;
}

static Label layer_label(const void *context, size_t layer)
{
    (void)context;
    Label label;
    snprintf(label.text, sizeof label.text, "%zu", layer);
    return label;
}

static Label load_label(const void *view, uint32_t position)
{
    double relative = ratio_of(load_at(view, position)->load, load_at(view, position)->mean);
    Label label = {"-"};
    if (!isnan(relative))
        snprintf(label.text, sizeof label.text, "%.2f", relative);
    return label;
}

static void draw_loads(View *view, Rect *area)
{
    LoadMap *map = view->state;
    if (!view->rows.count)
        return;
    const ExpertLoad *selected = load_at(view, view->spec.cursor);
    Rect legend = take_top(area, 1);
    Rect footer = take_bottom(area, 1);
    grid_free(&map->grid);
    map->grid = grid_fit(*area, LABEL_WIDTH, map->rank_count, map->layers);
    double hottest = 1.1; /* at least, so that noise does not glow */
    for (uint32_t i = 0; i < view->rows.count; i++) {
        const ExpertLoad *load = load_at(view, i);
        if (step_of(view, load) != step_of(view, selected))
            continue;
        grid_put(&map->grid, map->line_of[load->rank], load->layer,
                 ratio_of(load->load, load->mean), i);
        hottest = fmax(hottest, ratio_of(load->load, load->mean));
    }
    grid_draw(&map->grid,
              &(GridLook){.coolest = 1,
                          .hottest = hottest,
                          .cursor_row = (int)map->line_of[selected->rank] / map->grid.row_fold,
                          .cursor_column = (int)selected->layer / map->grid.column_fold,
                          .label_width = VALUE_WIDTH,
                          .row_label = rank_label,
                          .column_label = layer_label,
                          .entry_label = load_label,
                          .context = view});
    int x = 3 + draw_text(legend.y, 1, legend.width, STYLE_ACCENT, "Load by layer");
    grid_draw_legend(legend.y, x, legend.width - x, "the mean or less",
                     str_text(intern_format("%.2fx", hottest)));
    const Rank *rank = table_rank(view->table, selected->rank);
    int64_t step = rank->digest->steps.items[selected->step].step.id;
    draw_text(footer.y, 1, footer.width - 2, STYLE_BOLD,
              str_text(intern_format(
                  "Rank %d%s, layer %u: %s, against a mean of %s", rank->id,
                  is_known(step) ? str_text(intern_format(", step %lld", (long long)step)) : "",
                  selected->layer, duration_text(selected->load).text,
                  duration_text(selected->mean).text)));
}

static void show_next_step(View *view)
{
    const ExpertLoad *selected = load_at(view, view->spec.cursor);
    for (size_t i = 1; i < view->rows.count; i++) {
        size_t position = (view->spec.cursor + i) % view->rows.count;
        if (load_at(view, position)->rank == selected->rank &&
            load_at(view, position)->layer == selected->layer) {
            view->spec.cursor = position;
            return;
        }
    }
}

static bool act(App *app, View *view, Action action)
{
    (void)app;
    const LoadMap *map = view->state;
    if (!view->rows.count)
        return false;
    const ExpertLoad *selected = load_at(view, view->spec.cursor);
    if (action == ACT_CYCLE)
        show_next_step(view);
    return action == ACT_CYCLE ||
           grid_move(&map->grid, map->line_of[selected->rank], selected->layer, action, view);
}

static void open_load(App *app, View *view)
{
    (void)view;
    app_show(app, PANE_KERNELS);
}

const Pane experts_pane = {.id = PANE_EXPERTS,
                           .table = &experts_table,
                           .is_map = true,
                           .whole_job = true,
                           .prepare = prepare,
                           .release = release,
                           .draw_top = draw_loads,
                           .act = act,
                           .open = open_load};
