/* The verdict, time split and findings, ready to paste into a ticket. */
#ifndef RANKSCOPE_UI_OUTPUT_REPORT_H
#define RANKSCOPE_UI_OUTPUT_REPORT_H

#include "ui/output/writer.h"

/* The workspace must have its advice. As JSON it is one object of tables, and as CSV the findings.
 * `top` limits the ranks and findings listed; 0 lists ten ranks and all findings. */
void write_report(Workspace *workspace, Format format, size_t top, FILE *out);
/* The workspace must have its diff. A step that is slower by more than `limit` is a regression. */
void write_diff(Workspace *workspace, Format format, size_t top, double limit, FILE *out);

#endif
