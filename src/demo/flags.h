/* SimOptions as flags of `rankscope demo`. One table serves reading and writing them, so that a
 * printed command gives the same job again. */
#ifndef RANKSCOPE_DEMO_FLAGS_H
#define RANKSCOPE_DEMO_FLAGS_H

#include "base/text.h"
#include "demo/simulator.h"

enum { SIM_FLAG_COUNT = 28 };

typedef struct {
    const char *name;
    const char *argument; /* NULL for a switch */
    const char *help;
    const char *heading; /* starts a section of the help */
} Flag;

const Flag *sim_flag(size_t index);
/* False for a malformed value. The error is filled only if there is more to say than the help. */
bool sim_take_flag(size_t index, const char *value, SimOptions *options, Error *error);
/* Adds the flags that give this job, each after a space. Of the fields that --bare
 * clears, all are taken to be as `blemishes` is. */
void sim_add_flags(Text *text, const SimOptions *options);
/* The error lists the names. */
bool sim_fault_named(const char *name, SimFault *fault, Error *error);

#endif
