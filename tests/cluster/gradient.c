/* Run as several tasks, prints how far their gradient is from that of one. */
#include "base/random.h"
#include "mpi/ranks.h"

#include <stdio.h>

int main(void)
{
    ranks_join();
    const struct decoder_shape shape = {2, 2, 32, 64, 16, 1, 1, {50}};
    AUTO(decoder) struct decoder *decoder = decoder_new(&shape, 1);
    AUTO(pass) struct pass *pass = pass_new();
    AUTO(sequences) struct sequences batch = {0};
    struct random random = {1};
    for (size_t length = 1; length < shape.context; length++) {
        for (size_t row = 0; row < length; row++)
            sequences_add_row(&batch, &(uint32_t){(uint32_t)random_below(&random, 50)}, 1, (uint32_t)row);
        sequences_end(&batch);
        PUSH(batch.risks, (float)(length % 2));
    }
    AUTO(free) float *alone = floats_new(decoder->count), *together = floats_new(decoder->count);
    gradient_of_batch(pass, decoder, &batch, (struct loss){0.01, 0.1}, alone);
    ranks_gradient(pass, decoder, &batch, (struct loss){0.01, 0.1}, together);
    ranks_leave();
    double largest = 0, difference = 0;
    for (size_t i = 0; i < decoder->count; i++) {
        largest = fmax(largest, fabsf(alone[i]));
        difference = fmax(difference, fabsf(alone[i] - together[i]));
    }
    printf("{\"largest\": %g, \"difference\": %g}\n", largest, difference);
    return 0;
}
