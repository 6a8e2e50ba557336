/* screenshot COLUMNS ROWS KEYS ARGUMENT...: runs the program in an emulated terminal, types the
 * keys, and prints the screen as SVG. In KEYS, ^ is Enter and < is Backspace. With LIGHT set, the
 * background is white. */
#include "support/program.h"

#include <stdio.h>

enum { CELL_WIDTH = 9, CELL_HEIGHT = 19, MARGIN = 10 };

static Label colour_of(const Terminal *terminal, VTermColor colour)
{
    bool light = getenv("LIGHT");
    if (VTERM_COLOR_IS_DEFAULT_FG(&colour) || VTERM_COLOR_IS_DEFAULT_BG(&colour))
        return VTERM_COLOR_IS_DEFAULT_FG(&colour) != light ? (Label){"#e4e4e4"}
                                                           : (Label){"#16181d"};
    /* libvterm's colour cube is not xterm's. */
    static const uint8_t levels[] = {0, 95, 135, 175, 215, 255};
    int cube = VTERM_COLOR_IS_INDEXED(&colour) ? colour.indexed.idx - 16 : -1;
    if (cube >= 0 && cube < 216)
        vterm_color_rgb(&colour, levels[cube / 36], levels[cube / 6 % 6], levels[cube % 6]);
    vterm_screen_convert_color_to_rgb(terminal->screen, &colour);
    Label label;
    snprintf(label.text, sizeof label.text, "#%02x%02x%02x", colour.rgb.red, colour.rgb.green,
             colour.rgb.blue);
    return label;
}

static void rectangle(double x, double y, double width, double height, Label colour, double opacity)
{
    printf("<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='%s' opacity='%.2f' "
           "shape-rendering='crispEdges'/>\n",
           x, y, width, height, colour.text, opacity);
}

/* Block elements are drawn as terminals draw them, edge to edge, whatever the font has. */
static bool draw_block(uint32_t code, int x, int y, Label colour)
{
    double height = CELL_HEIGHT - 2;
    if (code == 0x2500)
        rectangle(x, y + height / 2, CELL_WIDTH, 1, colour, 1);
    else if (code >= 0x2581 && code <= 0x2588)
        rectangle(x, y + 1 + height * (0x2588 - code) / 8, CELL_WIDTH, height * (code - 0x2580) / 8,
                  colour, 1);
    else if (code >= 0x2589 && code <= 0x258f)
        rectangle(x, y + 1, CELL_WIDTH * (0x2590 - code) / 8.0, height, colour, 1);
    else if (code >= 0x2591 && code <= 0x2593)
        rectangle(x, y + 1, CELL_WIDTH, height, colour, 0.15 + 0.22 * (code - 0x2590));
    else
        return false;
    return true;
}

static void draw_cell(const Terminal *terminal, VTermPos position)
{
    VTermScreenCell cell;
    vterm_screen_get_cell(terminal->screen, position, &cell);
    int x = MARGIN + position.col * CELL_WIDTH;
    int y = MARGIN + position.row * CELL_HEIGHT;
    Label ink = colour_of(terminal, cell.attrs.reverse ? cell.bg : cell.fg);
    uint32_t code = cell.chars[0];
    if (code == UINT32_MAX) /* the second half of a wide character */
        return;
    if (cell.attrs.reverse)
        rectangle(x, y, CELL_WIDTH * cell.width, CELL_HEIGHT, colour_of(terminal, cell.fg), 1);
    if (code > ' ' && !draw_block(code, x, y, ink))
        printf("<text x='%d' y='%d' fill='%s'%s>&#%u;</text>\n", x, y + 14, ink.text,
               cell.attrs.bold ? " font-weight='bold'" : "", code);
}

int main(int argc, char **argv)
{
    if (argc < 5)
        return 2;
    int columns = (int)strtol(argv[1], NULL, 10);
    int rows = (int)strtol(argv[2], NULL, 10);
    Terminal *terminal = terminal_start(columns, rows, (const char *const *)argv + 4);
    terminal_settle(terminal);
    for (char *key = argv[3]; *key; key++)
        *key = (char)(*key == '^' ? '\r' : *key == '<' ? *KEY_BACK : *key);
    terminal_type(terminal, argv[3]);
    terminal_settle(terminal);
    int width = columns * CELL_WIDTH + 2 * MARGIN;
    int height = rows * CELL_HEIGHT + 2 * MARGIN;
    printf("<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='DejaVu "
           "Sans Mono' font-size='15'>\n",
           width, height);
    rectangle(0, 0, width, height,
              colour_of(terminal, (VTermColor){.type = VTERM_COLOR_DEFAULT_BG}), 1);
    for (VTermPos position = {0, 0}; position.row < rows; position.row++)
        for (position.col = 0; position.col < columns; position.col++)
            draw_cell(terminal, position);
    puts("</svg>");
    terminal_type(terminal, "\003");
    return terminal_finish(terminal, NULL) != 130;
}
