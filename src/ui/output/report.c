/* The report's document as text, CSV and JSON, and the choice of its renderer. */
#include "ui/output/report.h"

#include "analysis/blame/wording.h"
#include "ui/output/document.h"
#include "ui/output/html.h"
#include "ui/output/markdown.h"
#include "ui/output/safe_text.h"
#include "ui/tables/tables.h"
#include "workspace/saved_run.h"

#include <math.h>

enum { LINE_WIDTH = 100 };

static void write_wrapped(FILE *out, const char *lead, Str text, int width)
{
    print_wrapped(out, lead, str_text(text), width);
}

static void write_table_part(FILE *out, const TablePart *part)
{
    fprintf(out, "\n%s\n", str_text(part->title));
    Writer writer = {.out = out, .format = FORMAT_TEXT, .fit = part->fit};
    writer_rows(&writer, part->table, part->rows.items, part->rows.count);
    writer_finish(&writer);
}

static void write_diff_part(FILE *out, const DiffPart *diff)
{
    write_wrapped(out, "", diff->headline, INT32_MAX);
    VEC_EACH (note, diff->notes)
        write_wrapped(out, "  ", *note, LINE_WIDTH);
    VEC_EACH (part, diff->tables)
        write_table_part(out, part);
}

static void render_text(const Document *document, FILE *out)
{
    VEC_EACH (part, document->verdict) {
        /* Each headline stays on one line, so that grep finds all of it. */
        write_wrapped(out, "", part->headline, INT32_MAX);
        write_wrapped(out, "  ", part->detail, LINE_WIDTH);
    }
    write_wrapped(out, "  ", document->checks, LINE_WIDTH);
    fputs("\n", out);
    write_wrapped(out, "Capture ", document->capture, LINE_WIDTH);
    VEC_EACH (fact, document->facts)
        write_wrapped(out, str_text(intern_format("  %s: ", fact->name)), fact->value, INT32_MAX);
    write_wrapped(out, "  ", document->further_caveats, LINE_WIDTH);

    fputs(document->diff.headline ? "\n" : "", out);
    write_diff_part(out, &document->diff);
    write_table_part(out, &document->efficiency);
    VEC_EACH (sentence, document->tuning)
        write_wrapped(out, "  ", *sentence, LINE_WIDTH);
    write_table_part(out, &document->split);

    fputs(document->findings.count ? "\nFindings, by the step time that a fix would save\n"
                                   : "\nNo findings.\n",
          out);
    VEC_EACH (finding, document->findings) {
        write_wrapped(
            out, "",
            intern_format("%-8s%s", priority_label(finding->priority), str_text(finding->title)),
            LINE_WIDTH);
        write_wrapped(out, "        ", finding->text, LINE_WIDTH);
    }
    fputs(document->prospect_text ? "\n" : "", out);
    write_wrapped(out, "", document->prospect_text, LINE_WIDTH);
    fputs(document->lacking ? "\n" : "", out);
    write_wrapped(out, "", document->lacking, INT32_MAX);
}

static void write_table(const Document *document, Listing listing, Format format, FILE *out)
{
    listing.format = format;
    write_listing(document->workspace, &listing, out);
}

static void add_time(Text *text, const char *key, int64_t time)
{
    text_addf(text, "\"%s\":%s", key, is_known(time) ? "" : "null");
    if (is_known(time))
        text_add_microseconds(text, time);
}

static void add_real(Text *text, const char *key, double value)
{
    text_addf(text, "\"%s\":%s", key, isfinite(value) ? "" : "null");
    if (isfinite(value))
        text_addf(text, "%.6g", value);
}

static void write_diff_json(Workspace *workspace, size_t top, double limit, FILE *out)
{
    static const TableDef *const defs[] = {&diff_parts_table, &diff_ops_table,
                                           &diff_findings_table};
    const RunDiff *diff = workspace->diff;
    Text text = {0};
    text_add(&text, "{");
    add_time(&text, "old_step_us", diff->old_time);
    text_add(&text, ",");
    add_time(&text, "new_step_us", diff->new_time);
    text_add(&text, ",");
    add_real(&text, "change", diff->change);
    text_add(&text, ",");
    add_time(&text, "noise_us", diff->noise);
    text_addf(&text, ",\"regressed\":%s,\"unit\":\"%s\",\"notes\":",
              diff_regressed(diff, limit) ? "true" : "false", diff_unit_name(diff->unit));
    json_add_list(&text, diff->notes.items, diff->notes.count);
    fprintf(out, "%s\n", text.bytes);
    text_free(&text);
    for (size_t i = 0; i < COUNT_OF(defs); i++) {
        fprintf(out, ",\"%s\":", defs[i]->name);
        write_listing(workspace,
                      &(Listing){.def = defs[i],
                                 .scope = WHOLE_JOB,
                                 .format = FORMAT_JSON,
                                 .filter = "",
                                 .top = defs[i] == &diff_ops_table ? top : 0},
                      out);
    }
    fputs("}\n", out);
}

