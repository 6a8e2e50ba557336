#include "ui/panes/view.h"

#include <assert.h>

static const TableDef *listed_table(const Pane *pane)
{
    return pane->list ? pane->list : pane->table;
}

const Pane *pane_of(const Panes *panes, const TableDef *table)
{
    PaneId id = PANE_COUNT - 1;
    while (id != PANE_NONE && (*panes)[id]->table != table && (*panes)[id]->totals != table)
        id--;
    assert(id != PANE_NONE);
    return (*panes)[id];
}

ViewSpec view_spec(const Pane *pane, Scope scope)
{
    Scope origin = scope;
    if (pane->whole_job) {
        scope.rank = NONE;
        scope.one_step = false;
    }
    const TableDef *def = listed_table(pane);
    Sorting sorting = {table_column(def, pane->order ? pane->order : def->order), false};
    return (ViewSpec){.pane = pane,
                      .scope = scope,
                      .origin = origin,
                      .sorting = sorting,
                      .seek = NOWHERE,
                      .layout = -1};
}

static bool is_sought(Place seek, Place place)
{
    if (place.rank != seek.rank)
        return false;
    if (seek.comm_op != NONE)
        return place.comm_op == seek.comm_op;
    return seek.op != NONE ? place.op == seek.op : seek.step == NONE || place.step == seek.step;
}

static void place_cursor(View *view)
{
    ViewSpec *spec = &view->spec;
    for (size_t i = 0; spec->seek.rank != NONE && i < view->rows.count; i++) {
        if (is_sought(spec->seek, table_place(view->table, view->rows.items[i]))) {
            spec->cursor = i;
            break;
        }
    }
    spec->seek = NOWHERE;
    view_move(view, 0);
    view->top = SIZE_MAX; /* the first drawing centres the cursor */
}

/* A filter also finds the minor rows. */
static void choose_rows(View *view)
{
    VEC_FREE(view->rows);
    view->rows = rows_filtered(view->table, &view->sorted, view->spec.filter);
    view->minor_count = 0;
    if (view->spec.with_details || *view->spec.filter || !view->table->def->weight)
        return;
    size_t kept = 0;
    VEC_EACH (row, view->rows)
        if (table_weight(view->table, *row) != WEIGHT_MINOR)
            view->rows.items[kept++] = *row;
    view->minor_count = view->rows.count - kept;
    view->rows.count = kept;
}

View *view_build(Workspace *workspace, const Panes *panes, const Job *job, const ViewSpec *spec,
                 Progress *progress, Error *error)
{
    View *view = NEW(View, 1);
    *view = (View){
        .spec = *spec, .workspace = workspace, .panes = panes, .had_findings = workspace->findings};
    const Pane *pane = spec->pane;
    Scope scope = spec->scope;
    scope.is_for_people = scope.is_for_pane = true;
    if (pane->needs_step && !scope.one_step && job->step_ids.count &&
        is_known(*job->step_ids.items)) {
        scope.one_step = view->spec.scope.one_step = true;
        scope.step = view->spec.scope.step = *job->step_ids.items;
    }
    scope.one_step &= !pane->list; /* the timeline lists all ops, and its step only sets the zoom */
    view->table = table_build(listed_table(pane), workspace, job, scope, progress, error);
    if (!view->table || (pane->prepare && !pane->prepare(view, progress, error))) {
        view_free(view);
        return NULL;
    }
    view->own_row = spec->cursor || spec->seek.rank != NONE ? SIZE_MAX : view->spec.cursor;
    view->sorted = rows_sorted(view->table, view->spec.sorting);
    choose_rows(view);
    place_cursor(view);
    return view;
}

void view_free(View *view)
{
    if (!view)
        return;
    if (view->state && view->spec.pane->release)
        view->spec.pane->release(view);
    free(view->state);
    table_free(view->table);
    VEC_FREE(view->sorted);
    VEC_FREE(view->rows);
    free(view->widths);
    free(view);
}

void view_filter(View *view)
{
    uint32_t selected = view->rows.count ? view->rows.items[view->spec.cursor] : NONE;
    choose_rows(view);
    view->spec.cursor = 0;
    for (size_t i = 0; i < view->rows.count; i++)
        view->spec.cursor = view->rows.items[i] == selected ? i : view->spec.cursor;
}

void view_sort(View *view)
{
    bool at_top = !view->spec.cursor;
    VEC_FREE(view->sorted);
    view->sorted = rows_sorted(view->table, view->spec.sorting);
    view_filter(view);
    view->spec.cursor = at_top ? 0 : view->spec.cursor;
}

void view_move(View *view, int64_t rows)
{
    view->spec.cursor =
        (size_t)clamp64((int64_t)view->spec.cursor + rows, 0, (int64_t)view->rows.count - 1);
}

bool view_search(View *view, const char *words, int direction, size_t skip)
{
    Query *query = query_new(view->table, words);
    size_t count = view->rows.count;
    bool found = false;
    for (size_t i = skip; !found && i < count + skip; i++) {
        size_t position = (view->spec.cursor + (direction > 0 ? i : 2 * count - i)) % count;
        found = query_matches(query, view->rows.items[position]);
        view->spec.cursor = found ? position : view->spec.cursor;
    }
    query_free(query);
    return found;
}

const void *view_row(const View *view)
{
    return view->rows.count ? table_row(view->table, view->rows.items[view->spec.cursor]) : NULL;
}

Place view_place(const View *view)
{
    if (view->spec.pane->place)
        return view->spec.pane->place(view);
    return view->rows.count ? table_place(view->table, view->rows.items[view->spec.cursor])
                            : NOWHERE;
}

bool view_is_on_comm_op(const View *view)
{
    PaneId id = view->spec.pane->id;
    return view_place(view).comm_op != NONE && id != PANE_GROUPS && id != PANE_COMMUNICATORS;
}

Scope view_row_scope(const View *view)
{
    Place place = view_place(view);
    Scope scope = WHOLE_JOB;
    scope.rank = place.rank == NONE ? view->table->scope.rank : place.rank;
    scope.one_step = place.step != NONE || view->spec.scope.one_step;
    scope.step =
        place.step == NONE
            ? view->spec.scope.step
            : view_job(view)->ranks.items[place.rank].digest->steps.items[place.step].step.id;
    return scope;
}

uint32_t rank_named(const Job *job, const char *text)
{
    char *end = NULL;
    long id = strtol(text, &end, 10);
    return end == text || *end || id < 0 || id > INT32_MAX ? NONE : job_find_rank(job, (int32_t)id);
}
