/* What every table's rows point at: a process and a string. */
#include "model/gpu/nsys/state.h"

NsysProcess *nsys_process(NsysReader *reader, int64_t global_id)
{
    VEC_EACH (process, reader->processes)
        if (process->pid == pid_in(global_id))
            return process;
    return NULL;
}

void nsys_use_string(NsysReader *reader, Str id)
{
    if (id_map_find(&reader->strings, id))
        return;
    id_map_put(&reader->strings, id, 0);
    reader->has_new_strings = true;
}

Str nsys_string_id(NsysReader *reader, sqlite3_value *id)
{
    Str number = (Str)integer_or(id, -1);
    nsys_use_string(reader, number);
    return number;
}

typedef struct {
    NsysReader *reader;
    int64_t *slot;
} StringScan;

static bool is_used(void *context, Row row)
{
    StringScan *scan = context;
    scan->slot = id_map_find(&scan->reader->strings, sqlite3_value_int64(row[0]));
    return scan->slot && !*scan->slot;
}

static void take_string(void *context, Row row)
{
    *((StringScan *)context)->slot = intern(text_of(row[0]));
}

Str string_at(const NsysReader *reader, Str id)
{
    Str text = (Str)id_map_get(&reader->strings, id);
    return text ? text : intern("(unnamed)");
}

void read_new_strings(NsysReader *reader)
{
    if (reader->has_new_strings)
        database_scan_lazily(reader->database, "StringIds", "id", is_used, "value", take_string,
                             &(StringScan){.reader = reader});
    reader->has_new_strings = false;
}
