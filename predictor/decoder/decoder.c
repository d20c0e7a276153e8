#include "decoder/decoder.h"

#include "base/random.h"
#include "decoder/narrow.h"

enum { LINE_FLOATS = 16, MAX_DIMENSION = 1 << 16 };

static size_t whole_lines(size_t floats)
{
    return (floats + LINE_FLOATS - 1) / LINE_FLOATS * LINE_FLOATS;
}

float *floats_new(size_t count)
{
    size_t bytes = whole_lines(count + 1) * sizeof(float);
    float *floats = aligned_alloc(LINE_FLOATS * sizeof(float), bytes);
    if (!floats)
        abort();
    return memset(floats, 0, bytes);
}

/* Matrices are placed from 0 and vectors from `decayed`; a first run with decayed = 0 finds where that is. */
struct places {
    size_t matrices, vectors, narrow;
};

static size_t place(size_t *next, size_t count)
{
    size_t at = *next;
    *next += whole_lines(count);
    return at;
}

static struct linear place_linear(struct places *places, size_t in, size_t out)
{
    return (struct linear){place(&places->matrices, in * out), place(&places->vectors, out), in, out,
                           place(&places->narrow, narrow_bytes(in, out))};
}

static void lay_out(struct decoder *decoder)
{
    const struct decoder_shape *shape = &decoder->shape;
    struct places places = {0, decoder->decayed};
    for (size_t i = 0; i < shape->inputs; i++)
        decoder->embeddings[i] = place(&places.matrices, shape->sizes[i] * shape->width);
    for (struct layer *layer = decoder->layers; layer < decoder->layers + shape->layers; layer++) {
        layer->attention_norm = place(&places.vectors, 2 * shape->width);
        layer->qkv = place_linear(&places, shape->width, 3 * shape->width);
        layer->mix = place_linear(&places, shape->width, shape->width);
        layer->forward_norm = place(&places.vectors, 2 * shape->width);
        layer->expand = place_linear(&places, shape->width, shape->hidden);
        layer->contract = place_linear(&places, shape->hidden, shape->width);
    }
    decoder->final_norm = place(&places.vectors, 2 * shape->width);
    decoder->next = place_linear(&places, shape->width, shape->sizes[0]);
    decoder->risk = place_linear(&places, shape->width, shape->risks);
    decoder->decayed = places.matrices;
    decoder->count = places.vectors;
    decoder->narrow_bytes = places.narrow;
}

static struct decoder *plan(const struct decoder_shape *shape)
{
    struct decoder *decoder = NEW(struct decoder, 1);
    decoder->shape = *shape;
    decoder->kernels = kernels_best();
    decoder->layers = NEW(struct layer, shape->layers);
    lay_out(decoder);
    lay_out(decoder);
    return decoder;
}

size_t decoder_size(const struct decoder_shape *shape)
{
    AUTO(decoder) struct decoder *decoder = plan(shape);
    return decoder->count;
}

static struct decoder *blank(const struct decoder_shape *shape)
{
    struct decoder *decoder = plan(shape);
    decoder->weights = floats_new(decoder->count);
    decoder->positions = floats_new(shape->context * shape->width);
    for (size_t j = 0; j < shape->width; j++) {
        double frequency = pow(10000, -(double)(j - j % 2) / (double)shape->width);
        for (size_t t = 0; t < shape->context; t++)
            decoder->positions[t * shape->width + j] = (float)(j % 2 ? cos : sin)((double)t * frequency);
    }
    return decoder;
}

static void randomize(float *weights, size_t count, double deviation, struct random *random)
{
    while (count--)
        *weights++ = (float)((random_unit(random) - 0.5) * sqrt(12) * deviation);
}

static void start_linear(struct decoder *decoder, struct linear linear, double gain, struct random *random)
{
    randomize(decoder->weights + linear.matrix, linear.in * linear.out, gain / sqrt((double)linear.in), random);
}

