#include "decoder/gradient.h"

enum { SLICE_FLOATS = 8192, LEAST_ROWS_PER_WIDTH = 2 };

/* A view of some sequences from `*next` on, which it moves past them. Only its ends are copied, into `ends`. */
static struct sequences take_slice(const struct decoder_shape *shape, const struct sequences *batch, size_t *next,
                                   size_t end, id_list *ends)
{
    size_t first = *next, start = sequences_start(batch, first);
    size_t enough = MAX(SLICE_FLOATS / shape->width, MIN(LEAST_ROWS_PER_WIDTH * shape->width, 1024));
    ends->len = 0;
    do
        PUSH(*ends, batch->ends.at[(*next)++] - (uint32_t)start);
    while (*next < end && LAST(*ends) < enough);
    struct sequences slice = {*ends, {batch->inputs.at + start * shape->inputs}, {batch->next.at + start}};
    if (batch->risks.len)
        slice.risks = (float_list){batch->risks.at + first * shape->risks, ends->len * shape->risks};
    return slice;
}

struct loss gradient_of_share(struct pass *pass, const struct decoder *decoder, const struct sequences *batch,
                              struct share share, struct loss weight, float *gradients)
{
    AUTO(free) id_list ends = {0};
    struct loss total = {0};
    size_t next = batch->ends.len * share.part / share.parts, end = batch->ends.len * (share.part + 1) / share.parts;
    while (next < end) {
        struct sequences slice = take_slice(&decoder->shape, batch, &next, end, &ends);
        struct loss loss = pass_learn(pass, decoder, &slice, weight, gradients);
        total.next += loss.next;
        total.risk += loss.risk;
    }
    return total;
}

struct loss gradient_of_batch(struct pass *pass, const struct decoder *decoder, const struct sequences *batch,
                              struct loss weight, float *gradients)
{
    return gradient_of_share(pass, decoder, batch, (struct share){0, 1}, weight, gradients);
}
