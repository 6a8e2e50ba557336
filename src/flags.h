/* Every option of the command line, and the help that lists them. */
#ifndef RANKSCOPE_FLAGS_H
#define RANKSCOPE_FLAGS_H

#include "demo/flags.h"
#include "ui/tables/table.h"

#include <stdio.h>

/* Above any character, for getopt_long. */
enum { FIRST_OPTION = 256 };

typedef enum {
    OPT_RANK = FIRST_OPTION,
    OPT_STEP,
    OPT_CAPTURE,
    OPT_BASELINE,
    OPT_FORMAT,
    OPT_TOP,
    OPT_COLUMNS,
    OPT_SORT,
    OPT_FILTER,
    OPT_FAIL_ON,
    OPT_MAX_REGRESSION,
    OPT_PEAK_TFLOPS,
    OPT_OP,
    OPT_TYPE,
    OPT_SHAPES,
    OPT_BETWEEN,
    OPT_GROUP,
    OPT_FINDING,
    OPT_AGAINST,
    OPT_FIGURE,
    OPT_JOBS,
    OPT_STEP_MARKER,
    OPT_NO_CACHE,
    OPT_CACHE_DIR,
    OPT_SHARD,
    OPT_PANE,
    OPT_AT,
    OPT_ROW,
    OPT_SPAN,
    OPT_STACK,
    OPT_PATH,
    OPT_LAYOUT,
    OPT_DETAILS,
    OPT_ASCII,
    OPT_NO_COLOR,
    OPT_MOUSE,
    OPT_HELP,
    OPT_VERSION,
    OPT_WRITE,
    OPT_SIMULATOR, /* the first of the simulator's flags */
} OptionId;

enum { OPTION_COUNT = OPT_SIMULATOR - FIRST_OPTION + SIM_FLAG_COUNT };

typedef enum { TOPIC_GENERAL, TOPIC_TABLES, TOPIC_VIEW, TOPIC_DEMO } HelpTopic;

const Flag *flag_of(int id);
/* With a table, its columns and options instead of the topic. */
void print_help(HelpTopic topic, const TableDef *table, FILE *out);

#endif
