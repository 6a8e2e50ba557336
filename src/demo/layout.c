#include "demo/layout.h"

#include <stdio.h>

int sim_world_size(const SimOptions *options)
{
    return options->tp * options->dp * options->pp;
}

int sim_host_of(int rank)
{
    return rank / SIM_DEVICES_PER_HOST;
}

int sim_group_size(const SimOptions *options, Role role)
{
    switch (role) {
    case ROLE_TP: return options->tp;
    case ROLE_PP: return options->pp;
    case ROLE_DP: return options->dp;
    default: return options->tp * options->pp;
    }
}

int sim_group_index(const SimOptions *options, Role role, int rank)
{
    int stage = rank / (options->tp * options->dp);
    switch (role) {
    case ROLE_TP: return rank % options->tp;
    case ROLE_PP: return stage;
    case ROLE_DP: return rank / options->tp % options->dp;
    default: return stage * options->tp + rank % options->tp;
    }
}

/* How far the member at `index` is from the group's first rank. */
static int member_offset(const SimOptions *options, Role role, int index)
{
    int stage_size = options->tp * options->dp;
    switch (role) {
    case ROLE_TP: return index;
    case ROLE_PP: return index * stage_size;
    case ROLE_DP: return index * options->tp;
    default: return index / options->tp * stage_size + index % options->tp;
    }
}

int sim_group_member(const SimOptions *options, Role role, int rank, int index)
{
    return rank - member_offset(options, role, sim_group_index(options, role, rank)) +
           member_offset(options, role, index);
}

GroupName sim_group_name(const SimOptions *options, Role role, int rank)
{
    GroupName name;
    /* Number 0 is the default group. */
    int number = 1 + (int)role * sim_world_size(options) + sim_group_member(options, role, rank, 0);
    snprintf(name.text, sizeof name.text, "group_name_%d", number);
    uint32_t high = 0;
    uint32_t low = 0;
    for (const char *letter = name.text; *letter; letter++) {
        high = high * 29 + (uint8_t)*letter;
        low = low * 131 + (uint8_t)*letter;
    }
    name.hash = (uint64_t)high << 32 | low;
    return name;
}
