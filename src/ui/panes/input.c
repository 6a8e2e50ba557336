/* What each key does. */
#include "ui/panes/app.h"
#include "ui/panes/list.h"
#include "ui/panes/pane_list.h"

#include <curses.h>

static void edit_prompt(App *app, int code)
{
    Prompt *prompt = &app->prompt;
    size_t length = strlen(prompt->text);
    if (is_backspace_code(code)) {
        while (length && (prompt->text[--length] & 0xc0) == 0x80) /* the whole UTF-8 character */
            continue;
    } else if (code == '\t' && prompt->complete) {
        prompt->complete(app);
        length = strlen(prompt->text);
    } else if (code == ('U' & 0x1f)) {
        length = 0;
    } else if (code >= ' ' && code <= 0xff && length + 1 < sizeof prompt->text) {
        length = prompt->replaceable ? 0 : length;
        prompt->text[length++] = (char)code;
    }
    prompt->replaceable = false;
    prompt->text[length] = '\0';
    if (code == KEY_CODE_ESCAPE || is_enter_code(code) || prompt->single_key) {
        Prompt closed = *prompt;
        prompt->label = NULL;
        if (code != KEY_CODE_ESCAPE && closed.accept)
            closed.accept(app, closed.text);
        else if (code == KEY_CODE_ESCAPE && closed.cancel)
            closed.cancel(app);
    } else if (prompt->change) {
        prompt->change(app, prompt->text);
    }
}

static void change_filter(App *app, const char *text)
{
    View *view = app_view(app);
    snprintf(view->spec.filter, sizeof view->spec.filter, "%.*s", WORDS_SIZE - 1, text);
    view_filter(view);
}

static void clear_filter(App *app)
{
    change_filter(app, "");
}

static void return_from_search(App *app)
{
    app_view(app)->spec.cursor = app->search_origin;
    view_move(app_view(app), 0);
}

static void change_search(App *app, const char *text)
{
    snprintf(app->search, sizeof app->search, "%.*s", WORDS_SIZE - 1, text);
    return_from_search(app);
    app->prompt.label = view_search(app_view(app), app->search, 1, 0) ? "Search" : "No match";
}

static void search_again(App *app, int direction)
{
    if (!*app->search)
        app_say(app, "Start a search with / first.");
    else if (!view_search(app_view(app), app->search, direction, 1))
        app_say(app, "No row has: %s", app->search);
}

static void start_filter(App *app)
{
    app->prompt = (Prompt){.label = "Filter", .change = change_filter, .cancel = clear_filter};
    memcpy(app->prompt.text, app_view(app)->spec.filter, WORDS_SIZE);
}

static void sort_by(View *view, const Column *column, bool reversed)
{
    view->spec.sorting = (Sorting){column, reversed && column};
    view_sort(view);
}

static void turn_tab(App *app, size_t stride)
{
    const Key *present = lit_tab(app);
    do {
        size_t next = (size_t)(present - keys) + stride;
        present = &keys[next < key_count ? next : next - key_count];
    } while (!is_numbered_tab(present));
    app_show_tab(app, present->opens);
}

static void show_help(App *app)
{
    const View *view = app_view(app);
    if (view->spec.pane->id == PANE_HELP) {
        app_back(app);
        return;
    }
    ViewSpec spec = app_spec(app, PANE_HELP, view->spec.scope);
    spec.subject = view->spec.pane;
    app_open(app, spec, OPEN_ABOVE);
}

static void show_evidence(App *app)
{
    const View *view = app_view(app);
    bool on_straggler = view->spec.pane->id == PANE_STRAGGLERS && view_row(view);
    app_show_evidence(app, on_straggler ? *(const uint32_t *)view_row(view) : 0);
}

static void show_baseline(App *app)
{
    Scope scope = WHOLE_JOB;
    scope.against = AGAINST_BASELINE;
    app_open(app, app_spec(app, PANE_COMPARE, scope), OPEN_ABOVE);
}

/* These need no other view, so they work while the job loads. False for any other action. */
static bool act_on_rows(App *app, View *view, Action action)
{
    int64_t page = max64(1, view->list.height - 1);
    switch (action) {
    case ACT_UP: view_move(view, -1); break;
    case ACT_DOWN: view_move(view, 1); break;
    case ACT_PAGE_UP: view_move(view, -page); break;
    case ACT_PAGE_DOWN: view_move(view, page); break;
    case ACT_FIRST: view_move(view, -(int64_t)view->rows.count); break;
    case ACT_LAST: view_move(view, (int64_t)view->rows.count); break;
    case ACT_SORT: sort_by(view, list_next_sort(view), false); break;
    case ACT_REVERSE:
        sort_by(view, view->spec.sorting.column ? view->spec.sorting.column : list_next_sort(view),
                !view->spec.sorting.reversed);
        break;
    case ACT_SEARCH_NEXT: search_again(app, 1); break;
    case ACT_SEARCH_PREVIOUS: search_again(app, -1); break;
    case ACT_REDRAW: clearok(curscr, TRUE); break;
    default: return false;
    }
    return true;
}

