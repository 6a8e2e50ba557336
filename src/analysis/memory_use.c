#include "analysis/memory_use.h"

#include "base/sort.h"

StepMemory *memory_by_step(const Trace *trace)
{
    StepMemory *steps = NEW(StepMemory, trace->steps.count);
    for (size_t i = 0; i < trace->steps.count; i++) {
        const Step *step = &trace->steps.items[i];
        StepMemory use = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
        bool whole = trace->steps.count == 1 && !known(step->id);
        size_t end = whole ? trace->memory.count : VEC_FIRST_FROM(trace->memory, time, step->end);
        for (size_t at = whole ? 0 : VEC_FIRST_FROM(trace->memory, time, step->start); at < end;
             at++) {
            const MemorySample *sample = &trace->memory.items[at];
            use.least = known(use.least) ? min64(use.least, sample->allocated) : sample->allocated;
            use.peak_time = sample->allocated > use.peak ? sample->time : use.peak_time;
            use.peak = max64(use.peak, sample->allocated);
            use.reserved = max64(use.reserved, sample->reserved);
            use.last = sample->allocated;
        }
        if (i && known(use.last) && known(steps[i - 1].last))
            use.growth = use.last - steps[i - 1].last;
        steps[i] = use;
    }
    return steps;
}
