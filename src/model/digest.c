#include "model/digest.h"

int64_t beat_time(const Digest *digest, const Beat *beat)
{
    if (beat->kind == BEAT_STEP_END)
        return digest->steps.items[beat->index].turn;
    const CommOp *op = &digest->comm.ops.items[beat->index];
    return beat->kind == BEAT_ISSUE ? op->ready : op->end;
}

void digests_free(Digests *digests)
{
    VEC_EACH (digest, *digests) {
        VEC_FREE(digest->steps);
        communication_free(&digest->comm);
        VEC_FREE(digest->beats);
        VEC_FREE(digest->totals);
    }
    VEC_FREE(*digests);
}
