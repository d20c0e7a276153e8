#include "risk/signs.h"

#include <math.h>

enum { MAX_SIGNS = 64, LEAST_FAILURES = 3 };
#define LEAST_EVIDENCE 8 /* a G statistic; chance passes it about once in 400 tokens */

enum { OFFENCES, CROWD, SIGN_COUNT, SIGN_AGE, GENERAL_FEATURES };
enum { TIMES, AGE, FIRST_AGE, PLACE, FLEET, PACE, VALUE = PACE + PACE_SCALES, SIGN_FEATURES = VALUE + EVENT_VALUES };

struct candidate {
    uint32_t token;
    double before_failures, in_quiet, evidence;
    uint32_t counted_in; /* one more than the last example that counted it */
};

static int strongest_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->evidence != b->evidence ? ORDER(b->evidence, a->evidence) : ORDER(a->token, b->token);
}

/* Counts, once each, the tokens in an example's window and their roots. */
static void count_window(struct candidate *candidates, const struct examples *examples, uint32_t index,
                         const struct vocabulary *vocabulary)
{
    const struct example *example = &examples->list.at[index];
    for (size_t i = 0; i < 2 * (size_t)example->len; i++) {
        uint32_t token = examples->events.at[examples->serials.at[example->first + i / 2]].token;
        struct candidate *candidate = &candidates[i % 2 ? vocabulary->tokens.at[token].root : token];
        if (candidate->counted_in != index + 1)
            ++*(example->failure == NONE ? &candidate->in_quiet : &candidate->before_failures);
        candidate->counted_in = index + 1;
    }
}

void signs_choose(struct signs *signs, const struct examples *examples, const id_list *chosen,
                  const struct vocabulary *vocabulary)
{
    AUTO(free) ARRAY(struct candidate) candidates = {0};
    AUTO(map) struct map seen = {0};
    double failures = 0, quiet = 0;
    EXTEND(candidates, vocabulary->tokens.len);
    /* The last window before each failure, against the last of each node's other days; so that a burst counts once. */
    for (size_t i = chosen->len; i--;) {
        const struct example *example = &examples->list.at[chosen->at[i]];
        bool fails = example->failure != NONE;
        size_t before = seen.len;
        if (map_number(&seen, fails ? example->failure : hash_pair(example->node, (uint64_t)(example->time / DAY))) < before)
            continue;
        ++*(fails ? &failures : &quiet);
        count_window(candidates.at, examples, chosen->at[i], vocabulary);
    }
    EACH (candidate, candidates) {
        double expected = failures * (candidate->in_quiet + 1) / (quiet + 2), found = candidate->before_failures;
        candidate->token = (uint32_t)(candidate - candidates.at);
        candidate->evidence = found >= LEAST_FAILURES && found > expected ? 2 * (found * log(found / expected) - found + expected) : 0;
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

void signs_describe(const struct signs *signs, const struct vocabulary *vocabulary, const window *events, float offences,
                    float *row)
{
    for (size_t i = signs_features(signs); i--;)
        row[i] = NAN;
    row[OFFENCES] = offences;
    row[SIGN_COUNT] = 0;
    for (size_t i = events->len; i--;) {
        const struct event *event = &events->at[i];
        uint32_t own = signs->of_token.at[event->token], root = signs->of_token.at[vocabulary->tokens.at[event->token].root];
        float age = (float)in_units(LAST(*events).time - event->time, SECOND);
        if (!own && !root)
            continue;
        if (own)
            describe_event(row + GENERAL_FEATURES + (size_t)(own - 1) * SIGN_FEATURES, event, age, row[SIGN_COUNT]);
        if (root && root != own)
            describe_event(row + GENERAL_FEATURES + (size_t)(root - 1) * SIGN_FEATURES, event, age, row[SIGN_COUNT]);
        if (!row[SIGN_COUNT]++) {
            row[SIGN_AGE] = age;
            row[CROWD] = event->crowd;
        }
    }
}
