#include "analysis/tuning/kernels.h"

#include <math.h>

static bool is_chosen(const KernelRows *all, const Rank *rank, uint32_t step)
{
    return all->steps && all->steps->count
               ? selection_has(all->steps, rank->digest->steps.items[step].step.id)
               : job_step(all->job, rank, step)->step_index != NONE;
}

/* A kernel of one name, type and shapes. */
struct NamedKernel {
    double total, count;
    uint32_t group; /* those of its type and shapes */
    uint32_t row;
};

static bool is_listed(const KernelRows *all, const Rank *rank, const OpTotal *total)
{
    return total->kind == OP_COMPUTE && total->family != KERNEL_COLLECTIVE &&
           is_chosen(all, rank, total->step);
}

static uint32_t add_row(KernelRows *all, Str type, Str shapes)
{
    VEC_PUSH(
        all->rows,
        (KernelRow){
            .type = type, .shapes = shapes, .max = -1, .last_rank = NONE, .example_duration = -1});
    return (uint32_t)all->rows.count - 1;
}

/* A framework op may launch small kernels beside its main one. They would spoil its percentiles, so
 * they get a row of their own. */
static void make_rows(KernelRows *all, const Indices *ranks)
{
    enum { FAR_SHORTER = 4 };
    typedef struct {
        Str type, shapes;
        double total, mean; /* of its costliest kernel */
        uint32_t rows[2];   /* of the main kernels, and of the helpers */
    } Alike;
    KeyIndex group_keys = {0};
    VEC(Alike) groups = {0};
    VEC_EACH (index, *ranks) {
        VEC_EACH (total, job_digest(all->job, *index)->totals) {
            if (!is_listed(all, &all->job->ranks.items[*index], total))
                continue;
            Str key[] = {total_label(total), total->shapes, total->name};
            uint32_t at = key_index_add(&all->keys, key, sizeof key);
            if (at == all->named.count)
                VEC_PUSH(all->named, (struct NamedKernel){.group = key_index_add(&group_keys, key,
                                                                                 2 * sizeof *key)});
            if (group_keys.count > groups.count)
                VEC_PUSH(groups, (Alike){.type = key[0], .shapes = key[1], .rows = {NONE, NONE}});
            all->named.items[at].total += (double)total->total;
            all->named.items[at].count += total->count;
        }
    }
    VEC_EACH (named, all->named) {
        Alike *group = &VEC_AT(groups, named->group);
        group->mean = named->total > group->total ? named->total / named->count : group->mean;
        group->total = fmax(group->total, named->total);
    }
    VEC_EACH (named, all->named) {
        Alike *group = &VEC_AT(groups, named->group);
        bool helps = group->shapes && named->total / named->count * FAR_SHORTER < group->mean;
        if (group->rows[helps] == NONE)
            group->rows[helps] = add_row(all, group->type, group->shapes);
        named->row = group->rows[helps];
        all->rows.items[named->row].helps = helps;
    }
    key_index_free(&group_keys);
    VEC_FREE(groups);
}

/* NONE if it has none. */
static uint32_t row_of_kernel(const KernelRows *all, Str label, Str shapes, Str name)
{
    Str key[] = {label, shapes, name};
    uint32_t at = key_index_find(&all->keys, key, sizeof key);
    return at == NONE ? NONE : VEC_AT(all->named, at).row;
}

static void add_rank(KernelRows *all, uint32_t index)
{
    const Rank *rank = &all->job->ranks.items[index];
    double steps = 0;
    for (uint32_t step = 0; step < rank->digest->steps.count; step++)
        steps += is_chosen(all, rank, step) ? (double)job_step(all->job, rank, step)->weight : 0;
    VEC_EACH (total, rank->digest->totals) {
        if (!is_listed(all, rank, total))
            continue;
        KernelRow *row =
            &VEC_AT(all->rows, row_of_kernel(all, total_label(total), total->shapes, total->name));
        if (row->last_rank != index) {
            row->last_rank = index;
            row->ranks++;
            row->steps += steps;
        }
        if (total->max > row->max) {
            row->max = total->max;
            row->name = total->name;
            row->rank = index;
        }
        row->waits |= total->family == KERNEL_FUSED_COMM;
        row->count += total->count;
        row->total += total->total;
        math_add_total(&row->math, all->job, rank, total);
    }
}

