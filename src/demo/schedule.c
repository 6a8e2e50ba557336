/* Pipeline schedules: the order of a stage's passes, and the transfers between them. */
#include "demo/passes.h"

enum { PREVIOUS = -1, NEXT = 1 };

/* One op with the legs that carry anything, and the wait for it. */
static void transfer(SimBuilder *builder, const SimLeg *legs, size_t count)
{
    Call call = {.kind = CALL_COMM, .role = ROLE_PP, .payload = PAYLOAD_ACTIVATIONS};
    for (const SimLeg *leg = legs; leg < legs + count; leg++)
        if (leg->sent != NO_MICROBATCH || leg->received != NO_MICROBATCH)
            call.legs[call.leg_count++] = *leg;
    if (!call.leg_count)
        return;
    call.comm = builder->options->batch_send_recv  ? COMM_BATCH
                : call.legs->sent == NO_MICROBATCH ? COMM_RECEIVE
                                                   : COMM_SEND;
    builder->place.phase = PHASE_NONE;
    sim_add_call(builder, call);
    sim_add_wait(builder, ROLE_PP);
}

/* Without chunks the stages form a line, whose ends have one neighbour. */
static void transfer_with(SimBuilder *builder, int direction, int sent, int received)
{
    int peer = builder->stage + direction;
    if (builder->options->chunks > 1 || (peer >= 0 && peer < builder->options->pp))
        transfer(builder, &(SimLeg){.direction = direction, .sent = sent, .received = received}, 1);
}

static void send_to(SimBuilder *builder, int direction, int microbatch)
{
    transfer_with(builder, direction, microbatch, NO_MICROBATCH);
}

static void receive_from(SimBuilder *builder, int direction, int microbatch)
{
    transfer_with(builder, direction, NO_MICROBATCH, microbatch);
}

/* Unbatched, both ends move the activation before the gradient, or they would deadlock. */
static void exchange(SimBuilder *builder, int direction, int sent, int received)
{
    if (builder->options->batch_send_recv) {
        transfer_with(builder, direction, sent, received);
    } else if (direction == NEXT) {
        send_to(builder, direction, sent);
        receive_from(builder, direction, received);
    } else {
        receive_from(builder, direction, received);
        send_to(builder, direction, sent);
    }
}

static void run_forwards(SimBuilder *builder, int count)
{
    for (int i = 0; i < count; i++) {
        receive_from(builder, PREVIOUS, i);
        sim_add_forward(builder, (SimPass){.microbatch = i});
        send_to(builder, NEXT, i);
    }
}

/* GPipe is the same with every forward pass in the warm-up. */
static void run_1f1b(SimBuilder *builder)
{
    int total = builder->options->microbatches;
    int later_stages = builder->options->pp - 1 - builder->stage;
    int warm_up = later_stages < total && !builder->options->gpipe ? later_stages : total;
    int steady = total - warm_up;

    run_forwards(builder, warm_up);
    if (steady > 0)
        receive_from(builder, PREVIOUS, warm_up);
    for (int i = 0; i < steady; i++) {
        sim_add_forward(builder, (SimPass){.microbatch = warm_up + i});
        exchange(builder, NEXT, warm_up + i, i);
        sim_add_backward(builder, (SimPass){.microbatch = i});
        if (i < steady - 1)
            exchange(builder, PREVIOUS, i, warm_up + i + 1);
        else
            send_to(builder, PREVIOUS, i);
    }
    for (int i = steady; i < total; i++) {
        receive_from(builder, NEXT, i);
        sim_add_backward(builder, (SimPass){.microbatch = i});
        send_to(builder, PREVIOUS, i);
    }
}

/* Megatron's interleaved schedule, as ticks. In a tick a stage runs at most one forward and one
 * backward pass, and hands each result to the neighbour that needs it in the next tick. The stages
 * form a ring, since the last one feeds the first one's next chunk. */

/* The forward passes that a stage runs before its first tick with a backward pass. */
static int interleaved_warm_up(const SimOptions *options, int stage)
{
    return 2 * (options->pp - 1 - stage) + (options->chunks - 1) * options->pp;
}

/* `flow` is NEXT for the forward pass and PREVIOUS for the backward one. Micro-batches go through
 * all chunks in sets of pp. */
static SimPass pass_at(const SimOptions *options, int stage, int tick, int flow)
{
    int index = tick - stage - (flow == NEXT ? 0 : interleaved_warm_up(options, stage));
    if (index < 0 || index >= options->microbatches * options->chunks)
        return (SimPass){.microbatch = NO_MICROBATCH};
    int set = index / options->pp;
    int chunk = set % options->chunks;
    return (SimPass){.microbatch = set / options->chunks * options->pp + index % options->pp,
                     .chunk = flow == NEXT ? chunk : options->chunks - 1 - chunk};
}

/* The micro-batch that a stage hands on after a tick. Nothing leaves either end of the model. */
static int handed_on(const SimOptions *options, int stage, int tick, int flow)
{
    stage = (stage + options->pp) % options->pp;
    SimPass pass = pass_at(options, stage, tick, flow);
    int destination = pass.chunk * options->pp + stage + flow;
    bool inside = destination >= 0 && destination < options->chunks * options->pp;
    return inside ? pass.microbatch : NO_MICROBATCH;
}

static SimLeg leg_at(const SimBuilder *builder, int tick, int direction)
{
    const SimOptions *options = builder->options;
    return (SimLeg){.direction = direction,
                    .sent = handed_on(options, builder->stage, tick, direction),
                    .received = handed_on(options, builder->stage + direction, tick, -direction)};
}

/* Even stages send first and odd ones receive first, or the ring would deadlock. */
static void shift(SimBuilder *builder, const SimLeg *to, const SimLeg *from)
{
    bool sends_first = builder->stage % 2 == 0;
    if (sends_first)
        send_to(builder, to->direction, to->sent);
    receive_from(builder, from->direction, from->received);
    if (!sends_first)
        send_to(builder, to->direction, to->sent);
}

static void run_interleaved(SimBuilder *builder)
{
    const SimOptions *options = builder->options;
    int ticks = options->microbatches * options->chunks + interleaved_warm_up(options, 0);
    for (int tick = 0; tick < ticks; tick++) {
        SimPass forward = pass_at(options, builder->stage, tick, NEXT);
        SimPass backward = pass_at(options, builder->stage, tick, PREVIOUS);
        if (forward.microbatch != NO_MICROBATCH)
            sim_add_forward(builder, forward);
        if (backward.microbatch != NO_MICROBATCH)
            sim_add_backward(builder, backward);
        const SimLeg legs[] = {leg_at(builder, tick, PREVIOUS), leg_at(builder, tick, NEXT)};
        if (options->batch_send_recv) {
            transfer(builder, legs, COUNT_OF(legs));
        } else {
            shift(builder, &legs[1], &legs[0]);
            shift(builder, &legs[0], &legs[1]);
        }
    }
}

Program sim_build_program(const SimOptions *options, int rank, bool output_layer)
{
    SimBuilder builder = {.options = options,
                          .stage = sim_group_index(options, ROLE_PP, rank),
                          .odd_in_ring = sim_group_index(options, ROLE_CP, rank) % 2,
                          .output_layer = output_layer};
    sim_add_call(&builder, (Call){.kind = CALL_COPY});
    if (options->serving)
        run_forwards(&builder, options->microbatches);
    else if (options->chunks > 1)
        run_interleaved(&builder);
    else
        run_1f1b(&builder);
    sim_add_step_end(&builder);
    return builder.program;
}
