/* The findings of all rules on all ranks, costliest first. */
#ifndef RANKSCOPE_ANALYSIS_ADVISOR_ADVISOR_H
#define RANKSCOPE_ANALYSIS_ADVISOR_ADVISOR_H

#include "analysis/advisor/evidence.h"
#include "analysis/advisor/finding.h"
#include "analysis/advisor/registry.h"
#include "analysis/blame/verdict.h"

typedef struct {
    bool applies; /* to the job's platform */
    size_t findings;
    size_t ranks_lacking; /* that lack its data */
    Str advice;           /* on how to record what the first of those lacks */
} RuleOutcome;

typedef struct {
    VEC(Finding) list;
    RuleOutcome *outcomes; /* per rule */
} Findings;

/* The job's files must have been observed. */
Findings *findings_find(const Job *job, const Verdict *verdict);
void findings_free(Findings *findings);

/* The finding that explains a straggler, or NULL. `findings` may be NULL. */
const Finding *finding_behind(const Findings *findings, size_t straggler);
/* Whether an op is among the evidence of a finding. `evidence` is that of the op's trace. */
bool finding_cites(const Job *job, const Finding *finding, uint32_t rank, const DeviceTrace *trace,
                   const EvidenceList *evidence, uint32_t op);
/* "rule" or "rule:subject", as --finding takes it. */
Str finding_name(const Finding *finding);
const char *priority_name(Priority priority);

#endif
