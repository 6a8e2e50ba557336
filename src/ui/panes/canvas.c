#include "ui/panes/canvas.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "ui/output/safe_text.h"

#include <curses.h>
#include <math.h>

static bool ascii;
static attr_t attributes[STYLE_COUNT];
static Text safe; /* scratch */

/* The background stays the terminal's own, so these are mid tones that read on dark and light. */
static const struct {
    short of_256, of_8; /* -1 for the default */
    attr_t always, without_colour;
} styles[STYLE_COUNT] = {
    [STYLE_PLAIN] = {-1, -1, A_NORMAL, A_NORMAL},
    [STYLE_DIM] = {244, -1, A_NORMAL, A_NORMAL},
    [STYLE_BOLD] = {-1, -1, A_BOLD, A_NORMAL},
    [STYLE_ACCENT] = {32, COLOR_CYAN, A_BOLD, A_NORMAL},
    [STYLE_BRAND] = {32, COLOR_CYAN, A_BOLD | A_REVERSE, A_NORMAL},
    [STYLE_HEADER] = {-1, -1, A_BOLD, A_UNDERLINE},
    [STYLE_SELECTED] = {-1, -1, A_REVERSE, A_NORMAL},
    [STYLE_LOW] = {35, COLOR_GREEN, A_BOLD, A_NORMAL},
    [STYLE_MEDIUM] = {172, COLOR_YELLOW, A_BOLD, A_NORMAL},
    [STYLE_HIGH] = {196, COLOR_RED, A_BOLD, A_NORMAL},
    [STYLE_COMPUTE] = {32, COLOR_CYAN, A_NORMAL, A_NORMAL},
    [STYLE_TRANSFER] = {134, COLOR_MAGENTA, A_NORMAL, A_NORMAL},
    [STYLE_WAIT] = {214, COLOR_YELLOW, A_NORMAL, A_NORMAL},
    [STYLE_HOST] = {35, COLOR_GREEN, A_NORMAL, A_NORMAL},
    [STYLE_HEAT] = {67, COLOR_BLUE, A_NORMAL, A_NORMAL},
    {37, COLOR_CYAN, A_NORMAL, A_NORMAL},
    {178, COLOR_GREEN, A_NORMAL, A_NORMAL},
    {208, COLOR_YELLOW, A_NORMAL, A_NORMAL},
    {196, COLOR_RED, A_NORMAL, A_BOLD},
};

void canvas_set_up(const TerminalOptions *options)
{
    ascii = options->ascii;
    const char *no_colour = getenv("NO_COLOR");
    bool colour = !options->no_colour && !(no_colour && *no_colour) && has_colors() &&
                  start_color() == OK && use_default_colors() == OK;
    for (int style = 0; style < STYLE_COUNT; style++) {
        short tone = (short)(colour && COLORS >= 256 ? styles[style].of_256 : styles[style].of_8);
        attributes[style] =
            styles[style].always | (colour ? A_NORMAL : styles[style].without_colour);
        if (colour && tone >= 0 && init_pair((short)style, tone, -1) == OK)
            attributes[style] |= (attr_t)COLOR_PAIR(style);
    }
}

Rect canvas_begin(void)
{
    erase();
    return (Rect){.y = 0, .x = 0, .height = LINES, .width = COLS};
}

void canvas_end(void)
{
    refresh();
}

const char *glyph(Glyph which)
{
    static const char *const glyphs[][2] = {
        [GLYPH_COMPUTE] = {"█", "#"},     [GLYPH_TRANSFER] = {"▓", "="},
        [GLYPH_WAIT] = {"▆", "~"},        [GLYPH_IDLE] = {"·", "."},
        [GLYPH_POINTER] = {"▸", ">"},     [GLYPH_UP] = {"▲", "^"},
        [GLYPH_DOWN] = {"▼", "v"},        [GLYPH_RULE] = {"─", "-"},
        [GLYPH_DOUBLE_RULE] = {"═", "="}, [GLYPH_BACK_POINTER] = {"◂", "<"},
        [GLYPH_CRUMB] = {"›", ">"},       [GLYPH_DOT] = {"·", "|"},
        [GLYPH_ELLIPSIS] = {"…", "~"},    [GLYPH_TICK] = {"┴", "+"},
        [GLYPH_FINE] = {"✓", "+"},        [GLYPH_LOST] = {"▄", "!"},
        [GLYPH_EDGE] = {"▊", "|"},        [GLYPH_CURVE] = {"━", "*"},
        [GLYPH_AXIS] = {"│", "|"},        [GLYPH_HEAT] = {"▁", "."},
        [GLYPH_HEAT + 1] = {"▂", ":"},    [GLYPH_HEAT + 2] = {"▄", "+"},
        [GLYPH_HEAT + 3] = {"▆", "*"},    [GLYPH_HEAT + 4] = {"█", "#"}};
    return glyphs[which][ascii];
}

