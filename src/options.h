/* The command line. */
#ifndef RANKSCOPE_OPTIONS_H
#define RANKSCOPE_OPTIONS_H

#include "demo/simulator.h"
#include "flags.h"
#include "ui/output/writer.h"
#include "ui/panes/terminal.h"
#include "ui/request.h"
#include "ui/uses.h"

typedef enum {
    COMMAND_EXPLORE,
    COMMAND_REPORT,
    COMMAND_TABLE,
    COMMAND_DIFF,
    COMMAND_TRACE,
    COMMAND_INDEX,
    COMMAND_DEMO,
    COMMAND_HELP,
    COMMAND_VERSION,
} Command;

typedef struct {
    Command command;
    Use use;
    uint64_t given; /* a bit for each option but the simulator's */
    WorkspaceOptions workspace;
    Request request;
    TerminalOptions terminal;
    Format format;
    const char *columns;
    HelpTopic topic;
    int64_t top, jobs;
    int fail_on;           /* a Priority, or -1 */
    double max_regression; /* a share of the step; negative if it was not given */
    bool no_cache;
    const char *write_folder;
    SimOptions demo;
    Text demo_words; /* the options that shaped it */
} Options;

/* The options point into `argv`. Free them whatever the outcome. */
bool options_parse(int argc, char **argv, Options *options, Error *error);
/* Whether options meant for the explorer also apply to what is printed in its place. */
bool options_check_printed(const Options *options, Error *error);
void options_free(Options *options);

#endif
