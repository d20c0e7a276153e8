#include "risk/symbols.h"

#include "risk/risk.h"

#include <math.h>

/* How many values each side input has. 0 is always "not known". */
enum { GAPS = 12, AGES = 7, FLEETS = 5, PACE_LEVELS = 12 };

struct ranked {
    uint64_t count;
    uint32_t token;
};

static int commonest_first(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return a->count != b->count ? ORDER(b->count, a->count) : ORDER(a->token, b->token);
}

void symbols_choose(struct symbols *symbols, const struct vocabulary *vocabulary, const uint64_t *counts)
{
    AUTO(free) ARRAY(struct ranked) ranking = {0};
    EXTEND(ranking, vocabulary->tokens.len);
    for (uint32_t token = 0; token < ranking.len; token++) {
        const struct token *about = &vocabulary->tokens.at[token];
        ranking.at[token].token = token;
        ranking.at[token].count += counts[token];
        ranking.at[about->root].count += about->root == token ? 0 : counts[token];
    }
    EACH (entry, ranking)
        if (entry->token < FIXED_TOKENS || vocabulary->tokens.at[entry->token].failure)
            entry->count = UINT64_MAX;
    SORT(ranking, commonest_first);
    /* What was seen once teaches nothing, except how to treat lines that were never seen. */
    for (size_t i = 0; i < MIN(ranking.len, MAX_SYMBOLS) && ranking.at[i].count > 1; i++)
        PUSH(symbols->tokens, ranking.at[i].token);
    symbols_index(symbols, vocabulary);
}

void symbols_index(struct symbols *symbols, const struct vocabulary *vocabulary)
{
    EXTEND(symbols->of_token, vocabulary->tokens.len);
    for (uint32_t symbol = 0; symbol < symbols->tokens.len; symbol++)
        symbols->of_token.at[symbols->tokens.at[symbol]] = symbol;
    for (size_t token = 0; token < vocabulary->tokens.len; token++)
        if (!symbols->of_token.at[token])
            symbols->of_token.at[token] = symbols->of_token.at[vocabulary->tokens.at[token].root];
    EXTEND(symbols->plain_inputs, symbols->tokens.len * INPUTS);
    for (uint32_t symbol = 0; symbol < symbols->tokens.len; symbol++) {
        uint32_t *inputs = &symbols->plain_inputs.at[(size_t)symbol * INPUTS];
        inputs[INPUT_SYMBOL] = symbol;
        inputs[INPUT_TEMPLATE] = symbols->of_token.at[vocabulary->tokens.at[symbols->tokens.at[symbol]].root];
    }
}

void symbols_clear(struct symbols *symbols)
{
    free(symbols->tokens.at);
    free(symbols->of_token.at);
    free(symbols->plain_inputs.at);
}

struct decoder_shape symbols_shape(const struct symbols *symbols, const struct config *config)
{
    return (struct decoder_shape){
        config->layers,  config->heads,
        config->width,   config->feed_forward,
        config->context, HORIZONS,
        INPUTS,          {symbols->tokens.len, symbols->tokens.len, GAPS, AGES, LEVELS, FLEETS, PACE_LEVELS}};
}

/* 1 for a value below `base`, and one more for each further factor of `base`. */
static uint32_t on_log_scale(float value, float base, uint32_t levels)
{
    uint32_t level = 1;
    for (; level + 1 < levels && value >= base; level++)
        value /= base;
    return level;
}

void symbols_encode(const struct symbols *symbols, const struct event *events, size_t count, uint32_t next,
                    size_t plain, struct sequences *batch)
{
    for (size_t i = 0; i < count; i++) {
        const struct event *event = &events[i];
        uint32_t inputs[INPUTS], following = i + 1 < count ? event[1].token : next;
        memcpy(inputs, &symbols->plain_inputs.at[(size_t)symbols->of_token.at[event->token] * INPUTS], sizeof inputs);
        if (i + plain < count) {
            inputs[INPUT_GAP] =
                on_log_scale(i ? (float)in_units(event->time - event[-1].time, SECOND) : INFINITY, 3, GAPS);
            inputs[INPUT_AGE] =
                on_log_scale((float)in_units(events[count - plain - 1].time - event->time, MINUTE), 4, AGES);
            inputs[INPUT_LEVEL] = event->level;
            inputs[INPUT_FLEET] = on_log_scale(event->crowd, 3, FLEETS);
            inputs[INPUT_PACE] = on_log_scale(event->pace[1], 1.35F, PACE_LEVELS);
        }
        sequences_add_row(batch, inputs, INPUTS, following == NONE ? NO_TOKEN : symbols->of_token.at[following]);
    }
    sequences_end(batch);
}

void symbols_continue(const struct symbols *symbols, struct pass *pass, const struct decoder *decoder,
                      const window *events, struct decoding decoding, size_t count, struct generated *out)
{
    AUTO(sequences) struct sequences prompt = {0};
    size_t used = MIN(events->len, decoder->shape.context + 1 - count);
    symbols_encode(symbols, events->at + events->len - used, used, NONE, 0, &prompt);
    decoding.inputs_of_token = symbols->plain_inputs.at;
    generate(pass, decoder, &prompt, &decoding, count, out);
    for (size_t i = 0; i < count; i++)
        out[i].token = symbols->tokens.at[out[i].token];
}