const char *glyph_level(double share)
{
    static const char *const levels[][2] = {{" ", " "}, {"▁", "."}, {"▂", "."},
                                            {"▃", ":"}, {"▄", ":"}, {"▅", "+"},
                                            {"▆", "+"}, {"▇", "*"}, {"█", "#"}};
    return levels[share > 0 ? clamp64(rounded(share * 8), 1, 8) : 0][ascii];
}

static int make_safe(const char *text)
{
    text_clear(&safe);
    return safe_add(&safe, text, ascii);
}

int text_width(const char *text)
{
    return make_safe(text);
}

static bool move_to(int y, int x, int style)
{
    attrset(
        (int)(attributes[style & ~STYLE_INVERSE] ^ (style & STYLE_INVERSE ? A_REVERSE : A_NORMAL)));
    return y >= 0 && x >= 0 && move(y, x) == OK;
}

static int draw_safe(int y, int x, int width, int style, const char *text)
{
    width = (int)min64(width, COLS - x);
    if (width <= 0 || !move_to(y, x, style))
        return 0;
    int used = 0;
    size_t length = safe_prefix(text, width, &used);
    bool cut = text[length];
    addnstr(text, (int)(cut ? safe_prefix(text, width - 1, &used) : length));
    if (cut)
        addstr(glyph(GLYPH_ELLIPSIS));
    return used + cut;
}

int draw_text(int y, int x, int width, int style, const char *text)
{
    make_safe(text);
    return draw_safe(y, x, width, style, safe.bytes);
}

int draw_end(int y, int x, int width, int style, const char *text)
{
    int excess = make_safe(text) - width;
    if (excess <= 0 || width < 2)
        return draw_safe(y, x, width, style, safe.bytes);
    int skipped = 0;
    size_t length = safe_prefix(safe.bytes, excess + 1, &skipped);
    if (skipped <= excess) /* the cut falls inside a wide character */
        length = safe_prefix(safe.bytes, excess + 2, &skipped);
    return draw_safe(y, x, 1, style, glyph(GLYPH_ELLIPSIS)) +
           draw_safe(y, x + 1, width - 1, style, safe.bytes + length);
}

void draw_right(int y, int x, int width, int style, const char *text)
{
    int padding = (int)max64(0, width - make_safe(text));
    draw_safe(y, x + padding, width - padding, style, safe.bytes);
}

void draw_fill(int y, int x, int width, int style, const char *filler)
{
    for (int64_t left = move_to(y, x, style) ? min64(width, COLS - x) : 0; left > 0; left--)
        addstr(filler);
}

int draw_wrapped(Rect area, int style, const char *text)
{
    char *paragraphs = xstrdup(text);
    int lines = 0;
    for (char *rest = paragraphs; rest && lines < area.height;) {
        make_safe(strsep(&rest, "\n"));
        for (char *at = safe.bytes; *at && lines < area.height; at += strspn(at, " "), lines++) {
            size_t length = lines + 1 == area.height ? strlen(at) : safe_wrap(at, area.width);
            char held = at[length];
            at[length] = '\0';
            draw_safe(area.y < 0 ? -1 : area.y + lines, area.x, area.width, style, at);
            at[length] = held;
            at += length;
        }
    }
    free(paragraphs);
    return lines;
}

void draw_paragraph(Rect *area, int max, int indent, int style, const char *text)
{
    Rect room = {.y = area->y,
                 .x = area->x + indent,
                 .height = (int)min64(max, area->height),
                 .width = area->width - indent - 1};
    take_top(area, draw_wrapped(room, style, text));
}

