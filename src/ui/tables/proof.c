#include "ui/tables/proof.h"

#include "ui/tables/tables.h"

ProofView proof_view(const Workspace *workspace, size_t straggler)
{
    static const struct {
        const TableDef *def;
        const char *order;
        bool of_rank;
    } views[] = {
        [PROOF_KERNELS] = {.def = &compare_table, .order = "none", .of_rank = true},
        [PROOF_GAPS] = {.def = &gaps_table, .order = "duration_us", .of_rank = true},
        [PROOF_SPREAD] = {.def = &heatmap_table, .order = "none"},
        [PROOF_LINKS] = {.def = &links_table, .order = "-relative"},
        [PROOF_GROUPS] = {.def = &groups_table, .order = "over_like_us"},
        [PROOF_WAITS] = {.def = &comm_table, .order = "elapsed_us", .of_rank = true},
        [PROOF_FILES] = {.def = &capture_table, .order = "none"},
    };
    const Verdict *verdict = workspace->verdict;
    const Straggler *culprit =
        verdict->stragglers.count ? &verdict->stragglers.items[straggler] : NULL;
    Proof proof = culprit                               ? culprit->proof
                  : verdict->outcome == OUTCOME_HEALTHY ? PROOF_SPREAD
                                                        : verdict->proof;
    ProofView view = {.def = views[proof].def, .scope = WHOLE_JOB};
    sorting_parse(view.def, views[proof].order, &view.sorting);
    view.scope.ignores_baseline = true;
    view.scope.figure = METRIC_COMPUTING;
    if (views[proof].of_rank)
        view.scope.rank = culprit ? culprit->rank : verdict->rank;
    if (views[proof].of_rank && culprit && culprit->step != NONE) {
        view.scope.one_step = true;
        view.scope.step =
            job_digest(workspace->job, culprit->rank)->steps.items[culprit->step].step.id;
    }
    return view;
}