static void toggle_details(App *app)
{
    app->shows_details = !app->shows_details;
    VEC_EACH (view, app->views) {
        (*view)->spec.with_details = app->shows_details;
        free((*view)->widths);
        (*view)->widths = NULL;
        if ((*view)->table->def->weight)
            view_filter(*view);
    }
    app_say(app, "Details are %s.", app->shows_details ? "shown" : "hidden");
}

static void go_back(App *app, Action action)
{
    if (action == ACT_BACK && *app_view(app)->spec.filter)
        clear_filter(app);
    else
        app_back(app);
}

static void act(App *app, const Key *key)
{
    View *view = app_view(app);
    const Pane *pane = view->spec.pane;
    if (strip_act(app, key->action) || (pane->act && pane->act(app, view, key->action)) ||
        act_on_rows(app, view, key->action))
        return;
    switch (key->action) {
    case ACT_OPEN:
    case ACT_RIGHT:
        if (pane->open && view->rows.count)
            pane->open(app, view);
        break;
    case ACT_BACK:
    case ACT_LEFT: go_back(app, key->action); break;
    case ACT_NEXT_TAB: turn_tab(app, 1); break;
    case ACT_PREVIOUS_TAB: turn_tab(app, key_count - 1); break;
    case ACT_TAB: app_show_tab(app, key->opens); break;
    case ACT_SHOW: app_show(app, key->opens); break;
    case ACT_EVIDENCE: show_evidence(app); break;
    case ACT_WAITED_FOR: app_follow_wait(app); break;
    case ACT_BASELINE: show_baseline(app); break;
    case ACT_SEARCH:
        app->search_origin = view->spec.cursor;
        app->prompt =
            (Prompt){.label = "Search", .change = change_search, .cancel = return_from_search};
        break;
    case ACT_FILTER: start_filter(app); break;
    case ACT_EXPORT: app_export(app); break;
    case ACT_SHARE: app_share(app); break;
    case ACT_GO_TO: app_ask_where(app); break;
    case ACT_DETAILS: toggle_details(app); break;
    case ACT_HELP: show_help(app); break;
    case ACT_QUIT:
        app->quit = pane->id != PANE_HELP;
        app_back(app);
        break;
    default: break;
    }
}

/* The wheel moves the cursor. A click picks a tab, sorts by a column, selects a row or opens it. */
static void take_mouse(App *app)
{
    MEVENT event;
    if (getmouse(&event) != OK || app->work.running || app->prompt.label)
        return;
    View *view = app_view(app);
    const Key *key = NULL;
    size_t position = view->top + (size_t)(event.y - view->list.y);
    if (event.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED)) {
        key = key_for(view->spec.pane->id, event.bstate & BUTTON4_PRESSED ? KEY_UP : KEY_DOWN);
    } else if (event.y == app->tabs.y) {
        key = tab_at(app, event.x);
    } else if (event.y == view->list.y - 1 && !view->spec.pane->draw_row) {
        const Column *column = list_column_at(view, event.x);
        sort_by(view, column, column == view->spec.sorting.column && !view->spec.sorting.reversed);
    } else if (event.y >= view->list.y && event.y < view->list.y + view->list.height &&
               position < view->rows.count) {
        key = position == view->spec.cursor ? key_for(view->spec.pane->id, '\r') : NULL;
        view->spec.cursor = position;
    }
    if (key)
        act(app, key);
}

/* Work that has shown its progress for a while can be cancelled. Before that, Esc and q are part of
 * what the user has typed ahead. */
bool app_is_urgent(const App *app, int code)
{
    return code == KEY_RESIZE ||
           (app->work.running && app->work.frames > 1 &&
            (code == KEY_CODE_ESCAPE || (code == 'q' && !app->typeahead.count)));
}

static bool take_key_while_working(App *app, int code)
{
    if (app_is_urgent(app, code)) {
        app->quit = code == 'q' || app->preview;
        task_cancel(&app->work);
        app->typeahead.count = 0;
        app_say(app, "Cancelled.");
        return true;
    }
    const Key *key = key_for(app_view(app)->spec.pane->id, code);
    return app->preview && key && act_on_rows(app, app_view(app), key->action);
}

bool app_take_key(App *app, int code)
{
    if (code == KEY_RESIZE)
        return true;
    if (code == KEY_MOUSE) {
        take_mouse(app);
        return true;
    }
    if (app->work.running)
        return take_key_while_working(app, code);
    text_clear(&app->message);
    const Key *key = key_for(app_view(app)->spec.pane->id, code);
    if (app->prompt.label)
        edit_prompt(app, code);
    else if (key)
        act(app, key);
    return true;
}
