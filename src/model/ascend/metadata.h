/* The JSON that describes a capture: in the files near it, and inside a DB. */
#ifndef RANKSCOPE_MODEL_ASCEND_METADATA_H
#define RANKSCOPE_MODEL_ASCEND_METADATA_H

#include "model/read/builder.h"
#include "model/read/source.h"

/* Reads profiler_info and profiler_metadata.json. */
void ascend_read_metadata(Builder *builder, const Source *source);
/* One entry of the latter from elsewhere. It counts only if the file did not have it. */
void ascend_use_metadata(Builder *builder, const char *name, const char *json);
/* Reads the raw data's description of each device. `for_host` also takes the
 * host's name from it, for formats that have none. */
void ascend_read_devices(Builder *builder, const Source *source, bool for_host);

#endif
