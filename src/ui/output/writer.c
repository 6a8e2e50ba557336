#include "ui/output/writer.h"

#include "ui/output/safe_text.h"

#include <math.h>

enum { ROWS_MEASURED = 5000, ROWS_PER_CHUNK = 4096, WIDEST_PADDING = 100 };

void text_add_microseconds(Text *text, int64_t nanoseconds)
{
    if (nanoseconds < 0)
        text_add(text, "-");
    int64_t size = abs64(nanoseconds);
    text_add_integer(text, size / MICROSECOND);
    char decimals[] = {'.', (char)('0' + size / 100 % 10), (char)('0' + size / 10 % 10),
                       (char)('0' + size % 10)};
    text_add_bytes(text, decimals, sizeof decimals);
}

/* Six decimals, without printf, which would take most of a large table's time. */
static void text_add_decimal(Text *text, double value)
{
    enum { SCALE = 1000000 };
    int64_t scaled = rounded(fabs(value) * SCALE);
    if (scaled < 1000 && value != 0) {
        text_addf(text, "%.6g", value);
        return;
    }
    text_add(text, value < 0 ? "-" : "");
    text_add_integer(text, scaled / SCALE);
    size_t point = text->length;
    text_add_integer(text, SCALE + scaled % SCALE);
    text->bytes[point] = '.';
}

/* Renders a run of rows. Each distinct string is escaped once. */
typedef struct {
    const Writer *writer;
    const Table *table;
    const uint32_t *rows;
    size_t count;
    bool opens; /* it holds the output's first row */
    Text out, scratch, escaped;
    IdMap offsets; /* string id to its place in `escaped` */
} Chunk;

static void add_string(Chunk *chunk, const Value *value)
{
    int64_t offset = id_map_get(&chunk->offsets, value->text);
    if (!is_known(offset)) {
        offset = (int64_t)chunk->escaped.length;
        (chunk->writer->format == FORMAT_JSON ? json_add : csv_add)(&chunk->escaped,
                                                                    str_text(value->text));
        text_add_bytes(&chunk->escaped, "", 1);
        id_map_put(&chunk->offsets, value->text, offset);
    }
    const char *escaped = chunk->escaped.bytes + offset;
    text_add(&chunk->out, escaped);
    if (value->numbered) { /* the counters go inside any quotes */
        chunk->out.length -= *escaped == '"';
        comm_name_suffix(value->counter, value->iteration, &chunk->out);
        text_add(&chunk->out, *escaped == '"' ? "\"" : "");
    }
}

static void add_for_scripts(Chunk *chunk, ValueType type, const Value *value)
{
    bool json = chunk->writer->format == FORMAT_JSON;
    Text *out = &chunk->out;
    if (!value_is_known(type, value)) {
        text_add(out, json ? "null" : "");
    } else if (type_is(type, HOLDS_TEXT)) {
        add_string(chunk, value);
    } else if (type == TYPE_NAMES && json) {
        json_add_list(out, value->names->items, value->names->count);
    } else if (type == TYPE_NAMES) {
        text_clear(&chunk->scratch);
        value_show(type, value, &chunk->scratch);
        csv_add(out, text_string(&chunk->scratch));
    } else if (type == TYPE_RANKS) {
        text_add(out, json ? "[" : "");
        VEC_EACH (rank, *value->ranks) {
            text_add(out, rank == value->ranks->items ? "" : json ? "," : " ");
            text_add_integer(out, *rank);
        }
        text_add(out, json ? "]" : "");
    } else if (type == TYPE_FLAG) {
        text_add(out, value->number ? "true" : "false");
    } else if (type == TYPE_TIME || type == TYPE_DELTA) {
        text_add_microseconds(out, value->number);
    } else if (type_is(type, HOLDS_REAL)) {
        text_add_decimal(out, value->real);
    } else {
        text_add_integer(out, value->number);
    }
}

static void add_padded(const Writer *writer, size_t position, const char *text, Text *out)
{
    size_t start = out->length;
    int cells = safe_add(out, text, false);
    size_t length = out->length - start;
    size_t padding = (size_t)max64(0, writer->widths[position] - cells);
    bool last = position + 1 == writer->columns.count;
    bool left = type_is(writer->columns.items[position]->type, HOLDS_TEXT | IS_LIST);
    for (size_t i = 0; i < padding && !(left && last); i++)
        text_add_bytes(out, " ", 1);
    if (!left) {
        memmove(out->bytes + start + padding, out->bytes + start, length);
        memset(out->bytes + start, ' ', padding);
    }
    text_add(out, last ? "\n" : "  ");
}

/* A user may name a column that this table leaves out. */
static Value cell_of(const Writer *writer, const Table *table, size_t row, const Column *column)
{
    return !writer->keys || column_applies(table, column) ? table_value(table, row, column)
                                                          : unknown_value(column->type);
}

