#include "analysis/tuning/experts.h"

#include "base/key_index.h"

#include <math.h>

/* One layer of one group of ranks in one step. */
typedef struct {
    int64_t sum, count;
    size_t hottest; /* index of its load */
} Cell;

static size_t common_divisor(size_t a, size_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* A pass has a block for each layer, so every run of blocks in one direction is a multiple. */
static size_t layers_of(const Digest *digest)
{
    const ExpertBlock *blocks = digest->expert_blocks.items;
    size_t layers = 0;
    for (size_t first = 0, end = 0; first < digest->expert_blocks.count; first = end) {
        while (end < digest->expert_blocks.count && blocks[end].step == blocks[first].step &&
               blocks[end].backward == blocks[first].backward)
            end++;
        if (is_counted(digest, &digest->steps.items[blocks[first].step]))
            layers = common_divisor(end - first, layers);
    }
    return layers;
}

static void add_rank(const Job *job, const Rank *rank, ExpertBalance *balance)
{
    size_t layers = layers_of(rank->digest);
    size_t first = 0;
    size_t nth = 0;
    uint32_t step = NONE;
    VEC_EACH (block, rank->digest->expert_blocks) {
        if (!layers || job_step(job, rank, block->step)->step_index == NONE)
            continue;
        if (block->step != step) {
            step = block->step;
            first = balance->loads.count;
            nth = 0;
            for (uint32_t layer = 0; layer < layers; layer++)
                VEC_PUSH(balance->loads,
                         (ExpertLoad){.rank = rank_index(job, rank), .step = step, .layer = layer});
        }
        size_t place = nth++ % layers;
        balance->loads.items[first + (block->backward ? layers - 1 - place : place)].load +=
            block->load;
    }
    balance->layer_count = layers > balance->layer_count ? layers : balance->layer_count;
}

/* The index of the group that spreads its experts, or NONE. */
static uint32_t expert_group(const Job *job, uint32_t rank)
{
    for (uint32_t i = 0; i < job_digest(job, rank)->comm.groups.count; i++) {
        const Group *group = job_group(job, rank, i);
        if (group->has_all_to_all && group->loaded.count > 1 &&
            (group->role == ROLE_EP || group->role == ROLE_WORLD))
            return (uint32_t)(group - job->groups.items);
    }
    return NONE;
}

static void find_hot_rank(const Job *job, const Cell *cells, const uint32_t *cell_of,
                          ExpertBalance *balance)
{
    typedef struct {
        size_t hottest, chances, peers;
    } Record;
    Record *records = NEW(Record, job->ranks.count);
    double hottest = 0;
    double means = 0;
    for (size_t i = 0; i < balance->loads.count; i++) {
        ExpertLoad *load = &balance->loads.items[i];
        const Cell *cell = &cells[cell_of[i]];
        load->mean = cell->count > 1 ? cell->sum / cell->count : UNKNOWN;
        load->is_hottest = cell->count > 1 && cell->hottest == i;
        hottest += load->is_hottest ? (double)load->load : 0;
        means += load->is_hottest ? (double)load->mean : 0;
        Record *record = &records[load->rank];
        *record =
            (Record){record->hottest + load->is_hottest, record->chances + 1, (size_t)cell->count};
    }
    balance->imbalance = hottest / means;
    for (uint32_t rank = 0; rank < job->ranks.count; rank++)
        balance->hot_rank =
            records[rank].hottest > records[balance->hot_rank].hottest ? rank : balance->hot_rank;
    Record hot = records[balance->hot_rank];
    balance->hot_count = hot.hottest;
    balance->hot_chances = hot.chances;
    /* Halfway between chance and always. */
    balance->is_fixed = hot.hottest * 2 * hot.peers > hot.chances * (hot.peers + 1);
    free(records);
}

ExpertBalance expert_balance(const Job *job)
{
    ExpertBalance balance = {.imbalance = NAN};
    VEC_EACH (rank, job->ranks)
        add_rank(job, rank, &balance);
    KeyIndex keys = {0};
    VEC(Cell) cells = {0};
    uint32_t *cell_of = NEW(uint32_t, balance.loads.count);
    uint32_t group = NONE;
    for (size_t i = 0; i < balance.loads.count; i++) {
        const ExpertLoad *load = &balance.loads.items[i];
        const Rank *rank = &job->ranks.items[load->rank];
        group = i && load[-1].rank == load->rank ? group : expert_group(job, load->rank);
        uint32_t key[] = {group, rank->stage, job_step(job, rank, load->step)->step_index,
                          load->layer};
        cell_of[i] = key_index_add(&keys, key, sizeof key);
        if (cell_of[i] == cells.count)
            VEC_PUSH(cells, (Cell){.hottest = i});
        Cell *cell = &VEC_AT(cells, cell_of[i]);
        *cell = (Cell){cell->sum + load->load, cell->count + 1,
                       load->load > balance.loads.items[cell->hottest].load ? i : cell->hottest};
    }
    if (cells.count)
        find_hot_rank(job, cells.items, cell_of, &balance);
    key_index_free(&keys);
    VEC_FREE(cells);
    free(cell_of);
    return balance;
}

void expert_balance_describe(const Job *job, const ExpertBalance *balance, Text *text)
{
    static const double even_enough = 1.05;
    if (!balance->loads.count)
        text_add(text, job_has(job, HAS_OPS) ? "The capture has no grouped matmuls of experts."
                                             : job_content_advice(job, HAS_OPS));
    else if (isnan(balance->imbalance))
        text_add(text, "No other rank of the capture shares these experts.");
    else if (balance->imbalance < even_enough)
        text_addf(text,
                  "The experts' load is even: in a layer, the hottest rank has %.2fx the mean.",
                  balance->imbalance);
    else
        text_addf(text,
                  "In a layer of experts, the hottest rank has %.2fx the mean load. %s: rank %d is "
                  "the hottest in %s%zu of %zu layers%s.",
                  balance->imbalance,
                  balance->is_fixed ? "It is mostly the same rank" : "The hot rank moves",
                  job->ranks.items[balance->hot_rank].id, balance->is_fixed ? "" : "only ",
                  balance->hot_count, balance->hot_chances,
                  job->step_ids.count > 1 ? " and steps" : "");
}
