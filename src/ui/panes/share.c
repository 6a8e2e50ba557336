/* The command line that reopens a view. */
#include "ui/output/command_line.h"
#include "ui/panes/app.h"
#include "ui/panes/pane_list.h"
#include "ui/tables/catalogue.h"
#include "ui/uses.h"

/* A screen that is limited to ASCII would spell other letters in a way that no shell reads. */
static bool is_ascii_screen(void)
{
    return text_width("\xc3\xa9") != 1;
}

static void add_option(Text *line, const char *name, const char *value)
{
    command_line_add_option(line, name, value, is_ascii_screen());
}

static void add_place(const View *view, Text *line)
{
    const Scope *scope = &view->table->scope;
    bool one_step = view->spec.scope.one_step && is_known(view->spec.scope.step);
    if (scope->rank != NONE || one_step)
        text_add(line, " --at ");
    if (scope->rank != NONE) {
        const Rank *rank = table_rank(view->table, scope->rank);
        text_addf(line, "%d", rank->id);
        if (rank->file->digests.count > 1)
            text_addf(line, ".%d", rank->digest->identity.device);
    }
    if (one_step)
        text_addf(line, ":%lld", (long long)view->spec.scope.step);
}

/* A scope may carry more from the view before than its own pane has a use for. */
static void add_detail(const View *view, Text *line, const char *name, Str value)
{
    if (value && option_applies(name, USE_EXPLORER, view->spec.pane->table))
        add_option(line, name, str_text(value));
}

static Str against_word(const View *view)
{
    switch (view->table->scope.against) {
    case AGAINST_PEERS: return intern("peers");
    case AGAINST_STEPS: return intern("steps");
    case AGAINST_RANK: return intern_format("%d", view->table->scope.other_rank);
    case AGAINST_BASELINE: return view->workspace->baseline ? intern("baseline") : 0;
    default: return 0;
    }
}

static void add_details(const View *view, Text *line)
{
    const Scope *scope = &view->table->scope;
    if (scope->op != NONE)
        add_detail(view, line, "op", intern_format("%u", scope->op));
    add_detail(view, line, "type", scope->type);
    add_detail(view, line, "shapes", scope->shapes);
    if (scope->period.end)
        add_detail(view, line, "between",
                   intern_format("%lld-%lld", (long long)scope->period.start,
                                 (long long)scope->period.end));
    add_detail(view, line, "group", scope->group);
    if (scope->finding != NONE)
        add_detail(view, line, "finding",
                   finding_name(&view->workspace->findings->list.items[scope->finding]));
    add_detail(view, line, "figure", intern(figure_column(scope->figure)->key));
    add_detail(view, line, "against", against_word(view));
}

static void add_display(const View *view, Text *line)
{
    const ViewSpec *spec = &view->spec;
    Sorting usual = view_spec(spec->pane, spec->scope).sorting;
    if (spec->sorting.column != usual.column || spec->sorting.reversed)
        add_option(line, "sort",
                   spec->sorting.column
                       ? str_text(intern_format("%s%s", spec->sorting.reversed ? "-" : "",
                                                spec->sorting.column->key))
                       : "none");
    if (*spec->filter)
        add_option(line, "filter", str_text(query_spelling(view->table->def, spec->filter)));
    if (spec->pane->prepare ? spec->cursor != view->own_row || !view_chooses_row(view)
                            : spec->cursor)
        text_addf(line, " --row %zu", spec->cursor + 1);
    static const char *const layouts[] = {
        [LAYOUT_STEPS] = "steps", [LAYOUT_HOSTS] = "hosts", [LAYOUT_STAGES] = "stages"};
    if (spec->layout >= 0)
        add_detail(view, line, "layout", intern(layouts[spec->layout]));
    text_add(line, spec->with_details ? " --details" : "");
    if (spec->pane->id != PANE_TIMELINE)
        return;
    if (spec->span) /* a rank with no ops has none */
        text_addf(line, " --span %lld", (long long)spec->span);
    text_add(line, spec->with_path ? " --path" : "");
    for (size_t i = 0; i < spec->stacked_count; i++)
        text_addf(line, "%s%d", i ? "," : " --stack ", spec->stacked[i]);
}

void app_share(App *app)
{
    const View *view = app_view(app);
    Text line = {0};
    command_line_add_inputs(&line, &app->workspace->options, is_ascii_screen());
    if (table_named(view->spec.pane->table->name)) {
        if (view->spec.pane->id != PANE_RANKS || view_job(view)->ranks.count > MOST_RANKS_LISTED)
            add_option(&line, "pane", view->spec.pane->table->name);
        add_place(view, &line);
        add_details(view, &line);
        add_display(view, &line);
    }
    app_say(app, "%s", line.bytes);
    terminal_copy(line.bytes);
    app->shared = text_finish(&line);
}
