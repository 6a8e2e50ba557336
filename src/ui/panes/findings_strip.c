/* The top findings, below the rows of the overview and of the steps. */
#include "ui/panes/app.h"
#include "ui/panes/list.h"
#include "ui/tables/tables.h"

static Scope strip_scope(const View *view)
{
    Scope scope = WHOLE_JOB;
    scope.rank = view->spec.scope.rank;
    return scope;
}

/* Indices of the findings, as the Findings pane lists them. */
static Indices list_findings(const App *app)
{
    const View *view = app_view(app);
    Table *table = table_build(&findings_table, app->workspace, view_job(view), strip_scope(view),
                               NULL, &(Error){0});
    Indices listed = {0};
    for (size_t row = 0; row < table->count; row++)
        if (app->shows_details || table_weight(table, row) != WEIGHT_MINOR)
            VEC_PUSH(listed, *(const uint32_t *)table_row(table, row));
    table_free(table);
    return listed;
}

static void draw_finding(const Job *job, const Finding *finding, Rect line, bool selected)
{
    Text text = {0};
    draw_text(line.y, 0, selected, STYLE_ACCENT, glyph(GLYPH_POINTER));
    int x = 1 + draw_priority(line.y, 1, finding->priority, selected);
    draw_right(line.y, x, 8, STYLE_PLAIN, duration_text(finding->cost).text);
    draw_right(line.y, x + 8, 6, STYLE_DIM,
               is_known(finding->cost) ? percent_text(ratio_of(finding->cost, job->step_time)).text
                                       : "");
    if (finding->ranks.count > 1 && finding->ranks.count == job->ranks.count)
        text_add(&text, "all ranks");
    else if (job_has_rank_ids(job))
        text_add_ranks(&text, &finding->ranks);
    draw_text(line.y, x + 16, 10, STYLE_PLAIN, text.bytes);
    draw_text(line.y, x + 27, line.width - x - 28, selected ? STYLE_SELECTED : STYLE_PLAIN,
              str_text(finding->summary));
    text_free(&text);
}

/* The findings get the lines that the rows do not need, and three in any case. */
void strip_draw(const App *app, Rect *area)
{
    View *view = app_view(app);
    const Findings *findings = app->workspace->findings;
    Indices listed = findings ? list_findings(app) : (Indices){0};
    int64_t room = max64(area->height / 5 + 2, area->height - (int64_t)view->rows.count - 1);
    Rect footer =
        take_bottom(area, (int)min64(room, max64(findings ? (int64_t)listed.count : 3, 1) + 1));
    draw_rule(take_top(&footer, 1),
              view->spec.scope.rank == NONE ? "Findings" : "Findings on this rank");
    if (!listed.count)
        draw_text(take_top(&footer, 1).y, 1, footer.width, STYLE_DIM,
                  findings ? "None costs 0.5% of the step or more." : "The rules are running.");
    view->findings_drawn = min_size(listed.count, (size_t)footer.height);
    view->finding_cursor = min_size(view->finding_cursor, view->findings_drawn);
    for (size_t i = 0; findings && i < view->findings_drawn; i++)
        draw_finding(view_job(view), &findings->list.items[listed.items[i]], take_top(&footer, 1),
                     i + 1 == view->finding_cursor);
    VEC_FREE(listed);
}

/* Down from the last row enters the strip. */
bool strip_act(App *app, Action action)
{
    View *view = app_view(app);
    bool is_inside = view->finding_cursor;
    if (action == ACT_DOWN && view->findings_drawn &&
        (is_inside || view->spec.cursor + 1 >= view->rows.count)) {
        view->finding_cursor = min_size(view->finding_cursor + 1, view->findings_drawn);
    } else if (is_inside && action == ACT_UP) {
        view->finding_cursor--;
    } else if (is_inside && (action == ACT_OPEN || action == ACT_RIGHT)) {
        ViewSpec spec = app_spec(app, PANE_FINDINGS, strip_scope(view));
        spec.cursor = view->finding_cursor - 1;
        app_open(app, spec, OPEN_ABOVE);
    } else {
        view->finding_cursor = 0;
        return false;
    }
    return true;
}
