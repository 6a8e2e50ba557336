#include "ui/panes/list.h"

#include "ui/tables/rank_tree.h"

enum {
    MARGIN = 1,
    GAP = 2,
    FIRST_ROWS = 100,
    ROWS_MEASURED = 400,
    LEAST_TEXT = 20,
    NEVER_CUT = 24,
    LEAST_BAR = 12,
    LEAST_STACK = 20,
    TIME_WIDTH = 7,
    PRIORITY_WIDTH = 6
};

static bool is_redundant(const View *view, const Column *column)
{
    const Scope *scope = &view->table->scope;
    if (column->get == get_step)
        return scope->one_step ||
               (view_job(view)->step_ids.count == 1 && !view->spec.pane->shows_findings);
    if (!strcmp(column->key, "stage"))
        return view_job(view)->stage_count < 2;
    return (column->get == get_rank || column->get == get_device) && scope->rank != NONE;
}

static bool is_detail(const View *view, const Column *column)
{
    const char *details = view->spec.pane->details;
    return details && !view->spec.with_details && column != view->spec.sorting.column &&
           strstr(str_text(intern_format(" %s ", details)),
                  str_text(intern_format(" %s ", column->key)));
}

/* Measures a sample of the rows once, so that columns keep their widths while scrolling. */
static int measure_column(const View *view, const Column *column, Text *shown)
{
    const Table *table = view->table;
    if (column->fit == FIT_SCRIPTS || !column_applies(table, column) ||
        is_redundant(view, column) || is_detail(view, column))
        return 0;
    bool sampled = table->count > ROWS_MEASURED;
    int64_t width = text_width(column->title) + (type_is(column->type, IS_PICTURE));
    bool any_known = false;
    size_t stride = (table->count / ROWS_MEASURED) | 1;
    for (size_t i = 0; i < table->count; i += i < FIRST_ROWS ? 1 : stride) {
        Value value = table_value(table, view->sorted.items[i], column);
        any_known |= value_is_known(column->type, &value);
        text_clear(shown);
        value_show(column->type, &value, shown);
        width = max64(width, text_width(text_string(shown)));
    }
    if (!any_known && !sampled && column->fit >= (column->type == TYPE_TEXT ? FIT_80 : FIT_WIDE))
        return 0;
    if (column->type == TYPE_PRIORITY)
        return PRIORITY_WIDTH;
    bool is_amount = type_is(column->type, HAS_UNIT);
    return (int)(sampled && is_amount ? max64(width, TIME_WIDTH + (column->type != TYPE_TIME))
                                      : width);
}

static void measure(View *view)
{
    if (view->widths)
        return;
    const TableDef *def = view->table->def;
    Text shown = {0};
    view->widths = NEW(int, def->column_count);
    for (size_t i = 0; i < def->column_count; i++)
        view->widths[i] = measure_column(view, &def->columns[i], &shown);
    text_free(&shown);
}

static bool stretches(const Column *column)
{
    return column->type == TYPE_TEXT || column->type == TYPE_NAMES || column->type == TYPE_RANKS ||
           type_is(column->type, IS_PICTURE);
}

/* The width that a stretching column should have before columns of a later fit are added. */
static int wanted_width(const View *view, size_t index, Fit round, int screen)
{
    const Column *column = &view->table->def->columns[index];
    if (column->type == TYPE_SPARK)
        return TREE_SPARKS;
    if (type_is(column->type, IS_PICTURE) && round == FIT_SCRIPTS)
        return screen / 2;
    if (column->type == TYPE_STACK)
        return round <= FIT_80 ? LEAST_STACK : (int)max64(32, screen / 5);
    if (column->type == TYPE_BAR || column->type == TYPE_SWING)
        return LEAST_BAR;
    if (column->type == TYPE_TEXT && view->widths[index] <= NEVER_CUT)
        return view->widths[index];
    int share = column->fit > FIT_80 || column->type == TYPE_RANKS || round <= FIT_80
                    ? LEAST_TEXT
                    : screen * 2 / 5;
    return (int)(stretches(column) && round != FIT_SCRIPTS ? min64(view->widths[index], share)
                                                           : view->widths[index]);
}

