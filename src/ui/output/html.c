#include "ui/output/html.h"

#include "analysis/blame/wording.h"
#include "ui/output/html_charts.h"
#include "ui/output/safe_text.h"

static const char head[] = "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                           "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src "
                           "'none'; style-src 'unsafe-inline'\">\n"
                           "<meta name=\"viewport\" content=\"width=device-width\">\n";

static const char style[] =
    "body{font:15px/1.5 "
    "system-ui,sans-serif;color:#1f2328;background:#fff;max-width:64em;margin:2em auto;padding:0 "
    "1em;overflow-wrap:anywhere}\n"
    "h1{font-size:1.3em}h2{font-size:1.1em;margin-top:2em;border-bottom:1px solid #d0d7de}\n"
    "table{border-collapse:collapse;margin:1em 0}td,th{padding:.15em "
    ".6em;text-align:left;border-bottom:1px solid #eaeef2}\n"
    ".n{text-align:right;white-space:nowrap}th{white-space:nowrap}small{color:#59636e}\n"
    "pre{background:#f6f8fa;padding:.6em;white-space:pre-wrap}\n"
    ".box{border-left:5px solid var(--c);background:#f6f8fa;padding:.4em 1em;margin:.6em 0}.box "
    "p{margin:.3em 0}\n"
    ".box em{color:var(--c);font-style:normal}\n"
    ".high,.straggler{--c:#cf222e}.medium,.unsure{--c:#b35900}.low,.healthy{--c:#1a7f37}\n";

/* Nothing is added for an empty text. */
static void add_element(Text *page, const char *tag, Str text)
{
    if (!text)
        return;
    text_addf(page, "<%s>", tag);
    html_add(page, str_text(text));
    text_addf(page, "</%s>\n", tag);
}

static void add_table(Text *page, const TablePart *part)
{
    Columns columns = part_columns(part);
    text_add(page, "<table>");
    for (size_t line = 0; line <= part->rows.count; line++) {
        text_add(page, "\n<tr>");
        VEC_EACH (column, columns) {
            text_addf(page, "<%s%s>", line ? "td" : "th",
                      type_is((*column)->type, HOLDS_TEXT | IS_LIST) ? "" : " class=\"n\"");
            html_add(page, line ? str_text(part_cell(part, part->rows.items[line - 1], *column))
                                : (*column)->title);
        }
    }
    text_add(page, "\n</table>\n");
    VEC_FREE(columns);
}

static void add_verdict(Text *page, const Document *document)
{
    VEC_EACH (part, document->verdict) {
        text_addf(page, "<div class=\"box %s\">", outcome_name(document->outcome));
        add_element(page, "b", part->headline);
        add_element(page, "p", part->detail);
        text_add(page, "</div>\n");
    }
    add_element(page, "p", document->checks);
    add_element(page, "p", document->further_caveats);
    text_add(page, "<table>\n");
    VEC_EACH (fact, document->facts) {
        text_addf(page, "<tr><th>%s</th>", fact->name);
        add_element(page, "td", fact->value);
    }
    text_add(page, "</table>\n");
    add_element(page, "pre", document->command);
    if (document->evidence.rows.count) {
        text_add(page, "<h2>Evidence</h2>\n");
        add_element(page, "p", document->evidence.title);
        add_table(page, &document->evidence);
    }
}

static void add_findings(Text *page, const Document *document)
{
    text_add(page, document->findings.count
                       ? "<h2>Findings, by the step time that a fix would save</h2>\n"
                       : "<h2>No findings</h2>\n");
    VEC_EACH (finding, document->findings) {
        text_addf(page, "<div class=\"box %s\"><b><em>%s</em></b> ",
                  priority_name(finding->priority), priority_label(finding->priority));
        add_element(page, "b", finding->title);
        add_element(page, "p", finding->text);
        text_add(page, "</div>\n");
    }
    add_element(page, "p", document->prospect_text);
    add_element(page, "small", document->lacking);
}

void render_html(const Document *document, FILE *out)
{
    Text page = {0};
    text_addf(&page, "%s<style>\n%s%s</style>\n", head, style, html_chart_style);
    add_element(&page, "title", document->capture);
    add_element(&page, "h1", document->capture);
    add_verdict(&page, document);
    text_add(&page, document->diff.headline ? "<h2>Against the baseline</h2>\n" : "");
    add_element(&page, "p", document->diff.headline);
    VEC_EACH (note, document->diff.notes)
        add_element(&page, "p", *note);
    VEC_EACH (part, document->diff.tables) {
        add_element(&page, "b", part->title);
        add_table(&page, part);
    }
    add_element(&page, "h2", document->efficiency.title);
    html_add_step_bar(&page, document->efficiency.table);
    add_table(&page, &document->efficiency);
    VEC_EACH (sentence, document->tuning)
        add_element(&page, "p", *sentence);
    html_add_heat_map(&page, document->workspace);
    html_add_pipeline(&page, document->workspace);
    add_findings(&page, document);
    add_element(&page, "h2", document->split.title);
    add_table(&page, &document->split);
    fprintf(out, "%s</html>\n", page.bytes);
    text_free(&page);
}
