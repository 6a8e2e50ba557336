#include "options.h"

#include "model/limits.h"
#include "ui/choices.h"
#include "ui/panes/explorer.h"
#include "ui/panes/pane_list.h"
#include "ui/tables/catalogue.h"

#include <errno.h>
#include <getopt.h>
#include <sys/stat.h>

_Static_assert(OPT_SIMULATOR - FIRST_OPTION <= 64, "Options.given has a bit for each");

/* The explorer has no word of its own, and nor has the version, whose entry ends the list. */
static const char *const command_words[] = {
    [COMMAND_REPORT] = "report", [COMMAND_TABLE] = "table", [COMMAND_DIFF] = "diff",
    [COMMAND_TRACE] = "trace",   [COMMAND_INDEX] = "index", [COMMAND_DEMO] = "demo",
    [COMMAND_HELP] = "help",     [COMMAND_VERSION] = NULL};
static const char *const *const commands = command_words + COMMAND_REPORT;

/* Reads a number that ends at one of `ends`, or at the end of the text, and moves past it. */
static bool take_number(const char **text, const char *ends, int64_t min, int64_t max,
                        int64_t *number)
{
    char *end = NULL;
    errno = 0;
    *number = strtoll(*text, &end, 10);
    bool valid = **text >= '0' && **text <= '9' && !errno && strchr(ends, *end) && *number >= min &&
                 *number <= max;
    *text = end;
    return valid;
}

static bool parse_number(const char *text, int64_t min, int64_t max, int64_t *number)
{
    return take_number(&text, "", min, max, number);
}

static bool parse_int(const char *text, int min, int *number)
{
    int64_t wide = 0;
    bool valid = parse_number(text, min, INT32_MAX, &wide);
    *number = (int)wide;
    return valid;
}

/* A number from 0 on, which may have decimals and may end in its unit. */
static bool parse_amount(const char *text, const char *unit, double scale, double *amount)
{
    char *end = NULL;
    *amount = strtod(text, &end) * scale;
    return end > text && *amount >= 0 && *amount < 1e9 && (!*end || !strcmp(end, unit));
}

/* The position of a word among some that end with NULL, or -1. */
static int choice_of(const char *text, const char *const *choices)
{
    for (int i = 0; choices[i]; i++)
        if (!strcasecmp(text, choices[i]))
            return i;
    return -1;
}

static bool parse_shard(const char *text, LoaderOptions *loader)
{
    int64_t shard = 0;
    int64_t count = 0;
    bool valid = take_number(&text, "/", 0, INT32_MAX, &shard) && *text &&
                 parse_number(text + 1, shard + 1, INT32_MAX, &count);
    loader->shard = (size_t)shard;
    loader->shard_count = (size_t)count;
    return valid;
}

static bool parse_at(const char *text, Request *request)
{
    if (*text != ':' && !take_number(&text, ".:", 0, MAX_RANK_ID, &request->pane_rank))
        return false;
    if (*text == '.' && (text++, !take_number(&text, ":", 0, INT32_MAX, &request->pane_device)))
        return false;
    return !*text || parse_number(text + 1, 0, INT64_MAX, &request->pane_step);
}

static bool parse_against(const char *text, Request *request)
{
    static const Against meanings[] = {AGAINST_RANK, AGAINST_PEERS, AGAINST_STEPS,
                                       AGAINST_BASELINE};
    request->against =
        meanings[1 + choice_of(text, (const char *const[]){"peers", "steps", "baseline", NULL})];
    return request->against != AGAINST_RANK || parse_int(text, 0, &request->other_rank);
}

static bool parse_figure(const char *text, Figure *figure, Error *error)
{
    for (*figure = 0; *figure < FIGURE_COUNT; ++*figure)
        if (!strcmp(figure_column(*figure)->key, text))
            return true;
    Names names = {0};
    for (Figure other = 0; other < FIGURE_COUNT; other++)
        VEC_PUSH(names, intern(figure_column(other)->key));
    error_set(error, "there is no figure '%.200s'", text);
    return offer_choices(error, &names);
}

static bool parse_table(const char *kind, const char *text, Request *request, Error *error)
{
    request->table = table_named(text);
    if (request->table)
        return true;
    Names names = {0};
    for (const TableDef *const *def = all_tables; *def; def++)
        VEC_PUSH(names, intern((*def)->name));
    error_set(error, "there is no %s '%.200s'", kind, text);
    return offer_choices(error, &names);
}

