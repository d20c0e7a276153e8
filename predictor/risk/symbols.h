/* Events as the decoder's inputs. Its tokens, called symbols here, are the commonest of the vocabulary's. */
#pragma once

#include "common/config.h"
#include "decoder/generate.h"
#include "events/window.h"

enum { MAX_SYMBOLS = 2048 };
enum { INPUT_SYMBOL, INPUT_TEMPLATE, INPUT_GAP, INPUT_AGE, INPUT_LEVEL, INPUT_FLEET, INPUT_PACE, INPUTS };

/* Empty when zeroed. */
struct symbols {
    id_list tokens;
    /* Made by symbols_index: */
    id_list of_token;
    id_list plain_inputs; /* [symbols, INPUTS]: a symbol with nothing known of its time or numbers */
};

/* `counts` has one for each token. */
void symbols_choose(struct symbols *symbols, const struct vocabulary *vocabulary, const uint64_t *counts);
void symbols_index(struct symbols *symbols, const struct vocabulary *vocabulary);
void symbols_clear(struct symbols *symbols);
DEFINE_AUTO_VALUE(symbols, struct symbols, symbols_clear)

struct decoder_shape symbols_shape(const struct symbols *symbols, const struct config *config);

/* Adds the events as one sequence, followed by the token `next` (or NONE). The last `plain` events go in by their
 * symbols alone, as generated ones do. */
void symbols_encode(const struct symbols *symbols, const struct event *events, size_t count, uint32_t next,
                    size_t plain, struct sequences *batch);

/* The `count` tokens that follow the events, of which as many are used as leave room in the context. */
void symbols_continue(const struct symbols *symbols, struct pass *pass, const struct decoder *decoder,
                      const window *events, struct decoding decoding, size_t count, struct generated *out);
