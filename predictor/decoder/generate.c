#include "decoder/generate.h"

#include "base/random.h"

struct candidate {
    double score;
    uint32_t token, beam;
};
typedef ARRAY(struct candidate) candidate_list;

static int best_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->score != b->score)
        return ORDER(b->score, a->score);
    return a->beam != b->beam ? ORDER(a->beam, b->beam) : ORDER(a->token, b->token);
}

static uint32_t sample(const float *probabilities, size_t tokens, double top, const struct decoding *decoding,
                       struct random *random)
{
    AUTO(free) candidate_list choices = {0};
    double total = 0, kept = 0;
    for (uint32_t token = 0; token < tokens; token++)
        PUSH(choices, (struct candidate){pow(probabilities[token] / top, 1 / decoding->temperature), token});
    if (decoding->top_k || decoding->top_p > 0)
        SORT(choices, best_first);
    if (decoding->top_k)
        choices.len = MIN(choices.len, decoding->top_k);
    EACH (choice, choices)
        total += choice->score;
    size_t nucleus = 0;
    while (nucleus < choices.len && (decoding->top_p <= 0 || kept < decoding->top_p * total))
        kept += choices.at[nucleus++].score;
    double draw = random_unit(random) * kept;
    size_t i = 0;
    while (i + 1 < nucleus && (draw -= choices.at[i].score) >= 0)
        i++;
    return nucleus ? choices.at[i].token : 0;
}

static void add_token(struct sequences *batch, const struct decoder *decoder, const struct decoding *decoding,
                      uint32_t token)
{
    size_t inputs = decoder->shape.inputs;
    const uint32_t plain[MAX_INPUTS] = {token};
    sequences_add_row(batch, decoding->inputs_of_token ? decoding->inputs_of_token + token * inputs : plain, inputs,
                      NO_TOKEN);
    sequences_end(batch);
}

static const float *next_probabilities(struct pass *pass, const struct decoder *decoder, const struct sequences *batch,
                                       struct cache *cache)
{
    size_t tokens = decoder->next.out;
    float *logits = pass_continue(pass, decoder, batch, cache);
    struct softmax rows = softmax_of_rows(logits, batch->ends.len, tokens, 1);
    decoder->kernels->softmax(&rows);
    return logits;
}

/* Rearranges rows of `size` bytes, so that row i is what row beams[i].beam was. */
static void follow_beams(void *rows, size_t size, const candidate_list *beams)
{
    AUTO(free) char *old = memcpy(NEW(char, size * beams->len), rows, size * beams->len);
    for (size_t i = 0; i < beams->len; i++)
        memcpy((char *)rows + i * size, old + beams->at[i].beam * size, size);
}

static void search_beams(struct pass *pass, const struct decoder *decoder, const struct sequences *prompt,
                         const struct decoding *decoding, size_t count, struct generated *out)
{
    size_t tokens = decoder->next.out, width = MIN(decoding->beams, tokens);
    struct cache cache = {.room = sequences_rows(prompt) + count};
    size_t cache_floats = decoder->shape.layers * cache.room * 2 * decoder->shape.width;
    AUTO(free) float *memory = cache.at = floats_new(width * cache_floats);
    AUTO(free) struct generated *paths = NEW(struct generated, width * count);
    AUTO(free) double *scores = NEW(double, width);
    AUTO(free) candidate_list beams = {0};
    AUTO(sequences) struct sequences batch = {0};
    for (size_t step = 0; step < count; step++) {
        const float *probabilities = next_probabilities(pass, decoder, step ? &batch : prompt, &cache);
        beams.len = 0;
        for (uint32_t beam = 0; beam < (step ? width : 1); beam++)
            for (uint32_t token = 0; token < tokens; token++)
                PUSH(beams, (struct candidate){scores[beam] + logf(probabilities[beam * tokens + token]), token, beam});
        SORT(beams, best_first);
        beams.len = width;
        follow_beams(memory, cache_floats * sizeof *memory, &beams);
        follow_beams(paths, count * sizeof *paths, &beams);
        sequences_reset(&batch);
        EACH (beam, beams) {
            size_t i = batch.ends.len;
            scores[i] = beam->score;
            paths[i * count + step] = (struct generated){beam->token, probabilities[beam->beam * tokens + beam->token]};
            add_token(&batch, decoder, decoding, beam->token);
        }
    }
    memcpy(out, paths, count * sizeof *out);
}

void generate(struct pass *pass, const struct decoder *decoder, const struct sequences *prompts,
              const struct decoding *decoding, size_t count, struct generated *out)
{
    if (decoding->beams > 1) {
        search_beams(pass, decoder, prompts, decoding, count, out);
        return;
    }
    size_t tokens = decoder->next.out, sequences = prompts->ends.len;
    struct cache cache = {.room = prompts->ends.at[0] + count};
    AUTO(free) float *memory = floats_new(sequences * decoder->shape.layers * cache.room * 2 * decoder->shape.width);
    AUTO(sequences) struct sequences batch = {0};
    struct random random = {decoding->seed};
    cache.at = memory;
    for (size_t step = 0; step < count; step++) {
        const float *probabilities = next_probabilities(pass, decoder, step ? &batch : prompts, &cache);
        sequences_reset(&batch);
        for (size_t s = 0; s < sequences; s++, probabilities += tokens) {
            uint32_t token = (uint32_t)decoder->kernels->place_of_largest(probabilities, tokens);
            if (decoding->temperature > 0)
                token = sample(probabilities, tokens, probabilities[token], decoding, &random);
            out[s * count + step] = (struct generated){token, probabilities[token]};
            add_token(&batch, decoder, decoding, token);
        }
    }
}
