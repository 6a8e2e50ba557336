/* The reader of Huawei Ascend profiles: all that the rest of the model calls. */
#ifndef RANKSCOPE_MODEL_ASCEND_ASCEND_H
#define RANKSCOPE_MODEL_ASCEND_ASCEND_H

#include "model/profile.h"

/* Adds the folder's profiles to `sources`, and clears `wanted` on its raw-data folders. */
void ascend_claim_folder(Folder *folder, Sources *sources);
/* Adds a file of `folder` that the user named. */
void ascend_claim_file(const Folder *folder, const char *path, Sources *sources);

/* Fills an empty profile, which the caller frees whatever the outcome. */
ReadStatus ascend_read(const Source *source, const ReadRequest *request, Profile *profile,
                       Error *error);

#endif
