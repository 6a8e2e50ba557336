#include "ui/output/command_line.h"

Str absolute_path(const char *path)
{
    char *real = realpath(path, NULL);
    Str result = intern(real ? real : path);
    free(real);
    return result;
}

static void add_word(Text *line, const char *word, bool ascii)
{
    (ascii ? text_add_ascii_shell_word : text_add_shell_word)(line, word);
}

void command_line_add_option(Text *line, const char *name, const char *value, bool ascii)
{
    text_addf(line, " --%s%s", name, *value == '-' ? "=" : " ");
    add_word(line, value, ascii);
}

static void add_selection(Text *line, const char *name, const Selection *selection)
{
    VEC_EACH (range, *selection) {
        text_addf(line, "%s%s%s%lld", range == selection->items ? " --" : ",",
                  range == selection->items ? name : "", range == selection->items ? " " : "",
                  (long long)range->first);
        if (range->last != range->first)
            text_addf(line, "-%lld", (long long)range->last);
    }
}

void command_line_add_inputs(Text *line, const WorkspaceOptions *options, bool ascii)
{
    text_addf(line, "rankscope%s", options->reopen ? options->reopen : "");
    for (size_t i = 0; !options->reopen && i < options->loader.path_count; i++) {
        text_add(line, " ");
        add_word(line, str_text(absolute_path(options->loader.paths[i])), ascii);
    }
    if (options->baseline)
        command_line_add_option(line, "baseline", str_text(absolute_path(options->baseline)),
                                ascii);
    if (options->loader.step_marker)
        command_line_add_option(line, "step-marker", options->loader.step_marker, ascii);
    if (options->peak_tflops > 0)
        text_addf(line, " --peak-tflops %g", options->peak_tflops);
    if (options->capture)
        text_addf(line, " --capture %u", options->capture + 1);
    add_selection(line, "rank", &options->ranks);
    add_selection(line, "step", &options->steps);
}
