/* What the launches of one kernel at one shape share. */
#ifndef RANKSCOPE_MODEL_KERNEL_H
#define RANKSCOPE_MODEL_KERNEL_H

#include "base/intern.h"
#include "base/numbers.h"
#include "model/chip.h"

typedef enum {
    ENGINE_UNKNOWN,
    ENGINE_CUBE,
    ENGINE_VECTOR,
    ENGINE_MIX_CUBE,   /* blocks count cube cores */
    ENGINE_MIX_VECTOR, /* blocks count vector cores */
    ENGINE_CPU,
    ENGINE_OTHER,
    ENGINE_COUNT
} Engine;

typedef enum {
    KERNEL_PLAIN,
    KERNEL_MATMUL,
    KERNEL_EXPERT_MATMUL,
    KERNEL_ATTENTION,
    KERNEL_CONVOLUTION,
    KERNEL_OPTIMIZER,
    KERNEL_CONVERSION, /* of layout or dtype */
    KERNEL_COLLECTIVE, /* communication that runs on the compute cores */
    KERNEL_FUSED_COMM, /* computes, and waits for other ranks inside */
} KernelFamily;

/* Whether a chip's peak rate is for such kernels. */
static inline bool is_math_family(KernelFamily family)
{
    return family == KERNEL_MATMUL || family == KERNEL_EXPERT_MATMUL ||
           family == KERNEL_ATTENTION || family == KERNEL_CONVOLUTION;
}

/* What a kernel shows of the backward pass. Its matmuls are named as those of the forward pass. */
typedef enum {
    BACKWARD_NO_SIGN,
    BACKWARD_BY_NAME, /* it is in one, which may have begun earlier */
    BACKWARD_EXACT,   /* it is in one, whose first kernel has this sign too */
} BackwardSign;

typedef enum { SHAPE_UNKNOWN, SHAPE_STATIC, SHAPE_DYNAMIC } ShapeState;

typedef enum { CORE_CUBE, CORE_VECTOR, CORE_COUNT } Core;
typedef enum {
    PIPE_MAC,
    PIPE_VEC,
    PIPE_SCALAR,
    PIPE_MTE1,
    PIPE_MTE2,
    PIPE_MTE3,
    PIPE_FIXPIPE,
    PIPE_COUNT
} Pipe;

/* Each pipe's busy share of its core's cycles. All zero means not measured. */
typedef struct {
    float busy[CORE_COUNT][PIPE_COUNT];
} Pipes;

typedef struct {
    Str shapes; /* tensors joined by ';', dimensions by ',' */
    Str dtypes, formats;
    uint32_t tiled; /* a bit for each tensor that spreads a matrix over four dimensions */
} Tensors;

typedef struct {
    Str name, type;
    Tensors in, out;
    int32_t blocks, mix_blocks; /* 0 if unknown */
    uint8_t engine;             /* Engine */
    uint8_t family;             /* KernelFamily */
    uint8_t shape_state;        /* ShapeState */
    bool prebuilt;              /* shipped compiled for any shape */
    uint16_t precision;         /* Precision, of a math kernel */
    uint16_t backward;          /* BackwardSign */
    /* The rest does not tell kernels apart, and is the mean over the launches. */
    Pipes pipes;
    double flops; /* multiplications and additions; 0 if there is no formula for it */
    double bytes; /* read and written; 0 if unknown, or below DEPTH_HOST */
} Kernel;

enum { MAX_DIMENSIONS = 8 };

typedef struct {
    int64_t size[MAX_DIMENSIONS];
    size_t dimensions;
} Shape;

/* Its type, or its name where the type is unknown. */
static inline Str kernel_label(const Kernel *kernel)
{
    return kernel->type ? kernel->type : kernel->name;
}

/* The shape of tensor `index`; no dimensions if there is no such tensor. */
Shape shape_at(Str shapes, size_t index);
/* Whether any dimension of any tensor has this size. */
bool shapes_have_size(Str shapes, int64_t size);
/* The product of the dimensions from this one on; NAN without dimensions, or with an empty one. */
double shape_elements(Shape shape, size_t from);
/* The size that many places before the last; NAN if there is none. */
double shape_from_end(Shape shape, size_t places);
/* Item `index` of a list that is joined by ';', or 0. */
Str list_item(Str list, size_t index);

typedef struct {
    Shape query, key, value;
    size_t sequence; /* which of their dimensions that is */
    bool causal, backward;
} Attention;

/* NAN if the shapes do not fit together. */
double attention_flops(const Attention *attention);
/* A formula's result as Kernel.flops and Kernel.bytes hold it. */
double amount_or_zero(double amount);
/* The busiest pipe's share, and which it is; 0 if not measured. Where pipes tie, the math of the
 * engine's own core is the busiest. */
float pipes_busiest(const Pipes *pipes, Engine engine, Core *core, Pipe *pipe);

const char *core_name(Core core);
const char *pipe_name(Pipe pipe);
const char *pipe_purpose(Pipe pipe);

#endif
