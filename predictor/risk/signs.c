#include "risk/signs.h"

#include <math.h>

enum { MAX_SIGNS = 64, LEAST_FAILURES = 3 };
#define LEAST_EVIDENCE 10 /* a G statistic; chance passes it about once in 1,000 tries */

enum { OFFENCES, CROWD, SIGN_COUNT, SIGN_AGE, GENERAL_FEATURES };
enum { TIMES, AGE, FIRST_AGE, PLACE, FLEET, PACE, VALUE = PACE + PACE_SCALES, SIGN_FEATURES = VALUE + EVENT_VALUES };

/* A sign may come at any time in the day before a failure, in its last hours, or then in a burst. */
static const struct {
    usec span;
    float least_pace;
} views[] = {{DAY}, {2 * HOUR}, {2 * HOUR, 2.5F}};

struct candidate {
    uint32_t token;
    double evidence;
    double failures[COUNT(views)], slots[COUNT(views)]; /* that it came before, and of node-time that it came in */
};

static int strongest_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->evidence != b->evidence ? ORDER(b->evidence, a->evidence) : ORDER(a->token, b->token);
}

/* A burst counts once for its slot, and once for its failure. */
static void count_token(struct candidate *candidate, struct map *last, const struct examples *examples,
                        const struct example *example)
{
    for (size_t s = 0; s < COUNT(views); s++) {
        if (examples_event(examples, example)->pace[1] < views[s].least_pace)
            continue;
        uint64_t key = hash_pair(hash_pair(candidate->token, example->node), 2 * s);
        uint32_t slot = (uint32_t)(example->time / views[s].span);
        candidate->slots[s] += map_get(last, key) != slot;
        map_put(last, key, slot);
        if (examples_lead(examples, example) <= views[s].span) {
            candidate->failures[s] += map_get(last, key + 1) != example->failure;
            map_put(last, key + 1, example->failure);
        }
    }
}

void signs_choose(struct signs *signs, const struct examples *examples, const id_list *chosen,
                  const struct vocabulary *vocabulary, double failures_per_node_day)
{
    AUTO(free) ARRAY(struct candidate) candidates = {0};
    AUTO(map) struct map last = {0};
    for (uint32_t token = 0; token < vocabulary->tokens.len; token++)
        PUSH(candidates, (struct candidate){token});
    EACH (index, *chosen) {
        const struct example *example = &examples->list.at[*index];
        uint32_t token = examples_event(examples, example)->token;
        count_token(&candidates.at[token], &last, examples, example);
        count_token(&candidates.at[vocabulary->tokens.at[token].root], &last, examples, example);
    }
    EACH (candidate, candidates)
        for (size_t s = 0; s < COUNT(views); s++) {
            double expected = candidate->slots[s] * in_units(views[s].span, DAY) * failures_per_node_day,
                   found = candidate->failures[s];
            if (found >= LEAST_FAILURES && found > 2 * expected)
                candidate->evidence = fmax(candidate->evidence, 2 * (found * log(found / expected) - found + expected));
        }
    SORT(candidates, strongest_first);
    for (size_t i = 0; i < MIN(candidates.len, MAX_SIGNS) && candidates.at[i].evidence > LEAST_EVIDENCE; i++)
        PUSH(signs->tokens, candidates.at[i].token);
    signs_index(signs, vocabulary);
}

void signs_index(struct signs *signs, const struct vocabulary *vocabulary)
{
    EXTEND(signs->of_token, vocabulary->tokens.len);
    for (uint32_t i = 0; i < signs->tokens.len; i++)
        signs->of_token.at[signs->tokens.at[i]] = i + 1;
}

void signs_clear(struct signs *signs)
{
    free(signs->tokens.at);
    free(signs->of_token.at);
}

bool signs_has(const struct signs *signs, const struct vocabulary *vocabulary, uint32_t token)
{
    return signs->of_token.at[token] || signs->of_token.at[vocabulary->tokens.at[token].root];
}

size_t signs_features(const struct signs *signs)
{
    return GENERAL_FEATURES + signs->tokens.len * SIGN_FEATURES;
}

/* Events come newest first. `place` counts the signs after this one. */
static void describe_event(float *features, const struct event *event, float age, float place)
{
    if (isnan(features[TIMES])) {
        features[TIMES] = features[FLEET] = 0;
        features[AGE] = age;
        features[PLACE] = place;
        memcpy(&features[VALUE], event->values, sizeof event->values);
    }
    features[TIMES]++;
    features[FIRST_AGE] = age;
    features[FLEET] = fmaxf(features[FLEET], event->fleet);
    for (size_t i = 0; i < PACE_SCALES; i++)
        features[PACE + i] = fmaxf(features[PACE + i], event->pace[i]);
}

void signs_describe(const struct signs *signs, const struct vocabulary *vocabulary, const window *events,
                    float offences, float *row)
{
    for (size_t i = signs_features(signs); i--;)
        row[i] = NAN;
    row[SIGN_COUNT] = 0;
    for (size_t i = events->len; i--;) {
        const struct event *event = &events->at[i];
        uint32_t own = signs->of_token.at[event->token],
                 root = signs->of_token.at[vocabulary->tokens.at[event->token].root];
        float age = (float)in_units(LAST(*events).time - event->time, SECOND);
        if (!own && !root)
            continue;
        if (own)
            describe_event(row + GENERAL_FEATURES + (size_t)(own - 1) * SIGN_FEATURES, event, age, row[SIGN_COUNT]);
        if (root && root != own)
            describe_event(row + GENERAL_FEATURES + (size_t)(root - 1) * SIGN_FEATURES, event, age, row[SIGN_COUNT]);
        if (row[SIGN_COUNT]++ == 0) {
            row[SIGN_AGE] = age;
            row[CROWD] = event->crowd;
        }
    }
    /* The node's past speaks when its log does not. Beside fresh signs it would only tip the trees into alarming before
     * the signs are clear, and let them learn single nodes by heart. */
    if (!(row[SIGN_AGE] < (float)in_units(HOUR, SECOND)))
        row[OFFENCES] = floorf(log2f(1 + offences));
}