void draw_rule(Rect area, const char *title)
{
    if (!area.height)
        return;
    draw_fill(area.y, area.x, area.width, STYLE_DIM, glyph(GLYPH_RULE));
    if (*title) {
        draw_fill(area.y, area.x + 2, text_width(title) + 2, STYLE_PLAIN, " ");
        draw_text(area.y, area.x + 3, area.width - 3, STYLE_BOLD, title);
    }
}

void draw_bar(int y, int x, int width, int style, double share)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    int length = share > 0 && width > 0
                     ? (int)clamp64(rounded(share * width * 8), 1, 8 * (int64_t)width)
                     : 0;
    draw_fill(y, x, length / 8, style, glyph(GLYPH_COMPUTE));
    if (length % 8)
        draw_text(y, x + length / 8, 1, style, ascii ? "|" : eighths[length % 8]);
}

void draw_swing(int y, int x, int width, double share)
{
    int half = (width - 1) / 2;
    int left = share < 0 ? (int)clamp64(rounded(-share * half), 1, half) : 0;
    draw_fill(y, x + half - left, left, STYLE_COMPUTE, glyph(GLYPH_COMPUTE));
    draw_text(y, x + half, width > 0, STYLE_DIM, glyph(GLYPH_AXIS));
    draw_bar(y, x + half + 1, half, STYLE_HIGH, share);
}

void draw_sparks(int y, int x, int count, const float *levels)
{
    for (int i = 0; i < count; i++) {
        if (isnan(levels[i]))
            draw_text(y, x + i, 1, STYLE_DIM, "?");
        else
            draw_text(y, x + i, 1,
                      STYLE_HEAT +
                          (int)clamp64((int64_t)(levels[i] * HEAT_LEVELS), 0, HEAT_LEVELS - 1),
                      glyph_level(fmax(0.01, levels[i])));
    }
}

static const Style part_styles[] = {STYLE_COMPUTE, STYLE_TRANSFER, STYLE_WAIT, STYLE_DIM};

void draw_stack(int y, int x, int width, const Breakdown *time, int64_t full)
{
    const int64_t *figure = time->of;
    if (!is_known(figure[METRIC_COMPUTING]) || full <= 0)
        return;
    int64_t busy = figure[METRIC_COMPUTING] + max64(0, figure[METRIC_EXPOSED]);
    int64_t ends[] = {figure[METRIC_COMPUTING], busy - max64(0, figure[METRIC_EXPOSED_WAIT]), busy,
                      max64(busy + max64(0, figure[METRIC_IDLE]), figure[METRIC_STEP])};
    int from = 0;
    for (Glyph part = GLYPH_COMPUTE; part <= GLYPH_IDLE; part++) {
        /* The ends are rounded, not the lengths, so that equal steps get equal bars. */
        int to = (int)clamp64(rounded(ratio_of(ends[part], full) * (width - 1)), from, width);
        draw_fill(y, x + from, to - from, (int)part_styles[part], glyph(part));
        from = to;
    }
}

void draw_stack_legend(int y, int x, int width)
{
    static const char *const words[][4] = {{"compute", "transfer", "wait", "idle"},
                                           {"comp", "xfer", "wait", "idle"}};
    size_t form = width < 30;
    int end = x + width;
    for (Glyph part = GLYPH_COMPUTE; part <= GLYPH_IDLE; part++) {
        x += draw_text(y, x, end - x, (int)part_styles[part], glyph(part));
        x += draw_text(y, x, end - x, STYLE_DIM, words[form][part]) + (width >= 23);
    }
}

Rect take_top(Rect *area, int lines)
{
    Rect taken = {.y = area->y,
                  .x = area->x,
                  .height = (int)clamp64(lines, 0, area->height),
                  .width = area->width};
    area->y += taken.height;
    area->height -= taken.height;
    if (!taken.height)
        taken.y = -1;
    return taken;
}

Rect take_bottom(Rect *area, int lines)
{
    int height = (int)clamp64(lines, 0, area->height);
    area->height -= height;
    return (Rect){.y = height ? area->y + area->height : -1,
                  .x = area->x,
                  .height = height,
                  .width = area->width};
}
