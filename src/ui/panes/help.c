/* Help and the list of panes, both generated from the key table and the tables' columns. */
#include "ui/panes/app.h"
#include "ui/panes/panes.h"

typedef struct {
    Str name, text; /* a heading has no text */
    const Pane *pane;
    Str key;
} Entry;

static void add_keys(Table *table, const Pane *subject, const char *heading, bool own)
{
    size_t before = table->count;
    table_add(table, &(Entry){.name = intern(heading)});
    for (const Key *key = keys; key < keys + key_count; key++)
        if (key_for(subject, key->codes[0]) == key && !key->only != own)
            table_add(table,
                      &(Entry){.name = intern(key->label),
                               .text = key->help ? intern(key->help)
                                                 : intern_format("%s: %s", key->opens->table->title,
                                                                 key->opens->table->help)});
    table->count -= table->count == before + 1;
}

static bool fill_help(View *view, Progress *progress, Error *error)
{
    (void)progress, (void)error;
    Table *table = view->table;
    const Pane *subject = view->spec.subject;
    const TableDef *def = subject->list ? subject->list : subject->table;
    table->note = intern_format("%s: %s.", subject->table->title, subject->table->help);
    add_keys(table, subject, "Keys of this pane", true);
    table_add(table, &(Entry){.name = intern("Columns")});
    for (const Column *column = def->columns; column < def->columns + def->column_count; column++)
        if (column->fit != FIT_SCRIPTS)
            table_add(table, &(Entry){.name = intern(*column->title ? column->title : "(bar)"),
                                      .text = intern(column->help),
                                      .key = intern(column->key)});
    add_keys(table, subject, "Keys everywhere", false);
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
    const Entry *entry = row;
    text_addf(text, "%s%s%s", str_text(entry->key), entry->key ? ": " : "", str_text(entry->text));
}

static void draw_entry(const View *view, size_t position, Rect line, bool selected)
{
    enum { NAME_WIDTH = 15 };
    const Entry *entry = table_row(view->table, view->rows.items[position]);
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
    {"key", "Key", TYPE_TEXT, FIT_ALWAYS, "The key that opens it from anywhere.",
     offsetof(Entry, key), NULL},
    {"name", "Pane", TYPE_TEXT, FIT_ALWAYS, "Its title.", offsetof(Entry, name), NULL},
    {"text", "Shows", TYPE_TEXT, FIT_ALWAYS, "What it shows.", offsetof(Entry, text), NULL},
};

static const TableDef help_table = {
    "help",   "Help", "Keys and columns", COLUMNS(entry_columns),    sizeof(Entry),
    FROM_JOB, 0,      build_nothing,      .describe = describe_entry};

const Pane help_pane = {&help_table, .prepare = fill_help, .draw_row = draw_entry};

static bool build_menu(Table *table, Error *error)
{
    (void)error;
    for (const TableDef *const *def = all_tables; *def; def++) {
        Entry entry = {intern((*def)->title), intern((*def)->help), pane_of(*def), intern(" ")};
        for (const Key *key = keys; key < keys + key_count; key++)
            entry.key = key->opens == entry.pane && !key->only ? intern(key->label) : entry.key;
        table_add(table, &entry);
    }
    return true;
}

static void open_entry(App *app, View *view)
{
    app_show_tab(app, ((const Entry *)view_row(view))->pane);
}

static const TableDef menu_table = {"panes",
                                    "All panes",
                                    "Every pane; each is also a table on the command line",
                                    COLUMNS(entry_columns),
                                    sizeof(Entry),
                                    FROM_JOB,
                                    0,
                                    build_menu,
                                    .place = NULL};

const Pane menu_pane = {&menu_table, .open = open_entry};
