/* The pictures of the HTML report. Each adds nothing if the job has nothing to show. */
#ifndef RANKSCOPE_UI_OUTPUT_HTML_CHARTS_H
#define RANKSCOPE_UI_OUTPUT_HTML_CHARTS_H

#include "ui/output/document.h"

extern const char html_chart_style[];

/* From the rows of `efficiency`. */
void html_add_step_bar(Text *page, const Table *efficiency);
void html_add_heat_map(Text *page, const Workspace *workspace);
void html_add_pipeline(Text *page, Workspace *workspace);

#endif
