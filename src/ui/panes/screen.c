/* What surrounds a pane: breadcrumb, verdict, tabs, notes, footer and key bar. */
#include "analysis/blame/wording.h"
#include "ui/panes/app.h"
#include "ui/panes/list.h"
#include "ui/panes/pane_list.h"

/* Lines that the rows keep before anything optional is drawn. */
enum { LEAST_LIST = 6 };

static Rect inset(Rect area)
{
    return (Rect){.y = area.y, .x = area.x + 1, .height = area.height, .width = area.width - 2};
}

static void add_crumbs(const App *app, Text *crumbs)
{
    const View *view = app_view(app);
    const Scope *scope = &view->table->scope;
    const char *arrow = glyph(GLYPH_CRUMB);
    text_addf(crumbs, "%s %s ", str_text(app->name), arrow);
    if (scope->rank == NONE) {
        text_add(crumbs, "all ranks");
    } else {
        const Rank *rank = table_rank(view->table, scope->rank);
        if (job_has_rank_ids(view_job(view)))
            text_addf(crumbs, "rank %d%s", rank->id, rank->id_guessed ? "?" : "");
        else
            text_add(crumbs, "rank unknown");
        if (rank->file->digests.count > 1)
            text_addf(crumbs, " device %d", rank->digest->identity.device);
    }
    Scope step = view->spec.pane->list ? view_row_scope(view) : *scope;
    if (step.one_step && is_known(step.step))
        text_addf(crumbs, " %s step %lld", arrow, (long long)step.step);
    else if (step.one_step)
        text_addf(crumbs, " %s whole capture", arrow);
    if (app->views.count > 1)
        text_addf(crumbs, " %s %s", arrow, view->spec.pane->table->title);
    if (scope->group)
        text_addf(crumbs, " %s %s", arrow, str_text(scope->group));
    if (scope->type)
        text_addf(crumbs, " %s %s", arrow, str_text(scope->type));
}

static void draw_title(const App *app, Rect line)
{
    Text crumbs = {0};
    Text facts = {0};
    add_crumbs(app, &crumbs);
    int x = draw_text(line.y, 0, line.width, STYLE_BRAND, " rankscope ") + 1;
    bool simulated = view_job(app_view(app))->ranks.count &&
                     view_job(app_view(app))->ranks.items->digest->identity.simulated;
    int end = line.width - (simulated ? (int)strlen(" SIMULATED ") : 0);
    x += draw_text(line.y, x, end - x, STYLE_BOLD, crumbs.bytes) + 2;
    if (simulated)
        draw_text(line.y, end + 1, line.width, STYLE_MEDIUM, "SIMULATED");
    if (!app->preview)
        workspace_describe(app->workspace, str_text(intern_format(" %s ", glyph(GLYPH_DOT))),
                           &facts);
    /* Facts are dropped from the end, whole. */
    while (facts.length && text_width(facts.bytes) > end - x - 1) {
        char *last = NULL;
        for (char *at = strstr(facts.bytes, glyph(GLYPH_DOT)); at;
             at = strstr(at + 1, glyph(GLYPH_DOT)))
            last = at - 1;
        facts.length = last ? (size_t)(last - facts.bytes) : 0;
        facts.bytes[facts.length] = '\0';
    }
    draw_right(line.y, x, end - x - !simulated, STYLE_DIM, text_string(&facts));
    text_free(&crumbs);
    text_free(&facts);
}

/* It takes the same lines on every pane. */
static void draw_verdict(const App *app, Rect *area)
{
    if (app->preview) {
        draw_text(take_top(area, 1).y, 3, area->width, STYLE_DIM,
                  "The verdict comes when all files are read.");
        return;
    }
    Outcome outcome = app->workspace->verdict->outcome;
    Text text = {0};
    verdict_headline(app->workspace->job, app->workspace->verdict, &text);
    draw_text(area->y, 1, 1,
              outcome == OUTCOME_STRAGGLER ? STYLE_HIGH
              : outcome == OUTCOME_HEALTHY ? STYLE_LOW
                                           : STYLE_MEDIUM,
              outcome == OUTCOME_STRAGGLER ? glyph(GLYPH_UP)
              : outcome == OUTCOME_HEALTHY ? glyph(GLYPH_FINE)
                                           : "?");
    draw_paragraph(area, area->height < 16 ? 1 : 3, 3, STYLE_BOLD, text.bytes);
    text_free(&text);
}

