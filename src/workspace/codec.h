/* Digests and rank findings as cache entries. An entry is read only by the build that wrote it,
 * and only after its checksum held, so it is the structs' own bytes with their strings spelled out.
 */
#ifndef RANKSCOPE_WORKSPACE_CODEC_H
#define RANKSCOPE_WORKSPACE_CODEC_H

#include "analysis/rank/rank_finding.h"
#include "model/digest.h"

/* The values are not changed. */
void digests_encode(Digests *digests, Text *bytes);
void rank_findings_encode(RankFindings *rank_findings, Text *bytes);
void memory_peaks_encode(MemoryPeaks *peaks, Text *bytes);

void digests_decode(const char *bytes, Digests *digests);
void rank_findings_decode(const char *bytes, RankFindings *rank_findings);
void memory_peaks_decode(const char *bytes, MemoryPeaks *peaks);

#endif
