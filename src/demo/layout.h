/* Where ranks sit: hosts, pipeline stages and communication groups. */
#ifndef RANKSCOPE_DEMO_LAYOUT_H
#define RANKSCOPE_DEMO_LAYOUT_H

#include "demo/simulator.h"

/* Every rank is in one group of each role. ROLE_MODEL is a whole replica: tp by pp. */
typedef enum { ROLE_TP, ROLE_PP, ROLE_DP, ROLE_MODEL, ROLE_COUNT } Role;

typedef struct {
    char text[32];
    uint64_t hash; /* as the vendor's tools compute it */
} GroupName;

int sim_world_size(const SimOptions *options);
int sim_host_of(int rank);
int sim_group_size(const SimOptions *options, Role role);
/* The rank's position in its group: its stage for ROLE_PP, its replica for ROLE_DP. */
int sim_group_index(const SimOptions *options, Role role, int rank);
/* The rank at a position in the group of `rank`. */
int sim_group_member(const SimOptions *options, Role role, int rank, int index);
GroupName sim_group_name(const SimOptions *options, Role role, int rank);

#endif
