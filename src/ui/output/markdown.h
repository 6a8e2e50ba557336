/* The report for a ticket. */
#ifndef RANKSCOPE_UI_OUTPUT_MARKDOWN_H
#define RANKSCOPE_UI_OUTPUT_MARKDOWN_H

#include "ui/output/document.h"

void render_markdown(const Document *document, FILE *out);

#endif
