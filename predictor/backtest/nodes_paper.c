/* The paper's protocol. Unlike the node model, its decoder sees every event, and is trained and tested on as many
 * windows that lead to a failure as not. */
#include "backtest/backtest.h"

#include "backtest/recent.h"
#include "base/progress.h"
#include "base/random.h"
#include "decoder/optimizer.h"
#include "events/census.h"
#include "learn/boost.h"
#include "learn/overlap.h"

/* A failure is looked for within each of these numbers of events. */
static const size_t reaches[] = {1, 4, 16};
enum { REACHES = COUNT(reaches), LONGEST = 16, TEST_CASES = 5000, FOREST_CASES = 30000 };
#define TRAINING_SHARE 0.8

/* The window that ends with a node's `index`th event. */
struct place {
    uint32_t node, index;
};
typedef ARRAY(struct place) place_list;

struct study {
    const struct training *training;
    struct vocabulary *vocabulary;
    struct symbols symbols;
    ARRAY(window) events; /* all of each node's; a failure's `serial` is NONE */
    usec split;
    place_list places[2][REACHES][2]; /* [tested][reach][fails] */
    struct decoder *decoder;
    struct fleet_times fleet;
    struct trees forests[REACHES];
    struct pass *pass;
    struct random random;
};

static void study_clear(struct study *study)
{
    EACH (events, study->events)
        free(events->at);
    for (size_t i = 0; i < 4 * (size_t)REACHES; i++)
        free(study->places[i / 2 / REACHES][i / 2 % REACHES][i % 2].at);
    for (size_t reach = 0; reach < REACHES; reach++)
        trees_clear(&study->forests[reach]);
    free(study->fleet.of[0].at);
    free(study->fleet.of[1].at);
    free(study->events.at);
    auto_vocabulary(&study->vocabulary);
    symbols_clear(&study->symbols);
    auto_decoder(&study->decoder);
    pass_free(study->pass);
}
DEFINE_AUTO_VALUE(study, struct study, study_clear)

static void keep_event(void *context, const struct happening *happening, const struct step *step)
{
    struct study *study = context;
    if (!step->notable)
        return;
    EXTEND(study->events, happening->node + 1);
    PUSH(study->events.at[happening->node], step->event);
    PUSH(study->fleet.of[false], step->event.time);
    if (step->marked && step->mark.kind <= MARK_HARDWARE) {
        LAST(study->events.at[happening->node]).serial = NONE;
        PUSH(study->fleet.of[true], step->event.time);
    }
}

static bool fails_within(const struct study *study, struct place place, size_t reach)
{
    const window *events = &study->events.at[place.node];
    for (size_t i = place.index + 1; i <= place.index + reach && i < events->len; i++)
        if (events->at[i].serial == NONE)
            return true;
    return false;
}

/* A window is trained on only if all that it is asked about lies before the split. */
static void sort_places(struct study *study)
{
    AUTO(free) uint64_t *counts = NEW(uint64_t, study->vocabulary->tokens.len);
    for (uint32_t node = 0; node < study->events.len; node++) {
        const window *events = &study->events.at[node];
        for (uint32_t index = 0; index < events->len; index++) {
            bool tested = events->at[index].time >= study->split;
            counts[events->at[index].token] += !tested;
            for (size_t r = 0; r < REACHES; r++) {
                size_t last = index + (tested ? reaches[r] : LONGEST);
                struct place place = {node, index};
                if (last < events->len && (tested || events->at[last].time < study->split))
                    PUSH(study->places[tested][r][fails_within(study, place, reaches[r])], place);
            }
        }
    }
    symbols_choose(&study->symbols, study->vocabulary, counts);
}

static bool gather(struct study *study, struct store *store, struct error *err)
{
    struct stream_settings settings = {study->training->rules, NULL, study->training->config->fold_window, 2};
    struct extent extent;
    struct census census;
    if (!store_extent(store, FOREVER, &extent, err) ||
        (!study->split && !census_time(store, &extent, TRAINING_SHARE, &study->split, err)) ||
        !store_extent(store, study->split, &extent, err) || !census_take(store, &settings, &extent, &census, err))
        return false;
    settings.vocabulary = study->vocabulary = census.vocabulary;
    EACH (token, study->vocabulary->tokens)
        token->notable = true;
    AUTO(stream) struct stream stream = {settings};
    if (!stream_run(&stream, store, extent.first, FOREVER, (struct visitor){keep_event, study}, err))
        return false;
    sort_places(study);
    for (size_t i = 0; i < 4 * (size_t)REACHES; i++)
        if (!study->places[i / 2 / REACHES][i / 2 % REACHES][i % 2].len)
            return FAIL(
                err,
                "the paper's protocol needs log lines that are failures, and lines that are not, on both sides of %s; "
                "a RuleFile can say which lines are",
                time_text(study->split).text);
    return true;
}

