#include "model/rank.h"

#include "base/memory.h"

static const struct {
    Content content;
    const char *name, *advice;
} contents[] = {
    {HAS_OPS, "device ops",
     "Op detail is missing: only the summary DB was found. Copy the rank's main DB beside it."},
    {HAS_COPIES, "memory copies", "Memory copies were not recorded: capture with the profiler."},
    {HAS_KERNEL_INFO, "kernel types and shapes",
     "Kernel types and shapes were not recorded: set profiler_level=Level1."},
    {HAS_SHAPE_STATE, "static or dynamic shape states",
     "Shape states were not recorded: set profiler_level=Level1, with a CANN of 2025 or later."},
    {HAS_COUNTERS, "pipe counters",
     "Pipe counters were not recorded: set profiler_level=Level1 and aic_metrics=PipeUtilization."},
    {HAS_COMM, "communication", "No communication was recorded: profile a multi-rank job."},
    {HAS_COMM_TASKS, "communication tasks",
     "Communication peers and sizes were not recorded: set profiler_level=Level1."},
    {HAS_RUNTIME_CALLS, "CANN calls", "CANN calls were not recorded: set profiler_level=Level1."},
    {HAS_FRAMEWORK, "PyTorch calls",
     "PyTorch calls were not recorded: add ProfilerActivity.CPU to activities."},
    {HAS_STACKS, "Python stacks", "Python stacks were not recorded: set with_stack=True."},
    {HAS_MODULES, "modules or MSTX ranges",
     "Modules and ranges were not recorded: set with_modules=True, or mstx=True."},
    {HAS_GC, "garbage collections",
     "Garbage collections were not recorded: set gc_detect_threshold=1."},
    {HAS_MEMORY, "memory records", "Memory use was not recorded: set profile_memory=True."},
    {HAS_CLOCK, "AI Core clock",
     "The AI Core clock was not recorded: capture with ProfilerActivity.NPU on an Atlas A2 or "
     "later."},
    {HAS_ENVIRONMENT, "environment",
     "The environment was not recorded: keep torch_npu's profiler_metadata.json with the DB."},
    {HAS_STEPS, "step markers",
     "Steps were not marked: give the profiler a schedule and call prof.step()."},
    {HAS_FRAMEWORK_SHAPES, "PyTorch shapes",
     "PyTorch shapes were not recorded: set record_shapes=True."},
};

static size_t first_of(uint32_t bits)
{
    size_t i = 0;
    while (i + 1 < COUNT_OF(contents) && !(bits & contents[i].content))
        i++;
    return i;
}

const char *content_advice(uint32_t missing)
{
    return contents[first_of(missing)].advice;
}

const char *content_name(Content content)
{
    return contents[first_of(content)].name;
}