static bool take_demo_option(OptionId id, const char *text, Options *options, Error *error)
{
    text_addf(&options->demo_words, " --%s", flag_of((int)id)->name);
    if (text)
        text_addf(&options->demo_words, " %s", text);
    return sim_take_flag(id - OPT_SIMULATOR, text, &options->demo, error);
}

static bool take_option(OptionId id, const char *text, Options *options, Error *error)
{
    Request *request = &options->request;
    WorkspaceOptions *workspace = &options->workspace;
    int number = 0;
    switch (id) {
    case OPT_RANK: return selection_parse(text, &workspace->ranks);
    case OPT_STEP: return selection_parse(text, &workspace->steps);
    case OPT_CAPTURE:
        workspace->capture = parse_int(text, 1, &number) ? (uint32_t)number - 1 : NONE;
        return workspace->capture != NONE;
    case OPT_BASELINE: workspace->baseline = text; break;
    case OPT_FORMAT:
        number =
            choice_of(text, (const char *const[]){"text", "csv", "json", "markdown", "html", NULL});
        options->format = (Format)number;
        break;
    case OPT_TOP: return parse_number(text, 1, INT64_MAX, &options->top);
    case OPT_COLUMNS: options->columns = text; break;
    case OPT_SORT: request->sort = text; break;
    case OPT_FILTER: request->filter = text; break;
    case OPT_FAIL_ON:
        number = options->fail_on =
            choice_of(text, (const char *const[]){"low", "medium", "high", NULL});
        break;
    case OPT_OP: return parse_number(text, 0, NONE - 1, &request->op);
    case OPT_TYPE: request->type = text; break;
    case OPT_SHAPES: request->shapes = text; break;
    case OPT_BETWEEN:
        return take_number(&text, "-", 0, INT64_MAX - 1, &request->period.start) && *text &&
               parse_number(text + 1, request->period.start + 1, INT64_MAX, &request->period.end);
    case OPT_MAX_REGRESSION: return parse_amount(text, "%", 0.01, &options->max_regression);
    case OPT_PEAK_TFLOPS:
        return parse_amount(text, "", 1, &workspace->peak_tflops) && workspace->peak_tflops > 0;
    case OPT_GROUP: request->group = text; break;
    case OPT_FINDING: request->finding = text; break;
    case OPT_AGAINST: return parse_against(text, request);
    case OPT_FIGURE: request->has_figure = true; return parse_figure(text, &request->figure, error);
    case OPT_JOBS: return parse_number(text, 1, 4096, &options->jobs);
    case OPT_NO_CACHE: options->no_cache = true; break;
    case OPT_STEP_MARKER: workspace->loader.step_marker = text; break;
    case OPT_CACHE_DIR: workspace->loader.cache_folder = text; break;
    case OPT_SHARD: return parse_shard(text, &workspace->loader);
    case OPT_PANE: return parse_table("pane", text, request, error);
    case OPT_AT: return parse_at(text, request);
    case OPT_ROW: return parse_number(text, 1, INT64_MAX, &request->row);
    case OPT_SPAN: return parse_number(text, 1, INT64_C(1) << 56, &request->span);
    case OPT_STACK: return selection_parse(text, &request->stack);
    case OPT_PATH: request->with_path = true; break;
    case OPT_LAYOUT:
        request->layout = number =
            choice_of(text, (const char *const[]){"steps", "hosts", "stages", NULL});
        break;
    case OPT_DETAILS: request->with_details = true; break;
    case OPT_ASCII: options->terminal.ascii = true; break;
    case OPT_NO_COLOR: options->terminal.no_colour = true; break;
    case OPT_MOUSE: options->terminal.mouse = true; break;
    case OPT_WRITE: options->write_folder = text; break;
    case OPT_HELP: options->command = COMMAND_HELP; break;
    case OPT_VERSION: options->command = COMMAND_VERSION; break;
    default: return take_demo_option(id, text, options, error);
    }
    return number >= 0;
}