/* A narrow screen gets the first word of each name, and no padding. */
static int tab_width(const App *app, const Key *key)
{
    enum { WIDE = 94 };
    if (!is_numbered_tab(key))
        return 0;
    return app->tabs.width < WIDE ? (int)strcspn(key->hint, " ") + 3 : (int)strlen(key->hint) + 4;
}

const Key *tab_at(const App *app, int x)
{
    for (const Key *key = keys; key < keys + key_count; x -= tab_width(app, key++))
        if (x < tab_width(app, key))
            return key;
    return NULL;
}

const Key *lit_tab(const App *app)
{
    for (size_t i = app->views.count; --i;) {
        for (const Key *key = keys; key < keys + key_count; key++)
            if (is_numbered_tab(key) && key->opens == app->views.items[i]->spec.pane->id)
                return key;
        if (app->views.items[i]->from_tab)
            return key_for(PANE_NONE, '0');
    }
    return key_for(PANE_NONE, '1');
}

static void draw_tabs(const App *app)
{
    int x = 0;
    for (const Key *key = keys; key < keys + key_count; x += tab_width(app, key++)) {
        if (!is_numbered_tab(key))
            continue;
        bool is_lit = key == lit_tab(app);
        bool is_padded = tab_width(app, key) > (int)strlen(key->hint) + 3;
        const char *name = str_text(intern_format("%.*s", tab_width(app, key) - 3, key->hint));
        draw_fill(app->tabs.y, x + !is_padded, tab_width(app, key) - !is_padded,
                  is_lit ? STYLE_BRAND : STYLE_PLAIN, " ");
        draw_text(app->tabs.y, x + 1, 1, is_lit ? STYLE_BRAND : STYLE_ACCENT, key->label);
        draw_text(app->tabs.y, x + 3, app->tabs.width, is_lit ? STYLE_BRAND : STYLE_PLAIN, name);
    }
}

static void draw_description(const View *view, Rect *area)
{
    Text text = {0};
    view->table->def->describe(view->table, view_row(view), &text);
    /* A fixed height keeps the rows still while the cursor moves. */
    int lines = view->spec.pane->draw_row ? 2 : area->width < 120 ? 5 : 3;
    Rect footer = take_bottom(area, lines + 1);
    draw_rule(take_top(&footer, 1), "");
    draw_wrapped(inset(footer), STYLE_PLAIN, text_string(&text));
    text_free(&text);
}

static void draw_body(const App *app, Rect area)
{
    View *view = app_view(app);
    const Pane *pane = view->spec.pane;
    if (!view->table->count && !app->preview) {
        take_top(&area, area.height > LEAST_LIST);
        draw_wrapped(inset(area), STYLE_WAIT,
                     view->table->note ? str_text(view->table->note) : "Nothing to show here.");
        return;
    }
    if (area.height > LEAST_LIST)
        draw_paragraph(&area, 3, 1, STYLE_PLAIN, str_text(view->table->note));
    if (pane->draw_top)
        pane->draw_top(view, &area);
    if (pane->is_map)
        return;
    if (area.height > LEAST_LIST + 3 && pane->shows_findings && !app->preview)
        strip_draw(app, &area);
    else if (area.height > LEAST_LIST + 3 && view->table->def->describe && view->rows.count)
        draw_description(view, &area);
    list_draw(view, area);
}

static bool is_offered(const App *app, const Key *key)
{
    const View *view = app_view(app);
    const Pane *pane = view->spec.pane;
    if (!key->hint || key->action == ACT_TAB || key_for(pane->id, key->codes[0]) != key ||
        key->opens == pane->id)
        return false;
    switch (key->action) {
    case ACT_OPEN: return pane->open;
    case ACT_BACK: return app->views.count > 1 || *view->spec.filter;
    case ACT_WAITED_FOR: return view_is_on_comm_op(view);
    case ACT_EVIDENCE: return app->views.count == 1 && !app->preview;
    case ACT_SEARCH:
    case ACT_FILTER: return !pane->is_map;
    case ACT_SORT: return !pane->draw_row;
    case ACT_SHOW: return key->only || view_row_scope(view).rank != NONE;
    default: return true;
    }
}

