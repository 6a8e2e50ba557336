#include "demo/program.h"

typedef struct {
    const SimOptions *options;
    Program program;
    bool first_stage, last_stage, output_layer;
    Call place; /* the phase, microbatch and layer that new calls belong to */
} Builder;

enum { FROM_PREVIOUS = -1, TO_PREVIOUS = -1, FROM_NEXT = 1, TO_NEXT = 1, CALL_KINDS = 4 };

int64_t sim_kernel_slot(const SimOptions *options, const Call *call, KernelId kernel)
{
    return ((int64_t)call->microbatch * (options->layers + 2) + call->layer + 1) * K_COUNT + kernel;
}

int64_t sim_kernel_slot_span(const SimOptions *options)
{
    return (int64_t)options->microbatches * (options->layers + 2) * K_COUNT;
}

static void add(Builder *builder, Call call)
{
    Program *program = &builder->program;
    call.phase = builder->place.phase;
    call.microbatch = builder->place.microbatch;
    call.layer = builder->place.layer;
    call.comm_index = program->comm_count;
    uint64_t ordinal = call.kind == CALL_KERNEL
                           ? (uint64_t)sim_kernel_slot(builder->options, &call, call.kernel)
                           : call.comm_index;
    call.identity = ordinal * CALL_KINDS + call.kind;
    program->comm_count += call.kind == CALL_COMM;
    program->op_count += call.kind != CALL_WAIT;
    VEC_PUSH(program->calls, call);
}

static void add_kernels(Builder *builder, KernelId first, KernelId last)
{
    for (KernelId id = first; id <= last; id++) {
        bool blemish = id == K_MASK || id == K_TRANSDATA || id == K_CAST;
        bool head = id == K_HEAD || id == K_HEAD_DGRAD || id == K_HEAD_WGRAD;
        if ((!blemish || builder->options->blemishes) && (!head || builder->output_layer))
            add(builder, (Call){.kind = CALL_KERNEL, .kernel = id});
    }
}

static void start_all_reduce(Builder *builder, Role role)
{
    if (sim_group_size(builder->options, role) > 1)
        add(builder, (Call){.kind = CALL_COMM, .role = role, .sends = true, .receives = true});
}

static void wait_for(Builder *builder, Role role)
{
    if (sim_group_size(builder->options, role) > 1)
        add(builder, (Call){.kind = CALL_WAIT, .role = role});
}

static void all_reduce(Builder *builder, Role role)
{
    start_all_reduce(builder, role);
    wait_for(builder, role);
}

static void transfer(Builder *builder, int direction, bool sends, bool receives)
{
    if (direction > 0 ? builder->last_stage : builder->first_stage)
        return;
    builder->place.phase = PHASE_NONE;
    add(builder, (Call){.kind = CALL_COMM,
                        .role = ROLE_PP,
                        .direction = direction,
                        .sends = sends,
                        .receives = receives});
    wait_for(builder, ROLE_PP);
}

static void send_to(Builder *builder, int direction)
{
    transfer(builder, direction, true, false);
}

static void receive_from(Builder *builder, int direction)
{
    transfer(builder, direction, false, true);
}

/* Unbatched, both ends move the activation before the gradient, or they would deadlock. */
static void exchange(Builder *builder, int direction)
{
    if (builder->options->batch_send_recv) {
        transfer(builder, direction, true, true);
        return;
    }
    bool upstream = direction > 0;
    transfer(builder, direction, upstream, !upstream);
    transfer(builder, direction, !upstream, upstream);
}

static void forward(Builder *builder, int microbatch)
{
    Call *place = &builder->place;
    *place = (Call){.phase = PHASE_FORWARD, .microbatch = microbatch, .layer = LAYER_EMBEDDING};
    if (builder->first_stage)
        add_kernels(builder, K_EMBED, K_EMBED);
    if (microbatch == 0)
        builder->program.early_call = builder->program.calls.count + 2;
    for (place->layer = 0; place->layer < builder->options->layers; place->layer++) {
        add_kernels(builder, K_ATTENTION_NORM, K_PROJECTION);
        all_reduce(builder, ROLE_TP);
        add_kernels(builder, K_ATTENTION_ADD, K_FC2);
        all_reduce(builder, ROLE_TP);
        add_kernels(builder, K_MLP_ADD, K_MLP_ADD);
    }
    if (builder->last_stage)
        add_kernels(builder, K_HEAD, K_LOSS);
}

static void backward(Builder *builder, int microbatch)
{
    const SimOptions *options = builder->options;
    Call *place = &builder->place;
    *place = (Call){.phase = PHASE_BACKWARD, .microbatch = microbatch, .layer = options->layers};
    if (builder->last_stage)
        add_kernels(builder, K_LOSS_GRAD, K_HEAD_WGRAD);
    for (place->layer = options->layers - 1; place->layer >= 0; place->layer--) {
        add_kernels(builder, K_FC2_DGRAD, K_FC1_WGRAD);
        all_reduce(builder, ROLE_TP);
        add_kernels(builder, K_MLP_NORM_GRAD, K_QKV_WGRAD);
        all_reduce(builder, ROLE_TP);
        add_kernels(builder, K_ATTENTION_NORM_GRAD, K_ATTENTION_ADD_GRAD);
        if (microbatch == options->microbatches - 1)
            start_all_reduce(builder, ROLE_DP); /* one gradient bucket per layer */
    }
    if (builder->first_stage)
        add_kernels(builder, K_EMBED_GRAD, K_EMBED_GRAD);
}

static void optimize(Builder *builder)
{
    Call *place = &builder->place;
    *place = (Call){.phase = PHASE_NONE};
    wait_for(builder, ROLE_DP);
    place->phase = PHASE_OPTIMIZER;
    builder->program.optimizer_call = builder->program.calls.count;
    for (place->layer = 0; place->layer < builder->options->layers; place->layer++)
        add_kernels(builder, K_GRAD_NORM, K_GRAD_NORM);
    all_reduce(builder, ROLE_MODEL);
    for (place->layer = 0; place->layer < builder->options->layers; place->layer++)
        add_kernels(builder, K_ADAM, K_ADAM);
}

Program sim_build_program(const SimOptions *options, int stage, bool output_layer)
{
    Builder builder = {.options = options,
                       .first_stage = stage == 0,
                       .last_stage = stage == options->pp - 1,
                       .output_layer = output_layer};
    int total = options->microbatches;
    int later_stages = options->pp - 1 - stage;
    int warm_up = later_stages < total ? later_stages : total;
    int steady = total - warm_up;

    add(&builder, (Call){.kind = CALL_COPY});
    for (int i = 0; i < warm_up; i++) {
        receive_from(&builder, FROM_PREVIOUS);
        forward(&builder, i);
        send_to(&builder, TO_NEXT);
    }
    if (steady > 0)
        receive_from(&builder, FROM_PREVIOUS);
    for (int i = 0; i < steady; i++) {
        forward(&builder, warm_up + i);
        exchange(&builder, TO_NEXT);
        backward(&builder, i);
        if (i < steady - 1)
            exchange(&builder, TO_PREVIOUS);
        else
            send_to(&builder, TO_PREVIOUS);
    }
    for (int i = steady; i < total; i++) {
        receive_from(&builder, FROM_NEXT);
        backward(&builder, i);
        send_to(&builder, TO_PREVIOUS);
    }
    optimize(&builder);
    return builder.program;
}