static void widen(const View *view, int *widths, Fit round, int screen, int *room)
{
    const TableDef *def = view->table->def;
    for (Fit fit = FIT_ALWAYS; fit < FIT_SCRIPTS; fit++) {
        for (size_t i = 0; i < def->column_count; i++) {
            bool bar = type_is(def->columns[i].type, IS_PICTURE);
            if (!widths[i] || (bar ? FIT_WIDEST : def->columns[i].fit) != fit)
                continue;
            int more = (int)clamp64(wanted_width(view, i, round, screen) - widths[i], 0, *room);
            widths[i] += more;
            *room -= more;
        }
    }
}

/* Per column, for the caller to free; 0 for those that do not fit. */
static int *lay_out(View *view, int screen)
{
    measure(view);
    const TableDef *def = view->table->def;
    int *widths = NEW(int, def->column_count);
    int room = screen - MARGIN + GAP - 1;
    for (Fit round = FIT_ALWAYS; round < FIT_SCRIPTS; round++) {
        widen(view, widths, round, screen, &room);
        for (size_t i = 0; i < def->column_count; i++) {
            const Column *column = &def->columns[i];
            bool sorts = column == view->spec.sorting.column;
            int width = (int)max64(wanted_width(view, i, round, screen),
                                   sorts ? text_width(column->title) + 1 : 0);
            if (view->widths[i] && (sorts ? FIT_ALWAYS : column->fit) == round &&
                (round == FIT_ALWAYS || width + GAP <= room)) {
                widths[i] = width;
                room -= width + GAP;
            }
        }
    }
    widen(view, widths, FIT_SCRIPTS, screen, &room);
    return widths;
}

int draw_priority(int y, int x, Priority priority, bool selected)
{
    int style = (STYLE_LOW + (int)priority) | (selected ? STYLE_INVERSE : 0);
    draw_fill(y, x, PRIORITY_WIDTH, style, " ");
    draw_text(y, x, PRIORITY_WIDTH, style, priority_label(priority));
    return PRIORITY_WIDTH;
}

static void draw_header(const View *view, const int *widths, Rect line)
{
    const TableDef *def = view->table->def;
    Text title = {0};
    int x = line.x + MARGIN;
    for (size_t i = 0; i < def->column_count; x += widths[i] ? widths[i] + GAP : 0, i++) {
        const Column *column = &def->columns[i];
        bool sorts = column == view->spec.sorting.column;
        text_clear(&title);
        text_addf(&title, "%s%s", column->type == TYPE_PRIORITY ? "Prio" : column->title,
                  !sorts ? ""
                         : glyph(sorting_descends(view->spec.sorting) ? GLYPH_DOWN : GLYPH_UP));
        if (widths[i] && column->type == TYPE_STACK)
            draw_stack_legend(line.y, x, widths[i]);
        else if (type_is(column->type, HOLDS_TEXT | IS_LIST | IS_PICTURE))
            draw_text(line.y, x, widths[i], sorts ? STYLE_ACCENT : STYLE_HEADER, title.bytes);
        else
            draw_right(line.y, x, widths[i], sorts ? STYLE_ACCENT : STYLE_HEADER, title.bytes);
    }
    text_free(&title);
}

/* Unknown and zero recede, and a delay that would name a culprit stands out. */
static int cell_style(const View *view, const Column *column, const Value *value)
{
    if (!value_is_known(column->type, value) ||
        ((column->type == TYPE_TIME || column->type == TYPE_DELTA) && !value->number))
        return STYLE_DIM;
    bool is_delay = !strcmp(column->key, "delay_us") || !strcmp(column->key, "saving_us");
    return is_delay && ratio_of(value->number, view_job(view)->step_time) >= 0.02 ? STYLE_HIGH
                                                                                  : STYLE_PLAIN;
}

/* A difference under a microsecond, or a step's figure under a thousandth of the step. A lower
 * bound is never noise. */
static bool is_noise(const View *view, const Column *column, const Value *value)
{
    if (view->spec.with_details || !is_known(value->number) || value->at_least)
        return false;
    if (column->type == TYPE_DELTA)
        return llabs(value->number) < MICROSECOND;
    return view->spec.pane->shows_findings && column->type == TYPE_TIME &&
           value->number < view_job(view)->step_time / 1000;
}

