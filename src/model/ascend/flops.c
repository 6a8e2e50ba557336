#include "model/ascend/flops.h"

#include "model/read/common_names.h"
#include "model/read/spelling.h"

#include <ctype.h>
#include <math.h>

/* A matrix of a batch. Tiled, it is spread over four dimensions: columns, rows, rows, columns. */
typedef struct {
    double rows, columns, batch;
} Matrix;

static Matrix matrix_at(const Tensors *tensors, size_t index)
{
    Shape shape = shape_at(tensors->shapes, index);
    Matrix matrix = {.rows = shape_from_end(shape, 1), .columns = shape_from_end(shape, 0)};
    if (tensors->tiled >> index & 1) {
        matrix.rows *= shape_from_end(shape, 2);
        matrix.columns *= shape_from_end(shape, 3);
    }
    matrix.batch = shape_elements(shape, 0) / (matrix.rows * matrix.columns);
    return matrix;
}

static double matrix_elements(Matrix matrix)
{
    return matrix.batch * matrix.rows * matrix.columns;
}

/* The shapes do not say which input is transposed, and quantised weights are packed. But each
 * element of the left input meets each column of the output once. */
static double matmul_flops(const Kernel *kernel)
{
    Matrix left = matrix_at(&kernel->in, 0);
    Matrix out = matrix_at(&kernel->out, 0);
    double flops = 2 * matrix_elements(left) * out.columns;
    if (kernel->family == KERNEL_FUSED_COMM) /* one of the two may be a shard */
        return fmax(flops, 2 * matrix_elements(out) * left.columns);
    if (kernel->family == KERNEL_EXPERT_MATMUL) /* unless each expert has tensors of its own */
        return shape_at(kernel->out.shapes, 1).dimensions < 2 ? flops : (double)NAN;
    bool fits = kernel->in.tiled || kernel->out.tiled || left.rows == out.rows ||
                left.columns == out.rows || left.batch * left.rows == out.rows;
    /* Nor can a right input that is not packed have other sizes. */
    Matrix right = matrix_at(&kernel->in, 1);
    double inner = left.rows == out.rows      ? left.columns
                   : left.columns == out.rows ? left.rows
                                              : left.columns;
    fits =
        fits && (kernel->in.tiled || kernel->out.tiled || strstr(str_text(kernel->type), "Quant") ||
                 right.rows * right.columns == inner * out.columns);
    return fits ? flops * fmax(1, out.batch / left.batch) : (double)NAN;
}

/* The softmax's statistics have the shape batch, heads, sequence, 8; or tokens, heads, 8 where
 * sequences of unknown lengths are packed. No dimensions if there are none. */
static Shape softmax_statistics(const Kernel *kernel, bool backward)
{
    enum { FIRST_OTHER_INPUT = 4, MOST_INPUTS = 12 };
    for (size_t i = FIRST_OTHER_INPUT; backward && i < MOST_INPUTS; i++)
        if (shape_at(kernel->in.shapes, i).dimensions > 2 &&
            shape_from_end(shape_at(kernel->in.shapes, i), 0) == 8)
            return shape_at(kernel->in.shapes, i);
    Shape first = shape_at(kernel->out.shapes, 0);
    return !backward && shape_from_end(first, 0) == 8 ? first : (Shape){0};
}

/* The profiler does not record the sparse mode. One square mask for the whole batch is causal. */
static bool has_causal_mask(const Kernel *kernel)
{
    enum { FIRST_OTHER_INPUT = 3, MOST_INPUTS = 8 };
    for (size_t i = FIRST_OTHER_INPUT; i < MOST_INPUTS; i++) {
        Shape mask = shape_at(kernel->in.shapes, i);
        double side = shape_from_end(mask, 0);
        bool is_like_query = list_item(kernel->in.shapes, i) == list_item(kernel->in.shapes, 0);
        if (shape_from_end(mask, 1) == side && shape_elements(mask, 0) == side * side && side > 1 &&
            !is_like_query)
            return true;
    }
    return false;
}

static double flash_attention_flops(const Kernel *kernel)
{
    Attention attention = {.query = shape_at(kernel->in.shapes, 0),
                           .key = shape_at(kernel->in.shapes, 1),
                           .value = shape_at(kernel->in.shapes, 2),
                           .causal = has_causal_mask(kernel),
                           .backward = ends_with(str_text(kernel->type), "Grad")};
    Shape statistics = softmax_statistics(kernel, attention.backward);
    const int64_t *size = attention.query.size;
    if (statistics.dimensions == 3 || attention.query.dimensions < 3)
        return NAN;
    /* The layouts are SBH and BSH, or BSND and BNSD. Without statistics the longer is taken. */
    size_t first = attention.query.dimensions - 3;
    attention.sequence = first + (statistics.dimensions == 4 ? size[first] != statistics.size[2]
                                                             : size[first + 1] > size[first]);
    return attention_flops(&attention);
}

/* The product of a feature map's dimensions, but for its channels. A format has a letter, and
 * perhaps a digit, for each dimension. */
