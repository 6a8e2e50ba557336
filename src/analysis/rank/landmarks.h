/* Where a rank's backward passes and its layers of experts lie, by the names of its kernels. */
#ifndef RANKSCOPE_ANALYSIS_RANK_LANDMARKS_H
#define RANKSCOPE_ANALYSIS_RANK_LANDMARKS_H

#include "model/digest.h"
#include "model/profile.h"

/* Fills Digest.backward and Digest.expert_blocks. */
void landmarks_find(const DeviceTrace *trace, Digest *digest);

#endif
