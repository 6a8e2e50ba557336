/* One cell of a table. It owns nothing, and stays valid as long as the job does. */
#ifndef RANKSCOPE_UI_TABLES_VALUE_H
#define RANKSCOPE_UI_TABLES_VALUE_H

#include "model/breakdown.h"
#include "model/comm.h"

typedef enum {
    TYPE_TEXT,
    TYPE_PRIORITY, /* text, ordered by `number` */
    TYPE_NAMES,
    TYPE_RANKS, /* or any other list of ids */
    TYPE_ID,    /* a number that names something */
    TYPE_RANK,  /* an id that may be a guess */
    TYPE_STEP,  /* an id, unknown for unmarked work */
    TYPE_FLAG,
    TYPE_STAMP, /* a moment in nanoseconds; people see it relative to `since` */
    /* Amounts, which sort largest first. */
    TYPE_COUNT,
    TYPE_TIME,  /* nanoseconds; scripts get microseconds */
    TYPE_DELTA, /* the same, shown with its sign */
    TYPE_BYTES,
    TYPE_REAL,
    TYPE_RATIO,
    /* Drawn in panes, and left out of every export. */
    TYPE_BAR,   /* `real` of the width */
    TYPE_STACK, /* `breakdown`, where `number` nanoseconds fill the width */
} ValueType;

typedef struct {
    int64_t number; /* or UNKNOWN */
    union {
        double real; /* or NAN */
        int64_t since;
        const RankList *ranks;
        const Names *names;
        const Breakdown *breakdown;
        struct {
            int32_t counter, iteration; /* follow `text` if `numbered` */
        };
    };
    Str text; /* or 0 */
    bool numbered, guessed, at_least;
    uint8_t indent; /* levels before a text that people read */
    char marker;    /* in the last of them, or 0 */
} Value;

static inline Value number_value(int64_t number)
{
    return (Value){.number = number};
}

/* A negative number is unknown. */
static inline Value id_value(int64_t id)
{
    return number_value(id < 0 ? UNKNOWN : id);
}

static inline Value real_value(double real)
{
    return (Value){.real = real};
}

static inline Value str_value(Str text)
{
    return (Value){.text = text};
}

Value comm_name_value(const Communication *comm, const CommOp *op);

bool value_is_known(ValueType type, const Value *value);
/* As people read it, not yet made safe. */
void value_show(ValueType type, const Value *value, Text *out);

#endif