static double positions_in(const Tensors *tensors, size_t index)
{
    Shape shape = shape_at(tensors->shapes, index);
    const char *format = str_text(list_item(tensors->formats, index));
    format += starts_with(format, "FORMAT_") ? strlen("FORMAT_") : 0;
    format = strchr(format, 'C') && *format == 'N' ? format : "NC";
    double positions = shape_elements(shape, 0);
    for (size_t dimension = 0; *format && dimension < shape.dimensions; format++) {
        positions /= *format == 'C' ? (double)shape.size[dimension] : 1;
        dimension += !isdigit((unsigned char)*format);
    }
    return positions;
}

/* Each weight meets each position of the convolution's output once. */
static double convolution_flops(const Kernel *kernel)
{
    const char *type = str_text(kernel->type);
    if (ends_with(type, "BackpropFilter"))
        return 2 * positions_in(&kernel->in, 2) *
               shape_elements(shape_at(kernel->out.shapes, 0), 0);
    double weights = shape_elements(shape_at(kernel->in.shapes, 1), 0);
    if (ends_with(type, "BackpropInput"))
        return 2 * positions_in(&kernel->in, 2) * weights;
    return 2 * positions_in(&kernel->out, 0) * weights;
}

enum { NO_FORMULA, MATMUL, FLASH_ATTENTION, CONVOLUTION };

static int formula_of(const Kernel *kernel)
{
    static const Spelling formulas[] = {{"GroupedMatmul", MATMUL},
                                        {"GroupedMatmulAdd", MATMUL},
                                        {"MatmulAllReduce", MATMUL},
                                        {"MatmulReduceScatter*", MATMUL},
                                        {"AllGatherMatmul*", MATMUL},
                                        {"FlashAttentionScore", FLASH_ATTENTION},
                                        {"FlashAttentionScoreGrad", FLASH_ATTENTION},
                                        {"Conv[23]D", CONVOLUTION},
                                        {"Conv[23]DV2", CONVOLUTION},
                                        {"Conv[23]DBackpropFilter", CONVOLUTION},
                                        {"Conv[23]DBackpropInput", CONVOLUTION},
                                        {NULL, NO_FORMULA}};
    if (!kernel->in.shapes || kernel->family == KERNEL_PLAIN)
        return NO_FORMULA;
    return kernel->family == KERNEL_MATMUL ? MATMUL : meaning_of(str_text(kernel->type), formulas);
}

bool ascend_has_formula(const Kernel *kernel)
{
    return formula_of(kernel) != NO_FORMULA;
}

/* NAN if the size of some dtype is unknown. */
static double tensor_bytes(const Tensors *tensors)
{
    enum { MOST_TENSORS = 32 };
    static const Spelling sizes[] = {{"*float", 4}, {"*bool", 1}, {"*double", 8}, {NULL, 0}};
    double bytes = 0;
    const char *at = str_text(tensors->shapes);
    for (size_t i = 0; at; i++, at = strchr(at, ';') ? strchr(at, ';') + 1 : NULL) {
        if (i == MOST_TENSORS)
            return NAN;
        double elements = shape_elements(shape_at(tensors->shapes, i), 0);
        const char *dtype = str_text(list_item(tensors->dtypes, i));
        int size = meaning_of(dtype, sizes) ? meaning_of(dtype, sizes) : dtype_bytes_of(dtype);
        bytes += isnan(elements) ? 0 : size ? elements * size : (double)NAN;
    }
    return bytes;
}

/* These read or write only a part of a tensor, or only its shape. */
static bool touches_a_part(const char *type)
{
    static const Spelling words[] = {{"Gather", true},    {"Scatter", true}, {"Index", true},
                                     {"Embedding", true}, {"Slice", true},   {"Strided", true},
                                     {"ViewCopy", true},  {"Like", true},    {"Cache", true},
                                     {"Infer", true},     {"Incre", true},   {"Paged", true},
                                     {NULL, false}};
    return meaning_within(type, words);
}

void ascend_measure_kernel(Kernel *kernel)
{
    int formula = formula_of(kernel);
    kernel->flops = amount_or_zero(formula == MATMUL            ? matmul_flops(kernel)
                                   : formula == FLASH_ATTENTION ? flash_attention_flops(kernel)
                                   : formula == CONVOLUTION     ? convolution_flops(kernel)
                                                                : 0);
    /* The first input of a backward convolution may be a list of sizes. */
    size_t typed = ends_with(str_text(kernel->type), "BackpropInput");
    if (kernel->flops > 0)
        kernel->precision =
            (uint16_t)classify_precision(str_text(list_item(kernel->in.dtypes, typed)));
    if (kernel->out.dtypes && !touches_a_part(str_text(kernel->type)))
        kernel->bytes = amount_or_zero(tensor_bytes(&kernel->in) + tensor_bytes(&kernel->out));
}

/* A cube core multiplies and adds 16x16x16 numbers of 16 bits in a cycle, or twice as many of 8.
 * msprof-analyze's operator_mfu takes the same peaks. */
ChipLimits ascend_chip(int32_t cube_cores, int32_t megahertz)
{
    double tflops = (double)max64(0, cube_cores) * (double)max64(0, megahertz) * 8192 / 1e6;
    return (ChipLimits){.peak_tflops = {[PRECISION_16] = tflops, [PRECISION_8] = 2 * tflops}};
}
