/* One cell of a table. It owns nothing, and stays valid as long as the job does. */
#ifndef RANKSCOPE_UI_TABLES_VALUE_H
#define RANKSCOPE_UI_TABLES_VALUE_H

#include "model/breakdown.h"
#include "model/comm.h"

#include <math.h>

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
    TYPE_COUNT,
    TYPE_TIME,  /* nanoseconds; scripts get microseconds */
    TYPE_DELTA, /* the same, shown with its sign */
    TYPE_BYTES,
    TYPE_REAL,
    TYPE_RATIO,
    TYPE_BAR,   /* `real` of the width */
    TYPE_SWING, /* `real` of half the width: from the middle, to the right if it is worse */
    TYPE_SPARK, /* `number` of `levels` */
    TYPE_STACK, /* `breakdown`, where `number` nanoseconds fill the width */
} ValueType;

/* What values of a type are like. */
typedef enum {
    HOLDS_TEXT = 1 << 0,
    HOLDS_REAL = 1 << 1,
    IS_LIST = 1 << 2,
    IS_WORDS = 1 << 3, /* a filter looks for text in it */
    IS_ID = 1 << 4,    /* a filter looks for a number in it */
    HAS_UNIT = 1 << 5,
    IS_PICTURE = 1 << 6, /* drawn in panes, and left out of every export */
    IS_AMOUNT = 1 << 7,  /* sorts largest first */
} TypeTrait;

/* Whether a type has any of these traits. */
static inline bool type_is(ValueType type, unsigned traits)
{
    static const uint8_t traits_of[] = {
        [TYPE_TEXT] = HOLDS_TEXT | IS_WORDS,
        [TYPE_PRIORITY] = HOLDS_TEXT | IS_WORDS,
        [TYPE_NAMES] = IS_LIST | IS_WORDS,
        [TYPE_RANKS] = IS_LIST | IS_ID,
        [TYPE_ID] = IS_ID,
        [TYPE_RANK] = IS_ID,
        [TYPE_STEP] = IS_ID,
        [TYPE_COUNT] = IS_AMOUNT,
        [TYPE_TIME] = IS_AMOUNT | HAS_UNIT,
        [TYPE_DELTA] = IS_AMOUNT | HAS_UNIT,
        [TYPE_BYTES] = IS_AMOUNT | HAS_UNIT,
        [TYPE_REAL] = IS_AMOUNT | HOLDS_REAL,
        [TYPE_RATIO] = IS_AMOUNT | HOLDS_REAL,
        [TYPE_BAR] = IS_AMOUNT | HOLDS_REAL | IS_PICTURE,
        [TYPE_SWING] = IS_AMOUNT | HOLDS_REAL | IS_PICTURE,
        [TYPE_SPARK] = IS_PICTURE,
        [TYPE_STACK] = IS_AMOUNT | IS_PICTURE,
    };
    return traits_of[type] & traits;
}

typedef struct {
    int64_t number; /* or UNKNOWN */
    union {
        double real; /* or NAN */
        int64_t since;
        const RankList *ranks;
        const Names *names;
        const Breakdown *breakdown;
        const float *levels; /* from 0 to 1, or NAN */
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

static inline Value unknown_value(ValueType type)
{
    return type_is(type, HOLDS_REAL) ? real_value(NAN) : number_value(UNKNOWN);
}

Value comm_name_value(const Communication *comm, const CommOp *op);

/* "LOW", "MEDIUM" or "HIGH", for a Priority. */
const char *priority_label(unsigned priority);
bool value_is_known(ValueType type, const Value *value);
/* As people read it, not yet made safe. */
void value_show(ValueType type, const Value *value, Text *out);

#endif
