#include "ui/panes/keys.h"

#include "base/memory.h"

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
    {.action = ACT_ZOOM_IN, .codes = {'+', '='}, .label = "+", .hint = "in", .help = "Zoom in on the selected op", .only = PANE_TIMELINE},
    {.action = ACT_ZOOM_OUT, .codes = {'-'}, .label = "-", .hint = "out", .help = "Zoom out", .only = PANE_TIMELINE},
    {.action = ACT_ZOOM_FIT, .codes = {'z'}, .label = "z", .hint = "fit", .help = "Fit the op, then its step, then the whole capture", .only = PANE_TIMELINE},
    {.action = ACT_PATH, .codes = {'p'}, .label = "p", .hint = "path", .help = "Show or hide the critical path", .only = PANE_TIMELINE},
    {.action = ACT_MARK, .codes = {'x'}, .label = "x", .hint = "measure", .help = "Measure from the selected op to wherever you move next; again to stop", .only = PANE_TIMELINE},
    {.action = ACT_RANK, .codes = {'r'}, .label = "r", .hint = "stack", .help = "Stack other ranks below, on aligned clocks", .only = PANE_TIMELINE},
    {.action = ACT_CYCLE, .codes = {'s'}, .label = "s", .hint = "figure", .help = "Colour by the next figure", .only = PANE_HEATMAP},
    {.action = ACT_CYCLE_BACK, .codes = {'S'}, .label = "S", .help = "Colour by the previous figure", .only = PANE_HEATMAP},
    {.action = ACT_LAYOUT, .codes = {'z'}, .label = "z", .hint = "layout", .help = "Lay the ranks out by step, by host, or by stage and replica", .only = PANE_HEATMAP},
    {.action = ACT_CYCLE, .codes = {'c'}, .label = "c", .hint = "against", .help = "Compare against peers, a normal step, or the baseline", .only = PANE_COMPARE},
    {.action = ACT_RANK, .codes = {'r'}, .label = "r", .hint = "rank", .help = "Compare against a rank that you name", .only = PANE_COMPARE},
    {.action = ACT_CYCLE, .codes = {'s'}, .label = "s", .hint = "step", .help = "Show the next step", .only = PANE_PIPELINE},
    {.action = ACT_RANK, .codes = {'r'}, .label = "r", .hint = "rank", .help = "Show the pipeline of a rank that you name", .only = PANE_PIPELINE},
    {.action = ACT_CYCLE, .codes = {'s'}, .label = "s", .hint = "step", .help = "Show the next step", .only = PANE_EXPERTS},
    {.action = ACT_TOGGLE, .codes = {' '}, .label = "Space", .hint = "what if", .help = "Take the finding as fixed, or not, and show the new step time", .only = PANE_FINDINGS},
    {.action = ACT_CYCLE, .codes = {'p'}, .label = "p", .hint = "priority", .help = "Show only high, medium or low findings, or all", .only = PANE_FINDINGS},
    {.action = ACT_SHOW, .codes = {'r'}, .label = "r", .hint = "rules", .opens = PANE_RULES, .only = PANE_FINDINGS},
    {.action = ACT_ZOOM_IN, .codes = {'+', '='}, .label = "+", .hint = "in", .help = "Zoom in on the selected call", .only = PANE_FLAME},
    {.action = ACT_ZOOM_OUT, .codes = {'-'}, .label = "-", .hint = "out", .help = "Zoom out", .only = PANE_FLAME},
    {.action = ACT_LAYOUT, .codes = {'z'}, .label = "z", .hint = "list", .help = "Show all ranks as a plain list", .only = PANE_TREE},
    {.action = ACT_LAYOUT, .codes = {'z'}, .label = "z", .help = "Show the ranks as a tree of stages and hosts", .only = PANE_RANKS},

    {.action = ACT_OPEN, .codes = ENTER_CODES, .label = "Enter", .hint = "open", .help = "Open the selected row"},
    {.action = ACT_BACK, .codes = {KEY_CODE_ESCAPE}, .label = "Esc", .hint = "back", .help = "Clear the filter, cancel loading, or go back"},
    {.action = ACT_BACK, .codes = BACKSPACE_CODES, .label = "Backspace", .help = "The same"},
    {.action = ACT_EVIDENCE, .codes = {'v'}, .label = "v", .hint = "evidence", .help = "Open the evidence for the verdict"},
    {.action = ACT_GO_TO, .codes = {':'}, .label = ":", .hint = "go to", .help = "Open any pane, rank, step or capture by name; Tab completes"},
    {.action = ACT_DETAILS, .codes = {'.'}, .label = ".", .help = "Show or hide the details: minor rows, more columns and tiny times"},
    {.action = ACT_LEFT, .codes = {KEY_LEFT, 'h'}, .label = "Left h", .help = "Go back; move left on a timeline or heat map"},
    {.action = ACT_RIGHT, .codes = {KEY_RIGHT, 'l'}, .label = "Right l", .help = "Open; move right on a timeline or heat map"},
    {.action = ACT_UP, .codes = {KEY_UP, 'k'}, .label = "Up k", .help = "Previous row"},
    {.action = ACT_DOWN, .codes = {KEY_DOWN, 'j'}, .label = "Down j", .help = "Next row"},
    {.action = ACT_PAGE_UP, .codes = {KEY_PPAGE, CONTROL('B')}, .label = "PgUp", .help = "Previous page"},
    {.action = ACT_PAGE_DOWN, .codes = {KEY_NPAGE, ' ', CONTROL('F')}, .label = "PgDn Space", .help = "Next page"},
    {.action = ACT_FIRST, .codes = {'g', KEY_HOME}, .label = "g Home", .help = "First row"},
    {.action = ACT_LAST, .codes = {'G', KEY_END}, .label = "G End", .help = "Last row"},
    {.action = ACT_WAITED_FOR, .codes = {'w'}, .label = "w", .hint = "waited for", .help = "Go to the rank that this op waited for; again to go further"},
    {.action = ACT_SEARCH, .codes = {'/'}, .label = "/", .hint = "search", .help = "Search; key:word looks in one column"},
    {.action = ACT_SEARCH_NEXT, .codes = {'n'}, .label = "n", .help = "Next match"},
    {.action = ACT_SEARCH_PREVIOUS, .codes = {'N'}, .label = "N", .help = "Previous match"},
    {.action = ACT_FILTER, .codes = {'f'}, .label = "f", .hint = "filter", .help = "Show only rows with all of some words, such as: rank:3 cost>2ms"},
    {.action = ACT_SORT, .codes = {'s'}, .label = "s", .hint = "sort", .help = "Sort by the next column"},
    {.action = ACT_REVERSE, .codes = {'S'}, .label = "S", .help = "Reverse the order"},
    {.action = ACT_SHOW, .codes = {'t'}, .label = "t", .hint = "timeline", .opens = PANE_TIMELINE},
    {.action = ACT_SHOW, .codes = {'c'}, .label = "c", .hint = "compare", .opens = PANE_COMPARE},
    {.action = ACT_BASELINE, .codes = {'b'}, .label = "b", .help = "Compare the run against --baseline"},
    {.action = ACT_SHOW, .codes = {'i'}, .label = "i", .hint = "gaps", .opens = PANE_GAPS},
    {.action = ACT_EXPORT, .codes = {'e'}, .label = "e", .hint = "export", .help = "Export the view (.csv .json .txt .trace.json) or the report (.md .html)"},
    {.action = ACT_SHARE, .codes = {'y'}, .label = "y", .hint = "share", .help = "Show and copy the command line that reopens this view"},
    {.action = ACT_SHOW, .codes = {'o'}, .label = "o", .opens = PANE_OPS},
    {.action = ACT_SHOW, .codes = {'a'}, .label = "a", .opens = PANE_HOST_CALLS},
    {.action = ACT_SHOW, .codes = {'m'}, .label = "m", .opens = PANE_MODULES},
    {.action = ACT_SHOW, .codes = {'M'}, .label = "M", .opens = PANE_MEMORY},
    {.action = ACT_SHOW, .codes = {'F'}, .label = "F", .opens = PANE_CLOCK},
    {.action = ACT_SHOW, .codes = {'C'}, .label = "C", .opens = PANE_COMM},
    {.action = ACT_TAB, .codes = {'L'}, .label = "L", .opens = PANE_LINKS},
    {.action = ACT_TAB, .codes = {'1'}, .label = "1", .hint = "Overview", .opens = PANE_RANKS},
    {.action = ACT_TAB, .codes = {'2'}, .label = "2", .hint = "Heat map", .opens = PANE_HEATMAP},
    {.action = ACT_TAB, .codes = {'3'}, .label = "3", .hint = "Kernels", .opens = PANE_KERNELS},
    {.action = ACT_TAB, .codes = {'4'}, .label = "4", .hint = "Comm", .opens = PANE_COMMUNICATORS},
    {.action = ACT_TAB, .codes = {'5'}, .label = "5", .hint = "Path", .opens = PANE_PATH_RANKS},
    {.action = ACT_TAB, .codes = {'6'}, .label = "6", .hint = "Findings", .opens = PANE_FINDINGS},
    {.action = ACT_TAB, .codes = {'7'}, .label = "7", .hint = "Files", .opens = PANE_CAPTURE},
    {.action = ACT_TAB, .codes = {'8'}, .label = "8", .hint = "Pipeline", .opens = PANE_PIPELINE},
    {.action = ACT_TAB, .codes = {'0'}, .label = "0", .hint = "More", .opens = PANE_MENU},
    {.action = ACT_NEXT_TAB, .codes = {'\t'}, .label = "Tab", .help = "Next pane"},
    {.action = ACT_PREVIOUS_TAB, .codes = {KEY_BTAB}, .label = "Shift-Tab", .help = "Previous pane"},
    {.action = ACT_REDRAW, .codes = {CONTROL('L')}, .label = "Ctrl-L", .help = "Redraw the screen"},
    {.action = ACT_HELP, .codes = {'?', KEY_F(1)}, .label = "?", .hint = "help", .help = "This help"},
    {.action = ACT_QUIT, .codes = {'q'}, .label = "q", .hint = "quit", .help = "Quit, or close the help"},
};
/* clang-format on */

const size_t key_count = COUNT_OF(keys);

static bool is_among(const int codes[3], int code)
{
    return code && (codes[0] == code || codes[1] == code || codes[2] == code);
}

const Key *key_for(PaneId pane, int code)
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
