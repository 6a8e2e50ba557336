#include "model/gpu/flops.h"

#include "model/gpu/names.h"
#include "model/read/common_names.h"
#include "model/read/spelling.h"

#include <math.h>

enum {
    NO_FORMULA,
    MATMUL,             /* m k, k n */
    LINEAR,             /* m k, n k */
    ATTENTION_BY_TOKEN, /* batch, sequence, heads, size */
    ATTENTION_BY_HEAD,  /* batch, heads, sequence, size */
    CONVOLUTION,
    CONVOLUTION_BACKWARD,
    AFTER_ONE = 1 << 8, /* a bias, an output or a gradient comes before those inputs */
};

static const Spelling formulas[] = {
    {"aten::mm", MATMUL},
    {"aten::bmm", MATMUL},
    {"aten::_int_mm", MATMUL},
    {"aten::_scaled_mm", MATMUL},
    {"aten::_grouped_mm", MATMUL},
    {"aten::_scaled_grouped_mm", MATMUL},
    {"aten::addmm", MATMUL | AFTER_ONE},
    {"aten::addmm_", MATMUL | AFTER_ONE},
    {"aten::_addmm_activation", MATMUL | AFTER_ONE},
    {"aten::baddbmm", MATMUL | AFTER_ONE},
    {"_C::cutlass_scaled_mm", MATMUL | AFTER_ONE},
    {"aiter::gemm_a16w16", LINEAR},
    {"aiter::gemm_a8w8*", LINEAR},
    {"aten::_flash_attention_forward", ATTENTION_BY_TOKEN},
    {"aten::_efficient_attention_forward", ATTENTION_BY_TOKEN},
    {"flash_attn::_flash_attn_forward", ATTENTION_BY_TOKEN},
    {"aten::_flash_attention_backward", ATTENTION_BY_TOKEN | AFTER_ONE},
    {"aten::_efficient_attention_backward", ATTENTION_BY_TOKEN | AFTER_ONE},
    {"flash_attn::_flash_attn_backward", ATTENTION_BY_TOKEN | AFTER_ONE},
    {"aten::_cudnn_attention_forward", ATTENTION_BY_HEAD},
    {"aten::_cudnn_attention_backward", ATTENTION_BY_HEAD | AFTER_ONE},
    {"aten::_scaled_dot_product_*_attention", ATTENTION_BY_HEAD},
    {"aten::_scaled_dot_product_*_attention_backward", ATTENTION_BY_HEAD | AFTER_ONE},
    {"aten::cudnn_convolution", CONVOLUTION},
    {"aten::miopen_convolution", CONVOLUTION},
    {"aten::convolution_backward", CONVOLUTION_BACKWARD},
    {NULL, NO_FORMULA}};

bool gpu_needs_arguments(const char *op)
{
    return strstr(op, "conv") || strstr(op, "_att");
}

static OpMath matmul_math(const GpuCall *call, size_t first, bool is_linear)
{
    Shape left = shape_at(call->shapes, first);
    Shape right = shape_at(call->shapes, first + 1);
    double inner = shape_from_end(left, 0);
    if (shape_from_end(right, !is_linear) != inner)
        return (OpMath){0};
    /* Where a grouped matmul splits the columns, each meets one matrix of the left input. */
    double rows = left.dimensions == 3 && right.dimensions == 2 && !is_linear
                      ? shape_from_end(left, 1)
                      : shape_elements(left, 0) / inner;
    double outputs = rows * shape_from_end(right, is_linear);
    const char *dtype = str_text(list_item(call->dtypes, first));
    return (OpMath){.flops = 2 * outputs * inner * (ends_with(dtype, "_x2") ? 2 : 1),
                    .bytes = (shape_elements(left, 0) + shape_elements(right, 0) + outputs) *
                             gpu_dtype_bytes(dtype)};
}

/* In every signature, the first flag or integer after the dropout's rate says so. */
static bool is_causal(Str arguments)
{
    const char *at = strchr(str_text(arguments), '.');
    while (at && (at = strchr(at, ';'))) {
        size_t length = strcspn(++at, ";");
        if (length && !memchr(at, '.', length))
            return *at != 'F' && *at != '0';
    }
    return false;
}

