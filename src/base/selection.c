#include "base/selection.h"

#include <ctype.h>
#include <errno.h>

static bool take_number(const char **text, int64_t *number)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end = NULL;
    errno = 0;
    *number = strtoll(*text, &end, 10);
    *text = end;
    return !errno;
}

bool selection_parse(const char *text, Selection *selection)
{
    for (;; text++) {
        Range range;
        if (!take_number(&text, &range.first))
            return false;
        range.last = range.first;
        if (*text == '-') {
            text++;
            if (!take_number(&text, &range.last) || range.last < range.first)
                return false;
        }
        VEC_PUSH(*selection, range);
        if (*text != ',')
            return !*text;
    }
}

bool selection_has(const Selection *selection, int64_t number)
{
    if (!selection || !selection->count)
        return true;
    VEC_EACH (range, *selection)
        if (range->first <= number && number <= range->last)
            return true;
    return false;
}
