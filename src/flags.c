#include "flags.h"

#include "model/platforms.h"
#include "ui/output/safe_text.h"
#include "ui/tables/catalogue.h"
#include "ui/uses.h"

enum { LINE_WIDTH = 80, NAME_WIDTH = 24 };

/* clang-format off */
static const Flag flags[] = {
    [OPT_RANK - FIRST_OPTION] = {.name = "rank", .argument = "LIST", .help = "show only these ranks, such as 0-3,8; all are analysed", .heading = "What to show"},
    [OPT_STEP - FIRST_OPTION] = {.name = "step", .argument = "LIST", .help = "analyse and show only these steps"},
    [OPT_CAPTURE - FIRST_OPTION] = {.name = "capture", .argument = "N", .help = "the Nth newest, if the paths hold several captures"},
    [OPT_BASELINE - FIRST_OPTION] = {.name = "baseline", .argument = "PATH", .help = "another run, or its saved report, to compare with"},
    [OPT_FORMAT - FIRST_OPTION] = {.name = "format", .argument = "FORMAT", .help = "text, csv or json; for report also markdown or html"},
    [OPT_TOP - FIRST_OPTION] = {.name = "top", .argument = "N", .help = "only the N rows that cost most"},
    [OPT_COLUMNS - FIRST_OPTION] = {.name = "columns", .argument = "KEY,KEY", .help = "only these columns of a table, in this order"},
    [OPT_SORT - FIRST_OPTION] = {.name = "sort", .argument = "KEY", .help = "sort a table by a column; -KEY reverses it"},
    [OPT_FILTER - FIRST_OPTION] = {.name = "filter", .argument = "WORDS", .help = "only rows that match all words: gemm rank:3 'cost>2ms'"},
    [OPT_FAIL_ON - FIRST_OPTION] = {.name = "fail-on", .argument = "PRIORITY", .help = "exit with 4 if a finding is at least low, medium or high"},
    [OPT_MAX_REGRESSION - FIRST_OPTION] = {.name = "max-regression", .argument = "N", .help = "diff: exit with 4 if the step is over N percent slower"},
    [OPT_PEAK_TFLOPS - FIRST_OPTION] = {.name = "peak-tflops", .argument = "N", .help = "the peak rate of a chip that rankscope does not know"},
    [OPT_OP - FIRST_OPTION] = {.name = "op", .argument = "N", .help = "op: the op with this index", .heading = "Options of single tables"},
    [OPT_TYPE - FIRST_OPTION] = {.name = "type", .argument = "TYPE", .help = "ops: only this op type"},
    [OPT_SHAPES - FIRST_OPTION] = {.name = "shapes", .argument = "SHAPES", .help = "ops: only kernels with these input shapes"},
    [OPT_BETWEEN - FIRST_OPTION] = {.name = "between", .argument = "NS-NS", .help = "ops, flame: only this range of start_ns"},
    [OPT_GROUP - FIRST_OPTION] = {.name = "group", .argument = "NAME", .help = "comm, groups: only this group"},
    [OPT_FINDING - FIRST_OPTION] = {.name = "finding", .argument = "RULE", .help = "ops: only the evidence of this finding"},
    [OPT_AGAINST - FIRST_OPTION] = {.name = "against", .argument = "WHAT", .help = "compare: peers, steps, baseline, or a rank"},
    [OPT_FIGURE - FIRST_OPTION] = {.name = "figure", .argument = "KEY", .help = "heatmap: a figure of the steps table"},
    [OPT_JOBS - FIRST_OPTION] = {.name = "jobs", .argument = "N", .help = "worker threads; the default is your CPUs, up to 16", .heading = "Reading"},
    [OPT_STEP_MARKER - FIRST_OPTION] = {.name = "step-marker", .argument = "GLOB", .help = "GPU traces: the ranges that begin steps, such as 'iter*'"},
    [OPT_NO_CACHE - FIRST_OPTION] = {.name = "no-cache", .help = "do not read or write the cache"},
    [OPT_CACHE_DIR - FIRST_OPTION] = {.name = "cache-dir", .argument = "DIR", .help = "use this instead of $XDG_CACHE_HOME/rankscope"},
    [OPT_SHARD - FIRST_OPTION] = {.name = "shard", .argument = "I/N", .help = "index: part I of N, from 0; srun sets it for you"},
    [OPT_PANE - FIRST_OPTION] = {.name = "pane", .argument = "NAME", .help = "start on this pane; the names are those of the tables", .heading = "Where the explorer starts (its key y shows these for the view on screen)"},
    [OPT_AT - FIRST_OPTION] = {.name = "at", .argument = "RANK:STEP", .help = "what the pane shows: 3, 3:11, :11, or 3.1:11 (device 1)"},
    [OPT_ROW - FIRST_OPTION] = {.name = "row", .argument = "N", .help = "the selected row"},
    [OPT_SPAN - FIRST_OPTION] = {.name = "span", .argument = "NS", .help = "timeline: nanoseconds from left to right"},
    [OPT_STACK - FIRST_OPTION] = {.name = "stack", .argument = "LIST", .help = "timeline: ranks to show below"},
    [OPT_PATH - FIRST_OPTION] = {.name = "path", .help = "timeline: show the critical path"},
    [OPT_LAYOUT - FIRST_OPTION] = {.name = "layout", .argument = "LAYOUT", .help = "heatmap: steps, hosts or stages"},
    [OPT_DETAILS - FIRST_OPTION] = {.name = "details", .help = "also show minor rows, columns and tiny times"},
    [OPT_ASCII - FIRST_OPTION] = {.name = "ascii", .help = "draw with ASCII only", .heading = "Terminal"},
    [OPT_NO_COLOR - FIRST_OPTION] = {.name = "no-color", .help = "draw without colour, as NO_COLOR does"},
    [OPT_MOUSE - FIRST_OPTION] = {.name = "mouse", .help = "use the mouse; it then cannot select text"},
    [OPT_HELP - FIRST_OPTION] = {.name = "help", .help = "show the help"},
    [OPT_VERSION - FIRST_OPTION] = {.name = "version", .help = "show the version"},
    [OPT_WRITE - FIRST_OPTION] = {.name = "write", .argument = "DIR", .help = "keep the simulated files there, and do not open them", .heading = "Demo"},
};
/* clang-format on */

