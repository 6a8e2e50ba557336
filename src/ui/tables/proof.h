/* The rows that prove a verdict. */
#ifndef RANKSCOPE_UI_TABLES_PROOF_H
#define RANKSCOPE_UI_TABLES_PROOF_H

#include "ui/tables/order.h"

typedef struct {
    const TableDef *def;
    Scope scope;
    Sorting sorting; /* puts the proof first */
} ProofView;

/* Of a straggler; where there is none, of the outcome. */
ProofView proof_view(const Workspace *workspace, size_t straggler);

#endif
