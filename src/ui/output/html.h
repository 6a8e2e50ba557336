/* The report as one page, with no script and nothing to fetch. */
#ifndef RANKSCOPE_UI_OUTPUT_HTML_H
#define RANKSCOPE_UI_OUTPUT_HTML_H

#include "ui/output/document.h"

void render_html(const Document *document, FILE *out);

#endif
