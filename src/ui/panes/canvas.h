/* Drawing. Everything is clipped to the screen, and all text is made safe here. */
#ifndef RANKSCOPE_UI_PANES_CANVAS_H
#define RANKSCOPE_UI_PANES_CANVAS_H

#include "base/text.h"
#include "model/breakdown.h"
#include "ui/panes/terminal.h"

typedef struct {
    int y, x, height, width;
} Rect;

/* Each has a form without colour, and no meaning rests on colour alone. */
typedef enum {
    STYLE_PLAIN,
    STYLE_DIM,
    STYLE_BOLD,
    STYLE_ACCENT,
    STYLE_BRAND,
    STYLE_HEADER,
    STYLE_SELECTED,
    STYLE_LOW, /* in the order of Priority */
    STYLE_MEDIUM,
    STYLE_HIGH,
    STYLE_COMPUTE,
    STYLE_TRANSFER,
    STYLE_WAIT,
    STYLE_HOST,
    STYLE_HEAT, /* and the HEAT_LEVELS - 1 after it */
    STYLE_COUNT = STYLE_HEAT + 5,
    STYLE_INVERSE = 1 << 8, /* may be added to any */
} Style;

enum { HEAT_LEVELS = STYLE_COUNT - STYLE_HEAT };

typedef enum {
    GLYPH_COMPUTE,
    GLYPH_TRANSFER,
    GLYPH_WAIT,
    GLYPH_IDLE,
    GLYPH_POINTER,
    GLYPH_UP,
    GLYPH_DOWN,
    GLYPH_RULE,
    GLYPH_DOUBLE_RULE,
    GLYPH_BACK_POINTER,
    GLYPH_CRUMB,
    GLYPH_DOT,
    GLYPH_ELLIPSIS,
    GLYPH_TICK,
    GLYPH_FINE,
    GLYPH_LOST,
    GLYPH_EDGE, /* a full cell that leaves a thin gap at its right */
    GLYPH_AXIS,
    GLYPH_CURVE,
    GLYPH_HEAT, /* and the HEAT_LEVELS - 1 after it */
} Glyph;

void canvas_set_up(const TerminalOptions *options);
/* Clears the screen's buffer, and gives its size. */
Rect canvas_begin(void);
void canvas_end(void);

const char *glyph(Glyph which);
/* A cell filled to `share` from the bottom, in eighths; anything above 0 shows. */
const char *glyph_level(double share);

int text_width(const char *text);
/* Draws at most `width` cells, ending in an ellipsis if the text is longer. Returns the cells used.
 */
int draw_text(int y, int x, int width, int style, const char *text);
/* The same, but a longer text loses its start. */
int draw_end(int y, int x, int width, int style, const char *text);
void draw_right(int y, int x, int width, int style, const char *text);
void draw_fill(int y, int x, int width, int style, const char *glyph);
/* Wraps at spaces and newlines. Returns the lines used; with a negative `y` it only counts them. */
int draw_wrapped(Rect area, int style, const char *text);
/* Takes the lines that the text needs off the top of the area, at most `max`. */
void draw_paragraph(Rect *area, int max, int indent, int style, const char *text);
/* A rule across the area's first line, with a title. */
void draw_rule(Rect area, const char *title);
void draw_bar(int y, int x, int width, int style, double share);
/* From the middle: warm to the right for a share above 0, and cool to the left. */
void draw_swing(int y, int x, int width, double share);
/* A cell for each level, from 0 to 1; the higher, the warmer. */
void draw_sparks(int y, int x, int count, const float *levels);
/* Compute, exposed transfer, exposed wait and idle time; `full` nanoseconds fill the width. */
void draw_stack(int y, int x, int width, const Breakdown *time, int64_t full);
void draw_stack_legend(int y, int x, int width);

/* Cuts lines off the top or bottom of an area, as many as it has, and gives them. If it has none,
 * their `y` is negative, where nothing is drawn. */
Rect take_top(Rect *area, int lines);
Rect take_bottom(Rect *area, int lines);

#endif