/* As many keys as fit, in the table's order; help and quit always. */
static void draw_keys(const App *app, Rect line, int end)
{
    int reserved = (int)strlen("? help  q quit  ");
    int x = 1;
    for (const Key *key = keys; key < keys + key_count; key++) {
        bool essential = key->action == ACT_HELP || key->action == ACT_QUIT;
        if (!is_offered(app, key) || x + (int)(strlen(key->label) + strlen(key->hint)) + 1 >
                                         end - (essential ? 0 : reserved))
            continue;
        x += draw_text(line.y, x, end - x, STYLE_ACCENT, key->label) + 1;
        x += draw_text(line.y, x, end - x, STYLE_PLAIN, key->hint) + 2;
    }
}

static void draw_progress(const Task *task, Rect line)
{
    size_t done = task->progress.done;
    size_t total = task->progress.total;
    Text text = {0};
    text_addf(&text, "%s%s", task->label, glyph(GLYPH_ELLIPSIS));
    if (total)
        text_addf(&text, " %zu of %zu files", done, total);
    int x = 1 + draw_text(line.y, 1, line.width, STYLE_BOLD, text.bytes) + 2;
    if (total)
        draw_bar(line.y, x, line.width - x - 15, STYLE_COMPUTE, (double)done / (double)total);
    draw_right(line.y, line.width - 13, 12, STYLE_DIM, "Esc cancels");
    text_free(&text);
}

static void draw_prompt(const Prompt *prompt, Rect line, int end)
{
    int x = 1 + draw_text(line.y, 1, end, STYLE_ACCENT, prompt->label);
    x += draw_text(line.y, x, end - x, STYLE_ACCENT, ": ");
    const char *tail = prompt->text;
    while (*tail && (text_width(tail) >= end - x || (*tail & 0xc0) == 0x80))
        tail++;
    x += draw_text(line.y, x, end - x, STYLE_PLAIN, tail);
    draw_text(line.y, x, end - x, STYLE_SELECTED, " ");
}

static void draw_status(const App *app, Rect line)
{
    const View *view = app_view(app);
    if (app->work.running) {
        draw_progress(&app->work, line);
        return;
    }
    Text count = {0};
    if (view->minor_count && !app->prompt.label)
        text_addf(&count, ". shows %zu more  ", view->minor_count);
    if (*view->spec.filter && !app->prompt.label)
        text_addf(&count, "filter: %.16s  ", view->spec.filter);
    if (!view->spec.pane->is_map)
        text_addf(&count, "%zu/%zu", view->spec.cursor + !!view->rows.count, view->rows.count);
    if (*view->spec.filter)
        text_addf(&count, " of %zu", view->table->count);
    int end = line.width - text_width(text_string(&count)) - 2;
    draw_text(line.y, end + 1, line.width, *view->spec.filter ? STYLE_MEDIUM : STYLE_DIM,
              text_string(&count));
    if (app->prompt.label)
        draw_prompt(&app->prompt, line, end);
    else
        draw_keys(app, line, end);
    text_free(&count);
}

static void draw_message(const App *app, Rect *area)
{
    if (!app->message.length || app->work.running)
        return;
    Rect lines = take_bottom(
        area,
        draw_wrapped((Rect){.y = -1, .x = 1, .height = area->height / 2, .width = area->width - 2},
                     STYLE_PLAIN, app->message.bytes));
    draw_wrapped(inset(lines), STYLE_MEDIUM, app->message.bytes);
}

void app_draw(App *app)
{
    Rect area = canvas_begin();
    if (area.height > 2)
        draw_title(app, take_top(&area, 1));
    if (area.height > 1)
        draw_status(app, take_bottom(&area, 1));
    if (area.height > LEAST_LIST)
        draw_verdict(app, &area);
    draw_message(app, &area);
    app->tabs = take_top(&area, area.height > LEAST_LIST);
    draw_tabs(app);
    if (app->views.count == 1 && !app->preview && area.height > LEAST_LIST)
        draw_overview(app->workspace, &area);
    draw_body(app, area);
    canvas_end();
}
