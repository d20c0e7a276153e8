#include "decoder/pass.h"

#include "decoder/attention.h"

#include <float.h>
#include <math.h>

/* What one layer leaves for the backward pass. Each has a row for each position. */
struct activations {
    float *in, *in_stats, *in_normal, *qkv, *weights, *attended;
    float *middle, *middle_stats, *middle_normal, *hidden;
};

struct pass {
    float *memory;
    size_t room, used;
    ARRAY(struct activations) layers;
    float *out, *out_stats, *out_normal, *lasts, *logits, *risks;
    float *d_stream, *d_normal, *d_wide, *d_lasts, *scratch;

    /* The run in hand. */
    const struct decoder *decoder;
    const struct sequences *batch;
    struct cache *cache;
    enum goal { LAST_ROWS, ALL_ROWS, GRADIENTS } goal;
    size_t rows, count;
    float *gradients;
};

struct pass *pass_new(void)
{
    return NEW(struct pass, 1);
}

void pass_free(struct pass *pass)
{
    free(pass->memory);
    free(pass->layers.at);
    free(pass);
}

static size_t length_of(const struct pass *pass, size_t sequence)
{
    return pass->batch->ends.at[sequence] - sequences_start(pass->batch, sequence);
}

static size_t past_of(const struct pass *pass)
{
    return pass->cache ? pass->cache->len : 0;
}

/* NULL while the memory is too small, in which case the whole is carved again. */
static float *carve(struct pass *pass, size_t count)
{
    size_t at = pass->used;
    pass->used += attention_stride(count);
    return pass->used <= pass->room ? pass->memory + at : NULL;
}

/* Only the backward pass needs each layer's own activations; otherwise all layers share one set. */
static void carve_all(struct pass *pass)
{
    const struct decoder_shape *shape = &pass->decoder->shape;
    size_t rows = pass->rows, stream = rows * shape->width, all_weights = 0, most_weights = 0;
    bool learning = pass->goal == GRADIENTS;
    for (size_t s = 0; s < pass->count; s++) {
        size_t weights = length_of(pass, s) * attention_stride(past_of(pass) + length_of(pass, s));
        all_weights += weights * shape->heads;
        most_weights = MAX(most_weights, weights);
    }
    pass->used = 0;
    EXTEND(pass->layers, shape->layers);
    for (size_t l = 0; l < shape->layers; l++) {
        struct activations *a = &pass->layers.at[l];
        if (l && !learning) {
            *a = a[-1];
            continue;
        }
        float **const streams[] = {&a->in, &a->in_normal, &a->attended, &a->middle, &a->middle_normal};
        for (size_t i = 0; i < COUNT(streams); i++)
            *streams[i] = carve(pass, stream);
        a->in_stats = carve(pass, 2 * rows);
        a->middle_stats = carve(pass, 2 * rows);
        a->qkv = carve(pass, 3 * stream);
        a->hidden = carve(pass, rows * shape->hidden);
        a->weights = carve(pass, learning ? all_weights : most_weights);
    }
    pass->out = carve(pass, stream);
    pass->out_stats = carve(pass, 2 * rows);
    pass->out_normal = carve(pass, stream);
    pass->lasts = carve(pass, pass->count * shape->width);
    pass->risks = carve(pass, pass->count * shape->risks);
    pass->logits = carve(pass, (pass->goal == LAST_ROWS ? pass->count : rows) * shape->sizes[0]);
    if (!learning)
        return;
    pass->d_stream = carve(pass, stream);
    pass->d_normal = carve(pass, stream);
    pass->d_wide = carve(pass, rows * MAX(3 * shape->width, shape->hidden));
    pass->d_lasts = carve(pass, pass->count * shape->width);
    pass->scratch = carve(pass, most_weights);
}

/* out[rows, out] = in[rows, in] matrix + bias + addend */
static void linear(const struct pass *pass, struct linear w, const float *in, size_t rows, float *out,
                   const float *addend, bool relu)
{
    const float *weights = pass->decoder->weights;
    struct product product = {
        rows,   w.out, w.in, by_rows(in, w.in), by_rows(weights + w.matrix, w.out), out, w.out, weights + w.bias,
        addend, relu};
    if (pass->decoder->narrow)
        pass->decoder->kernels->multiply_narrow(&product, pass->decoder->narrow + w.narrow);
    else
        multiply(pass->decoder->kernels, &product);
}

