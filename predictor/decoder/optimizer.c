#include "decoder/optimizer.h"

#include <math.h>

/* A batch goes through in slices whose activations stay in the cache, and whose memory is bounded. */
enum { SLICE_FLOATS = 8192, LEAST_ROWS_PER_WIDTH = 2 };

struct optimizer {
    struct decoder *decoder;
    struct schedule schedule;
    size_t step;
    float *gradients, *first, *second;
    struct pass *pass;
    id_list ends;
};

struct optimizer *optimizer_new(struct decoder *decoder, const struct schedule *schedule)
{
    struct optimizer *optimizer = NEW(struct optimizer, 1);
    *optimizer = (struct optimizer){.decoder = decoder,
                                    .schedule = *schedule,
                                    .gradients = floats_new(decoder->count),
                                    .first = floats_new(decoder->count),
                                    .second = floats_new(decoder->count),
                                    .pass = pass_new()};
    return optimizer;
}

void optimizer_free(struct optimizer *optimizer)
{
    free(optimizer->gradients);
    free(optimizer->first);
    free(optimizer->second);
    free(optimizer->ends.at);
    pass_free(optimizer->pass);
    free(optimizer);
}

/* A view of the sequences from `*next` on, which it moves past them. */
static struct sequences take_slice(struct optimizer *optimizer, const struct sequences *batch, size_t *next)
{
    const struct decoder_shape *shape = &optimizer->decoder->shape;
    size_t first = *next, start = sequences_start(batch, first);
    size_t enough = MAX(SLICE_FLOATS / shape->width, MIN(LEAST_ROWS_PER_WIDTH * shape->width, 1024));
    optimizer->ends.len = 0;
    do
        PUSH(optimizer->ends, batch->ends.at[(*next)++] - (uint32_t)start);
    while (*next < batch->ends.len && LAST(optimizer->ends) < enough);
    struct sequences slice = {optimizer->ends, {batch->inputs.at + start * shape->inputs}, {batch->next.at + start}};
    if (batch->risks.len)
        slice.risks = (float_list){batch->risks.at + first * shape->risks, optimizer->ends.len * shape->risks};
    return slice;
}

static void update(struct optimizer *o)
{
    struct decoder *decoder = o->decoder;
    double step = (double)++o->step, steps = (double)o->schedule.steps;
    double warm = fmin(1, step / (1 + steps / 20)), cool = 0.02 + 0.49 * (1 + cos(M_PI * fmin(1, step / steps)));
    float norm = sqrtf(decoder->kernels->dot(o->gradients, o->gradients, decoder->count));
    struct adamw adamw = {.rate = (float)(o->schedule.rate * warm * cool),
                          .decay = (float)o->schedule.decay,
                          .scale = 1 / fmaxf(norm, 1),
                          .first_debias = (float)(1 / (1 - pow(ADAM_BETA1, step))),
                          .second_debias = (float)(1 / (1 - pow(ADAM_BETA2, step)))};
    size_t split = decoder->decayed;
    decoder->kernels->adamw(decoder->weights, o->gradients, o->first, o->second, split, &adamw);
    adamw.decay = 0;
    decoder->kernels->adamw(decoder->weights + split, o->gradients + split, o->first + split, o->second + split,
                            decoder->count - split, &adamw);
}

struct loss optimizer_step(struct optimizer *optimizer, const struct sequences *batch)
{
    size_t targets = 0;
    EACH (next, batch->next)
        targets += *next != NO_TOKEN;
    struct loss total = {0},
                weight = {optimizer->schedule.next_weight / (double)MAX(targets, 1), 1 / (double)batch->ends.len};
    for (size_t next = 0; next < batch->ends.len;) {
        struct sequences slice = take_slice(optimizer, batch, &next);
        struct loss loss = pass_learn(optimizer->pass, optimizer->decoder, &slice, weight, optimizer->gradients);
        total.next += loss.next / optimizer->schedule.next_weight;
        total.risk += loss.risk;
    }
    update(optimizer);
    return total;
}
