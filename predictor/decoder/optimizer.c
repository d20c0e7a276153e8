#include "decoder/optimizer.h"

#include <math.h>

struct optimizer {
    struct decoder *decoder;
    struct schedule schedule;
    size_t step;
    float *gradients, *first, *second;
    struct pass *pass;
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
    pass_free(optimizer->pass);
    free(optimizer);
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
    struct loss weight = {optimizer->schedule.next_weight / (double)MAX(targets, 1), 1 / (double)batch->ends.len};
    gradient_function *gradient = optimizer->schedule.gradient ? optimizer->schedule.gradient : gradient_of_batch;
    struct loss loss = gradient(optimizer->pass, optimizer->decoder, batch, weight, optimizer->gradients);
    update(optimizer);
    return (struct loss){loss.next / optimizer->schedule.next_weight, loss.risk};
}

void optimizer_pack(const struct optimizer *optimizer, buffer *out)
{
    const float *const blocks[] = {optimizer->decoder->weights, optimizer->first, optimizer->second};
    for (size_t i = 0; i < COUNT(blocks); i++)
        pack_floats(out, blocks[i], optimizer->decoder->count);
    pack_number(out, optimizer->step);
}

size_t optimizer_unpack(struct optimizer *optimizer, struct unpacker *in)
{
    float *const blocks[] = {optimizer->decoder->weights, optimizer->first, optimizer->second};
    for (size_t i = 0; i < COUNT(blocks); i++)
        unpack_floats(in, blocks[i], optimizer->decoder->count);
    return optimizer->step = unpack_number(in);
}
