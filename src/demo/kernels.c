#include "demo/kernels.h"

#include <math.h>
#include <stdio.h>

static const double MATMUL_FLOP_PER_NS = 200e3;
static const double ATTENTION_FLOP_PER_NS = 120e3;
static const double MEMORY_BYTES_PER_NS = 1100;
static const double KERNEL_OVERHEAD_NS = 2500;
enum { UNDERFILLED_BLOCKS = 20, LOCAL_EXPERTS = 2 };

#define OPERATOR(name, op_type, call, torch, ...)                                                  \
    static const Operator name = {.type = op_type, .acl_call = call, .torch_op = torch, __VA_ARGS__}
#define VECTOR(bytes) .engine = ENGINE_VECTOR, .work = (bytes)

OPERATOR(MATMUL, "MatMulV2", "aclnnMatmul", "aten::matmul", .engine = ENGINE_CUBE);
OPERATOR(GROUPED_MATMUL, "GroupedMatmul", "aclnnGroupedMatmulV4", "npu::npu_grouped_matmul",
         .engine = ENGINE_CUBE, .grouped = true);
OPERATOR(ATTENTION, "FlashAttentionScore", "aclnnFlashAttentionScore", "npu::npu_fusion_attention",
         .engine = ENGINE_MIXED, .work = 1);
OPERATOR(ATTENTION_GRAD, "FlashAttentionScoreGrad", "aclnnFlashAttentionScoreGrad",
         "npu::npu_fusion_attention_grad", .engine = ENGINE_MIXED, .work = 2.5);
OPERATOR(INDEX_PUT, "IndexPut", "aclnnIndexPutImpl", "aten::index_put_", .engine = ENGINE_CPU,
         .input_dtype = "INT64", .output_dtype = "INT64");
OPERATOR(GATHER, "GatherV2", "aclnnEmbedding", "aten::embedding", VECTOR(2),
         .sized_by_output = true);
OPERATOR(GATHER_GRAD, "EmbeddingDenseGrad", "aclnnEmbeddingDenseBackward",
         "aten::embedding_dense_backward", VECTOR(2));
OPERATOR(NORM, "RmsNorm", "aclnnRmsNorm", "npu::npu_rms_norm", VECTOR(5));
OPERATOR(NORM_GRAD, "RmsNormGrad", "aclnnRmsNormGrad", "npu::npu_rms_norm_backward", VECTOR(9));
OPERATOR(ROPE, "RotaryMul", "aclnnRotaryMul", "npu::npu_rotary_mul", VECTOR(10));
OPERATOR(ROPE_GRAD, "RotaryMulGrad", "aclnnRotaryMulGrad", "npu::npu_rotary_mul_backward",
         VECTOR(14));
OPERATOR(ADD, "Add", "aclnnAdd", "aten::add", VECTOR(6));
OPERATOR(GELU, "Gelu", "aclnnGelu", "aten::gelu", VECTOR(4));
OPERATOR(GELU_GRAD, "GeluGrad", "aclnnGeluBackward", "aten::gelu_backward", VECTOR(6));
OPERATOR(CAST, "Cast", "aclnnInplaceCopy", "aten::_to_copy", VECTOR(6), .output_dtype = "FLOAT");
OPERATOR(TRANSDATA, "TransData", "aclnnNpuFormatCast", "npu::npu_format_cast", VECTOR(12),
         .output_format = "FRACTAL_NZ");
OPERATOR(LOSS, "CrossEntropyLoss", "aclnnCrossEntropyLoss", "aten::cross_entropy_loss", VECTOR(6),
         .output_dtype = "FLOAT");
OPERATOR(LOSS_GRAD, "CrossEntropyLossGrad", "aclnnCrossEntropyLossGrad",
         "npu::npu_cross_entropy_loss_backward", VECTOR(6));
OPERATOR(GRAD_NORM, "LpNormV2", "aclnnNorm", "aten::linalg_vector_norm", VECTOR(2),
         .output_dtype = "FLOAT");
