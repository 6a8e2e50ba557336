/* The op detail pane: facts under section headings, with bars beside those that have a ratio. */
#include "ui/panes/app.h"
#include "ui/panes/pane_list.h"

enum { SECTION_WIDTH = 10, FIELD_WIDTH = 15, BAR_WIDTH = 16 };

static Value cell(const View *view, size_t position, const char *key)
{
    return table_value(view->table, view->rows.items[position], table_column(&op_table, key));
}

static void draw_fact(const View *view, size_t position, Rect line, bool selected)
{
    Str section = cell(view, position, "section").text;
    const char *value = str_text(cell(view, position, "value").text);
    double ratio = cell(view, position, "ratio").real;
    if (position == view->top || section != cell(view, position - 1, "section").text)
        draw_text(line.y, 1, SECTION_WIDTH, STYLE_ACCENT, str_text(section));
    int x = 1 + SECTION_WIDTH;
    if (selected) {
        draw_fill(line.y, x - 1, FIELD_WIDTH + 1, STYLE_SELECTED, " ");
        draw_text(line.y, x - 1, 1, STYLE_SELECTED, glyph(GLYPH_POINTER));
    }
    draw_text(line.y, x, FIELD_WIDTH, selected ? STYLE_SELECTED : STYLE_DIM,
              str_text(cell(view, position, "field").text));
    x += FIELD_WIDTH + 1;
    bool is_limit = ends_with(value, "the limit");
    if (ratio >= 0) {
        draw_fill(line.y, x, BAR_WIDTH, STYLE_DIM, glyph(GLYPH_IDLE));
        draw_bar(line.y, x, BAR_WIDTH, is_limit ? STYLE_WAIT : STYLE_COMPUTE, ratio);
        x += BAR_WIDTH + 1;
    }
    int style = is_limit ? STYLE_BOLD : STYLE_PLAIN;
    for (Priority priority = PRIORITY_LOW;
         section == intern("Findings") && priority <= PRIORITY_HIGH; priority++)
        style = starts_with(value, priority_name(priority)) ? STYLE_LOW + (int)priority : style;
    bool is_path =
        section == intern("Stack") || cell(view, position, "field").text == intern("Source");
    (is_path ? draw_end : draw_text)(line.y, x, line.width - x - 1, style, value);
}

static bool seek_pause(View *view, Progress *progress, Error *error)
{
    (void)progress, (void)error;
    for (size_t row = 0; view_chooses_row(view) && row < view->table->count; row++) {
        Span gap = fact_row_gap(table_row(view->table, row));
        if (gap.end - gap.start > step_share(view_job(view), LONG_PAUSE))
            view->spec.cursor = row;
    }
    return true;
}

/* A gap leads to the host's calls, an arrival to that member's op, and any other row to the
 * timeline. */
static void open_fact(App *app, View *view)
{
    Span gap = fact_row_gap(view_row(view));
    if (!gap.end || !app_show_gap(app, gap))
        app_show(app, view_place(view).rank == view->spec.scope.rank ? PANE_TIMELINE : PANE_OP);
}

const Pane op_pane = {.id = PANE_OP,
                      .table = &op_table,
                      .prepare = seek_pause,
                      .draw_row = draw_fact,
                      .open = open_fact};