static void add_figures(const Document *document, Text *text)
{
    const JobMath *math = &document->math;
    text_add(text, "\n,");
    add_time(text, "step_us", document->workspace->job->step_time);
    text_add(text, ",");
    add_real(text, "tflops", math_tflops(&math->math, math->time));
    text_add(text, ",");
    add_real(text, "flops_utilization", math_utilisation(&math->math, math->time));
    text_add(text, ",");
    add_real(text, "no_formula_share", math_share_without_formula(&math->math));
    text_addf(text, "\n,\"top_findings_fixed\":{\"count\":%zu,", document->prospect.count);
    add_time(text, "step_us", document->prospect.step_time);
    text_add(text, ",");
    add_real(text, "card_hours_per_day", document->prospect.card_hours);
    text_add(text, "}\n,\"run\":");
    RunSummary run = workspace_summarise(document->workspace);
    saved_run_write(&run, text);
    run_summary_free(&run);
}

static void render_json(const Document *document, FILE *out)
{
    Text start = {0};
    text_add(&start, "{\"verdict\":");
    json_add(&start, str_text(document->verdict.items->headline));
    text_addf(&start, "\n,\"outcome\":\"%s\"\n,\"caveats\":", outcome_name(document->outcome));
    json_add_list(&start, document->caveats.items, document->caveats.count);
    add_figures(document, &start);
    fprintf(out, "%s\n", start.bytes);
    text_free(&start);
    if (document->diff.headline)
        fputs(document->workspace->diff ? ",\"diff\":" : ",\"diff\":null\n", out);
    if (document->workspace->diff)
        write_diff_json(document->workspace, 0, USUAL_REGRESSION, out);
    for (size_t i = 0; i < REPORT_TABLES; i++) {
        fprintf(out, ",\"%s\":", document->tables[i].def->name);
        write_table(document, document->tables[i], FORMAT_JSON, out);
    }
    fputs("}\n", out);
}

/* CSV has room for one table. */
static void render_csv(const Document *document, FILE *out)
{
    for (size_t i = 0; i < REPORT_TABLES; i++)
        if (document->tables[i].def == &findings_table)
            write_table(document, document->tables[i], FORMAT_CSV, out);
}

void write_report(Workspace *workspace, Format format, size_t top, FILE *out)
{
    static void (*const renderers[])(const Document *,
                                     FILE *) = {[FORMAT_TEXT] = render_text,
                                                [FORMAT_CSV] = render_csv,
                                                [FORMAT_JSON] = render_json,
                                                [FORMAT_MARKDOWN] = render_markdown,
                                                [FORMAT_HTML] = render_html};
    Document document = document_build(workspace, top);
    if (format == FORMAT_MARKDOWN || format == FORMAT_HTML)
        document_add_evidence(&document);
    renderers[format](&document, out);
    document_free(&document);
}

void write_diff(Workspace *workspace, Format format, size_t top, double limit, FILE *out)
{
    if (format == FORMAT_JSON) {
        write_diff_json(workspace, top, limit, out);
    } else if (format == FORMAT_CSV) {
        write_listing(
            workspace,
            &(Listing){
                .def = &diff_parts_table, .scope = WHOLE_JOB, .format = format, .filter = ""},
            out);
    } else {
        DiffPart diff = diff_part_build(workspace, top);
        Text headline = {0};
        text_add(&headline,
                 diff_regressed(workspace->diff, limit) ? "Regression: " : "No regression: ");
        diff_headline(workspace->diff, &headline);
        diff.headline = text_finish(&headline);
        write_diff_part(out, &diff);
        diff_part_free(&diff);
    }
}