OPERATOR(ADAM, "ApplyAdamWV2", "aclnnApplyAdamWV2", "npu::npu_apply_adam_w", VECTOR(28),
         .input_dtype = "FLOAT", .output_dtype = "FLOAT");

#define COLUMN "ColumnParallelLinear"
#define ROW "RowParallelLinear"
#define LINEAR_GRAD "MatmulBackward0", NULL

/* The letters are those of dimension(). */
static const KernelSpec SPECS[K_COUNT] = {
    [K_EMBED] = {&GATHER, "e,h;s", "s,h", "VocabParallelEmbedding",
                 "model/embedding.py(58): forward", K_NONE},
    [K_ATTENTION_NORM] = {&NORM, "s,h;h", "s,h", "RMSNorm", "model/norm.py(31): forward", K_NONE},
    [K_QKV] = {&MATMUL, "s,h;q,h", "s,q", COLUMN, "model/attention.py(112): forward", K_NONE},
    [K_ROPE] = {&ROPE, "s,l;s,d;s,d", "s,l", "RotaryEmbedding", "model/rotary.py(44): forward",
                K_NONE},
    [K_MASK] = {&INDEX_PUT, "s;d;d", "s", NULL, "model/attention.py(87): reset_position_ids",
                K_NONE},
    [K_ATTENTION] = {&ATTENTION, "s,1,l;s,1,l;s,1,l;m,m", "s,1,l", "FlashAttention",
                     "model/attention.py(131): forward", K_NONE},
    [K_TRANSDATA] = {&TRANSDATA, "s,l", "s,l", NULL, "model/attention.py(138): forward", K_NONE},
    [K_PROJECTION] = {&MATMUL, "s,l;h,l", "s,h", ROW, "model/attention.py(140): forward", K_NONE},
    [K_ATTENTION_ADD] = {&ADD, "s,h;s,h", "s,h", NULL, "model/layer.py(66): add_residual", K_NONE},
    [K_MLP_NORM] = {&NORM, "s,h;h", "s,h", "RMSNorm", "model/norm.py(31): forward", K_NONE},
    [K_FC1] = {&MATMUL, "s,h;f,h", "s,f", COLUMN, "model/mlp.py(49): forward", K_NONE},
    [K_CAST] = {&CAST, "s,f", "s,f", NULL, "model/mlp.py(51): forward", K_NONE},
    [K_GELU] = {&GELU, "s,f", "s,f", "GELU", "model/mlp.py(52): forward", K_NONE},
    [K_FC2] = {&MATMUL, "s,f;h,f", "s,h", ROW, "model/mlp.py(54): forward", K_NONE},
    [K_MLP_ADD] = {&ADD, "s,h;s,h", "s,h", NULL, "model/layer.py(66): add_residual", K_NONE},
    [K_HEAD] = {&MATMUL, "s,h;v,h", "s,v", "OutputLayer", "model/head.py(27): forward", K_NONE},
    [K_LOSS] = {&LOSS, "s,v;s", "s", "CrossEntropyLoss", "model/head.py(63): forward", K_NONE},
    [K_LOSS_GRAD] = {&LOSS_GRAD, "s,v;s", "s,v", "CrossEntropyLossBackward0", NULL, K_LOSS},
    [K_HEAD_DGRAD] = {&MATMUL, "s,v;v,h", "s,h", LINEAR_GRAD, K_HEAD},
    [K_HEAD_WGRAD] = {&MATMUL, "s,v;s,h", "v,h", LINEAR_GRAD, K_HEAD},
    [K_FC2_DGRAD] = {&MATMUL, "s,h;h,f", "s,f", LINEAR_GRAD, K_FC2},
    [K_FC2_WGRAD] = {&MATMUL, "s,h;s,f", "h,f", LINEAR_GRAD, K_FC2},
    [K_GELU_GRAD] = {&GELU_GRAD, "s,f;s,f", "s,f", "GeluBackward0", NULL, K_GELU},
    [K_FC1_DGRAD] = {&MATMUL, "s,f;f,h", "s,h", LINEAR_GRAD, K_FC1},
    [K_FC1_WGRAD] = {&MATMUL, "s,f;s,h", "f,h", LINEAR_GRAD, K_FC1},
    [K_MLP_NORM_GRAD] = {&NORM_GRAD, "s,h;s,h;h", "s,h;h", "NpuRmsNormBackward0", NULL, K_MLP_NORM},
    [K_MLP_ADD_GRAD] = {&ADD, "s,h;s,h", "s,h", "AddBackward0", NULL, K_MLP_ADD},
    [K_PROJECTION_DGRAD] = {&MATMUL, "s,h;h,l", "s,l", LINEAR_GRAD, K_PROJECTION},
    [K_PROJECTION_WGRAD] = {&MATMUL, "s,h;s,l", "h,l", LINEAR_GRAD, K_PROJECTION},
    [K_ATTENTION_GRAD] = {&ATTENTION_GRAD, "s,1,l;s,1,l;s,1,l;s,1,l;m,m", "s,1,l;s,1,l;s,1,l",
                          "NpuFusionAttentionBackward0", NULL, K_ATTENTION},
    [K_ROPE_GRAD] = {&ROPE_GRAD, "s,l;s,d;s,d", "s,l", "NpuRotaryMulBackward0", NULL, K_ROPE},
    [K_QKV_DGRAD] = {&MATMUL, "s,q;q,h", "s,h", LINEAR_GRAD, K_QKV},
    [K_QKV_WGRAD] = {&MATMUL, "s,q;s,h", "q,h", LINEAR_GRAD, K_QKV},
    [K_ATTENTION_NORM_GRAD] = {&NORM_GRAD, "s,h;s,h;h", "s,h;h", "NpuRmsNormBackward0", NULL,
                               K_ATTENTION_NORM},
    [K_ATTENTION_ADD_GRAD] = {&ADD, "s,h;s,h", "s,h", "AddBackward0", NULL, K_ATTENTION_ADD},
    [K_EMBED_GRAD] = {&GATHER_GRAD, "s,h;s", "e,h", "EmbeddingBackward0", NULL, K_EMBED},
    [K_GRAD_NORM] = {&GRAD_NORM, "p", "1", NULL, "training/optimizer.py(74): clip_grad_norm",
                     K_NONE},
    [K_ADAM] = {&ADAM, "p;p;p;p", "p", NULL, "training/optimizer.py(118): adamw", K_NONE},
};

