/* uthash and xxHash, set up the same way for each of their users. */
#ifndef RANKSCOPE_BASE_HASH_H
#define RANKSCOPE_BASE_HASH_H

#include "base/memory.h"

#include <xxhash.h>

#define HASH_FUNCTION(key, length, hash) ((hash) = (unsigned)XXH3_64bits((key), (length)))
#define uthash_fatal(message) out_of_memory()
#include <uthash.h>

#endif
