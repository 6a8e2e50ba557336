#include "model/digest.h"

#include "model/profile.h"

int64_t beat_time(const Digest *digest, const Beat *beat)
{
    if (beat->kind == BEAT_STEP_END)
        return digest->steps.items[beat->index].handover;
    if (beat->kind == BEAT_PAUSE)
        return digest->pauses.items[beat->index].end;
    const CommOp *op = &digest->comm.ops.items[beat->index];
    return beat->kind == BEAT_ISSUE ? op->ready : op->end;
}

int64_t beat_start(const Digest *digest, size_t beat)
{
    return beat ? beat_time(digest, &digest->beats.items[beat - 1]) : digest->origin;
}

size_t beat_from(const Digest *digest, int64_t time)
{
    size_t low = 0;
    for (size_t high = digest->beats.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (beat_time(digest, &digest->beats.items[middle]) < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void digests_free(Digests *digests)
{
    VEC_EACH (digest, *digests) {
        VEC_FREE(digest->steps);
        communication_free(&digest->comm);
        VEC_FREE(digest->beats);
        VEC_FREE(digest->pauses);
        VEC_FREE(digest->totals);
        VEC_FREE(digest->backward);
        VEC_FREE(digest->expert_blocks);
    }
    VEC_FREE(*digests);
}

Str total_family(const OpTotal *total)
{
    static const char *const families[] = {[KERNEL_MATMUL] = "matmul",
                                           [KERNEL_EXPERT_MATMUL] = "matmul",
                                           [KERNEL_ATTENTION] = "attention",
                                           [KERNEL_OPTIMIZER] = "optimizer",
                                           [KERNEL_CONVOLUTION] = "convolution",
                                           [KERNEL_CONVERSION] = "elementwise",
                                           [KERNEL_COLLECTIVE] = "communication",
                                           [KERNEL_FUSED_COMM] = "communication"};
    const char *label = str_text(total_label(total));
    if (total->kind != OP_COMPUTE)
        return intern(total->kind == OP_MEMCPY ? "copy" : "communication");
    if (total->family != KERNEL_PLAIN)
        return intern(families[total->family]);
    if (strcasestr(label, "conv") && !strcasestr(label, "convert"))
        return intern("convolution");
    return intern(strcasestr(label, "norm") || strcasestr(str_text(total->name), "norm")
                      ? "norm"
                      : "elementwise");
}
