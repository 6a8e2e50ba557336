/* A large job as a tree of stages, hosts and ranks. It is the explorer's first screen, and no
 * table of the command line. */
#ifndef RANKSCOPE_UI_TABLES_RANK_TREE_H
#define RANKSCOPE_UI_TABLES_RANK_TREE_H

#include "ui/tables/table.h"

enum { TREE_SPARKS = 16 };

typedef struct {
    Place place; /* the rank in it that stands out most */
    Str name;
    uint32_t parent; /* or NONE */
    uint8_t depth;
    bool is_rank, is_open;
    int64_t rank_count, delay, compute, most_compute, wait, idle;
    float sparks[TREE_SPARKS];
    int64_t spark_count;
} TreeRow;

extern const TableDef rank_tree_table;

#endif
