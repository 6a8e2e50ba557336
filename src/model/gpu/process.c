#include "model/gpu/process.h"

GpuGroup *gpu_group(GpuProcess *process, Str id)
{
    uint32_t index = key_index_add(&process->group_ids, &id, sizeof id);
    if (index == process->groups.count)
        VEC_PUSH(process->groups, (GpuGroup){.id = id, .own_index = -1});
    return &process->groups.items[index];
}

uint32_t gpu_add_note(GpuProcess *process, CommNote note)
{
    VEC_PUSH(process->notes, note);
    return (uint32_t)process->notes.count - 1;
}

void gpu_process_free(GpuProcess *process)
{
    VEC_FREE(process->calls);
    VEC_FREE(process->runtime);
    VEC_FREE(process->ops);
    VEC_FREE(process->notes);
    VEC_FREE(process->groups);
    VEC_FREE(process->memory);
    key_index_free(&process->group_ids);
}
