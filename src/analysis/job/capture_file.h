/* One file that was found, and what has been read from it. A Job is made of these. */
#ifndef RANKSCOPE_ANALYSIS_JOB_CAPTURE_FILE_H
#define RANKSCOPE_ANALYSIS_JOB_CAPTURE_FILE_H

#include "analysis/rank/rank_finding.h"
#include "model/digest.h"
#include "model/read/source.h"

#include <stdatomic.h>

typedef enum { FILE_PENDING, FILE_READ, FILE_UNREADABLE, FILE_IGNORED, FILE_DUPLICATE } FileStatus;

typedef struct {
    const Source *source;
    Fingerprint fingerprint;
    _Atomic FileStatus status; /* once not pending, other threads may read the digests */
    Str problem;
    _Atomic Str shortfall;      /* "NAME: REASON" for what of it could not be read; or 0 */
    bool lacks_detail;          /* a deeper read failed */
    bool from_cache;            /* its digests were not read from the file */
    Digests digests;            /* one per device */
    uint32_t capture;           /* index of the run that it belongs to, or NONE */
    atomic_bool rules_have_run; /* once set, other threads may read the rank findings */
    RankFindings rank_findings;
    bool has_memory_peaks;    /* they were read without the rules, */
    MemoryPeaks memory_peaks; /* and are these */
} CaptureFile;

#endif