const Flag *flag_of(int id)
{
    size_t index = (size_t)(id - FIRST_OPTION);
    return index < COUNT_OF(flags) ? &flags[index] : sim_flag(index - COUNT_OF(flags));
}

static void print_entry(FILE *out, const char *name, const char *help)
{
    print_wrapped(out, str_text(intern_format("  %-*s ", NAME_WIDTH - 3, name)), help, LINE_WIDTH);
}

static void print_flag(FILE *out, const Flag *flag)
{
    print_entry(
        out, str_text(intern_format("--%s %s", flag->name, flag->argument ? flag->argument : "")),
        flag->help);
}

static void print_flags(FILE *out, int first, int last)
{
    for (int id = first; id <= last; id++) {
        if (flag_of(id)->heading)
            fprintf(out, "\n%s:\n", flag_of(id)->heading);
        print_flag(out, flag_of(id));
    }
}

static void print_general(FILE *out)
{
    fputs("rankscope finds who slows a distributed job, why, and at what cost.\n\n"
          "  rankscope PATH...             explore; without a terminal, print the report\n"
          "  rankscope report PATH...      verdict, where the time goes, and findings\n"
          "  rankscope table NAME PATH...  the rows of any pane, for scripts\n"
          "  rankscope diff OLD NEW        what changed; OLD may be a saved JSON report\n"
          "  rankscope trace PATH...       Chrome trace JSON with aligned clocks\n"
          "  rankscope index PATH...       fill the cache in advance\n"
          "  rankscope demo                explore a simulated job\n\n"
          "PATH is a folder of profiles or one DB, CSV or trace, of",
          out);
    for (PlatformId id = 0; id < PLATFORM_COUNT; id++)
        fprintf(out, "%s %s",
                !id                       ? ""
                : id + 1 < PLATFORM_COUNT ? ","
                                          : " or",
                platform_of(id)->words.name);
    fputs(".\n", out);
    print_flags(out, OPT_RANK, OPT_PEAK_TFLOPS);
    print_flags(out, OPT_JOBS, OPT_SHARD);
    fputs("\nMore help:\n", out);
    print_entry(out, "table --help", "the tables, and the options of single tables");
    print_entry(out, "table NAME --help", "the keys of a table, and what they mean");
    print_entry(out, "help view", "where the explorer starts; ASCII, colour and mouse");
    print_entry(out, "demo --help", "the size, faults and habits of the simulated job");
    print_flag(out, flag_of(OPT_VERSION));
    fputs("\nExit status: 0 done, 1 nothing could be read or written, 2 wrong usage,\n"
          "3 some files could not be read, 4 --fail-on or --max-regression was reached.\n",
          out);
}

static void print_table(const TableDef *def, FILE *out)
{
    fprintf(out, "rankscope table %s PATH...\n", def->name);
    print_wrapped(out, "  ", def->help, LINE_WIDTH);
    fputs("\nKeys, for --columns, --sort and --filter:\n", out);
    for (const Column *column = def->columns; column < def->columns + def->column_count; column++)
        if (column_is_printed(column))
            print_entry(out, column->key, column->help);
    fputs("\nOptions:\n", out);
    for (int id = OPT_RANK; id <= OPT_FIGURE; id++)
        if (option_applies(flag_of(id)->name, USE_TABLE, def))
            print_flag(out, flag_of(id));
}

void print_help(HelpTopic topic, const TableDef *table, FILE *out)
{
    if (table) {
        print_table(table, out);
    } else if (topic == TOPIC_TABLES) {
        fputs("rankscope table NAME PATH...\n\nTables:\n", out);
        for (const TableDef *const *def = all_tables; *def; def++)
            print_entry(out, (*def)->name, (*def)->help);
        print_flags(out, OPT_OP, OPT_FIGURE);
    } else if (topic == TOPIC_VIEW) {
        fputs("rankscope PATH... [OPTION...]\n", out);
        print_flags(out, OPT_PANE, OPT_MOUSE);
    } else if (topic == TOPIC_DEMO) {
        fputs("rankscope demo [OPTION...]\n", out);
        print_flags(out, OPT_WRITE, FIRST_OPTION + OPTION_COUNT - 1);
    } else {
        print_general(out);
    }
}
