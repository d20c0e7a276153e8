/* The decoder's side of the benchmarks.
 *
 *   decoder CASE            prints how many tokens or scores it does a second
 *   decoder CASE DIRECTORY  writes the weights, the batch and what they give, and prints their layout, for the peer */
#include "base/parallel.h"
#include "base/random.h"
#include "common/file.h"
#include "decoder/generate.h"
#include "decoder/optimizer.h"

#define MEASURE_FOR SECOND

enum work { TRAIN, SCORE, DECODE };
static const struct decoder_shape usual = {2, 3, 48, 96, 24, 4, 7, {128, 128, 12, 7, 7, 5, 12}},
                                  reference = {2, 4, 64, 256, 128, 4, 1, {2048}},
                                  paper = {12, 12, 768, 1024, 1024, 4, 1, {2048}};
static const struct bench {
    const char *name;
    enum work work;
    unsigned threads;
    const struct decoder_shape *shape;
    size_t batch, length, generated;
} benches[] = {
    {"train-default", TRAIN, 1, &usual, 64, 24, 0},
    {"train-default-2", TRAIN, 2, &usual, 64, 24, 0},
    {"train-reference", TRAIN, 1, &reference, 16, 128, 0},
    {"train-paper", TRAIN, 1, &paper, 1, 1024, 0},
    {"score-1", SCORE, 1, &usual, 1, 24, 0},
    {"score-64", SCORE, 1, &usual, 64, 24, 0},
    {"decode-reference-1", DECODE, 1, &reference, 1, 16, 112},
    {"decode-reference-64", DECODE, 1, &reference, 64, 16, 112},
    {"decode-paper-1", DECODE, 1, &paper, 1, 16, 128},
};

struct trial {
    const struct bench *bench;
    struct sequences batch;
    double rates[2];
};

static void make_batch(const struct bench *bench, struct sequences *batch)
{
    const struct decoder_shape *shape = bench->shape;
    struct random random = {1};
    while (batch->ends.len < bench->batch) {
        for (size_t row = 0; row < bench->length; row++) {
            uint32_t inputs[MAX_INPUTS];
            for (size_t i = 0; i < shape->inputs; i++)
                inputs[i] = (uint32_t)random_below(&random, shape->sizes[i]);
            sequences_add_row(batch, inputs, shape->inputs, (uint32_t)random_below(&random, shape->sizes[0]));
        }
        sequences_end(batch);
        for (size_t i = 0; i < shape->risks; i++)
            PUSH(batch->risks, (float)random_below(&random, 2));
    }
}

/* Like the peers', the rate is that of the fastest round after the first. */
static void measure(void *context, size_t thread)
{
    struct trial *trial = context;
    const struct bench *bench = trial->bench;
    AUTO(decoder) struct decoder *decoder = decoder_new(bench->shape, 1);
    AUTO(pass) struct pass *pass = pass_new();
    AUTO(optimizer) struct optimizer *optimizer =
        bench->work == TRAIN ? optimizer_new(decoder, &(struct schedule){1000, 1e-4, 0.1, 1}) : NULL;
    AUTO(free) struct generated *out = NEW(struct generated, bench->batch * bench->generated);
    if (bench->work != TRAIN)
        decoder_freeze(decoder);
    size_t each = bench->work == TRAIN ? bench->length : bench->work == DECODE ? bench->generated : 1;
    for (usec began = clock_now(), round = 0; round < 2 || clock_now() < began + MEASURE_FOR; round++) {
        size_t done = 0;
        usec start = clock_now();
        for (; clock_now() < start + MEASURE_FOR / 20; done += bench->batch * each)
            if (bench->work == TRAIN)
                optimizer_step(optimizer, &trial->batch);
            else if (bench->work == SCORE)
                pass_risks(pass, decoder, &trial->batch);
            else
                generate(pass, decoder, &trial->batch, &(struct decoding){0}, bench->generated, out);
        if (round)
            trial->rates[thread] = fmax(trial->rates[thread], (double)done / in_units(clock_now() - start, SECOND));
    }
}

static void save(const char *name, const void *words, size_t count)
{
    AUTO(file) FILE *file = fopen(name, "w");
    if (!file || fwrite(words, 4, count, file) != count)
        abort();
}

static json_t *places_json(const size_t *places, size_t count)
{
    json_t *list = json_array();
    while (count--)
        json_array_append_new(list, json_count(*places++));
    return list;
}

static json_t *linear_json(struct linear linear)
{
    return places_json((size_t[]){linear.matrix, linear.bias, linear.in, linear.out}, 4);
}

static void export(const struct bench *bench, const struct sequences *batch)
{
    const struct decoder_shape *shape = bench->shape;
    AUTO(decoder) struct decoder *decoder = decoder_new(shape, 1);
    AUTO(pass) struct pass *pass = pass_new();
    AUTO(free) float *gradients = floats_new(bench->work == TRAIN ? decoder->count : 0);
    size_t rows = sequences_rows(batch);
    struct loss loss = {0};
    save("weights", decoder->weights, decoder->count);
    save("positions", decoder->positions, shape->context * shape->width);
    save("inputs", batch->inputs.at, batch->inputs.len);
    save("next", batch->next.at, rows);
    save("risks", batch->risks.at, batch->risks.len);
    save("logits", pass_all_next(pass, decoder, batch), rows * shape->sizes[0]);
    save("risk_logits", pass_risks(pass, decoder, batch), batch->risks.len);
    if (bench->work == TRAIN) {
        loss = pass_learn(pass, decoder, batch, (struct loss){1 / (double)rows, 1 / (double)bench->batch}, gradients);
        save("gradients", gradients, decoder->count);
    }
    json_t *layers = json_array();
    for (const struct layer *layer = decoder->layers; layer < decoder->layers + shape->layers; layer++)
        json_array_append_new(layers, json_pack("[oooooo]", json_count(layer->attention_norm), linear_json(layer->qkv),
                                                linear_json(layer->mix), json_count(layer->forward_norm),
                                                linear_json(layer->expand), linear_json(layer->contract)));
    AUTO(json) json_t *layout = json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:f}", "batch", json_count(bench->batch), "generated",
        json_count(bench->generated), "width", json_count(shape->width), "heads", json_count(shape->heads), "sizes",
        places_json(shape->sizes, shape->inputs), "embeddings", places_json(decoder->embeddings, shape->inputs),
        "layers", layers, "final_norm", json_count(decoder->final_norm), "next", linear_json(decoder->next), "risk",
        linear_json(decoder->risk), "loss", loss.next + loss.risk);
    json_print(layout);
}

int main(int argc, char **argv)
{
    struct trial trial = {0};
    for (size_t i = 0; argc > 1 && i < COUNT(benches); i++)
        trial.bench = strcmp(argv[1], benches[i].name) == 0 ? &benches[i] : trial.bench;
    if (!trial.bench || (argc > 2 && chdir(argv[2]) != 0))
        return fputs("usage: decoder CASE [DIRECTORY]\n", stderr), 2;
    make_batch(trial.bench, &trial.batch);
    if (argc > 2) {
        export(trial.bench, &trial.batch);
    } else {
        /* Each thread has a member of the model to itself, as in `srisk train`. */
        parallel_for(trial.bench->threads, trial.bench->threads, measure, &trial);
        printf("%f\n", trial.rates[0] + trial.rates[1]);
    }
    sequences_clear(&trial.batch);
    return 0;
}