#define EXPERT_GRAD "GroupedMatmulBackward0", NULL

/* What takes the place of the MLP in a mixture of experts. */
static const KernelSpec EXPERT_SPECS[K_COUNT] = {
    [K_FC1] = {&GROUPED_MATMUL, "t,h;g,h,x", "t,x", "GroupedLinear",
               "model/experts.py(71): forward", K_NONE},
    [K_CAST] = {&CAST, "t,x", "t,x", NULL, "model/experts.py(73): forward", K_NONE},
    [K_GELU] = {&GELU, "t,x", "t,x", "GELU", "model/experts.py(74): forward", K_NONE},
    [K_FC2] = {&GROUPED_MATMUL, "t,x;g,x,h", "t,h", "GroupedLinear",
               "model/experts.py(76): forward", K_NONE},
    [K_FC2_DGRAD] = {&GROUPED_MATMUL, "t,h;g,h,x", "t,x", EXPERT_GRAD, K_FC2},
    [K_FC2_WGRAD] = {&GROUPED_MATMUL, "t,x;t,h", "g,x,h", EXPERT_GRAD, K_FC2},
    [K_GELU_GRAD] = {&GELU_GRAD, "t,x;t,x", "t,x", "GeluBackward0", NULL, K_GELU},
    [K_FC1_DGRAD] = {&GROUPED_MATMUL, "t,x;g,x,h", "t,h", EXPERT_GRAD, K_FC1},
    [K_FC1_WGRAD] = {&GROUPED_MATMUL, "t,h;t,x", "g,h,x", EXPERT_GRAD, K_FC1},
};

