/* Tables as text, CSV or JSON. */
#ifndef RANKSCOPE_UI_OUTPUT_WRITER_H
#define RANKSCOPE_UI_OUTPUT_WRITER_H

#include "ui/tables/order.h"
#include "ui/tables/query.h"

#include <stdio.h>

/* The last two are only for the report. */
typedef enum { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON, FORMAT_MARKDOWN, FORMAT_HTML } Format;

/* Writes several tables of one definition as one. */
typedef struct {
    FILE *out;
    Format format;
    Fit fit;          /* text leaves out the columns beyond this */
    const char *keys; /* the columns instead, as columns_parse takes them; or NULL */
    /* Private. */
    Columns columns;
    int *widths;
    size_t written;
} Writer;

/* Failed writes show in ferror(out). */
void writer_rows(Writer *writer, const Table *table, const uint32_t *rows, size_t count);
void writer_finish(Writer *writer);

/* Nanoseconds as microseconds, with no digit lost. */
void text_add_microseconds(Text *text, int64_t nanoseconds);

typedef struct {
    const TableDef *def;
    Scope scope;
    Format format;
    Sorting sorting; /* no column for the table's own order */
    const char *filter;
    const char *columns; /* as Writer.keys */
    size_t top;          /* 0 for all rows */
} Listing;

/* Builds and writes a table, a few ranks at a time if it is made from their traces. Notes go to
 * stderr. False if some rank could not be read; the others are still written. */
bool write_listing(Workspace *workspace, const Listing *listing, FILE *out);

#endif