/* Sets d_in, and adds to the gradients of the matrix and the bias. */
static void linear_back(const struct pass *pass, struct linear w, const float *in, size_t rows, const float *d_out,
                        float *d_in)
{
    const struct kernels *kernels = pass->decoder->kernels;
    float *d_matrix = pass->gradients + w.matrix;
    kernels->add_rows(pass->gradients + w.bias, d_out, rows, w.out);
    multiply(kernels, &(struct product){w.in, w.out, rows, transposed(in, w.in), by_rows(d_out, w.out), d_matrix, w.out,
                                        .addend = d_matrix});
    multiply(kernels, &(struct product){rows, w.in, w.out, by_rows(d_out, w.out),
                                        transposed(pass->decoder->weights + w.matrix, w.out), d_in, w.in});
}

static void norm(const struct pass *pass, size_t weights, const float *in, size_t rows, float *stats, float *out)
{
    pass->decoder->kernels->normalize(out, stats, in, pass->decoder->weights + weights, rows,
                                      pass->decoder->shape.width);
}

/* From d_normal; adds to d_stream. */
static void norm_back(const struct pass *pass, size_t weights, const float *in, const float *stats)
{
    pass->decoder->kernels->normalize_back(pass->d_stream, pass->gradients + weights, pass->d_normal, stats, in,
                                           pass->decoder->weights + weights, pass->rows, pass->decoder->shape.width);
}

static size_t embedding_of(const struct pass *pass, size_t row, size_t input)
{
    const struct decoder *decoder = pass->decoder;
    return decoder->embeddings[input] +
           pass->batch->inputs.at[row * decoder->shape.inputs + input] * decoder->shape.width;
}

static void embed(const struct pass *pass, float *out)
{
    const struct decoder *decoder = pass->decoder;
    size_t width = decoder->shape.width;
    for (size_t s = 0, row = 0; s < pass->count; s++)
        for (size_t position = past_of(pass); row < pass->batch->ends.at[s]; row++, position++, out += width) {
            const float *parts[MAX_INPUTS + 1];
            parts[0] = decoder->positions + position * width;
            for (size_t input = 0; input < decoder->shape.inputs; input++)
                parts[input + 1] = decoder->weights + embedding_of(pass, row, input);
            decoder->kernels->add_up(out, parts, decoder->shape.inputs + 1, width);
        }
}

static void embed_back(const struct pass *pass)
{
    const struct decoder_shape *shape = &pass->decoder->shape;
    for (size_t row = 0; row < pass->rows; row++)
        for (size_t input = 0; input < shape->inputs; input++)
            pass->decoder->kernels->add_rows(pass->gradients + embedding_of(pass, row, input),
                                             pass->d_stream + row * shape->width, 1, shape->width);
}

/* The first head of a sequence, over its own rows. A row of qkv is [query, key, value], each [heads, size]. */
static struct attention first_head(const struct pass *pass, const float *qkv, size_t sequence)
{
    size_t width = pass->decoder->shape.width, length = length_of(pass, sequence);
    const float *q = qkv + sequences_start(pass->batch, sequence) * 3 * width;
    return (struct attention){
        pass->decoder->kernels, length,    length,   width / pass->decoder->shape.heads, q, q + width,
        q + 2 * width,          3 * width, 3 * width};
}

static void next_head(struct attention *head)
{
    head->q += head->size;
    head->k += head->size;
    head->v += head->size;
}

/* Adds a head's new keys and values to its part of the cache, and points it at all of them. */
static void use_cache(const struct cache *cache, size_t part, struct attention *head)
{
    size_t pair = 2 * head->size;
    float *cached = cache->at + part * cache->room * pair;
    for (size_t row = 0; row < head->keys; row++) {
        float *to = cached + (cache->len + row) * pair;
        memcpy(to, head->k + row * head->kv_stride, head->size * sizeof *to);
        memcpy(to + head->size, head->v + row * head->kv_stride, head->size * sizeof *to);
    }
    head->keys += cache->len;
    head->k = cached;
    head->v = cached + head->size;
    head->kv_stride = pair;
}

