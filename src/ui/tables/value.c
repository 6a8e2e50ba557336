#include "ui/tables/value.h"

#include "analysis/advisor/finding.h"

Value comm_name_value(const Communication *comm, const CommOp *op)
{
    Value value = {.text = op_class_of(comm, op)->prefix,
                   .numbered = op_class_of(comm, op)->numbered};
    value.counter = op->counter;
    value.iteration = op->iteration;
    return value;
}

const char *priority_label(unsigned priority)
{
    static const char *const words[] = {
        [PRIORITY_LOW] = "LOW", [PRIORITY_MEDIUM] = "MEDIUM", [PRIORITY_HIGH] = "HIGH"};
    return words[priority];
}

bool value_is_known(ValueType type, const Value *value)
{
    switch (type) {
    case TYPE_TEXT:
    case TYPE_PRIORITY: return value->text || value->numbered;
    case TYPE_NAMES: return value->names;
    case TYPE_RANKS: return value->ranks;
    case TYPE_REAL:
    case TYPE_RATIO:
    case TYPE_SWING:
    case TYPE_BAR: return isfinite(value->real);
    default: return is_known(value->number);
    }
}

static void show_text(const Value *value, Text *out)
{
    for (int i = 0; i < value->indent; i++)
        text_addf(out, "%c ", value->marker && i + 1 == value->indent ? value->marker : ' ');
    text_add(out, str_text(value->text));
    if (value->numbered)
        comm_name_suffix(value->counter, value->iteration, out);
}

void value_show(ValueType type, const Value *value, Text *out)
{
    enum { MOST_RUNS = 6 };
    if (!value_is_known(type, value)) {
        text_add(out, type == TYPE_STEP ? "none" : "-");
        return;
    }
    switch (type) {
    case TYPE_TEXT:
    case TYPE_PRIORITY: show_text(value, out); break;
    case TYPE_NAMES:
        VEC_EACH (name, *value->names)
            text_addf(out, "%s%s", name == value->names->items ? "" : " ", str_text(*name));
        break;
    case TYPE_RANKS:
        text_add_ranges(out, value->ranks->items, value->ranks->count, MOST_RUNS);
        break;
    case TYPE_FLAG: text_add(out, value->number ? "yes" : "no"); break;
    case TYPE_STAMP:
        text_addf(out, "%.3f ms", (double)(value->number - value->since) / (double)MILLISECOND);
        break;
    case TYPE_DELTA:
        text_addf(out, "%s%s", value->number > 0 ? "+" : "", duration_text(value->number).text);
        break;
    case TYPE_TIME: text_add(out, duration_text(value->number).text); break;
    case TYPE_BYTES: text_add(out, bytes_text(value->number).text); break;
    case TYPE_REAL: text_add(out, real_text(value->real).text); break;
    case TYPE_RATIO: text_add(out, percent_text(value->real).text); break;
    case TYPE_BAR:
    case TYPE_SWING:
    case TYPE_SPARK:
    case TYPE_STACK: break;
    default: text_add_integer(out, value->number); text_add(out, value->guessed ? "?" : "");
    }
    text_add(out, value->at_least ? "+" : "");
}
