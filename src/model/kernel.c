#include "model/kernel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

Shape shape_at(Str shapes, size_t index)
{
    Shape shape = {0};
    const char *at = str_text(shapes);
    for (; index; index--) {
        at = strchr(at, ';');
        if (!at)
            return shape;
        at++;
    }
    while (shape.dimensions < MAX_DIMENSIONS) {
        char *end = NULL;
        long long size = strtoll(at, &end, 10);
        if (end == at)
            break;
        shape.size[shape.dimensions++] = size;
        at = end + (*end == ',');
    }
    return shape;
}

double shape_elements(Shape shape, size_t from)
{
    double product = shape.dimensions ? 1 : (double)NAN;
    for (size_t i = from; i < shape.dimensions; i++)
        product *= shape.size[i] > 0 ? (double)shape.size[i] : (double)NAN;
    return product;
}

double shape_from_end(Shape shape, size_t places)
{
    return places < shape.dimensions ? (double)shape.size[shape.dimensions - 1 - places]
                                     : (double)NAN;
}

Str list_item(Str list, size_t index)
{
    const char *at = str_text(list);
    for (; index && *at; index--)
        at += strcspn(at, ";"), at += *at == ';';
    return intern_bytes(at, strcspn(at, ";"));
}

bool shapes_have_size(Str shapes, int64_t size)
{
    for (const char *at = str_text(shapes); *at; at += strspn(at, ",;")) {
        if (strtoll(at, NULL, 10) == size)
            return true;
        at += strcspn(at, ",;");
    }
    return false;
}

/* Forward there are two matmuls, one with the keys and one with the values. Backward there are
 * three and two, since the scores are computed again. A causal mask spares half of each. */
double attention_flops(const Attention *attention)
{
    Shape query = attention->query;
    Shape key = attention->key;
    size_t sequence = attention->sequence;
    if (query.dimensions != key.dimensions || sequence >= query.dimensions)
        return NAN;
    double with_keys = 2 * shape_elements(query, 0) * (double)key.size[sequence];
    double with_values = with_keys * shape_elements(attention->value, 0) / shape_elements(key, 0);
    double whole = attention->backward ? 3 * with_keys + 2 * with_values : with_keys + with_values;
    return attention->causal && query.size[sequence] == key.size[sequence] ? whole / 2 : whole;
}

double amount_or_zero(double amount)
{
    return amount > 0 && amount < 1e24 ? amount : 0;
}

float pipes_busiest(const Pipes *pipes, Engine engine, Core *core, Pipe *pipe)
{
    bool is_vector = engine == ENGINE_VECTOR || engine == ENGINE_MIX_VECTOR;
    *core = is_vector ? CORE_VECTOR : CORE_CUBE;
    *pipe = is_vector ? PIPE_VEC : PIPE_MAC;
    for (Core c = 0; c < CORE_COUNT; c++)
        for (Pipe p = 0; p < PIPE_COUNT; p++)
            /* A vector kernel does no matrix math, whatever its counters say. */
            if (pipes->busy[c][p] > pipes->busy[*core][*pipe] &&
                (engine != ENGINE_VECTOR || p != PIPE_MAC)) {
                *core = c;
                *pipe = p;
            }
    return pipes->busy[*core][*pipe];
}

const char *core_name(Core core)
{
    return core == CORE_CUBE ? "cube" : "vector";
}

const char *pipe_name(Pipe pipe)
{
    static const char *const names[] = {
        [PIPE_MAC] = "mac",   [PIPE_VEC] = "vec",   [PIPE_SCALAR] = "scalar",  [PIPE_MTE1] = "mte1",
        [PIPE_MTE2] = "mte2", [PIPE_MTE3] = "mte3", [PIPE_FIXPIPE] = "fixpipe"};
    return names[pipe];
}

const char *pipe_purpose(Pipe pipe)
{
    static const char *const purposes[] = {
        [PIPE_MAC] = "matrix math",    [PIPE_VEC] = "vector math", [PIPE_SCALAR] = "scalar work",
        [PIPE_MTE1] = "on-core moves", [PIPE_MTE2] = "loads",      [PIPE_MTE3] = "stores",
        [PIPE_FIXPIPE] = "cube output"};
    return purposes[pipe];
}
