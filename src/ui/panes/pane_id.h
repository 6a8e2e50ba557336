/* Panes name each other by these ids, so that none depends on the code of another. */
#ifndef RANKSCOPE_UI_PANES_PANE_ID_H
#define RANKSCOPE_UI_PANES_PANE_ID_H

typedef enum {
    PANE_NONE,
    PANE_RANKS,
    PANE_STEPS,
    PANE_HEATMAP,
    PANE_OPS,
    PANE_OP_TYPES,
    PANE_OP,
    PANE_TIMELINE,
    PANE_COMM,
    PANE_GROUPS,
    PANE_LINKS,
    PANE_HOSTS,
    PANE_PATH,
    PANE_PATH_RANKS,
    PANE_GAPS,
    PANE_FLAME,
    PANE_COMPARE,
    PANE_HOST_CALLS,
    PANE_MODULES,
    PANE_MEMORY,
    PANE_COMMUNICATORS,
    PANE_CLOCK,
    PANE_STRAGGLERS,
    PANE_FINDINGS,
    PANE_RULES,
    PANE_CAPTURE,
    PANE_KERNELS,
    PANE_EFFICIENCY,
    PANE_PIPELINE,
    PANE_EXPERTS,
    /* These show no table of the command line. */
    PANE_TREE,
    PANE_HELP,
    PANE_MENU,
    PANE_COUNT
} PaneId;

typedef struct Pane Pane;
typedef const Pane *const Panes[PANE_COUNT];

#endif
