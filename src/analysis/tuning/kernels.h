/* Kernels by type and shapes. Sums come from the digests of all chosen ranks; percentiles, cores
 * and bytes from the traces of a few. */
#ifndef RANKSCOPE_ANALYSIS_TUNING_KERNELS_H
#define RANKSCOPE_ANALYSIS_TUNING_KERNELS_H

#include "analysis/job/compare.h"
#include "analysis/tuning/utilisation.h"
#include "base/key_index.h"

typedef struct {
    Str type, shapes;
    Str name;           /* of its kernel with the longest launch */
    uint32_t rank;      /* that has that launch */
    bool helps;         /* they are small kernels beside the main ones of this type and shapes */
    bool waits;         /* for other ranks, inside */
    int64_t ranks;      /* that run it */
    uint32_t last_rank; /* of those */
    double steps;       /* of those ranks */
    int64_t count, total, max; /* over all of them */
    MathSum math;
    /* From traces. */
    VEC(int64_t) durations;
    int64_t p50, p99;    /* UNKNOWN if no such launch was read */
    double bytes, timed; /* of the launches whose bytes are known, and their time */
    Kernel example;      /* the kernel of the longest launch read */
    int64_t example_duration;
    uint32_t example_rank;
} KernelRow;

typedef struct {
    const Job *job;
    const Selection *steps; /* NULL or empty for the counted steps */
    VEC(KernelRow) rows;
    KeyIndex keys; /* private, as is `named` */
    VEC(struct NamedKernel) named;
} KernelRows;

/* Makes the rows, with the sums of these ranks. */
void kernel_rows_begin(KernelRows *all, const Indices *ranks);
/* For one of them, read to DEPTH_COUNTERS. */
void kernel_rows_add_trace(KernelRows *all, uint32_t rank, const DeviceTrace *trace);
/* Works out the percentiles. Only the rows are left, for the caller to free. */
void kernel_rows_finish(KernelRows *all);

/* Such as "cube mac" for the busiest pipe, and its busy share; 0 without counters. */
Str kernel_limit(const Kernel *kernel, double *busy);
/* "p50 1.2 ms, p99 1.3 ms, 200 TFLOP/s, on 20 blocks ..." */
Str kernel_row_describe(const Job *job, const KernelRow *row);

#endif
