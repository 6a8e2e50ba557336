/* The prompt of ":", which opens a pane, rank, step or capture by name. */
#include "ui/panes/app.h"
#include "ui/panes/pane_list.h"
#include "ui/tables/catalogue.h"

#include <ctype.h>
#include <stdio.h>

static const char *const keywords[] = {"rank", "step", "capture", "overview"};

enum { WORD_RANK, WORD_STEP, WORD_CAPTURE, WORD_OVERVIEW };

/* Keywords and tables that start with a word, for the caller to free. One that is the word itself
 * comes first. */
static Names names_from(const char *word)
{
    Names names = {0};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        VEC_PUSH(names, intern(keywords[i]));
    for (const TableDef *const *def = all_tables; *def; def++)
        VEC_PUSH(names, intern(*def == &capture_table ? "files" : (*def)->name));
    Names found = {0};
    for (int is_exact = 2; is_exact--;)
        VEC_EACH (name, names)
            if (!strncasecmp(str_text(*name), word, strlen(word)) &&
                is_exact == !str_text(*name)[strlen(word)])
                VEC_PUSH(found, *name);
    VEC_FREE(names);
    return found;
}

static const char *last_word(const char *text)
{
    const char *space = strrchr(text, ' ');
    return space ? space + 1 : text;
}

static void offer(App *app, const char *text)
{
    const Job *job = app->workspace->job;
    const char *word = last_word(text);
    const char *before = str_text(intern_format("%.*s", (int)(word - text), text));
    int64_t first_step = job->step_ids.count ? *job->step_ids.items : UNKNOWN;
    if (ends_with(before, "step ") && !is_known(first_step)) {
        app_say(app, "This capture has no steps.");
    } else if (ends_with(before, "step ")) {
        app_say(app, "Steps are %lld to %lld.", (long long)first_step,
                (long long)VEC_LAST(job->step_ids));
    } else if (ends_with(before, "capture ")) {
        app_say(app, "Captures are 1 (the newest) to %zu.", app->workspace->loader.captures.count);
    } else if (ends_with(before, "rank ") || isdigit((unsigned char)*word)) {
        app_say(app, "Ranks are %d to %d.", job->ranks.items->id, VEC_LAST(job->ranks).id);
    } else {
        Names names = names_from(word);
        app_say(app, "%s", names.count ? "" : "No name starts like that.");
        VEC_EACH (name, names)
            text_addf(&app->message, "%s  ", str_text(*name));
        VEC_FREE(names);
    }
}

/* Adds what all the fitting names have in common. */
static void complete(App *app)
{
    char *word = app->prompt.text + (last_word(app->prompt.text) - app->prompt.text);
    Names names = names_from(word);
    const char *first = names.count ? str_text(*names.items) : "";
    size_t common = strlen(first);
    VEC_EACH (name, names)
        while (strncmp(str_text(*name), first, common) != 0)
            common--;
    if (names.count)
        snprintf(word, sizeof app->prompt.text - (size_t)(word - app->prompt.text), "%.*s%s",
                 (int)common, first,
                 names.count == 1 || (common == strlen(word) && !first[common]) ? " " : "");
    VEC_FREE(names);
}

typedef struct {
    const Pane *pane;
    const char *numbers[WORD_OVERVIEW]; /* as typed, or NULL */
} Destination;

/* A number that follows no keyword is a rank. */
static bool read_words(App *app, char *text, Destination *to)
{
    size_t keyword = WORD_RANK;
    char *rest = NULL;
    for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        if (isdigit((unsigned char)*word)) {
            to->numbers[keyword] = word;
            continue;
        }
        Names names = names_from(word);
        const char *name = names.count ? str_text(*names.items) : NULL;
        VEC_FREE(names);
        if (!name) {
            app_say(app, "There is no pane '%s'. Tab lists the names.", word);
            return false;
        }
        for (keyword = 0; keyword < WORD_OVERVIEW && strcmp(name, keywords[keyword]) != 0;)
            keyword++;
        const TableDef *def = !strcmp(name, "overview")
                                  ? &ranks_table
                                  : table_named(strcmp(name, "files") ? name : "capture");
        if (keyword == WORD_OVERVIEW || (def && !rest[strspn(rest, " ")]))
            to->pane = pane_of(app->panes, def);
        keyword = keyword == WORD_OVERVIEW ? WORD_RANK : keyword;
    }
    return true;
}

static void go_to(App *app, const Destination *to)
{
    const Job *job = app->workspace->job;
    const char *rank = to->numbers[WORD_RANK];
    const char *step = to->numbers[WORD_STEP];
    const char *capture = to->numbers[WORD_CAPTURE];
    Scope scope = WHOLE_JOB;
    scope.rank = rank ? rank_named(job, rank) : NONE;
    scope.step = step ? strtoll(step, NULL, 10) : 0;
    VEC_EACH (id, job->step_ids)
        scope.one_step |= step && !step[strspn(step, "0123456789")] && *id == scope.step;
    unsigned long number = capture ? strtoul(capture, NULL, 10) : 0;
    if (capture && (!number || number > app->workspace->loader.captures.count))
        app_say(app, "There is no capture %s.", capture);
    else if (capture)
        app_switch_capture(app, (uint32_t)number - 1);
    else if (rank && scope.rank == NONE)
        app_say(app, "There is no rank %s in this capture.", rank);
    else if (step && !scope.one_step)
        app_say(app, "There is no step %s in this capture.", step);
    else if (to->pane && ((!rank && !step) || to->pane->id == PANE_RANKS))
        app_show_tab(app, to->pane->id);
    else if (rank || step)
        app_open(app,
                 app_spec(app,
                          to->pane       ? to->pane->id
                          : rank && step ? PANE_OPS
                                         : PANE_STEPS,
                          scope),
                 OPEN_ABOVE);
}

static void accept(App *app, const char *text)
{
    char *words = xstrdup(text);
    Destination to = {0};
    if (read_words(app, words, &to))
        go_to(app, &to);
    free(words);
}

void app_ask_where(App *app)
{
    app->prompt =
        (Prompt){.label = "Go to", .change = offer, .accept = accept, .complete = complete};
    offer(app, "");
}