static void add_row(Chunk *chunk, size_t row, bool first)
{
    const Writer *writer = chunk->writer;
    bool json = writer->format == FORMAT_JSON;
    if (json)
        text_add(&chunk->out, first ? "\n{\"" : ",\n{\"");
    for (size_t i = 0; i < writer->columns.count; i++) {
        const Column *column = writer->columns.items[i];
        Value value = cell_of(writer, chunk->table, row, column);
        bool last = i + 1 == writer->columns.count;
        if (writer->format == FORMAT_TEXT) {
            text_clear(&chunk->scratch);
            value_show(column->type, &value, &chunk->scratch);
            add_padded(writer, i, text_string(&chunk->scratch), &chunk->out);
            continue;
        }
        if (json) {
            text_add(&chunk->out, column->key);
            text_add(&chunk->out, "\":");
        }
        add_for_scripts(chunk, column->type, &value);
        text_add(&chunk->out, json ? last ? "}" : ",\"" : last ? "\n" : ",");
    }
}

static void render_chunk(void *context, size_t index)
{
    /* On the stack: neighbours in the array would share cache lines between threads. */
    Chunk chunk = ((Chunk *)context)[index];
    text_clear(&chunk.out);
    for (size_t i = 0; i < chunk.count; i++)
        add_row(&chunk, chunk.rows[i], chunk.opens && !i);
    ((Chunk *)context)[index] = chunk;
}

static void measure_columns(Writer *writer, const Table *table, const uint32_t *rows, size_t count)
{
    Text shown = {0};
    Text safe = {0};
    writer->widths = NEW(int, writer->columns.count);
    for (size_t i = 0; i < writer->columns.count; i++) {
        const Column *column = writer->columns.items[i];
        int64_t width = (int64_t)strlen(column->title);
        for (size_t row = count; row > 0; row -= min_size(row, count / ROWS_MEASURED + 1)) {
            Value value = cell_of(writer, table, rows[row - 1], column);
            text_clear(&shown);
            text_clear(&safe);
            value_show(column->type, &value, &shown);
            width = max64(width, safe_add(&safe, text_string(&shown), false));
        }
        writer->widths[i] = (int)min64(width, WIDEST_PADDING);
    }
    text_free(&shown);
    text_free(&safe);
}

static void begin(Writer *writer, const Table *table, const uint32_t *rows, size_t count)
{
    if (writer->keys)
        columns_parse(table->def, writer->keys, &writer->columns, &(Error){0});
    for (const Column *column = table->def->columns;
         !writer->keys && column < table->def->columns + table->def->column_count; column++)
        if (column_is_printed(column) && column_applies(table, column) &&
            (writer->format != FORMAT_TEXT || column->fit <= writer->fit))
            VEC_PUSH(writer->columns, column);
    Text header = {0};
    if (writer->format == FORMAT_TEXT)
        measure_columns(writer, table, rows, count);
    for (size_t i = 0; i < writer->columns.count; i++) {
        if (writer->format == FORMAT_TEXT)
            add_padded(writer, i, writer->columns.items[i]->title, &header);
        else if (writer->format == FORMAT_CSV)
            text_addf(&header, "%s%c", writer->columns.items[i]->key,
                      i + 1 < writer->columns.count ? ',' : '\n');
    }
    fputs(writer->format == FORMAT_JSON ? "[" : text_string(&header), writer->out);
    text_free(&header);
}

void writer_rows(Writer *writer, const Table *table, const uint32_t *rows, size_t count)
{
    if (!writer->columns.count)
        begin(writer, table, rows, count);
    size_t width = (size_t)parallel_jobs();
    Chunk *chunks = NEW(Chunk, width);
    for (size_t done = 0; done < count && !ferror(writer->out);) {
        size_t used = 0;
        for (; used < width && done < count; used++) {
            Chunk *chunk = &chunks[used];
            *chunk = (Chunk){.writer = writer,
                             .table = table,
                             .rows = rows + done,
                             .count = min_size(ROWS_PER_CHUNK, count - done),
                             .opens = !writer->written,
                             .out = chunk->out,
                             .scratch = chunk->scratch,
                             .escaped = chunk->escaped,
                             .offsets = chunk->offsets};
            done += chunk->count;
            writer->written += chunk->count;
        }
        parallel_for(used, render_chunk, chunks);
        for (size_t i = 0; i < used; i++)
            fwrite(chunks[i].out.bytes, 1, chunks[i].out.length, writer->out);
    }
    for (Chunk *chunk = chunks; chunk < chunks + width; chunk++) {
        text_free(&chunk->out);
        text_free(&chunk->scratch);
        text_free(&chunk->escaped);
        id_map_free(&chunk->offsets);
    }
    free(chunks);
}

void writer_finish(Writer *writer)
{
    if (writer->format == FORMAT_JSON)
        fputs(!writer->columns.count ? "[]\n" : writer->written ? "\n]\n" : "]\n", writer->out);
    VEC_FREE(writer->columns);
    free(writer->widths);
    writer->widths = NULL;
}