static bool take_options(int argc, char **argv, Options *options, Error *error)
{
    struct option table[OPTION_COUNT + 1] = {0};
    for (int i = 0; i < OPTION_COUNT; i++) {
        const Flag *spec = flag_of(OPT_RANK + i);
        table[i] = (struct option){.name = spec->name,
                                   .has_arg = spec->argument ? required_argument : no_argument,
                                   .val = OPT_RANK + i};
    }
    for (int id = 0; (id = getopt_long(argc, argv, ":hV", table, NULL)) != -1;) {
        if (id == ':')
            return error_set(error, "%s needs a value", argv[optind - 1]);
        if (id == '?')
            return error_set(error, "unknown option %s", argv[optind - 1]);
        id = id == 'h' ? OPT_HELP : id == 'V' ? OPT_VERSION : id;
        error_set(error, "--%s cannot be '%.200s': %s", flag_of(id)->name, optarg ? optarg : "",
                  flag_of(id)->help);
        if (!take_option((OptionId)id, optarg, options, error))
            return false;
        options->given |= id < OPT_SIMULATOR ? UINT64_C(1) << (id - FIRST_OPTION) : 0;
    }
    return true;
}

static bool is_given(const Options *options, int id)
{
    return options->given >> (id - FIRST_OPTION) & 1;
}

/* The name of the first option given that does not apply, or NULL. */
static const char *first_misplaced(const Options *options, Use use, const TableDef *table)
{
    for (int id = FIRST_OPTION; id < OPT_SIMULATOR; id++)
        if (is_given(options, id) && !option_applies(flag_of(id)->name, use, table))
            return flag_of(id)->name;
    return NULL;
}

/* What the explorer could take only a part of. */
static bool check_room(const Request *request, Error *error)
{
    uint64_t stacked = 0;
    VEC_EACH (range, request->stack)
        stacked += (uint64_t)min64(range->last - range->first, MAX_RANK_ID) + 1 -
                   (range->first <= request->pane_rank && request->pane_rank <= range->last);
    if (stacked > MOST_STACKED)
        return error_set(error, "--stack takes at most %d ranks", MOST_STACKED);
    return strlen(request->filter) < WORDS_SIZE ||
           error_set(error, "the explorer's --filter takes at most %d bytes", WORDS_SIZE - 1);
}

static bool check_columns(const TableDef *def, const char *wanted, Error *error)
{
    Columns columns = {0};
    bool ok = columns_parse(def, wanted, &columns, error);
    VEC_FREE(columns);
    return ok;
}

static bool check_use(const Options *options, Use use, Error *error)
{
    const Request *request = &options->request;
    const char *misplaced = first_misplaced(options, use, request->table);
    if (misplaced)
        return option_check(misplaced, use, request->table, error);
    if (request->against == AGAINST_BASELINE && !options->workspace.baseline)
        return error_set(error,
                         "--against baseline needs --baseline PATH; without one, choose from: "
                         "peers, steps, or a rank");
    if (options->format > FORMAT_JSON && use != USE_REPORT)
        return error_set(error,
                         "only `report` can be markdown or html; choose from: text, csv, json");
    if (options->columns && !check_columns(request->table, options->columns, error))
        return false;
    const TableDef *rows = request->table ? request->table : &ranks_table;
    if (use == USE_EXPLORER)
        rows = explorer_rows_of(rows);
    return (!request->sort || sorting_check(rows, request->sort, error)) &&
           query_check(rows, request->filter, error) &&
           (use != USE_EXPLORER || check_room(request, error));
}

static Use printed_use(const Options *options)
{
    return options->request.table ? USE_PRINTED_PANE : USE_REPORT;
}

bool options_check_printed(const Options *options, Error *error)
{
    return check_use(options, printed_use(options), error);
}

/* An option that is for printed output alone, such as --format, asks for that. */
static bool asks_to_print(const Options *options)
{
    for (int id = FIRST_OPTION; id < OPT_SIMULATOR; id++)
        if (is_given(options, id) && option_applies(flag_of(id)->name, USE_PRINTED_PANE, NULL) &&
            !option_applies(flag_of(id)->name, USE_EXPLORER, NULL))
            return true;
    return false;
}

static Use use_of(const Options *options)
{
    switch (options->command) {
    case COMMAND_REPORT: return USE_REPORT;
    case COMMAND_DIFF: return USE_DIFF;
    case COMMAND_TRACE: return USE_TRACE;
    case COMMAND_INDEX: return USE_INDEX;
    case COMMAND_TABLE:
        return options->workspace.loader.path_count ? USE_TABLE
               : options->request.table             ? USE_BARE_TABLE
                                                    : USE_TABLE_NAMES;
    default:
        return options->write_folder    ? USE_DEMO_FILES
               : asks_to_print(options) ? printed_use(options)
                                        : USE_EXPLORER;
    }
}