/* A view of at most `most` events that end at the place. */
static window window_at(const struct study *study, struct place place, size_t most)
{
    size_t len = MIN(place.index + 1, most);
    return (window){study->events.at[place.node].at + place.index + 1 - len, len};
}

static struct place draw(struct study *study, const place_list *places)
{
    return places->at[random_below(&study->random, places->len)];
}

/* Each window is drawn for one reach, evenly from those that fail within it and those that do not. It teaches that
 * reach's risk, or else, run on in bare symbols as a continuation is, what follows. */
static void add_lesson(struct study *study, struct sequences *batch)
{
    size_t reach = random_below(&study->random, REACHES), context = study->decoder->shape.context;
    bool fails = random_below(&study->random, 2);
    struct place place = draw(study, &study->places[false][reach][fails]);
    size_t plain = random_below(&study->random, 2) ? 0 : MIN(reaches[reach], context) - 1;
    place.index += (uint32_t)plain;
    window events = window_at(study, place, context);
    symbols_encode(&study->symbols, events.at, events.len, events.at[events.len].token, plain, batch);
    for (size_t r = 0; r < HORIZONS; r++)
        PUSH(batch->risks, r == reach && !plain ? (float)fails : NO_RISK);
}

static void train(struct study *study, json_t *report)
{
    struct config config = *study->training->config;
    config.context = MAX(config.context, 2 * LONGEST);
    struct decoder_shape shape = symbols_shape(&study->symbols, &config);
    study->decoder = decoder_new(&shape, study->training->seed);
    AUTO(optimizer) struct optimizer *optimizer =
        optimizer_new(study->decoder, &(struct schedule){config.steps, config.learning_rate, 0.1, 1});
    AUTO(sequences) struct sequences batch = {0};
    struct progress progress;
    progress_start(&progress, "Training", config.steps);
    for (size_t step = 0; step < config.steps; step++) {
        for (sequences_reset(&batch); batch.ends.len < config.batch;)
            add_lesson(study, &batch);
        struct loss loss = optimizer_step(optimizer, &batch);
        json_object_set_new(report, step ? "last_loss" : "first_loss", json_rounded(loss.next));
        progress_advance(&progress, loss.next + loss.risk);
    }
    decoder_freeze(study->decoder);
}

/* Adds the continuation to the overlap, and returns whether it holds a failure. */
static bool continue_from(struct study *study, struct place place, size_t reach, double temperature,
                          struct overlap *overlap)
{
    struct generated next[LONGEST];
    uint32_t guessed[LONGEST], logged[LONGEST];
    window events = window_at(study, place, SIZE_MAX);
    bool failure = false;
    symbols_continue(&study->symbols, study->pass, study->decoder, &events,
                     (struct decoding){.temperature = temperature, .seed = random_bits(&study->random)}, reach, next);
    for (size_t i = 0; i < reach; i++) {
        guessed[i] = next[i].token;
        logged[i] = events.at[events.len + i].token;
        failure |= study->vocabulary->tokens.at[next[i].token].failure;
    }
    overlap_add(overlap, &(id_list){guessed, reach}, &(id_list){logged, reach});
    return failure;
}

static float head_logit(struct study *study, struct place place, size_t reach)
{
    AUTO(sequences) struct sequences batch = {0};
    window events = window_at(study, place, study->decoder->shape.context);
    symbols_encode(&study->symbols, events.at, events.len, NONE, 0, &batch);
    return pass_risks(study->pass, study->decoder, &batch)[reach];
}

static void row_at(const struct study *study, struct place place, float *row)
{
    window past = window_at(study, place, SIZE_MAX);
    recent_row(&past, &study->fleet, row);
}

/* As in the node model, the decoder's risk head and trees have equal say. */
static double joint_risk(const struct study *study, struct place place, size_t reach, float by_head)
{
    float row[RECENT_FEATURES], margin;
    row_at(study, place, row);
    trees_predict(&study->forests[reach], row, &margin);
    return (sigmoid(by_head) + sigmoid(margin)) / 2;
}

/* How many of each class a balanced set can have, without using a place twice. */
static size_t balanced_cases(const place_list places[2], size_t most)
{
    return MIN(most, MIN(places[0].len, places[1].len));
}

/* The classes take turns, and each is spread evenly over its places. */
static struct place balanced_place(const place_list places[2], size_t cases, size_t i)
{
    return places[i % 2].at[i / 2 * places[i % 2].len / cases];
}

