#include "risk/member.h"

#include "base/random.h"
#include "decoder/optimizer.h"
#include "learn/boost.h"

/* Of the windows that a decoder is shown: the share that come before a failure, and the share of the others that end
 * in a sign. */
#define FAILING_SHARE 0.15
#define SIGN_SHARE 0.7
#define DROPPED_SHARE 0.5
#define STRETCH 0.5 /* the deviation of its logarithm */
/* The trees see at most about this many rows that end in a sign, and this many that do not. */
enum { SIGN_ROWS = 40000, OTHER_ROWS = 8000 };

static bool ends_in_sign(const struct member *member, const struct lesson *lesson, const struct example *example)
{
    return signs_has(&member->signs, lesson->model->vocabulary, examples_event(lesson->examples, example)->token);
}

/* A storm gives thousands of windows that are much the same. Weighting by what a window holds, and never by its label,
 * leaves the probabilities as they are. */
static double novelty(const struct examples *examples, const struct example *example)
{
    return 1 / (1 + examples_event(examples, example)->crowd / 20.0);
}

static bool grow_trees(struct member *member, const struct lesson *lesson, struct error *err)
{
    const struct examples *examples = lesson->examples;
    AUTO(table) struct table table = {signs_features(&member->signs)};
    AUTO(free) float *row = NEW(float, table.features);
    AUTO(free) window events = {0};
    struct random random = {lesson->seed};
    double totals[2] = {0};
    EACH (index, lesson->chosen)
        totals[ends_in_sign(member, lesson, &examples->list.at[*index])] +=
            novelty(examples, &examples->list.at[*index]);
    EACH (index, lesson->chosen) {
        const struct example *example = &examples->list.at[*index];
        bool sign = ends_in_sign(member, lesson, example), fails = example->failure != NONE;
        double kept = fails ? 1 : novelty(examples, example) * fmin(1, (sign ? SIGN_ROWS : OTHER_ROWS) / totals[sign]);
        if (random_unit(&random) >= kept)
            continue;
        examples_window(examples, example, &events);
        signs_describe(&member->signs, lesson->model->vocabulary, &events, example->offences, row);
        table_add(&table, row, fails, (float)(novelty(examples, example) / kept));
    }
    struct growing growing = {.classes = 2,
                              .rounds = 100,
                              .depth = 4,
                              .rate = 0.1,
                              .row_share = 0.8,
                              .feature_share = 0.8,
                              .least_weight = 1,
                              .shrinkage = 1,
                              .seed = lesson->seed,
                              .threads = 1};
    return boost(&table, &growing, &member->trees, NULL, err);
}

/* Returns the running total of each chosen example's chance of being drawn, and sets the member's shift. */
static double *weigh_examples(struct member *member, const struct lesson *lesson)
{
    const struct examples *examples = lesson->examples;
    double totals[2][2] = {{1e-9, 1e-9}, {1e-9, 1e-9}}; /* [fails][ends in a sign] */
    EACH (index, lesson->chosen) {
        const struct example *example = &examples->list.at[*index];
        totals[example->failure != NONE][ends_in_sign(member, lesson, example)] += novelty(examples, example);
    }
    double sign = CLAMP(totals[0][0] / totals[0][1] * SIGN_SHARE / (1 - SIGN_SHARE), 1, 1000);
    double odds = (totals[1][0] + sign * totals[1][1]) / (totals[0][0] + sign * totals[0][1]);
    double failing = CLAMP(FAILING_SHARE / (1 - FAILING_SHARE) / odds, 1, 1000), sum = 0;
    double *running = NEW(double, lesson->chosen.len);
    for (size_t i = 0; i < lesson->chosen.len; i++) {
        const struct example *example = &examples->list.at[lesson->chosen.at[i]];
        running[i] = sum += novelty(examples, example) * (ends_in_sign(member, lesson, example) ? sign : 1) *
                            (example->failure != NONE ? failing : 1);
    }
    member->shift = (float)-log(failing);
    return running;
}

static size_t draw(const double *running, size_t count, struct random *random)
{
    double target = random_unit(random) * running[count - 1];
    return FIRST_WHERE(i, count - 1, running[i] > target);
}

/* Failures are few, and a decoder soon learns them by heart: by the chance events around their signs, or by their exact
 * gaps. So the first are dropped at random, and the second are stretched. */
