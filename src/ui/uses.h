/* Which option applies where. The parser refuses by it, and y prints by it. */
#ifndef RANKSCOPE_UI_USES_H
#define RANKSCOPE_UI_USES_H

#include "ui/tables/table.h"

/* What a run of the program does. */
typedef enum {
    USE_EXPLORER = 1 << 0,
    USE_REPORT = 1 << 1,
    USE_TABLE = 1 << 2,
    USE_TRACE = 1 << 3,
    USE_DIFF = 1 << 4,
    USE_INDEX = 1 << 5,
    USE_DEMO_FILES = 1 << 6,
    USE_PRINTED_PANE = 1 << 7, /* the table of --pane, where the explorer cannot open */
    USE_BARE_TABLE = 1 << 8,   /* one that needs no capture, and was given none */
    USE_TABLE_NAMES = 1 << 9,
} Use;

/* `option` has no dashes. `table` is the table or pane, or NULL. */
bool option_applies(const char *option, Use use, const TableDef *table);
/* The same, with an error that says where it does apply. */
bool option_check(const char *option, Use use, const TableDef *table, Error *error);

#endif
