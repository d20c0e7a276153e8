/* What a model knows of a site's lines: the map from shapes to tokens, and how usual each token is. miner.h makes it.
 *
 * Each template has a root token. A code that changes the line's meaning, or a number outside its usual range, has a
 * token of its own under that root. */
#pragma once

#include "base/map.h"
#include "base/pack.h"
#include "events/shape.h"

/* Stands for any word in a template's pattern. */
#define WILDCARD '\2'

enum { TOKEN_UNSEEN, TOKEN_TRACE, TOKEN_DOWN, FIXED_TOKENS };

/* How many of a token a node has logged lately, on three scales of time, and the gap since the one before. */
enum { PACE_SCALES = 3, PACE_GAP = PACE_SCALES, PACES };
enum { MAX_MEASURES = 4, EVENT_VALUES = 2 };

struct token {
    const char *text;
    uint32_t root;
    uint32_t other_code; /* of a root: stands for a code that training never saw */
    uint64_t lines;      /* in training */
    bool odd;            /* it is a number out of range */
    /* Set by census.h: */
    bool notable; /* enters a node's window whatever its pace */
    bool failure;
    float rate;       /* events per node-day */
    float fleet_rate; /* events per second, on all nodes */
    float usual_pace[PACES];
};

struct measure {
    uint32_t field;
    float low, high;
    uint32_t low_token, high_token;
    float deciles[3]; /* the first, fifth and ninth */
};

struct known_shape {
    uint64_t hash;
    uint32_t token;
    uint32_t code_fields; /* a bit for each */
    uint32_t measures;    /* the most telling first */
    struct measure measure[MAX_MEASURES];
};

struct code {
    uint64_t key; /* code_key() */
    uint32_t token;
};

/* A template with wildcards, which may fit shapes that training never saw. */
struct pattern {
    const char *text;
    uint32_t token;
};

struct vocabulary {
    ARRAY(struct token) tokens;
    ARRAY(struct known_shape) shapes;
    ARRAY(struct code) codes;
    ARRAY(struct pattern) patterns;
    struct names text;
    /* Made from those by vocabulary_index: */
    struct map shape_of_hash, token_of_code, token_of_pattern;
    ARRAY(uint64_t) wildcards[MAX_WORDS + 1]; /* by number of words: the sets of places that patterns leave open */
};

struct vocabulary *vocabulary_new(void); /* with the fixed tokens */
void vocabulary_index(struct vocabulary *vocabulary);
void vocabulary_free(struct vocabulary *vocabulary);
DEFINE_AUTO(vocabulary, struct vocabulary *, vocabulary_free)

void vocabulary_pack(const struct vocabulary *vocabulary, buffer *out);
struct vocabulary *vocabulary_unpack(struct unpacker *in); /* NULL if damaged */

static inline uint64_t code_key(uint64_t shape, size_t field, struct span value)
{
    return hash_bytes(value.at, value.len, shape + field);
}

/* How unusual a line's numbers are. Between low and high lie the four parts that the deciles cut the rest into. */
enum { LEVEL_NONE, LEVEL_LOW, LEVEL_HIGH = LEVEL_LOW + 5, LEVELS };

struct meaning {
    uint64_t shape; /* its hash; set by stream.h */
    uint32_t token;
    uint32_t kind; /* the token, but for a number out of range */
    uint32_t code_fields;
    uint8_t level;
    float values[EVENT_VALUES]; /* NaN if the line has none */
};

struct meaning vocabulary_read(const struct vocabulary *vocabulary, const struct shape *shape);
struct meaning meaning_of_token(uint32_t token);
