#include "ui/panes/keys.h"

#include "ui/panes/panes.h"

#include <curses.h>

#define CONTROL(letter) ((letter)&0x1f)
#define ENTER_CODES                                                                                \
    {                                                                                              \
        '\r', '\n', KEY_ENTER                                                                      \
    }
#define BACKSPACE_CODES                                                                            \
    {                                                                                              \
        KEY_BACKSPACE, CONTROL('H'), 0x7f                                                          \
    }

/* clang-format off */
const Key keys[] = {
    {ACT_ZOOM_IN, {'+', '='}, "+", "in", "Zoom in on the selected op", .only = &timeline_pane},
    {ACT_ZOOM_OUT, {'-'}, "-", "out", "Zoom out", .only = &timeline_pane},
    {ACT_ZOOM_FIT, {'z'}, "z", "fit", "Fit the op, then its step, then the whole capture", .only = &timeline_pane},
    {ACT_PATH, {'p'}, "p", "path", "Show or hide the critical path", .only = &timeline_pane},
    {ACT_RANK, {'r'}, "r", "stack", "Stack other ranks below, on aligned clocks", .only = &timeline_pane},
    {ACT_CYCLE, {'s'}, "s", "figure", "Colour by the next figure", .only = &heatmap_pane},
    {ACT_CYCLE_BACK, {'S'}, "S", NULL, "Colour by the previous figure", .only = &heatmap_pane},
    {ACT_LAYOUT, {'z'}, "z", "layout", "Lay the ranks out by step, by host, or by stage and replica", .only = &heatmap_pane},
    {ACT_CYCLE, {'c'}, "c", "against", "Compare against peers, a normal step, or the baseline", .only = &compare_pane},
    {ACT_RANK, {'r'}, "r", "rank", "Compare against a rank that you name", .only = &compare_pane},
    {ACT_CYCLE, {'p'}, "p", "priority", "Show only high, medium or low findings, or all", .only = &findings_pane},
    {ACT_SHOW, {'r'}, "r", "rules", NULL, &rules_pane, &findings_pane},
    {ACT_SHOW, {'z'}, "z", "totals", NULL, &path_totals_pane, &path_pane},
    {ACT_SHOW, {'z'}, "z", "totals", NULL, &gap_causes_pane, &gaps_pane},

    {ACT_OPEN, ENTER_CODES, "Enter", "open", "Open the selected row", .opens = NULL},
    {ACT_BACK, {KEY_CODE_ESCAPE}, "Esc", "back", "Clear the filter, cancel loading, or go back", .opens = NULL},
    {ACT_BACK, BACKSPACE_CODES, "Backspace", NULL, "The same", .opens = NULL},
    {ACT_LEFT, {KEY_LEFT, 'h'}, "Left h", NULL, "Go back; move left on a timeline or heat map", .opens = NULL},
    {ACT_RIGHT, {KEY_RIGHT, 'l'}, "Right l", NULL, "Open; move right on a timeline or heat map", .opens = NULL},
    {ACT_UP, {KEY_UP, 'k'}, "Up k", NULL, "Previous row", .opens = NULL},
    {ACT_DOWN, {KEY_DOWN, 'j'}, "Down j", NULL, "Next row", .opens = NULL},
    {ACT_PAGE_UP, {KEY_PPAGE, CONTROL('B')}, "PgUp", NULL, "Previous page", .opens = NULL},
    {ACT_PAGE_DOWN, {KEY_NPAGE, ' ', CONTROL('F')}, "PgDn Space", NULL, "Next page", .opens = NULL},
    {ACT_FIRST, {'g', KEY_HOME}, "g Home", NULL, "First row", .opens = NULL},
    {ACT_LAST, {'G', KEY_END}, "G End", NULL, "Last row", .opens = NULL},
    {ACT_EVIDENCE, {'v'}, "v", NULL, "Open the evidence for the verdict", .opens = NULL},
    {ACT_WAITED_FOR, {'w'}, "w", "waited for", "Go to the rank that this op waited for; again to go further", .opens = NULL},
    {ACT_SEARCH, {'/'}, "/", "search", "Search; key:word looks in one column", .opens = NULL},
    {ACT_SEARCH_NEXT, {'n'}, "n", NULL, "Next match", .opens = NULL},
    {ACT_SEARCH_PREVIOUS, {'N'}, "N", NULL, "Previous match", .opens = NULL},
    {ACT_FILTER, {'f'}, "f", "filter", "Show only rows with all of some words, such as: rank:3 high", .opens = NULL},
    {ACT_SORT, {'s'}, "s", "sort", "Sort by the next column", .opens = NULL},
    {ACT_REVERSE, {'S'}, "S", NULL, "Reverse the order", .opens = NULL},
    {ACT_SHOW, {'t'}, "t", "timeline", .opens = &timeline_pane},
    {ACT_SHOW, {'c'}, "c", "compare", .opens = &compare_pane},
    {ACT_BASELINE, {'b'}, "b", NULL, "Compare the run against --baseline", .opens = NULL},
    {ACT_SHOW, {'i'}, "i", "gaps", .opens = &gaps_pane},
    {ACT_EXPORT, {'e'}, "e", "export", "Export the view as .csv, .json or .txt, or its ranks as .trace.json", .opens = NULL},
    {ACT_SHARE, {'y'}, "y", "share", "Show the command line that reopens this view", .opens = NULL},
    {ACT_SHOW, {'o'}, "o", .opens = &ops_pane},
    {ACT_SHOW, {'a'}, "a", .opens = &host_calls_pane},
    {ACT_SHOW, {'m'}, "m", .opens = &modules_pane},
    {ACT_SHOW, {'M'}, "M", .opens = &memory_pane},
    {ACT_SHOW, {'F'}, "F", .opens = &clock_pane},
    {ACT_SHOW, {'C'}, "C", .opens = &comm_pane},
    {ACT_TAB, {'L'}, "L", .opens = &links_pane},
    {ACT_TAB, {'1'}, "1", "Ranks", .opens = &ranks_pane},
    {ACT_TAB, {'2'}, "2", "Heat map", .opens = &heatmap_pane},
    {ACT_TAB, {'3'}, "3", "Ops", .opens = &op_types_pane},
    {ACT_TAB, {'4'}, "4", "Comm", .opens = &groups_pane},
    {ACT_TAB, {'5'}, "5", "Path", .opens = &path_pane},
    {ACT_TAB, {'6'}, "6", "Findings", .opens = &findings_pane},
    {ACT_TAB, {'7'}, "7", "Capture", .opens = &capture_pane},
    {ACT_TAB, {'0'}, "0", "More", .opens = &menu_pane},
    {ACT_NEXT_TAB, {'\t'}, "Tab", NULL, "Next pane", .opens = NULL},
    {ACT_PREVIOUS_TAB, {KEY_BTAB}, "Shift-Tab", NULL, "Previous pane", .opens = NULL},
    {ACT_REDRAW, {CONTROL('L')}, "Ctrl-L", NULL, "Redraw the screen", .opens = NULL},
    {ACT_HELP, {'?', KEY_F(1)}, "?", "help", "This help", .opens = NULL},
    {ACT_QUIT, {'q'}, "q", "quit", "Quit, or close the help", .opens = NULL},
};
/* clang-format on */

const size_t key_count = COUNT_OF(keys);

static bool is_among(const int codes[3], int code)
{
    return code && (codes[0] == code || codes[1] == code || codes[2] == code);
}

const Key *key_for(const Pane *pane, int code)
{
    for (const Key *key = keys; key < keys + key_count; key++)
        if ((!key->only || key->only == pane) && is_among(key->codes, code))
            return key;
    return NULL;
}

bool is_enter_code(int code)
{
    return is_among((int[3])ENTER_CODES, code);
}

bool is_backspace_code(int code)
{
    return is_among((int[3])BACKSPACE_CODES, code);
}
