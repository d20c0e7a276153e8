#include "tests/unit/unit.h"

#include "decoder/generate.h"
#include "decoder/optimizer.h"

enum { TOKENS = 7, RISKS = 2, INPUTS = 3 };
/* Sizes that fit no vector, and a context that takes more than one band of attention. */
static const struct decoder_shape odd_shape = {2, 2, 10, 19, 60, RISKS, INPUTS, {TOKENS, 3, 4}};

static void add_random(struct sequences *batch, size_t length, struct random *random)
{
    while (length--) {
        uint32_t inputs[INPUTS];
        for (size_t i = 0; i < INPUTS; i++)
            inputs[i] = (uint32_t)random_below(random, odd_shape.sizes[i]);
        sequences_add_row(batch, inputs, INPUTS, length % 5 == 4 ? NO_TOKEN : (uint32_t)random_below(random, TOKENS));
    }
    sequences_end(batch);
    PUSH(batch->risks, (float)random_below(random, 2));
    PUSH(batch->risks, batch->ends.len == 2 ? NO_RISK : 1);
}

/* With every weight, bias and gain away from where it starts. */
static struct decoder *shaken_decoder(struct random *random)
{
    struct decoder *decoder = decoder_new(&odd_shape, 1);
    for (size_t i = 0; i < decoder->count; i++)
        decoder->weights[i] += (float)(0.2 * random_normal(random));
    return decoder;
}

static void assert_product(const struct kernels *kernels, struct product p, struct random *random)
{
    float_list a = {0}, b = {0}, c = {0}, bias = {0};
    float_list *const lists[] = {&a, &b, &c, &bias};
    const size_t sizes[] = {p.m * p.k, p.k * p.n, p.m * p.n, p.n};
    for (size_t i = 0; i < COUNT(lists); i++)
        while (lists[i]->len < sizes[i])
            PUSH(*lists[i], (float)random_normal(random));
    AUTO(free) float *out = memcpy(NEW(float, c.len), c.at, c.len * sizeof *c.at);
    p.a = random_below(random, 2) ? by_rows(a.at, p.k) : transposed(a.at, p.m);
    p.b = random_below(random, 2) ? by_rows(b.at, p.n) : transposed(b.at, p.k);
    p = (struct product){p.m,
                         p.n,
                         p.k,
                         p.a,
                         p.b,
                         out,
                         p.n,
                         random_below(random, 2) ? bias.at : NULL,
                         (const float *[]){NULL, c.at, out}[random_below(random, 3)],
                         random_below(random, 2)};
    multiply(kernels, &p);
    for (size_t i = 0; i < p.m; i++)
        for (size_t j = 0; j < p.n; j++) {
            double sum = (p.bias ? bias.at[j] : 0) + (p.addend ? c.at[i * p.n + j] : 0);
            for (size_t k = 0; k < p.k; k++)
                sum += (double)p.a.at[i * p.a.row + k * p.a.column] * p.b.at[k * p.b.row + j * p.b.column];
            assert_near(out[i * p.n + j], p.relu ? fmax(sum, 0) : sum, 1e-3);
        }
    for (size_t i = 0; i < COUNT(lists); i++)
        free(lists[i]->at);
}

TEST(every_kernel_multiplies_as_the_definition_does)
{
    struct random random = {1};
    for (size_t rank = 0; kernels_available(rank); rank++) {
        for (int trial = 0; trial < 150; trial++)
            assert_product(kernels_available(rank),
                           (struct product){trial % 3 ? 1 + random_below(&random, 40) : 1,
                                            1 + random_below(&random, 200), 1 + random_below(&random, 300)},
                           &random);
        assert_product(kernels_available(rank), (struct product){257, 260, 258}, &random);
    }
}

static double loss_with(struct pass *pass, struct decoder *decoder, const struct sequences *batch, size_t weight,
                        float step)
{
    AUTO(free) float *unused = floats_new(decoder->count);
    float kept = decoder->weights[weight];
    decoder->weights[weight] += step;
    struct loss loss = pass_learn(pass, decoder, batch, (struct loss){0.05, 0.3}, unused);
    decoder->weights[weight] = kept;
    return loss.next + loss.risk;
}