static void start_norm(struct decoder *decoder, size_t norm)
{
    for (size_t j = 0; j < decoder->shape.width; j++)
        decoder->weights[norm + j] = 1;
}

struct decoder *decoder_new(const struct decoder_shape *shape, uint64_t seed)
{
    struct decoder *decoder = blank(shape);
    struct random random = {seed};
    /* A token starts as loud as its position. Side inputs start quiet, and are heard only as far as they help. */
    for (size_t i = 0; i < shape->inputs; i++)
        randomize(decoder->weights + decoder->embeddings[i], shape->sizes[i] * shape->width, i ? 0.05 : 1, &random);
    double residual = 0.5 / sqrt(2 * (double)shape->layers);
    for (const struct layer *layer = decoder->layers; layer < decoder->layers + shape->layers; layer++) {
        start_norm(decoder, layer->attention_norm);
        start_norm(decoder, layer->forward_norm);
        start_linear(decoder, layer->qkv, 0.5, &random);
        start_linear(decoder, layer->mix, residual, &random);
        start_linear(decoder, layer->expand, 0.5, &random);
        start_linear(decoder, layer->contract, residual, &random);
    }
    start_norm(decoder, decoder->final_norm);
    start_linear(decoder, decoder->next, 0.2, &random);
    start_linear(decoder, decoder->risk, 0.2, &random);
    return decoder;
}

static void freeze_linear(struct decoder *decoder, struct linear linear)
{
    narrow_pack(decoder->narrow + linear.narrow, decoder->weights + linear.matrix, linear.in, linear.out);
}

void decoder_freeze(struct decoder *decoder)
{
    decoder->narrow = (char *)floats_new(decoder->narrow_bytes / sizeof(float));
    for (const struct layer *layer = decoder->layers; layer < decoder->layers + decoder->shape.layers; layer++) {
        freeze_linear(decoder, layer->qkv);
        freeze_linear(decoder, layer->mix);
        freeze_linear(decoder, layer->expand);
        freeze_linear(decoder, layer->contract);
    }
    freeze_linear(decoder, decoder->next);
    freeze_linear(decoder, decoder->risk);
}

void decoder_free(struct decoder *decoder)
{
    free(decoder->narrow);
    free(decoder->weights);
    free(decoder->positions);
    free(decoder->layers);
    free(decoder);
}

void decoder_pack(const struct decoder *decoder, buffer *out)
{
    const struct decoder_shape *s = &decoder->shape;
    const size_t numbers[] = {s->layers, s->heads, s->width, s->hidden, s->context, s->risks, s->inputs};
    for (size_t i = 0; i < COUNT(numbers); i++)
        pack_number(out, numbers[i]);
    for (size_t i = 0; i < s->inputs; i++)
        pack_number(out, s->sizes[i]);
    pack_floats(out, decoder->weights, decoder->count);
}

struct decoder *decoder_unpack(struct unpacker *in)
{
    struct decoder_shape s = {0};
    size_t *const numbers[] = {&s.layers, &s.heads, &s.width, &s.hidden, &s.context, &s.risks, &s.inputs};
    for (size_t i = 0; i < COUNT(numbers); i++)
        in->damaged |= !(*numbers[i] = unpack_below(in, MAX_DIMENSION));
    in->damaged = in->damaged || s.inputs > MAX_INPUTS || s.risks > MAX_RISKS || s.width % s.heads;
    for (size_t i = 0; !in->damaged && i < s.inputs; i++)
        in->damaged |= !(s.sizes[i] = unpack_below(in, MAX_DIMENSION));
    in->damaged = in->damaged || decoder_size(&s) > in->rest.len / sizeof(float);
    if (in->damaged)
        return NULL;
    AUTO(decoder) struct decoder *decoder = blank(&s);
    unpack_floats(in, decoder->weights, decoder->count);
    if (in->damaged)
        return NULL;
    decoder_freeze(decoder);
    return TAKE(decoder);
}