static void attend(const struct pass *pass, size_t layer, bool last_only)
{
    const struct activations *a = &pass->layers.at[layer];
    const struct decoder_shape *shape = &pass->decoder->shape;
    float *weights = a->weights, *out = a->attended;
    for (size_t s = 0; s < pass->count; s++) {
        struct attention own = first_head(pass, a->qkv, s);
        if (last_only) {
            own.q += (own.queries - 1) * own.q_stride;
            own.queries = 1;
        }
        for (size_t h = 0; h < shape->heads; h++, next_head(&own)) {
            struct attention head = own;
            if (pass->cache)
                use_cache(pass->cache, (s * shape->layers + layer) * shape->heads + h, &head);
            head.weights = weights;
            attention_forward(&head, out + h * head.size, shape->width);
            if (pass->goal == GRADIENTS)
                weights += head.queries * attention_stride(head.keys);
        }
        out += own.queries * shape->width;
    }
}

/* From d_normal, which holds the gradient of `attended`, to d_wide, which gets that of qkv. */
static void attend_back(const struct pass *pass, const struct activations *a)
{
    size_t width = pass->decoder->shape.width;
    float *weights = a->weights;
    memset(pass->d_wide, 0, pass->rows * 3 * width * sizeof *pass->d_wide);
    for (size_t s = 0; s < pass->count; s++) {
        struct attention head = first_head(pass, a->qkv, s);
        const float *d_out = pass->d_normal + sequences_start(pass->batch, s) * width;
        for (size_t column = 0; column < width; column += head.size, next_head(&head)) {
            float *d_q = pass->d_wide + (head.q - a->qkv);
            head.weights = weights;
            attention_backward(&head, &(struct attention_gradients){d_q, d_q + width, d_q + 2 * width, pass->scratch,
                                                                    d_out + column, width});
            weights += head.queries * attention_stride(head.keys);
        }
    }
}

static void gather_lasts(const struct pass *pass, const float *rows)
{
    size_t width = pass->decoder->shape.width;
    for (size_t s = 0; s < pass->count; s++)
        memcpy(pass->lasts + s * width, rows + (pass->batch->ends.at[s] - 1) * width, width * sizeof *rows);
}

/* Returns the number of rows in the output. Past the top layer's keys and values, only the rows that are read matter.
 */
static size_t layer_forward(const struct pass *pass, size_t l)
{
    const struct layer *w = &pass->decoder->layers[l];
    const struct activations *a = &pass->layers.at[l];
    bool top = l + 1 == pass->decoder->shape.layers, last_only = top && pass->goal == LAST_ROWS;
    norm(pass, w->attention_norm, a->in, pass->rows, a->in_stats, a->in_normal);
    linear(pass, w->qkv, a->in_normal, pass->rows, a->qkv, NULL, false);
    attend(pass, l, last_only);
    size_t rows = last_only ? pass->count : pass->rows;
    if (last_only)
        gather_lasts(pass, a->in);
    linear(pass, w->mix, a->attended, rows, a->middle, last_only ? pass->lasts : a->in, false);
    norm(pass, w->forward_norm, a->middle, rows, a->middle_stats, a->middle_normal);
    linear(pass, w->expand, a->middle_normal, rows, a->hidden, NULL, true);
    linear(pass, w->contract, a->hidden, rows, top ? pass->out : a[1].in, a->middle, false);
    return rows;
}

/* d_stream holds the gradient of the layer's output, and ends as that of its input. */
static void layer_backward(const struct pass *pass, size_t l)
{
    const struct layer *w = &pass->decoder->layers[l];
    const struct activations *a = &pass->layers.at[l];
    linear_back(pass, w->contract, a->hidden, pass->rows, pass->d_stream, pass->d_wide);
    pass->decoder->kernels->keep_positive(pass->d_wide, a->hidden, pass->rows * w->expand.out);
    linear_back(pass, w->expand, a->middle_normal, pass->rows, pass->d_wide, pass->d_normal);
    norm_back(pass, w->forward_norm, a->middle, a->middle_stats);
    linear_back(pass, w->mix, a->attended, pass->rows, pass->d_stream, pass->d_normal);
    attend_back(pass, a);
    linear_back(pass, w->qkv, a->in_normal, pass->rows, pass->d_wide, pass->d_normal);
    norm_back(pass, w->attention_norm, a->in, a->in_stats);
}