void kernel_rows_begin(KernelRows *all, const Indices *ranks)
{
    make_rows(all, ranks);
    VEC_EACH (rank, *ranks)
        add_rank(all, *rank);
}

void kernel_rows_add_trace(KernelRows *all, uint32_t index, const DeviceTrace *trace)
{
    const Rank *rank = &all->job->ranks.items[index];
    const Profile *profile = trace->profile;
    uint32_t *row_of = NEW(uint32_t, profile->kernels.count);
    for (size_t i = 0; i < profile->kernels.count; i++) {
        const Kernel *kernel = &profile->kernels.items[i];
        row_of[i] = kernel->family == KERNEL_COLLECTIVE
                        ? NONE
                        : row_of_kernel(all, kernel_label(kernel), kernel->in.shapes, kernel->name);
    }
    VEC_EACH (op, trace->ops) {
        if (op->kind != OP_COMPUTE || row_of[op->info] == NONE || !is_chosen(all, rank, op->step))
            continue;
        const Kernel *kernel = op_kernel(trace, op);
        KernelRow *row = &VEC_AT(all->rows, row_of[op->info]);
        VEC_PUSH(row->durations, op_duration(op));
        row->bytes += kernel->bytes;
        row->timed += (double)op_duration(op);
        if (op_duration(op) > row->example_duration ||
            (op_duration(op) == row->example_duration && index < row->example_rank)) {
            row->example_duration = op_duration(op);
            row->example = *kernel;
            row->example_rank = index;
        }
    }
    free(row_of);
}

/* The least value that this share of them do not exceed. */
static int64_t percentile(KernelRow *row, size_t percent)
{
    size_t count = row->durations.count;
    return count ? select_nth(row->durations.items, count, (count * percent + 99) / 100 - 1)
                 : UNKNOWN;
}

void kernel_rows_finish(KernelRows *all)
{
    VEC_EACH (row, all->rows) {
        row->p50 = percentile(row, 50);
        row->p99 = percentile(row, 99);
        VEC_FREE(row->durations);
    }
    key_index_free(&all->keys);
    VEC_FREE(all->named);
}

Str kernel_limit(const Kernel *kernel, double *busy)
{
    Core core;
    Pipe pipe;
    *busy = (double)pipes_busiest(&kernel->pipes, kernel->engine, &core, &pipe);
    if (*busy > 0)
        return intern_format("%s %s", core_name(core), pipe_name(pipe));
    *busy = NAN;
    return 0;
}

Str kernel_row_describe(const Job *job, const KernelRow *row)
{
    Text text = {0};
    const Kernel *kernel = &row->example;
    text_addf(&text, "%s%s%s: p50 %s, p99 %s", str_text(row->type), row->shapes ? " " : "",
              str_text(row->shapes), duration_text(row->p50).text, duration_text(row->p99).text);
    double tflops = math_tflops(&row->math, (double)row->total);
    if (!isnan(tflops))
        text_addf(&text, ", %s TFLOP/s", real_text(tflops).text);
    if (row->bytes > 0)
        text_addf(&text, ", %s GB/s", real_text(row->bytes / row->timed).text);
    if (kernel->blocks)
        text_addf(&text, ", %d block%s", kernel->blocks, plural((size_t)kernel->blocks));
    if (kernel->engine != ENGINE_UNKNOWN)
        text_addf(&text, ", on %s", job_platform(job)->words.engines[kernel->engine]);
    double busy = 0;
    Str limit = kernel_limit(kernel, &busy);
    if (limit)
        text_addf(&text, "; its busiest pipe is %s, at %s", str_text(limit),
                  percent_text(busy).text);
    return text_finish(&text);
}
