#include "ui/panes/grid.h"

#include "base/memory.h"

#include <math.h>

enum { WIDEST_CELL = 9 };

static int divide_up(int64_t count, int64_t by)
{
    return (int)((max64(1, count) - 1) / max64(1, by) + 1);
}

Grid grid_fit(Rect area, int label_width, size_t rows, size_t columns, int tallest_cell)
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
    grid.cell_width = (int)clamp64(grid.area.width / grid.band_columns, 1, WIDEST_CELL);
    grid.cell_height = (int)clamp64((area.height / bands - 1) / grid.rows, 1, tallest_cell);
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
    int height = grid->cell_height;
    double share = (cell->heat - look->coolest) / (look->hottest - look->coolest);
    int level = share > 0 ? (int)fmin(HEAT_LEVELS - 1, share * HEAT_LEVELS) : 0;
    for (int line = 0; cell->entry != NONE && line < height; line++)
        draw_fill(y + line, x, width, isnan(cell->heat) ? STYLE_DIM : STYLE_HEAT + level,
                  isnan(cell->heat) ? "?" : glyph((Glyph)(GLYPH_HEAT + level)));
    bool selected = row == look->cursor_row && column == look->cursor_column;
    if (cell->entry != NONE && width >= look->label_width) {
        int style = selected ? STYLE_SELECTED : (STYLE_HEAT + level) | (level ? STYLE_INVERSE : 0);
        draw_fill(y + height - 1, x, width, style, " ");
        draw_right(y + height - 1, x, width, style,
                   look->entry_label(look->context, cell->entry).text);
    } else if (selected) {
        draw_text(y + height - 1, x, 1,
                  level ? (STYLE_HEAT + level) | STYLE_INVERSE : STYLE_SELECTED,
                  glyph(GLYPH_POINTER));
    }
}

int grid_draw(const Grid *grid, const GridLook *look)
{
    int y = grid->area.y;
    int bottom = y + grid->area.height;
    for (int first = 0; first < grid->columns && y < bottom; first += grid->band_columns) {
        int count = (int)min64(grid->band_columns, grid->columns - first);
        for (int i = 0, stride = 1; i < count; i += stride) {
            Label label =
                look->column_label(look->context, (size_t)(first + i) * (size_t)grid->column_fold);
            while (stride * grid->cell_width <= text_width(label.text))
                stride *= 2;
            int x = i * grid->cell_width;
            if (grid->cell_width >
                look->label_width) /* above the figures, which stand at the right */
                x += (int)max64(0, grid->cell_width - 1 - text_width(label.text));
            if (x + text_width(label.text) <= grid->area.width)
                draw_text(y, grid->area.x + x, grid->area.width, STYLE_DIM, label.text);
        }
        y++;
        for (int row = 0; row < grid->rows && y < bottom; row++, y += grid->cell_height) {
            draw_right(y, 0, grid->area.x - 1, STYLE_DIM,
                       look->row_label(look->context, (size_t)row * (size_t)grid->row_fold).text);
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
