/* The command that opens the same input again. */
#ifndef RANKSCOPE_UI_OUTPUT_COMMAND_LINE_H
#define RANKSCOPE_UI_OUTPUT_COMMAND_LINE_H

#include "workspace/workspace.h"

/* Starts with the program's name. With `ascii`, other letters are spelled as escapes. */
void command_line_add_inputs(Text *line, const WorkspaceOptions *options, bool ascii);
void command_line_add_option(Text *line, const char *name, const char *value, bool ascii);
/* The path itself if it cannot be resolved. */
Str absolute_path(const char *path);

#endif