TEST(every_gradient_agrees_with_finite_differences)
{
    /* A step may cross a ReLU's kink, and a small one drowns in rounding; so one of several, to either side, must
     * agree. */
    static const float steps[] = {2e-3F, 5e-4F, 1e-2F, 1e-4F, 1e-3F, 2e-4F};
    struct random random = {2};
    AUTO(decoder) struct decoder *decoder = shaken_decoder(&random);
    AUTO(pass) struct pass *pass = pass_new();
    AUTO(sequences) struct sequences batch = {0};
    AUTO(free) float *gradients = floats_new(decoder->count);
    add_random(&batch, 1, &random);
    add_random(&batch, 5, &random);
    add_random(&batch, 51, &random);
    pass_learn(pass, decoder, &batch, (struct loss){0.05, 0.3}, gradients);
    double loss = loss_with(pass, decoder, &batch, 0, 0);
    size_t sizeable = 0;
    for (size_t i = 0; i < decoder->count; i++) {
        double error = INFINITY, tolerance = 2e-4 + 5e-3 * fabsf(gradients[i]);
        for (size_t s = 0; s < COUNT(steps) && error > tolerance; s++) {
            double right = (loss_with(pass, decoder, &batch, i, steps[s]) - loss) / steps[s] - gradients[i];
            double left = (loss - loss_with(pass, decoder, &batch, i, -steps[s])) / steps[s] - gradients[i];
            error = fmin(fmin(error, fabs(left + right) / 2), fmin(fabs(left), fabs(right)));
        }
        if (error > tolerance)
            fail_msg("weight %zu: gradient %g is off by %g", i, gradients[i], error);
        sizeable += fabsf(gradients[i]) > 2e-3;
    }
    assert_true(sizeable > decoder->count / 2);
    for (size_t rank = 1; (decoder->kernels = kernels_available(rank)); rank++) {
        AUTO(free) float *others = floats_new(decoder->count);
        pass_learn(pass, decoder, &batch, (struct loss){0.05, 0.3}, others);
        for (size_t i = 0; i < decoder->count; i++)
            assert_near(others[i], gradients[i], 1e-5);
    }
}

TEST(no_output_depends_on_a_later_event_or_another_sequence)
{
    struct random random = {3};
    AUTO(decoder) struct decoder *decoder = shaken_decoder(&random);
    AUTO(pass) struct pass *pass = pass_new();
    AUTO(sequences) struct sequences batch = {0};
    float before[60 * TOKENS];
    add_random(&batch, 60, &random);
    memcpy(before, pass_all_next(pass, decoder, &batch), sizeof before);
    add_random(&batch, 9, &random);
    for (size_t row = 60; --row;) {
        for (size_t i = 0; i < INPUTS; i++)
            batch.inputs.at[row * INPUTS + i] = (batch.inputs.at[row * INPUTS + i] + 1) % (uint32_t)odd_shape.sizes[i];
        const float *after = pass_all_next(pass, decoder, &batch);
        assert_memory_equal(after, before, row * TOKENS * sizeof *before);
        assert_memory_not_equal(after + row * TOKENS, before + row * TOKENS, TOKENS * sizeof *before);
    }
}

TEST(a_frozen_decoder_gives_nearly_the_same_with_every_kernel)
{
    enum { ROWS = 39 };
    struct random random = {7};
    AUTO(decoder) struct decoder *decoder = shaken_decoder(&random);
    AUTO(pass) struct pass *pass = pass_new();
    AUTO(sequences) struct sequences batch = {0};
    float exact[ROWS * TOKENS], frozen[ROWS * TOKENS];
    add_random(&batch, ROWS, &random);
    memcpy(exact, pass_all_next(pass, decoder, &batch), sizeof exact);
    decoder_freeze(decoder);
    memcpy(frozen, pass_all_next(pass, decoder, &batch), sizeof frozen);
    assert_memory_not_equal(frozen, exact, sizeof exact);
    for (size_t rank = 0; (decoder->kernels = kernels_available(rank)); rank++) {
        const float *logits = pass_all_next(pass, decoder, &batch);
        for (size_t i = 0; i < COUNT(exact); i++) {
            assert_near(logits[i], exact[i], 0.03);
            assert_near(logits[i], frozen[i], 1e-3);
        }
    }
}

/* The log-probability of tokens after a prompt, with no cache. */
static double score_plainly(struct decoder *decoder, const struct sequences *prompt, const struct generated *tokens,
                            size_t count)
{
    AUTO(pass) struct pass *pass = pass_new();
    AUTO(sequences) struct sequences whole = {0};
    size_t start = sequences_rows(prompt);
    for (size_t row = 0; row < start + count; row++)
        sequences_add_row(
            &whole, row < start ? &prompt->inputs.at[row * INPUTS] : (uint32_t[INPUTS]){tokens[row - start].token},
            INPUTS, NO_TOKEN);
    sequences_end(&whole);
    const float *logits = pass_all_next(pass, decoder, &whole) + (start - 1) * TOKENS;
    double total = 0;
    for (size_t i = 0; i < count; i++, logits += TOKENS) {
        double sum = 0;
        for (size_t token = 0; token < TOKENS; token++)
            sum += exp((double)logits[token]);
        total += logits[tokens[i].token] - log(sum);
        if (tokens[i].probability > 0)
            assert_near(tokens[i].probability, exp((double)logits[tokens[i].token]) / sum, 1e-5);
    }
    return total;
}

