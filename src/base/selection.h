/* A choice of ranks or steps, written as "0-3,8". All zero chooses everything. */
#ifndef RANKSCOPE_BASE_SELECTION_H
#define RANKSCOPE_BASE_SELECTION_H

#include "base/memory.h"
#include "base/numbers.h"

typedef struct {
    int64_t first, last;
} Range;

typedef VEC(Range) Selection;

/* Appends the ranges; false if the text is malformed. */
bool selection_parse(const char *text, Selection *selection);
/* NULL chooses everything. */
bool selection_has(const Selection *selection, int64_t number);

#endif
