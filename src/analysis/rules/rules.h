/* The advisor's registry. A rule looks either at one rank's detail or at the whole job. */
#ifndef RANKSCOPE_ANALYSIS_RULES_RULES_H
#define RANKSCOPE_ANALYSIS_RULES_RULES_H

#include "base/sort.h"
#include "model/observation.h"
#include "model/profile.h"

typedef struct Inspection Inspection;
typedef struct Survey Survey;

typedef struct {
    const char *id;
    uint32_t needs;                          /* Content bits */
    const char *trigger;                     /* its thresholds, for users */
    const char *cost;                        /* what it takes a fix to save */
    void (*inspect)(Inspection *inspection); /* one of these two is set */
    void (*survey)(Survey *survey);
    bool stall; /* it bills idle time, so it can be the cause of a host straggler */
} Rule;

size_t rule_count(void);
/* In the order that they run: a rule bills only what those before it left. */
const Rule *rule_at(size_t index);

/* Runs the rank rules on each device of a fully read profile. */
void rules_observe(const Profile *profile, Observations *observations);

typedef struct {
    uint32_t rule;
    Str subject;
    Indices ops; /* ascending */
} Evidence;

typedef VEC(Evidence) EvidenceList;

/* Runs them again on one trace, to list the ops behind each observation. */
EvidenceList rules_evidence(const Trace *trace);
void evidence_free(EvidenceList *list);

#endif