static bool check_command(const Options *options, Error *error)
{
    Command command = options->command;
    const TableDef *table = options->request.table;
    bool needs_no_path =
        command == COMMAND_DEMO || (command == COMMAND_TABLE && (!table || table == &rules_table));
    if (!options->workspace.loader.path_count && !needs_no_path)
        return error_set(error, "give the path of a capture, or try: rankscope demo");
    if (command == COMMAND_DEMO && options->workspace.loader.path_count)
        return error_set(error, "demo takes no path; --write DIR keeps its files");
    if (command != COMMAND_DEMO && (options->demo_words.length || options->write_folder))
        return error_set(error, "%s is an option of `rankscope demo`",
                         options->write_folder ? "--write" : options->demo_words.bytes + 1);
    if (command == COMMAND_INDEX && options->no_cache)
        return error_set(error,
                         "index only fills the cache, so --no-cache leaves it nothing to do");
    return check_use(options, options->use, error) &&
           (command != COMMAND_DEMO || sim_check(&options->demo, error));
}

/* A first word that is no command is a path, unless there is none and it reads like a command. */
static bool check_first_word(char *const *words, Error *error)
{
    const char *word = *words;
    struct stat status;
    if (!word || !lstat(word, &status))
        return true;
    bool is_verb = *word && !word[strspn(word, "abcdefghijklmnopqrstuvwxyz")] && words[1] &&
                   !lstat(words[1], &status);
    bool is_near = is_misspelling(word, "version");
    for (const char *const *command = commands; *command; command++)
        is_near |= is_misspelling(word, *command);
    if (!is_verb && !is_near && !table_named(word))
        return true;
    Names names = {0};
    for (const char *const *command = commands; *command; command++)
        VEC_PUSH(names, intern(*command));
    error_set(error, "there is no command or path '%.200s'%s", word,
              table_named(word) ? ", but `table` takes that name" : "");
    return offer_choices(error, &names);
}

static bool take_old_and_new(WorkspaceOptions *workspace, Error *error)
{
    LoaderOptions *loader = &workspace->loader;
    if (loader->path_count != 2)
        return error_set(error,
                         "diff takes two paths: the old run or its saved report, and the new run");
    workspace->baseline = *loader->paths++;
    workspace->baseline_takes_steps = true;
    loader->path_count--;
    return true;
}

/* From "help demo" or "demo --help", and so on. */
static bool choose_topic(char *const *words, Options *options, Error *error)
{
    static const char *const topics[] = {[TOPIC_GENERAL] = "",
                                         [TOPIC_TABLES] = "table",
                                         [TOPIC_VIEW] = "view",
                                         [TOPIC_DEMO] = "demo",
                                         NULL};
    words += *words && !strcasecmp(*words, "help");
    options->topic = (HelpTopic)max64(TOPIC_GENERAL, *words ? choice_of(*words, topics) : -1);
    options->request.table = NULL;
    return options->topic != TOPIC_TABLES || !words[1] ||
           parse_table("table", words[1], &options->request, error);
}

bool options_parse(int argc, char **argv, Options *options, Error *error)
{
    *options = (Options){.request = DEFAULT_REQUEST,
                         .fail_on = -1,
                         .max_regression = -1,
                         .demo = sim_default_options()};
    if (!take_options(argc, argv, options, error))
        return false;
    char **words = argv + optind;
    if (options->command == COMMAND_EXPLORE && *words)
        options->command = (Command)(COMMAND_REPORT + choice_of(*words, commands));
    if (options->command == COMMAND_HELP)
        return choose_topic(words, options, error);
    if (options->command == COMMAND_VERSION)
        return true;
    if (options->command != COMMAND_EXPLORE)
        words++;
    else if (!check_first_word(words, error))
        return false;
    if (options->command == COMMAND_TABLE && *words &&
        !parse_table("table", *words++, &options->request, error))
        return false;
    options->workspace.loader.paths = (const char *const *)words;
    options->workspace.loader.path_count = (size_t)(argv + argc - words);
    options->use = use_of(options);
    return (options->command != COMMAND_DIFF || take_old_and_new(&options->workspace, error)) &&
           check_command(options, error);
}

void options_free(Options *options)
{
    VEC_FREE(options->workspace.ranks);
    VEC_FREE(options->workspace.steps);
    VEC_FREE(options->request.stack);
    text_free(&options->demo_words);
}