static bool grow_forest(struct study *study, size_t reach, struct error *err)
{
    AUTO(table) struct table table = {RECENT_FEATURES};
    const place_list *places = study->places[false][reach];
    size_t cases = balanced_cases(places, FOREST_CASES);
    for (size_t i = 0; i < 2 * cases; i++) {
        float row[RECENT_FEATURES];
        row_at(study, balanced_place(places, cases, i), row);
        table_add(&table, row, i % 2, 1);
    }
    struct growing forest = {.classes = 2,
                             .rounds = 1,
                             .depth = 14,
                             .forest = 60,
                             .rate = 1,
                             .row_share = 0.6,
                             .feature_share = 0.15,
                             .least_weight = 1,
                             .shrinkage = 1,
                             .seed = study->training->seed,
                             .threads = 1};
    return boost(&table, &forest, &study->forests[reach], NULL, err);
}

/* The rows of the paper's Table 5. */
static json_t *test_balanced(struct study *study, size_t reach, double temperature)
{
    struct confusion rule = {0}, head = {0}, joint = {0};
    struct overlap overlap = {0};
    const place_list *places = study->places[true][reach];
    size_t cases = balanced_cases(places, TEST_CASES);
    for (size_t i = 0; i < 2 * cases; i++) {
        struct place place = balanced_place(places, cases, i);
        rule.counts[i % 2][continue_from(study, place, reaches[reach], temperature, &overlap)]++;
        float by_head = head_logit(study, place, reach);
        head.counts[i % 2][by_head > 0]++;
        joint.counts[i % 2][joint_risk(study, place, reach, by_head) > 0.5]++;
    }
    double precision[2] = {confusion_precision(&rule, false), confusion_precision(&rule, true)};
    double recall[2] = {confusion_recall(&rule, false), confusion_recall(&rule, true)};
    const struct {
        const char *key;
        double value;
    } figures[] = {{"events", (double)reaches[reach]},
                   {"temperature", temperature},
                   {"cases", 2 * (double)cases},
                   {"bleu", overlap_bleu(&overlap, 1)},
                   {"rouge", overlap_rouge(&overlap, 1)},
                   {"failure_precision", precision[1]},
                   {"failure_recall", recall[1]},
                   {"non_failure_precision", precision[0]},
                   {"non_failure_recall", recall[0]},
                   {"overall_precision", (precision[0] + precision[1]) / 2},
                   {"overall_recall", (recall[0] + recall[1]) / 2},
                   {"f1", (f1_score(precision[0], recall[0]) + f1_score(precision[1], recall[1])) / 2},
                   {"mcc", confusion_mcc(&rule)},
                   {"fp_rate", 1 - recall[0]},
                   {"fn_rate", 1 - recall[1]},
                   {"risk_head_mcc", confusion_mcc(&head)},
                   {"with_trees_mcc", confusion_mcc(&joint)}};
    json_t *row = json_object();
    for (size_t i = 0; i < COUNT(figures); i++)
        json_object_set_new(row, figures[i].key, json_rounded(figures[i].value));
    return row;
}

/* The paper's Figure 3: continuations from anywhere. */
static json_t *test_all_events(struct study *study)
{
    const place_list *places = study->places[true][REACHES - 1];
    struct overlap overlap = {0};
    for (size_t i = 0; i < TEST_CASES; i++) {
        bool fails = random_below(&study->random, places[0].len + places[1].len) < places[1].len;
        continue_from(study, draw(study, &places[fails]), LONGEST, 0, &overlap);
    }
    json_t *rows = json_array();
    for (size_t n = 1; n <= MAX_GRAM; n++)
        json_array_append_new(rows, json_pack("{s:o, s:o, s:o}", "n", json_count(n), "bleu",
                                              json_rounded(overlap_bleu(&overlap, n)), "rouge",
                                              json_rounded(overlap_rouge(&overlap, n))));
    return rows;
}

json_t *backtest_nodes_as_paper(struct store *store, const struct training *training, usec split, struct error *err)
{
    static const double temperatures[] = {0.25, 0.5, 0.75, 1, 1.5};
    AUTO(study) struct study study = {training, .split = split, .pass = pass_new(), .random = {training->seed}};
    if (!gather(&study, store, err))
        return NULL;
    for (size_t reach = 0; reach < REACHES; reach++)
        if (!grow_forest(&study, reach, err))
            return NULL;
    json_t *greedy = json_array(), *sampled = json_array();
    json_t *report =
        json_pack("{s:o, s:o, s:o}", "since", json_time(study.split), "greedy", greedy, "temperatures", sampled);
    train(&study, report);
    json_object_set_new(report, "all_events", test_all_events(&study));
    for (size_t reach = 0; reach < REACHES; reach++)
        json_array_append_new(greedy, test_balanced(&study, reach, 0));
    for (size_t i = 0; i < COUNT(temperatures); i++)
        json_array_append_new(sampled, test_balanced(&study, REACHES - 1, temperatures[i]));
    return report;
}
