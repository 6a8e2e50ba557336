/* Help and the list of panes, both generated from the key table and the tables' columns. */
#include "ui/panes/app.h"
#include "ui/panes/pane_list.h"
#include "ui/tables/catalogue.h"

typedef struct {
    Str name, text; /* a heading has no text */
    PaneId pane;
    Str key;
} HelpEntry;

static Str help_of(const View *view, const Key *key)
{
    if (key->help)
        return intern(key->help);
    const TableDef *opened = (*view->panes)[key->opens]->table;
    return intern_format("%s: %s", opened->title, opened->help);
}

static void add_keys(View *view, const char *heading, bool own)
{
    Table *table = view->table;
    size_t before = table->count;
    table_add(table, &(HelpEntry){.name = intern(heading)});
    for (const Key *key = keys; key < keys + key_count; key++)
        if (key_for(view->spec.subject->id, key->codes[0]) == key && !key->only != own)
            table_add(table, &(HelpEntry){.name = intern(key->label), .text = help_of(view, key)});
    table->count -= table->count == before + 1;
}

static bool fill_help(View *view, Progress *progress, Error *error)
{
    (void)progress, (void)error;
    Table *table = view->table;
    const Pane *subject = view->spec.subject;
    const TableDef *def = subject->list ? subject->list : subject->table;
    table->note = intern_format("%s: %s.", subject->table->title, subject->table->help);
    add_keys(view, "Keys of this pane", true);
    add_keys(view, "Keys everywhere", false);
    table_add(table, &(HelpEntry){.name = intern("Columns")});
    for (const Column *column = def->columns; column < def->columns + def->column_count; column++)
        if (column->fit != FIT_SCRIPTS)
            table_add(table, &(HelpEntry){.name = intern(*column->title ? column->title : "(bar)"),
                                          .text = intern(column->help),
                                          .key = intern(column->key)});
    return true;
}

static bool build_nothing(Table *table, Error *error)
{
    (void)table, (void)error;
    return true;
}

static void describe_entry(const Table *table, const void *row, Text *text)
{
    (void)table;
    const HelpEntry *entry = row;
    text_addf(text, "%s%s%s", str_text(entry->key), entry->key ? ": " : "", str_text(entry->text));
}

static void draw_entry(const View *view, size_t position, Rect line, bool selected)
{
    enum { NAME_WIDTH = 15 };
    const HelpEntry *entry = table_row(view->table, view->rows.items[position]);
    if (!entry->text) {
        draw_rule(line, str_text(entry->name));
    } else {
        draw_text(line.y, 2, NAME_WIDTH, selected ? STYLE_BRAND : STYLE_ACCENT,
                  str_text(entry->name));
        draw_text(line.y, NAME_WIDTH + 2, line.width - NAME_WIDTH - 3, STYLE_PLAIN,
                  str_text(entry->text));
    }
    draw_text(line.y, 0, selected, STYLE_ACCENT, glyph(GLYPH_POINTER));
}

static const Column entry_columns[] = {
    {.key = "key",
     .title = "Key",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "The key that opens it from anywhere.",
     .argument = offsetof(HelpEntry, key)},
    {.key = "name",
     .title = "Pane",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "Its title.",
     .argument = offsetof(HelpEntry, name)},
    {.key = "text",
     .title = "Shows",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "What it shows.",
     .argument = offsetof(HelpEntry, text)},
};

static const TableDef help_table = {.name = "help",
                                    .title = "Help",
                                    .help = "Keys and columns",
                                    COLUMNS(entry_columns),
                                    .row_size = sizeof(HelpEntry),
                                    .origin = FROM_JOB,
                                    .build = build_nothing,
                                    .describe = describe_entry};

const Pane help_pane = {
    .id = PANE_HELP, .table = &help_table, .prepare = fill_help, .draw_row = draw_entry};

static bool fill_menu(View *view, Progress *progress, Error *error)
{
    (void)progress, (void)error;
    for (const TableDef *const *def = all_tables; *def; def++) {
        HelpEntry entry = {.name = intern((*def)->title),
                           .text = intern((*def)->help),
                           .pane = pane_of(view->panes, *def)->id,
                           .key = intern(" ")};
        for (const Key *key = keys; key < keys + key_count; key++)
            entry.key = key->opens == entry.pane && !key->only ? intern(key->label) : entry.key;
        if ((*view->panes)[entry.pane]->table == *def)
            table_add(view->table, &entry);
    }
    return true;
}

static void open_entry(App *app, View *view)
{
    app_show_tab(app, ((const HelpEntry *)view_row(view))->pane);
}

static const TableDef menu_table = {.name = "panes",
                                    .title = "All panes",
                                    .help = "Every pane; each is also a table on the command line",
                                    COLUMNS(entry_columns),
                                    .row_size = sizeof(HelpEntry),
                                    .origin = FROM_JOB,
                                    .build = build_nothing};

const Pane menu_pane = {
    .id = PANE_MENU, .table = &menu_table, .prepare = fill_menu, .open = open_entry};