static void draw_cells(const View *view, const int *widths, size_t position, Rect line, Text *shown)
{
    const TableDef *def = view->table->def;
    bool selected = position == view->spec.cursor && !view->finding_cursor && !view->is_inset;
    bool is_faint = table_weight(view->table, view->rows.items[position]) != WEIGHT_NORMAL;
    if (selected) {
        draw_fill(line.y, line.x, line.width, STYLE_SELECTED, " ");
        draw_text(line.y, line.x, 1, STYLE_SELECTED, glyph(GLYPH_POINTER));
    }
    int x = line.x + MARGIN;
    for (size_t i = 0; i < def->column_count; x += widths[i] ? widths[i] + GAP : 0, i++) {
        const Column *column = &def->columns[i];
        if (!widths[i])
            continue;
        Value value = table_value(view->table, view->rows.items[position], column);
        int style = is_faint || is_noise(view, column, &value) ? STYLE_DIM
                                                               : cell_style(view, column, &value);
        if (selected)
            style = style == STYLE_HIGH ? STYLE_HIGH | STYLE_INVERSE : STYLE_SELECTED;
        text_clear(shown);
        if (is_noise(view, column, &value))
            text_add(shown, glyph(GLYPH_IDLE));
        else
            value_show(column->type, &value, shown);
        if (type_is(column->type, IS_PICTURE))
            draw_fill(line.y, x - 1, line.width, STYLE_PLAIN, " ");
        if (column->type == TYPE_STACK)
            draw_stack(line.y, x, widths[i], value.breakdown, value.number);
        else if (column->type == TYPE_BAR)
            draw_bar(line.y, x, widths[i], STYLE_COMPUTE, value.real);
        else if (column->type == TYPE_SWING)
            draw_swing(line.y, x, widths[i], value.real);
        else if (column->type == TYPE_SPARK)
            draw_sparks(line.y, x, (int)min64(value.number, widths[i]), value.levels);
        else if (column->type == TYPE_PRIORITY)
            draw_priority(line.y, x, (Priority)value.number, selected);
        else if (type_is(column->type, HOLDS_TEXT | IS_LIST))
            (column->keeps_end ? draw_end : draw_text)(line.y, x, widths[i], style,
                                                       text_string(shown));
        else
            draw_right(line.y, x, widths[i], style, text_string(shown));
    }
}

static void scroll_to_cursor(View *view, size_t height)
{
    size_t cursor = view->spec.cursor;
    if (view->top == SIZE_MAX)
        view->top = cursor < height ? 0 : cursor - height / 2;
    if (cursor >= view->top + height)
        view->top = cursor + 1 - height;
    view->top = min_size(min_size(view->top, cursor),
                         view->rows.count - min_size(view->rows.count, height));
}

void list_draw(View *view, Rect area)
{
    const Pane *pane = view->spec.pane;
    int *widths = lay_out(view, area.width);
    if (!pane->draw_row && area.height > 1)
        draw_header(view, widths, take_top(&area, 1));
    view->list = area;
    scroll_to_cursor(view, (size_t)area.height);
    Text shown = {0};
    for (size_t position = view->top; position < view->rows.count && area.height; position++) {
        if (pane->draw_row)
            pane->draw_row(view, position, take_top(&area, 1), position == view->spec.cursor);
        else
            draw_cells(view, widths, position, take_top(&area, 1), &shown);
    }
    text_free(&shown);
    free(widths);
}

const Column *list_next_sort(View *view)
{
    measure(view);
    const TableDef *def = view->table->def;
    const Column *present = view->spec.sorting.column;
    for (size_t i = present ? (size_t)(present - def->columns) + 1 : 0; i < def->column_count; i++)
        if (view->widths[i] && !type_is(def->columns[i].type, IS_PICTURE))
            return &def->columns[i];
    return NULL;
}

const Column *list_column_at(View *view, int x)
{
    const TableDef *def = view->table->def;
    int *widths = lay_out(view, view->list.width);
    size_t i = 0;
    for (x -= MARGIN; i < def->column_count && (!widths[i] || x >= widths[i] + GAP); i++)
        x -= widths[i] ? widths[i] + GAP : 0;
    free(widths);
    return i < def->column_count && !type_is(def->columns[i].type, IS_PICTURE) ? &def->columns[i]
                                                                               : NULL;
}
