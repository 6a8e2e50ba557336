#include "ui/output/markdown.h"

#include "ui/output/safe_text.h"

/* `before` and `after` are markup. Nothing is added for an empty text. */
static void add_between(Text *page, const char *before, Str text, const char *after)
{
    if (!text)
        return;
    text_add(page, before);
    markdown_add(page, str_text(text));
    text_add(page, after);
}

static void add_paragraph(Text *page, Str text)
{
    add_between(page, "", text, "\n\n");
}

static void add_table(Text *page, const TablePart *part)
{
    Columns columns = part_columns(part);
    VEC_EACH (column, columns)
        text_addf(page, "| %s ", (*column)->title);
    text_add(page, columns.count ? "|\n" : "");
    VEC_EACH (column, columns)
        text_add(page, type_is((*column)->type, HOLDS_TEXT | IS_LIST) ? "|---" : "|--:");
    for (size_t i = 0; columns.count && i < part->rows.count; i++) {
        text_add(page, "|\n");
        VEC_EACH (column, columns) {
            text_add(page, "| ");
            add_between(page, "", part_cell(part, part->rows.items[i], *column), " ");
        }
    }
    text_add(page, columns.count ? "|\n\n" : "");
    VEC_FREE(columns);
}

static void add_section(Text *page, const TablePart *part)
{
    add_between(page, "## ", part->title, "\n\n");
    add_table(page, part);
}

void render_markdown(const Document *document, FILE *out)
{
    Text page = {0};
    add_between(&page, "# Profile of ", document->capture, "\n\n");
    VEC_EACH (part, document->verdict) {
        add_between(&page, "**", part->headline, "**\n\n");
        add_paragraph(&page, part->detail);
    }
    add_paragraph(&page, document->checks);
    add_paragraph(&page, document->further_caveats);
    VEC_EACH (fact, document->facts)
        add_between(&page, str_text(intern_format("- %s: ", fact->name)), fact->value, "\n");
    /* The command is one line of quoted words, and an indented line is code whatever it holds. */
    text_add(&page, "\nTo explore it:\n\n    ");
    safe_add(&page, str_text(document->command), false);
    text_add(&page, "\n\n");
    if (document->evidence.rows.count) {
        add_between(&page, "## Evidence\n\n", document->evidence.title, "\n\n");
        add_table(&page, &document->evidence);
    }
    add_between(&page, "## Against the baseline\n\n", document->diff.headline, "\n\n");
    VEC_EACH (note, document->diff.notes)
        add_paragraph(&page, *note);
    VEC_EACH (part, document->diff.tables)
        add_section(&page, part);
    text_add(&page, document->findings.count
                        ? "## Findings, by the step time that a fix would save\n\n"
                        : "## No findings\n\n");
    VEC_EACH (finding, document->findings) {
        add_between(&page, str_text(intern_format("- **%s** ", priority_label(finding->priority))),
                    finding->title, ". ");
        add_paragraph(&page, finding->text);
    }
    add_paragraph(&page, document->prospect_text);
    add_paragraph(&page, document->lacking);
    add_section(&page, &document->efficiency);
    VEC_EACH (sentence, document->tuning)
        add_paragraph(&page, *sentence);
    add_section(&page, &document->split);
    fwrite(page.bytes, 1, page.length - 1, out);
    text_free(&page);
}
