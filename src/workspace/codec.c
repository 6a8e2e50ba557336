#include "workspace/codec.h"

#include "base/id_map.h"

/* One walk over the data serves both directions, so the two cannot drift apart. */
typedef struct {
    Text *out;      /* when encoding */
    const char *in; /* when decoding */
    IdMap strings;  /* the writer's ids that were spelled out, to the reader's */
} Codec;

static void code_bytes(Codec *codec, void *bytes, size_t length)
{
    if (!length)
        return;
    if (codec->out) {
        text_add_bytes(codec->out, bytes, length);
    } else if (codec->in) {
        memcpy(bytes, codec->in, length);
        codec->in += length;
    }
}

/* The id itself has been coded with its struct; its text follows on first use. */
static void code_string(Codec *codec, Str *id)
{
    if (!*id)
        return;
    int64_t own = id_map_get(&codec->strings, *id);
    if (!is_known(own)) {
        if (codec->out) {
            own = *id;
            text_add_bytes(codec->out, str_text(*id), strlen(str_text(*id)) + 1);
        } else {
            own = intern(codec->in);
            codec->in += strlen(codec->in) + 1;
        }
        id_map_put(&codec->strings, *id, own);
    }
    if (!codec->out)
        *id = (Str)own;
}

#define CODE(codec, value) code_bytes((codec), &(value), sizeof(value))
#define CODE_COUNT(codec, vec)                                                                     \
    (CODE(codec, (vec).count),                                                                     \
     (void)((codec)->out ||                                                                        \
            ((vec).items = xrealloc(NULL, (vec).capacity = (vec).count, sizeof *(vec).items))))
#define CODE_VEC(codec, vec)                                                                       \
    (CODE_COUNT(codec, vec), code_bytes((codec), (vec).items, (vec).count * sizeof *(vec).items))

static void code_communication(Codec *codec, Communication *comm)
{
    CODE_VEC(codec, comm->groups);
    VEC_EACH (group, comm->groups) {
        code_string(codec, &group->name);
        code_string(codec, &group->members);
    }
    CODE_VEC(codec, comm->op_classes);
    VEC_EACH (op_class, comm->op_classes) {
        code_string(codec, &op_class->prefix);
        code_string(codec, &op_class->type);
        code_string(codec, &op_class->dtype);
    }
    CODE_VEC(codec, comm->ops);
    CODE_VEC(codec, comm->links);
}

static void code_digest(Codec *codec, Digest *digest)
{
    Identity *identity = &digest->identity;
    CODE(codec, *identity);
    Str *strings[] = {&identity->host,   &identity->host_id, &identity->chip,
                      &identity->schema, &identity->worker,  &identity->remarks};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        code_string(codec, strings[i]);
    CODE(codec, digest->origin);
    CODE(codec, digest->launch_pace);
    CODE(codec, digest->queued_idle);
    CODE(codec, digest->peak_megahertz);
    CODE_VEC(codec, digest->steps);
    code_communication(codec, &digest->comm);
    CODE_VEC(codec, digest->beats);
    CODE_VEC(codec, digest->pauses);
    VEC_EACH (pause, digest->pauses)
        code_string(codec, &pause->next);
    CODE_VEC(codec, digest->backward);
    CODE_VEC(codec, digest->expert_blocks);
    CODE_VEC(codec, digest->totals);
    VEC_EACH (total, digest->totals) {
        code_string(codec, &total->name);
        code_string(codec, &total->type);
        code_string(codec, &total->shapes);
    }
}

static void code_digests(Codec codec, Digests *digests)
{
    CODE_COUNT(&codec, *digests);
    VEC_EACH (digest, *digests)
        code_digest(&codec, digest);
    id_map_free(&codec.strings);
}

static void code_rank_findings(Codec codec, RankFindings *all)
{
    CODE_VEC(&codec, all->devices);
    CODE_VEC(&codec, all->memory_peaks);
    CODE_VEC(&codec, all->placed);
    CODE_VEC(&codec, all->host_index.zones);
    CODE(&codec, all->host_index.content);
    CODE_VEC(&codec, all->list);
    VEC_EACH (rank_finding, all->list) {
        code_string(&codec, &rank_finding->subject);
        code_string(&codec, &rank_finding->example);
        code_string(&codec, &rank_finding->line);
        code_string(&codec, &rank_finding->replacement);
    }
    id_map_free(&codec.strings);
}

void digests_encode(Digests *digests, Text *bytes)
{
    code_digests((Codec){.out = bytes}, digests);
}

void digests_decode(const char *bytes, Digests *digests)
{
    code_digests((Codec){.in = bytes}, digests);
}

void rank_findings_encode(RankFindings *rank_findings, Text *bytes)
{
    code_rank_findings((Codec){.out = bytes}, rank_findings);
}

void rank_findings_decode(const char *bytes, RankFindings *rank_findings)
{
    code_rank_findings((Codec){.in = bytes}, rank_findings);
}

void memory_peaks_encode(MemoryPeaks *peaks, Text *bytes)
{
    Codec codec = {.out = bytes};
    CODE_VEC(&codec, *peaks);
}

void memory_peaks_decode(const char *bytes, MemoryPeaks *peaks)
{
    Codec codec = {.in = bytes};
    CODE_VEC(&codec, *peaks);
}