/* Leaves in out_normal a row for each position, or for LAST_ROWS, for each sequence. */
static void forward(struct pass *pass, const struct decoder *decoder, const struct sequences *batch, enum goal goal,
                    struct cache *cache)
{
    pass->decoder = decoder;
    pass->batch = batch;
    pass->goal = goal;
    pass->cache = cache;
    pass->rows = sequences_rows(batch);
    pass->count = batch->ends.len;
    carve_all(pass);
    if (pass->used > pass->room) {
        free(pass->memory);
        pass->room = pass->used + pass->used / 8;
        pass->memory = floats_new(pass->room);
        carve_all(pass);
    }
    embed(pass, pass->layers.at[0].in);
    size_t rows = 0;
    for (size_t l = 0; l < decoder->shape.layers; l++)
        rows = layer_forward(pass, l);
    norm(pass, decoder->final_norm, pass->out, rows, pass->out_stats, pass->out_normal);
}

const float *pass_risks(struct pass *pass, const struct decoder *decoder, const struct sequences *batch)
{
    forward(pass, decoder, batch, LAST_ROWS, NULL);
    linear(pass, decoder->risk, pass->out_normal, pass->count, pass->risks, NULL, false);
    return pass->risks;
}

const float *pass_all_next(struct pass *pass, const struct decoder *decoder, const struct sequences *batch)
{
    forward(pass, decoder, batch, ALL_ROWS, NULL);
    linear(pass, decoder->next, pass->out_normal, pass->rows, pass->logits, NULL, false);
    return pass->logits;
}

float *pass_continue(struct pass *pass, const struct decoder *decoder, const struct sequences *batch,
                     struct cache *cache)
{
    forward(pass, decoder, batch, LAST_ROWS, cache);
    cache->len += length_of(pass, 0);
    linear(pass, decoder->next, pass->out_normal, pass->count, pass->logits, NULL, false);
    return pass->logits;
}

/* Sets d_normal. The logits become their own gradients on the way. */
static double learn_next(const struct pass *pass, double weight)
{
    const struct decoder *decoder = pass->decoder;
    size_t tokens = decoder->next.out;
    double loss = 0;
    linear(pass, decoder->next, pass->out_normal, pass->rows, pass->logits, NULL, false);
    for (size_t row = 0; row < pass->rows; row++) {
        float *logits = pass->logits + row * tokens;
        uint32_t target = pass->batch->next.at[row];
        struct softmax weighted = softmax_of_rows(logits, 1, tokens, target == NO_TOKEN ? 0 : (float)weight);
        decoder->kernels->softmax(&weighted);
        if (target != NO_TOKEN) {
            loss -= logf(logits[target] / (float)weight + FLT_MIN);
            logits[target] -= (float)weight;
        }
    }
    linear_back(pass, decoder->next, pass->out_normal, pass->rows, pass->logits, pass->d_normal);
    return loss * weight;
}

/* Adds to d_normal. */
static double learn_risks(const struct pass *pass, double weight)
{
    const struct decoder *decoder = pass->decoder;
    size_t width = decoder->shape.width;
    double loss = 0;
    gather_lasts(pass, pass->out_normal);
    linear(pass, decoder->risk, pass->lasts, pass->count, pass->risks, NULL, false);
    for (size_t i = 0; i < pass->count * decoder->risk.out; i++) {
        double logit = pass->risks[i], target = pass->batch->risks.at[i];
        bool known = target != NO_RISK;
        loss += known ? fmax(logit, 0) + log1p(exp(-fabs(logit))) - logit * target : 0;
        pass->risks[i] = known ? (float)((1 / (1 + exp(-logit)) - target) * weight) : 0;
    }
    linear_back(pass, decoder->risk, pass->lasts, pass->count, pass->risks, pass->d_lasts);
    for (size_t s = 0; s < pass->count; s++)
        decoder->kernels->add_rows(pass->d_normal + (pass->batch->ends.at[s] - 1) * width, pass->d_lasts + s * width, 1,
                                   width);
    return loss * weight;
}

struct loss pass_learn(struct pass *pass, const struct decoder *decoder, const struct sequences *batch,
                       struct loss weight, float *gradients)
{
    forward(pass, decoder, batch, GRADIENTS, NULL);
    pass->gradients = gradients;
    struct loss loss = {.next = learn_next(pass, weight.next)};
    if (batch->risks.len)
        loss.risk = learn_risks(pass, weight.risk);
    memset(pass->d_stream, 0, pass->rows * decoder->shape.width * sizeof *pass->d_stream);
    norm_back(pass, decoder->final_norm, pass->out, pass->out_stats);
    for (size_t l = decoder->shape.layers; l--;)
        layer_backward(pass, l);
    embed_back(pass);
    return loss;
}
