/* The explorer's state, and what panes may ask of it. Curses runs on the main thread only. */
#ifndef RANKSCOPE_UI_PANES_APP_H
#define RANKSCOPE_UI_PANES_APP_H

#include "ui/output/replacement.h"
#include "ui/output/writer.h"
#include "ui/panes/view.h"
#include "ui/request.h"

#include <limits.h>

/* Work on another thread. */
typedef struct Task {
    App *app;
    const char *label;
    bool (*run)(struct Task *task);    /* on that thread; false with `error` set */
    void (*finish)(struct Task *task); /* on the main thread, unless it failed or was cancelled */
    Progress progress;
    Error error;
    pthread_t thread;
    size_t frames; /* drawn while it ran */
    bool running, threaded, ok;
    atomic_bool done;
} Task;

typedef struct {
    const char *label; /* NULL while there is no prompt */
    char text[PATH_MAX];
    bool replaceable;                           /* typing replaces the text that it starts with */
    bool single_key;                            /* the first key answers it */
    void (*change)(App *app, const char *text); /* after each edit; may be NULL */
    void (*accept)(App *app, const char *text); /* may be NULL */
    void (*complete)(App *app);                 /* at Tab; may be NULL */
    void (*cancel)(App *app);                   /* may be NULL */
} Prompt;

typedef enum { OPEN_ABOVE, OPEN_AS_TAB, OPEN_INSTEAD } Opening;

struct App {
    Workspace *workspace;
    const Panes *panes;
    Str name;               /* of the capture */
    const Request *request; /* NULL once it has been met */
    VEC(View *) views;      /* the last is on screen; never empty */
    Job *preview;           /* what the first view shows while the job loads; NULL after */
    Task work, advisor;
    struct {
        ViewSpec spec;
        Opening how;
        View *view;
    } pending;          /* what `work` is building */
    VEC(int) typeahead; /* keys that wait for `work` */
    Prompt prompt;
    Text message; /* shown until the next key */
    char search[WORDS_SIZE];
    size_t search_origin;
    struct {
        const char *path; /* as the user gave it */
        Format format;
        Target target;
    } export;
    Str shared; /* the last command line shown, to print on leaving, where it can be copied whole */
    Rect tabs;  /* where they were last drawn */
    bool shows_details; /* in every view */
    bool quit;
};

static inline View *app_view(const App *app)
{
    return VEC_LAST(app->views);
}

static inline ViewSpec app_spec(const App *app, PaneId pane, Scope scope)
{
    return view_spec((*app->panes)[pane], scope);
}

/* task.c */
void task_start(Task *task, const char *label, bool (*run)(Task *), void (*finish)(Task *));
/* Joins a task that is done. False if it failed by itself, with its error set. */
bool task_collect(Task *task);
void task_cancel(Task *task);

/* navigation.c */
__attribute__((format(printf, 2, 3))) void app_say(App *app, const char *format, ...);
/* The view appears when it has been built. */
void app_open(App *app, ViewSpec spec, Opening how);
/* Opens a pane above, for the selected row and with the cursor on it. */
void app_show(App *app, PaneId pane);
/* Opens the host's calls during some idle time of the selected row's rank; false if it is known to
 * have none. */
bool app_show_gap(App *app, Span gap);
void app_show_tab(App *app, PaneId pane);
void app_back(App *app);
void app_show_evidence(App *app, size_t straggler);
void app_follow_wait(App *app);

/* loading.c */
/* Reads the inputs in the background, then runs the rules. */
void app_start_loading(App *app);
/* While the inputs are read, shows the ranks that have arrived. */
void app_update_preview(App *app);
void app_switch_capture(App *app, uint32_t capture);

/* input.c */
/* False if the key must wait until the running task is done. */
bool app_take_key(App *app, int code);
/* Whether it goes ahead of the keys that wait. */
bool app_is_urgent(const App *app, int code);

/* palette.c */
void app_ask_where(App *app);

/* findings_strip.c: the findings below the rows of a pane that shows them. */
void strip_draw(const App *app, Rect *area);
/* False if the action is not for the strip. */
bool strip_act(App *app, Action action);

/* screen.c */
void app_draw(App *app);
/* The key of the tab at a position of the tab bar, or NULL. */
const Key *tab_at(const App *app, int x);
/* The tab that the view on screen was reached from. */
const Key *lit_tab(const App *app);

/* export.c */
void app_export(App *app);

/* share.c */
void app_share(App *app);

#endif
