#include "analysis/rank/memory_use.h"

#include "base/sort.h"

StepMemory *memory_by_step(const DeviceTrace *trace)
{
    StepMemory *steps = NEW(StepMemory, trace->steps.count);
    for (size_t i = 0; i < trace->steps.count; i++) {
        const Step *step = &trace->steps.items[i];
        StepMemory use = {.min = UNKNOWN,
                          .peak = UNKNOWN,
                          .last = UNKNOWN,
                          .reserved = UNKNOWN,
                          .peak_time = UNKNOWN,
                          .growth = UNKNOWN};
        bool whole = trace->steps.count == 1 && !is_known(step->id);
        size_t end = whole ? trace->memory.count : VEC_FIRST_FROM(trace->memory, time, step->end);
        for (size_t at = whole ? 0 : VEC_FIRST_FROM(trace->memory, time, step->start); at < end;
             at++) {
            const MemorySample *sample = &trace->memory.items[at];
            use.min = is_known(use.min) ? min64(use.min, sample->allocated) : sample->allocated;
            use.peak_time = sample->allocated > use.peak ? sample->time : use.peak_time;
            use.peak = max64(use.peak, sample->allocated);
            use.reserved = max64(use.reserved, sample->reserved);
            use.last = sample->allocated;
        }
        if (i && is_known(use.last) && is_known(steps[i - 1].last))
            use.growth = use.last - steps[i - 1].last;
        steps[i] = use;
    }
    return steps;
}

MemoryPeaks memory_peaks_find(const Profile *profile)
{
    MemoryPeaks peaks = {0};
    bool has_any = false;
    for (const DeviceTrace *trace = profile_trace(profile, 0); trace;
         trace = profile_trace(profile, trace->index + 1)) {
        StepMemory *steps = memory_by_step(trace);
        for (size_t i = 0; i < trace->steps.count; i++)
            VEC_PUSH(peaks, steps[i].peak);
        has_any |= trace->memory.count > 0;
        free(steps);
    }
    if (!has_any)
        VEC_FREE(peaks);
    return peaks;
}

MemoryPeak memory_peak(const DeviceTrace *trace, const Selection *steps)
{
    MemoryPeak peak = {.bytes = UNKNOWN, .step = NONE};
    StepMemory *uses = memory_by_step(trace);
    for (uint32_t step = 0; step < trace->steps.count; step++)
        if (selection_has(steps, trace->steps.items[step].id) && uses[step].peak > peak.bytes)
            peak = (MemoryPeak){.bytes = uses[step].peak, .step = step};
    int64_t time = peak.step == NONE ? UNKNOWN : uses[peak.step].peak_time;
    free(uses);
    KeyIndex ops = {0};
    VEC_EACH (block, trace->allocations) {
        if (block->start > time || (is_known(block->end) && block->end <= time))
            continue;
        uint32_t index = key_index_add(&ops, &block->op, sizeof block->op);
        if (index == peak.holders.count)
            VEC_PUSH(peak.holders, (MemoryHolder){.op = block->op});
        MemoryHolder *holder = &peak.holders.items[index];
        holder->blocks++;
        holder->bytes += block->bytes;
        holder->never_released += is_known(block->end) ? 0 : block->bytes;
    }
    key_index_free(&ops);
    return peak;
}
