#include "ui/tables/pass_chart.h"

static const PipelinePass *pass_at(const Table *table, size_t row)
{
    return table_row(table, row);
}

size_t first_pass_of(const Table *table, RankStepRef own)
{
    size_t low = 0;
    for (size_t high = table->count; low < high;) {
        size_t middle = (low + high) / 2;
        const PipelinePass *pass = pass_at(table, middle);
        if (pass->rank < own.rank ||
            (pass->rank == own.rank && own.step != NONE && pass->step < own.step))
            low = middle + 1;
        else
            high = middle;
    }
    bool found = low < table->count && pass_at(table, low)->rank == own.rank &&
                 (own.step == NONE || pass_at(table, low)->step == own.step);
    return found ? low : table->count;
}

size_t first_pass_to_show(const Table *table)
{
    const Verdict *verdict = table->workspace->verdict;
    size_t row = verdict->stragglers.count
                     ? first_pass_of(table, (RankStepRef){verdict->stragglers.items->rank, NONE})
                     : 0;
    return row < table->count ? row : 0;
}

/* The rank of a stage that is in the same replica, and has the same place among its ranks there. */
static uint32_t rank_beside(const Job *job, uint32_t index, size_t stage)
{
    const Rank *own = &job->ranks.items[index];
    size_t place = 0;
    VEC_EACH (other, job->stages[own->stage])
        place += *other < index && job->ranks.items[*other].replica == own->replica;
    VEC_EACH (other, job->stages[stage])
        if (job->ranks.items[*other].replica == own->replica && !place--)
            return *other;
    return NONE;
}

static ChartStage stage_of(const Table *table, uint32_t index, uint32_t step_index)
{
    ChartStage stage = {.rank = NONE};
    for (uint32_t step = 0; index != NONE && step < job_digest(table->job, index)->steps.count;
         step++) {
        size_t first =
            job_step(table->job, table_rank(table, index), step)->step_index == step_index
                ? first_pass_of(table, (RankStepRef){index, step})
                : table->count;
        for (size_t row = first; row < table->count && pass_at(table, row)->rank == index &&
                                 pass_at(table, row)->step == step;
             row++)
            stage = (ChartStage){.rank = index,
                                 .first = first,
                                 .end = row + 1,
                                 .shift = -table_rank(table, index)->clock_offset};
    }
    return stage;
}

PassChart pass_chart_around(const Table *table, size_t row)
{
    const Job *job = table->job;
    const PipelinePass *pass = pass_at(table, row);
    const Rank *own = table_rank(table, pass->rank);
    PassChart chart = {.stages = NEW(ChartStage, job->stage_count),
                       .span = {INT64_MAX, INT64_MIN},
                       .is_aligned = true};
    for (size_t i = 0; i < job->stage_count; i++) {
        ChartStage *stage = &chart.stages[i];
        *stage = stage_of(table, rank_beside(job, pass->rank, i),
                          job_step(job, own, pass->step)->step_index);
        if (stage->rank == NONE)
            continue;
        if (table_rank(table, stage->rank)->clock_domain != own->clock_domain) {
            size_t first = first_pass_of(table, (RankStepRef){pass->rank, pass->step});
            stage->shift = pass_at(table, first)->span.start - own->clock_offset -
                           pass_at(table, stage->first)->span.start;
            chart.is_aligned = false;
        }
        chart.span.start =
            min64(chart.span.start, pass_at(table, stage->first)->span.start + stage->shift);
        chart.span.end =
            max64(chart.span.end, pass_at(table, stage->end - 1)->span.end + stage->shift);
    }
    chart.span.end = max64(chart.span.end, chart.span.start + 1);
    return chart;
}