TEST(decoding_on_the_cache_agrees_with_the_whole_pass)
{
    struct random random = {4};
    AUTO(decoder) struct decoder *decoder = shaken_decoder(&random);
    AUTO(pass) struct pass *pass = pass_new();
    AUTO(sequences) struct sequences prompt = {0};
    struct generated greedy[20], other[20];
    add_random(&prompt, 30, &random);
    generate(pass, decoder, &prompt, &(struct decoding){0}, 20, greedy);
    score_plainly(decoder, &prompt, greedy, 20);
    const struct decoding as_greedy[] = {
        {.temperature = 1, .top_k = 1}, {.temperature = 1, .top_p = 1e-6}, {.temperature = 1e-6}};
    for (size_t i = 0; i < COUNT(as_greedy); i++) {
        generate(pass, decoder, &prompt, &as_greedy[i], 20, other);
        assert_memory_equal(other, greedy, sizeof greedy);
    }
    generate(pass, decoder, &prompt, &(struct decoding){.beams = 3}, 20, other);
    score_plainly(decoder, &prompt, other, 20);

    /* A beam as wide as the vocabulary tries every pair. */
    generate(pass, decoder, &prompt, &(struct decoding){.beams = TOKENS}, 2, other);
    double best = score_plainly(decoder, &prompt, other, 2);
    for (uint32_t pair = 0; pair < TOKENS * TOKENS; pair++)
        assert_true(score_plainly(decoder, &prompt, (struct generated[]){{pair / TOKENS}, {pair % TOKENS}}, 2) <=
                    best + 1e-6);
}

TEST(sampling_follows_the_models_probabilities)
{
    enum { DRAWS = 3000 };
    struct random random = {5};
    AUTO(decoder) struct decoder *decoder = shaken_decoder(&random);
    AUTO(pass) struct pass *pass = pass_new();
    AUTO(sequences) struct sequences prompt = {0};
    double shares[TOKENS] = {0}, probabilities[TOKENS] = {0};
    bool in_top_three[TOKENS] = {0};
    add_random(&prompt, 2, &random);
    for (uint64_t seed = 0; seed < DRAWS; seed++) {
        struct generated drawn;
        generate(pass, decoder, &prompt, &(struct decoding){.temperature = 1, .seed = seed}, 1, &drawn);
        shares[drawn.token] += 1.0 / DRAWS;
        probabilities[drawn.token] = drawn.probability;
        generate(pass, decoder, &prompt, &(struct decoding){.temperature = 1, .top_k = 3, .seed = seed}, 1, &drawn);
        in_top_three[drawn.token] = true;
    }
    for (size_t token = 0; token < TOKENS; token++) {
        size_t likelier = 0;
        for (size_t other = 0; other < TOKENS; other++)
            likelier += probabilities[other] > probabilities[token];
        assert_near(shares[token], probabilities[token], 0.03);
        assert_int_equal(in_top_three[token], likelier < 3);
    }
}

TEST(a_decoder_learns_a_batch_and_survives_packing)
{
    struct random random = {6};
    AUTO(decoder) struct decoder *decoder = decoder_new(&odd_shape, 1);
    AUTO(optimizer) struct optimizer *optimizer = optimizer_new(decoder, &(struct schedule){200, 0.02, 0, 1});
    AUTO(sequences) struct sequences batch = {0};
    AUTO(pass) struct pass *pass = pass_new();
    AUTO(free) buffer packed = {0};
    for (int i = 0; i < 4; i++)
        add_random(&batch, 6, &random);
    struct loss first = optimizer_step(optimizer, &batch), last = first;
    for (int step = 1; step < 200; step++)
        last = optimizer_step(optimizer, &batch);
    assert_true(last.next < first.next / 10 && last.risk < first.risk / 10);
    decoder_pack(decoder, &packed);
    AUTO(decoder) struct decoder *copy = decoder_unpack(&(struct unpacker){buffer_span(&packed)});
    const float *risks = pass_risks(pass, copy, &batch);
    for (size_t i = 0; i < batch.risks.len; i++)
        assert_true(batch.risks.at[i] == NO_RISK || (risks[i] > 0) == (batch.risks.at[i] > 0));
    assert_null(decoder_unpack(&(struct unpacker){{packed.at, packed.len - 1}}));
}
