/* The command line that reopens a view. */
#include "ui/panes/app.h"
#include "ui/panes/pane_list.h"
#include "ui/tables/catalogue.h"
#include "ui/uses.h"

/* A screen that is limited to ASCII would spell other letters in a way that no shell reads. */
static void add_word(Text *line, const char *word)
{
    bool shows_unicode = text_width("\xc3\xa9") == 1;
    (shows_unicode ? text_add_shell_word : text_add_ascii_shell_word)(line, word);
}

static void add_option(Text *line, const char *name, const char *value)
{
    text_addf(line, " --%s%s", name, *value == '-' ? "=" : " ");
    add_word(line, value);
}

static void add_path(Text *line, const char *path)
{
    char *real = realpath(path, NULL);
    text_add(line, " ");
    add_word(line, real ? real : path);
    free(real);
}

static void add_selection(Text *line, const char *name, const Selection *selection)
{
    VEC_EACH (range, *selection) {
        text_addf(line, "%s%s%s%lld", range == selection->items ? " --" : ",",
                  range == selection->items ? name : "", range == selection->items ? " " : "",
                  (long long)range->first);
        if (range->last != range->first)
            text_addf(line, "-%lld", (long long)range->last);
    }
}

static void add_inputs(const WorkspaceOptions *options, Text *line)
{
    text_add(line, options->reopen ? options->reopen : "");
    for (size_t i = 0; !options->reopen && i < options->loader.path_count; i++)
        add_path(line, options->loader.paths[i]);
    if (options->baseline) {
        text_add(line, " --baseline");
        add_path(line, options->baseline);
    }
    if (options->loader.step_marker) {
        text_add(line, " --step-marker ");
        text_add_ascii_shell_word(line, options->loader.step_marker);
    }
    if (options->peak_tflops > 0)
        text_addf(line, " --peak-tflops %g", options->peak_tflops);
    if (options->capture)
        text_addf(line, " --capture %u", options->capture + 1);
    add_selection(line, "rank", &options->ranks);
    add_selection(line, "step", &options->steps);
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
    if (scope->figure != METRIC_DELAY)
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
    if (spec->cursor || spec->pane->id == PANE_TIMELINE)
        text_addf(line, " --row %zu", spec->cursor + 1);
    if (spec->layout)
        add_detail(view, line, "layout", intern(spec->layout == LAYOUT_HOSTS ? "hosts" : "stages"));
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
    text_add(&line, "rankscope");
    add_inputs(&app->workspace->options, &line);
    if (table_named(view->spec.pane->table->name)) {
        if (view->spec.pane->id != PANE_RANKS)
            add_option(&line, "pane", view->spec.pane->table->name);
        add_place(view, &line);
        add_details(view, &line);
        add_display(view, &line);
    }
    app_say(app, "%s", line.bytes);
    app->shared = text_finish(&line);
}
