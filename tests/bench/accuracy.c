/* accuracy [JOBS_PER_FAULT [SEED]] [FAULT]: prints the verdict's accuracy as a Markdown table. */
#include "demo/flags.h"
#include "support/sweep.h"

#include <ctype.h>
#include <stdio.h>

enum { MOST_RANKS = 128 };

int main(int argc, char **argv)
{
    SimFault only = FAULT_COUNT;
    Error error;
    if (argc > 1 && !isdigit((unsigned char)*argv[argc - 1]) &&
        !sim_fault_named(argv[--argc], &only, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    int count = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 30;
    uint64_t seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
    Text table = {0};
    text_add(&table, "| Fault | Level1: ranks and cause | saving within 20% | worst error | "
                     "Level0: ranks and cause | saving within 20% | worst error |\n"
                     "|---|---|---|---|---|---|---|\n");
    for (SimFault fault = 0; fault < FAULT_COUNT; fault++) {
        if (only != FAULT_COUNT && fault != only)
            continue;
        text_addf(&table, "| %s |", sim_fault_name(fault));
        for (int level = 1; level >= 0; level--) {
            Score score = sweep(fault, level, count, MOST_RANKS, seed);
            text_addf(&table, " %d/%d | %d/%d | %s |", score.right, count, score.costed, count,
                      percent_text(score.worst_error).text);
        }
        text_add(&table, "\n");
    }
    fputs(str_text(text_finish(&table)), stdout);
    return 0;
}
