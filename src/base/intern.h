/* One copy of each string, shared by all threads and kept until exit. */
#ifndef RANKSCOPE_BASE_INTERN_H
#define RANKSCOPE_BASE_INTERN_H

#include <stddef.h>
#include <stdint.h>

/* Equal strings have equal ids. 0 is "unknown". Ids differ from run to run: never order by them. */
typedef uint32_t Str;

/* NULL and "" give 0. */
Str intern(const char *text);
Str intern_bytes(const char *text, size_t length);
__attribute__((format(printf, 1, 2))) Str intern_format(const char *format, ...);

/* A number from outside as an id; 0 if no string has it. */
Str str_checked(int64_t number);
/* "" for 0. */
const char *str_text(Str id);

#endif
