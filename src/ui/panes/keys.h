/* One table of keys drives dispatch, the key bar and help. */
#ifndef RANKSCOPE_UI_PANES_KEYS_H
#define RANKSCOPE_UI_PANES_KEYS_H

#include "ui/panes/pane_id.h"

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    ACT_UP,
    ACT_DOWN,
    ACT_PAGE_UP,
    ACT_PAGE_DOWN,
    ACT_FIRST,
    ACT_LAST,
    ACT_LEFT,
    ACT_RIGHT,
    ACT_OPEN,
    ACT_BACK,
    ACT_NEXT_TAB,
    ACT_PREVIOUS_TAB,
    ACT_TAB,  /* shows Key.opens for the whole job */
    ACT_SHOW, /* shows Key.opens for the selected row */
    ACT_EVIDENCE,
    ACT_WAITED_FOR,
    ACT_BASELINE,
    ACT_SEARCH,
    ACT_SEARCH_NEXT,
    ACT_SEARCH_PREVIOUS,
    ACT_FILTER,
    ACT_SORT,
    ACT_REVERSE,
    ACT_EXPORT,
    ACT_SHARE,
    ACT_GO_TO,
    ACT_DETAILS,
    ACT_HELP,
    ACT_REDRAW,
    ACT_QUIT,
    /* Those of single panes. */
    ACT_ZOOM_IN,
    ACT_ZOOM_OUT,
    ACT_ZOOM_FIT,
    ACT_PATH,
    ACT_RANK,
    ACT_CYCLE,
    ACT_CYCLE_BACK,
    ACT_LAYOUT,
    ACT_TOGGLE,
    ACT_MARK,
} Action;

typedef struct {
    Action action;
    int codes[3];
    const char *label;
    const char *hint; /* for the key bar or the tab bar, or NULL */
    const char *help; /* NULL to use that of the pane it opens */
    PaneId opens;
    PaneId only; /* the pane where it works, or PANE_NONE for all */
} Key;

static inline bool is_numbered_tab(const Key *key)
{
    return key->action == ACT_TAB && key->hint;
}

/* A pane's own keys come first, and hide the general ones. */
extern const Key keys[];
extern const size_t key_count;

/* NULL if the code does nothing in this pane. */
const Key *key_for(PaneId pane, int code);

enum { KEY_CODE_ESCAPE = 27 };
bool is_enter_code(int code);
bool is_backspace_code(int code);

#endif
