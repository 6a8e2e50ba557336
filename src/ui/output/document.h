/* The report: its words and tables, in no format yet. */
#ifndef RANKSCOPE_UI_OUTPUT_DOCUMENT_H
#define RANKSCOPE_UI_OUTPUT_DOCUMENT_H

#include "ui/output/writer.h"

typedef struct {
    Str headline; /* one sentence: who, what it costs and why */
    Str detail;   /* or 0 */
} VerdictPart;

typedef struct {
    Priority priority;
    Str title; /* its rule, ranks and cost */
    Str text;  /* what was seen, and the advice */
} FindingPart;

/* A table for people, as far as it is shown. */
typedef struct {
    Str title;
    Table *table;
    Indices rows;
    Fit fit;
} TablePart;

/* Its columns that fit and hold something, for the caller to free. */
Columns part_columns(const TablePart *part);
/* A cell as people read it, not yet made safe. */
Str part_cell(const TablePart *part, uint32_t row, const Column *column);

typedef VEC(TablePart) TableParts;

/* How the run differs from the baseline. */
typedef struct {
    Str headline;
    TableParts tables;
    Names notes;
} DiffPart;

typedef struct {
    const char *name;
    Str value;
} Fact;

enum { REPORT_TABLES = 6 };

typedef struct {
    Outcome outcome;
    VEC(VerdictPart) verdict; /* one for each straggler; else just one */
    Str checks;               /* how far the analysis could be verified, or 0 */
    Str capture;              /* its name, size and layout */
    VEC(Fact) facts;          /* where, when and on what it was taken */
    Str command;              /* that opens it in the explorer */
    TablePart evidence;       /* for the first straggler; its table may be NULL */
    Names caveats;
    Str further_caveats; /* those that the headline does not give, as one text; or 0 */

    DiffPart diff; /* its headline is 0 without a baseline */
    TablePart efficiency;
    Names tuning;    /* sentences on FLOPs, memory, the pipeline and the experts */
    TablePart split; /* of the ranks */
    JobMath math;
    Prospect prospect; /* with the top findings fixed */
    Str prospect_text;

    VEC(FindingPart) findings;
    Str lacking; /* a sentence on the rules that had no data, or 0 */

    /* The same in full, for scripts. These are built as they are written. */
    Workspace *workspace;
    Listing tables[REPORT_TABLES];
} Document;

/* The workspace must have its advice. `top` limits the ranks and findings listed; 0 lists ten ranks
 * to people, and everything else. */
Document document_build(Workspace *workspace, size_t top);
/* It may read a rank again, so only the formats that show it ask for it. */
void document_add_evidence(Document *document);
void document_free(Document *document);

/* `top` limits the op types; 0 lists ten. */
DiffPart diff_part_build(Workspace *workspace, size_t top);
void diff_part_free(DiffPart *diff);

#endif
