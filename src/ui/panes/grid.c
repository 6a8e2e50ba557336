#include "ui/panes/grid.h"

#include "base/memory.h"

#include <math.h>

enum { WIDEST_CELL = 9 };

static int divide_up(int64_t count, int64_t by)
{
    return (int)((max64(1, count) - 1) / max64(1, by) + 1);
}

Grid grid_fit(Rect area, int label_width, size_t rows, size_t columns)
{
    Grid grid = {.area = {area.y, area.x + label_width, area.height,
                          (int)max64(1, area.width - label_width - 1)}};
    grid.row_fold = divide_up((int64_t)rows, area.height - 1);
    grid.rows = divide_up((int64_t)rows, grid.row_fold);
    int most_bands = (int)max64(1, area.height / (grid.rows + 1));
    grid.column_fold = divide_up((int64_t)columns, (int64_t)grid.area.width * most_bands);
    /* Powers of two keep a host's or a group's ranks in one cell. */
    while (grid.column_fold & (grid.column_fold - 1))
        grid.column_fold++;
    grid.columns = divide_up((int64_t)columns, grid.column_fold);
    int bands = divide_up(grid.columns, grid.area.width);
    grid.band_columns = divide_up(grid.columns, bands);
    /* Bands start at round numbers, where there is room. */
    for (int round = 2;
         bands > 1 && round <= 64 && divide_up(grid.band_columns, round) * round <= grid.area.width;
         round *= 2)
        grid.band_columns = divide_up(grid.band_columns, round) * round;
    grid.cell_width = (int)clamp64(grid.area.width / grid.band_columns, 1, WIDEST_CELL);
    grid.cells = NEW(GridCell, (size_t)grid.rows * (size_t)grid.columns);
    for (int i = 0; i < grid.rows * grid.columns; i++)
        grid.cells[i] = (GridCell){NAN, NONE};
    return grid;
}

void grid_put(Grid *grid, size_t row, size_t column, double heat, uint32_t entry)
{
    GridCell *cell = grid_cell(grid, (int)(row / (size_t)grid->row_fold),
                               (int)(column / (size_t)grid->column_fold));
    if (cell->entry == NONE || heat > cell->heat || isnan(cell->heat))
        *cell = (GridCell){heat, entry};
}

void grid_free(Grid *grid)
{
    free(grid->cells);
    grid->cells = NULL;
}

/* Bands follow each other downwards. */
bool grid_move(const Grid *grid, size_t from_row, size_t from_column, Action action, View *view)
{
    int down = (action == ACT_DOWN) - (action == ACT_UP);
    int right = (action == ACT_RIGHT) - (action == ACT_LEFT);
    if (!grid->cells || !(down || right))
        return down || right;
    int row = (int)from_row / grid->row_fold;
    int column = (int)from_column / grid->column_fold;
    do {
        row += down;
        column += right + (row < 0             ? -grid->band_columns
                           : row == grid->rows ? grid->band_columns
                                               : 0);
        row = (row + grid->rows) % grid->rows;
        if (column < 0 || column >= grid->columns)
            return true;
    } while (grid_cell(grid, row, column)->entry == NONE);
    view->spec.cursor = min_size(grid_cell(grid, row, column)->entry, view->rows.count - 1);
    return true;
}

static void draw_cell(const Grid *grid, const GridLook *look, int row, int column, int y, int x)
{
    const GridCell *cell = grid_cell(grid, row, column);
    int width = grid->cell_width - (grid->cell_width > 2);
    double share = (cell->heat - look->coolest) / (look->hottest - look->coolest);
    int level = share > 0 ? (int)fmin(HEAT_LEVELS - 1, share * HEAT_LEVELS) : 0;
    bool selected = row == look->cursor_row && column == look->cursor_column;
    if (cell->entry == NONE)
        return;
    if (width >= look->label_width) {
        int style = selected && !level ? STYLE_SELECTED
                                       : (STYLE_HEAT + level) | (level ? STYLE_INVERSE : 0);
        draw_fill(y, x, width, style, " ");
        draw_right(y, x, width, style, look->entry_label(look->context, cell->entry).text);
    } else { /* an inverse cell would look as cool as it is hot, so only a cool one shows the cursor
              */
        draw_fill(y, x, width,
                  isnan(cell->heat)    ? STYLE_DIM
                  : selected && !level ? STYLE_BOLD
                                       : STYLE_HEAT + level,
                  isnan(cell->heat)
                      ? "?"
                      : glyph(selected && !level ? GLYPH_POINTER : (Glyph)(GLYPH_HEAT + level)));
    }
}

/* A label that repeats the last one is left out, and so is one under the cursor's mark. */
static void draw_column_labels(const Grid *grid, const GridLook *look, int first, int count, int y)
{
    bool has_figures = grid->cell_width > look->label_width; /* they stand at the right */
    int mark = look->cursor_column < first || look->cursor_column >= first + count
                   ? -2
                   : (look->cursor_column - first) * grid->cell_width;
    Label last = {""};
    for (int i = 0, stride = 1; i < count; i += stride) {
        Label label =
            look->column_label(look->context, (size_t)(first + i) * (size_t)grid->column_fold);
        int width = text_width(label.text);
        while (stride * grid->cell_width <= width + (has_figures ? 0 : 3))
            stride *= 2;
        int x =
            i * grid->cell_width + (has_figures ? (int)max64(0, grid->cell_width - 1 - width) : 0);
        bool is_marked = mark == i * grid->cell_width && has_figures;
        if (x + width <= grid->area.width && strcmp(label.text, last.text) != 0 &&
            (has_figures || mark < x || mark >= x + width)) {
            draw_text(y, grid->area.x + x, width, is_marked ? STYLE_BRAND : STYLE_DIM, label.text);
            last = label;
        }
    }
    if (mark >= 0 && !has_figures)
        draw_text(y, grid->area.x + mark, 1, STYLE_ACCENT, glyph(GLYPH_DOWN));
}

int grid_draw(const Grid *grid, const GridLook *look)
{
    int y = grid->area.y;
    int bottom = y + grid->area.height;
    for (int first = 0; first < grid->columns && y < bottom; first += grid->band_columns) {
        int count = (int)min64(grid->band_columns, grid->columns - first);
        draw_column_labels(grid, look, first, count, y++);
        for (int row = 0; row < grid->rows && y < bottom; row++, y++) {
            bool is_marked = row == look->cursor_row && look->cursor_column >= first &&
                             look->cursor_column < first + count;
            draw_right(y, 0, grid->area.x - 1, is_marked ? STYLE_ACCENT : STYLE_DIM,
                       look->row_label(look->context, (size_t)row * (size_t)grid->row_fold).text);
            draw_text(y, grid->area.x - 1, is_marked, STYLE_ACCENT, glyph(GLYPH_POINTER));
            for (int i = 0; i < count; i++)
                draw_cell(grid, look, row, first + i, y, grid->area.x + i * grid->cell_width);
        }
    }
    return y - grid->area.y;
}

int grid_draw_legend(int y, int x, int width, const char *coolest, const char *hottest)
{
    int at = x + draw_text(y, x, width, STYLE_PLAIN, coolest) + 1;
    for (int level = 0; level < HEAT_LEVELS; level++, at += 2)
        draw_fill(y, at, 2, STYLE_HEAT + level, glyph((Glyph)(GLYPH_HEAT + level)));
    return at + 1 + draw_text(y, at + 1, x + width - at - 1, STYLE_PLAIN, hottest) - x;
}