static double op_attention_flops(const GpuCall *call, size_t first, size_t sequence)
{
    Attention attention = {.query = shape_at(call->shapes, first),
                           .key = shape_at(call->shapes, first + 1),
                           .value = shape_at(call->shapes, first + 2),
                           .sequence = sequence,
                           .causal = is_causal(call->arguments),
                           .backward = first};
    /* Packed sequences, whose lengths are not recorded, have three dimensions or a list of ends. */
    bool is_packed = strstr(str_text(call->name), "_efficient_attention_") && sequence == 1 &&
                     shape_at(call->shapes, first ? 6 : 4).dimensions;
    return attention.query.dimensions == 4 && !is_packed ? attention_flops(&attention)
                                                         : (double)NAN;
}

/* Among the scalar inputs, the list of numbers with this index. */
static Shape list_in(Str arguments, size_t index)
{
    const char *at = strchr(str_text(arguments), '[');
    for (; at && index; index--)
        at = strchr(at + 1, '[');
    return shape_at(at ? intern(at + 1) : 0, 0);
}

/* Each weight meets each position of the output once. */
static double convolution_flops(const GpuCall *call)
{
    enum { PADDING, STRIDE, DILATION };
    Shape input = shape_at(call->shapes, 0);
    Shape weights = shape_at(call->shapes, 1);
    double positions = input.dimensions > 2 ? (double)input.size[0] : (double)NAN;
    for (size_t back = 0; back + 2 < input.dimensions; back++) {
        double padded = shape_from_end(input, back) +
                        2 * shape_from_end(list_in(call->arguments, PADDING), back);
        double reach = shape_from_end(list_in(call->arguments, DILATION), back) *
                           (shape_from_end(weights, back) - 1) +
                       1;
        positions *=
            floor((padded - reach) / shape_from_end(list_in(call->arguments, STRIDE), back)) + 1;
    }
    return 2 * positions * shape_elements(weights, 0);
}

/* Its last input says whether the gradients of the input and of the weights are wanted. */
static double convolution_backward_flops(const GpuCall *call)
{
    const char *arguments = str_text(call->arguments);
    const char *wanted = strrchr(arguments, '[');
    int gradients = !wanted ? 2 : starts_with(wanted, "[True") + !!strstr(wanted, " True,");
    Shape map =
        shape_at(call->shapes, strstr(arguments, ";True;") ? 1 : 0); /* if it is transposed */
    return 2 * gradients * (double)map.size[0] * shape_elements(map, 2) *
           shape_elements(shape_at(call->shapes, 2), 0);
}

OpMath gpu_op_math(const GpuCall *call)
{
    int formula = call->shapes ? meaning_of(str_text(call->name), formulas) : NO_FORMULA;
    size_t first = formula & AFTER_ONE ? 1 : 0;
    OpMath math = {0};
    switch (formula & ~AFTER_ONE) {
    case MATMUL: math = matmul_math(call, first, false); break;
    case LINEAR: math = matmul_math(call, first, true); break;
    case ATTENTION_BY_TOKEN: math.flops = op_attention_flops(call, first, 1); break;
    case ATTENTION_BY_HEAD: math.flops = op_attention_flops(call, first, 2); break;
    case CONVOLUTION: math.flops = convolution_flops(call); break;
    case CONVOLUTION_BACKWARD: math.flops = convolution_backward_flops(call); break;
    default: break;
    }
    return (OpMath){.flops = amount_or_zero(math.flops),
                    .bytes = amount_or_zero(math.bytes),
                    .dtype = list_item(call->dtypes, first)};
}

Precision gpu_precision(const char *kernel, const char *dtype)
{
    static const Spelling named[] = {
        {"tf32", PRECISION_TF32}, {"e4m3", PRECISION_8},           {"fp8", PRECISION_8},
        {"bf16", PRECISION_16},   {"fp16", PRECISION_16},          {"f16f16", PRECISION_16},
        {"hgemm", PRECISION_16},  {"h884", PRECISION_16},          {"h1688", PRECISION_16},
        {"h16816", PRECISION_16}, {"nvjet_ts", PRECISION_16},      {"nvjet_hs", PRECISION_16},
        {"sgemm", PRECISION_32},  {"f32f32_f32f32", PRECISION_32}, {"dgemm", PRECISION_64},
        {NULL, PRECISION_UNKNOWN}};
    Precision precision = classify_precision(dtype);
    if (precision == PRECISION_32 &&
        (strstr(kernel, "tf32") || strstr(kernel, "tensorop") || strstr(kernel, "nvjet")))
        return PRECISION_TF32;
    return precision ? precision : (Precision)meaning_within(kernel, named);
}