int64_t sim_expert_parameters(const ModelSize *size)
{
    return size->routed_tokens ? 8 * size->hidden * size->shard : 0;
}

int64_t sim_layer_parameters(const ModelSize *size)
{
    return 12 * size->hidden * size->shard;
}

static int64_t dimension(char letter, const ModelSize *size)
{
    switch (letter) {
    case 's': return size->sequence;
    case 'h': return size->hidden;
    case 'l': return size->shard;
    case 'q': return 3 * size->shard; /* query, key and value */
    case 'f': return 4 * size->shard; /* feed-forward */
    case 't': return size->routed_tokens;
    case 'g': return LOCAL_EXPERTS;
    case 'x': return 4 * size->shard / LOCAL_EXPERTS; /* one expert's feed-forward */
    case 'v': return size->vocabulary;
    case 'p': return sim_layer_parameters(size);
    case 'd': return 128;  /* one attention head */
    case 'm': return 2048; /* the compressed causal mask */
    case 'e': return 8192; /* embedding rows */
    default: return 1;
    }
}

enum { MAX_TENSORS = 5 };

/* Spells out a pattern and counts the elements of each tensor. Returns the number of tensors. */
static int expand_shapes(const char *pattern, const ModelSize *size, char text[SHAPES_SIZE],
                         double elements[MAX_TENSORS])
{
    int tensor = 0;
    size_t length = 0;
    elements[0] = 1;
    for (const char *letter = pattern;; letter += 2) {
        int64_t extent = dimension(*letter, size);
        elements[tensor] *= (double)extent;
        length += (size_t)snprintf(text + length, SHAPES_SIZE - length, "%lld%.1s",
                                   (long long)extent, letter + 1);
        if (!letter[1])
            return tensor + 1;
        if (letter[1] == ';')
            elements[++tensor] = 1;
    }
}

static SimKernel size_kernel(const KernelSpec *spec, const ModelSize *size)
{
    const Operator *op = spec->op;
    double in[MAX_TENSORS] = {0};
    double out[MAX_TENSORS] = {0};
    SimKernel kernel = {.spec = spec, .blocks = CUBE_CORES, .duration_ns = KERNEL_OVERHEAD_NS};
    kernel.input_count = expand_shapes(spec->inputs, size, kernel.inputs, in);
    kernel.output_count = expand_shapes(spec->outputs, size, kernel.outputs, out);
    kernel.output_bytes = (int64_t)out[0] * (op->output_dtype ? 4 : BF16_BYTES);
    switch (op->engine) {
    case ENGINE_CUBE: /* MK * KN * MN is the square of MKN, whichever operand is transposed */
        kernel.duration_ns += 2 * sqrt(in[0] * in[1] * out[0] / (op->grouped ? LOCAL_EXPERTS : 1)) /
                              MATMUL_FLOP_PER_NS;
        break;
    case ENGINE_MIXED: /* two matmuls, halved by the causal mask */
        kernel.duration_ns += op->work * 2 * in[0] * (double)size->sequence / ATTENTION_FLOP_PER_NS;
        break;
    case ENGINE_VECTOR:
        kernel.duration_ns += op->work * (op->sized_by_output ? out : in)[0] / MEMORY_BYTES_PER_NS;
        kernel.blocks = VECTOR_CORES;
        break;
    case ENGINE_CPU: kernel.blocks = 0; break;
    }
    return kernel;
}

void sim_size_kernels(SimKernel kernels[K_COUNT], const ModelSize *size, bool blemishes)
{
    for (int id = K_NONE + 1; id < K_COUNT; id++) {
        bool expert = size->routed_tokens && EXPERT_SPECS[id].op;
        kernels[id] = size_kernel(expert ? &EXPERT_SPECS[id] : &SPECS[id], size);
    }
    if (blemishes) {
        kernels[K_FC2].blocks = UNDERFILLED_BLOCKS;
        kernels[K_FC2].duration_ns *= (double)CUBE_CORES / UNDERFILLED_BLOCKS;
    }
}