static void blur(const struct member *member, const struct vocabulary *vocabulary, window *events,
                 struct random *random)
{
    FILTER(event, *events,
           event == &LAST(*events) || signs_has(&member->signs, vocabulary, event->token) ||
               random_unit(random) >= DROPPED_SHARE);
    usec shift = 0;
    for (size_t i = events->len; i-- > 1;) {
        usec gap = events->at[i].time - shift - events->at[i - 1].time;
        shift += gap - (usec)((double)gap * exp(STRETCH * random_normal(random)));
        events->at[i - 1].time += shift;
        events->at[i].pace[1] *= (float)exp(STRETCH / 3 * random_normal(random));
    }
}

static void add_example(const struct member *member, const struct lesson *lesson, const struct example *example,
                        window *events, struct random *random, struct sequences *batch)
{
    examples_window(lesson->examples, example, events);
    blur(member, lesson->model->vocabulary, events, random);
    /* Some windows end in bare symbols, as a forecast does. Their risk is not what scoring would ask. */
    size_t plain = random_below(random, 10) ? 0 : 1 + random_below(random, events->len);
    symbols_encode(&lesson->model->symbols, events->at, events->len, example->next, plain, batch);
    usec lead = examples_lead(lesson->examples, example);
    for (size_t h = 0; h < HORIZONS; h++) {
        bool asked = !plain && (h == WITHIN_A_DAY || lead <= horizons[h + 1]);
        PUSH(batch->risks, asked ? (float)(lead <= horizons[h]) : NO_RISK);
    }
}

/* What a bookmark must agree on. The draws stand for the examples and their labels. */
static uint64_t lesson_key(const struct lesson *lesson, const struct decoder_shape *shape, const double *running)
{
    const struct config *config = lesson->config;
    const double settings[] = {config->steps, config->batch, config->learning_rate};
    uint64_t key = hash_bytes(shape, sizeof *shape, hash_bytes(settings, sizeof settings, lesson->seed));
    const id_list *tokens = &lesson->model->symbols.tokens;
    key = hash_bytes(tokens->at, tokens->len * sizeof *tokens->at, key);
    return hash_bytes(running, lesson->chosen.len * sizeof *running, key);
}

static bool train_decoder(struct member *member, const struct lesson *lesson, struct learning_curve *curve,
                          struct error *err)
{
    const struct config *config = lesson->config;
    struct decoder_shape shape = symbols_shape(&lesson->model->symbols, config);
    member->decoder = decoder_new(&shape, lesson->seed);
    AUTO(optimizer) struct optimizer *optimizer = optimizer_new(
        member->decoder, &(struct schedule){config->steps, config->learning_rate, 0.1, 1, lesson->gradient});
    AUTO(free) double *running = weigh_examples(member, lesson);
    AUTO(sequences) struct sequences batch = {0};
    AUTO(free) window events = {0};
    struct bookmark place = {config,        lesson->number,         lesson_key(lesson, &shape, running),
                             lesson->until, .optimizer = optimizer, .random = {lesson->seed}};
    if (lesson->until)
        bookmark_resume(&place);
    progress_skip(lesson->progress, place.step);
    for (size_t tenth = MAX(config->steps / 10, 1); place.step < config->steps;) {
        sequences_reset(&batch);
        while (batch.ends.len < config->batch) {
            uint32_t index = lesson->chosen.at[draw(running, lesson->chosen.len, &place.random)];
            add_example(member, lesson, &lesson->examples->list.at[index], &events, &place.random, &batch);
        }
        struct loss loss = optimizer_step(optimizer, &batch);
        float part = (float)loss.next / (float)tenth;
        place.curve.first += place.step < tenth ? part : 0;
        place.curve.last += place.step + tenth >= config->steps ? part : 0;
        place.step++;
        progress_advance(lesson->progress, loss.next + loss.risk);
        if (lesson->until && !bookmark_keep(&place, err))
            return false;
    }
    *curve = place.curve;
    decoder_freeze(member->decoder);
    return isfinite(curve->last) || FAIL(err, "training diverged; lower LearningRate");
}

bool member_train(struct member *member, const struct lesson *lesson, struct learning_curve *curve, struct error *err)
{
    signs_choose(&member->signs, lesson->examples, &lesson->chosen, lesson->model->vocabulary,
                 lesson->failures_per_node_day);
    return train_decoder(member, lesson, curve, err) && grow_trees(member, lesson, err);
}
