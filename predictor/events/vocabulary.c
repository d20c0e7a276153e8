#include "events/vocabulary.h"

#include <math.h>

struct vocabulary *vocabulary_new(void)
{
    static const char *const texts[FIXED_TOKENS] = {"(a line that training never saw)", "kernel: (call trace)",
                                                    "(Slurm finds the node down)"};
    struct vocabulary *vocabulary = NEW(struct vocabulary, 1);
    for (uint32_t token = 0; token < FIXED_TOKENS; token++)
        PUSH(vocabulary->tokens, (struct token){.text = texts[token],
                                                .root = token,
                                                .other_code = token,
                                                .notable = true,
                                                .failure = token == TOKEN_DOWN});
    return vocabulary;
}

void vocabulary_free(struct vocabulary *vocabulary)
{
    free(vocabulary->tokens.at);
    free(vocabulary->shapes.at);
    free(vocabulary->codes.at);
    free(vocabulary->patterns.at);
    names_clear(&vocabulary->text);
    map_clear(&vocabulary->shape_of_hash);
    map_clear(&vocabulary->token_of_code);
    map_clear(&vocabulary->token_of_pattern);
    for (size_t i = 0; i < COUNT(vocabulary->wildcards); i++)
        free(vocabulary->wildcards[i].at);
    free(vocabulary);
}

struct words {
    size_t count;
    uint64_t hashes[MAX_WORDS];
    uint64_t wildcards; /* a bit for each */
};

static void hash_words(struct span text, struct words *words)
{
    for (words->count = words->wildcards = 0; text.len && words->count < MAX_WORDS; words->count++) {
        struct span word = span_cut(&text, ' ');
        words->hashes[words->count] = hash_span(word);
        words->wildcards |= (uint64_t)(word.len == 1 && word.at[0] == WILDCARD) << words->count;
    }
}

static uint64_t pattern_key(const struct words *words, uint64_t wildcards)
{
    uint64_t key = 0;
    for (size_t i = 0; i < words->count; i++)
        key = hash_pair(key, wildcards >> i & 1 ? 0 : words->hashes[i]);
    return key;
}

void vocabulary_index(struct vocabulary *vocabulary)
{
    EACH (shape, vocabulary->shapes)
        map_put(&vocabulary->shape_of_hash, shape->hash, (uint32_t)(shape - vocabulary->shapes.at));
    EACH (code, vocabulary->codes)
        map_put(&vocabulary->token_of_code, code->key, code->token);
    AUTO(map) struct map listed = {0};
    EACH (pattern, vocabulary->patterns) {
        struct words words;
        hash_words(span_of(pattern->text), &words);
        map_put(&vocabulary->token_of_pattern, pattern_key(&words, words.wildcards), pattern->token);
        size_t before = listed.len;
        if (map_number(&listed, hash_pair(words.count, words.wildcards)) == before)
            PUSH(vocabulary->wildcards[words.count], words.wildcards);
    }
}

static uint32_t fit_pattern(const struct vocabulary *vocabulary, const struct shape *shape)
{
    struct words words;
    hash_words((struct span){shape->text, shape->len}, &words);
    bool kernel = span_eat(&(struct span){shape->text, shape->len}, SPAN("kernel: "));
    EACH (wildcards, vocabulary->wildcards[words.count]) {
        if (kernel && *wildcards & 1)
            continue;
        uint32_t token = map_get(&vocabulary->token_of_pattern, pattern_key(&words, *wildcards));
        if (token != NONE)
            return token;
    }
    return TOKEN_UNSEEN;
}

struct meaning meaning_of_token(uint32_t token)
{
    return (struct meaning){.token = token, .kind = token, .values = {NAN, NAN}};
}

/* Of several codes in one line, the rarest says the most. */
static uint32_t read_codes(const struct vocabulary *vocabulary, const struct known_shape *known,
                           const struct shape *shape)
{
    const struct token *tokens = vocabulary->tokens.at;
    uint32_t root = tokens[known->token].root, rarest = known->token;
    for (size_t field = 0; field < shape->fields && known->code_fields >> field; field++) {
        if (!(known->code_fields >> field & 1))
            continue;
        uint32_t token = map_get(&vocabulary->token_of_code, code_key(shape->hash, field, shape->field[field]));
        token = token == NONE ? tokens[root].other_code : token;
        if (rarest == root || tokens[token].lines < tokens[rarest].lines)
            rarest = token;
    }
    return rarest;
}

struct meaning vocabulary_read(const struct vocabulary *vocabulary, const struct shape *shape)
{
    uint32_t number = map_get(&vocabulary->shape_of_hash, shape->hash);
    if (number == NONE)
        return meaning_of_token(fit_pattern(vocabulary, shape));
    const struct known_shape *known = &vocabulary->shapes.at[number];
    struct meaning meaning = meaning_of_token(read_codes(vocabulary, known, shape));
    meaning.code_fields = known->code_fields;
    for (size_t i = known->measures; i--;) {
        const struct measure *measure = &known->measure[i];
        float value;
        if (measure->field >= shape->fields || !field_number(shape->field[measure->field], &value))
            continue;
        if (i < EVENT_VALUES)
            meaning.values[i] = value;
        if (value < measure->low || value > measure->high) {
            meaning.token = value < measure->low ? measure->low_token : measure->high_token;
            meaning.level = value < measure->low ? LEVEL_LOW : LEVEL_HIGH;
        } else if (i == 0 && meaning.token == meaning.kind) {
            const float *deciles = measure->deciles;
            meaning.level =
                (uint8_t)(LEVEL_LOW + 1 + (value > deciles[0]) + (value > deciles[1]) + (value > deciles[2]));
        }
    }
    return meaning;
}

void vocabulary_pack(const struct vocabulary *vocabulary, buffer *out)
{
    pack_number(out, vocabulary->tokens.len);
    EACH (token, vocabulary->tokens) {
        pack_span(out, span_of(token->text));
        pack_number(out, token->root);
        pack_number(out, token->other_code);
        pack_number(out, token->lines);
        pack_number(out, token->odd + 2U * token->notable + 4U * token->failure);
        pack_float(out, token->rate);
        pack_float(out, token->fleet_rate);
        pack_floats(out, token->usual_pace, PACES);
    }
    pack_number(out, vocabulary->shapes.len);
    EACH (shape, vocabulary->shapes) {
        pack_number(out, shape->hash);
        pack_number(out, shape->token);
        pack_number(out, shape->code_fields);
        pack_number(out, shape->measures);
        for (const struct measure *measure = shape->measure; measure < shape->measure + shape->measures; measure++) {
            pack_number(out, measure->field);
            pack_float(out, measure->low);
            pack_float(out, measure->high);
            pack_number(out, measure->low_token);
            pack_number(out, measure->high_token);
            pack_floats(out, measure->deciles, COUNT(measure->deciles));
        }
    }
    pack_number(out, vocabulary->codes.len);
    EACH (code, vocabulary->codes) {
        pack_number(out, code->key);
        pack_number(out, code->token);
    }
    pack_number(out, vocabulary->patterns.len);
    EACH (pattern, vocabulary->patterns) {
        pack_span(out, span_of(pattern->text));
        pack_number(out, pattern->token);
    }
}

static void unpack_token(struct unpacker *in, size_t tokens, struct names *text, struct token *token)
{
    token->text = names_keep(text, unpack_span(in));
    token->root = unpack_below(in, tokens);
    token->other_code = unpack_below(in, tokens);
    token->lines = unpack_number(in);
    uint64_t flags = unpack_number(in);
    token->odd = flags & 1;
    token->notable = flags & 2;
    token->failure = flags & 4;
    token->rate = unpack_float(in);
    token->fleet_rate = unpack_float(in);
    unpack_floats(in, token->usual_pace, PACES);
}

static void unpack_shape(struct unpacker *in, size_t tokens, struct known_shape *shape)
{
    shape->hash = unpack_number(in);
    shape->token = unpack_below(in, tokens);
    shape->code_fields = unpack_below(in, 1U << MAX_FIELDS);
    shape->measures = unpack_below(in, MAX_MEASURES + 1);
    for (struct measure *measure = shape->measure; measure < shape->measure + shape->measures; measure++) {
        measure->field = unpack_below(in, MAX_FIELDS);
        measure->low = unpack_float(in);
        measure->high = unpack_float(in);
        measure->low_token = unpack_below(in, tokens);
        measure->high_token = unpack_below(in, tokens);
        unpack_floats(in, measure->deciles, COUNT(measure->deciles));
    }
}

struct vocabulary *vocabulary_unpack(struct unpacker *in)
{
    AUTO(vocabulary) struct vocabulary *vocabulary = NEW(struct vocabulary, 1);
    size_t tokens = unpack_count(in);
    in->damaged |= tokens < FIXED_TOKENS;
    EXTEND(vocabulary->tokens, tokens);
    EACH (token, vocabulary->tokens)
        unpack_token(in, tokens, &vocabulary->text, token);
    size_t shapes = unpack_count(in);
    EXTEND(vocabulary->shapes, shapes);
    EACH (shape, vocabulary->shapes)
        unpack_shape(in, tokens, shape);
    size_t codes = unpack_count(in);
    EXTEND(vocabulary->codes, codes);
    EACH (code, vocabulary->codes) {
        code->key = unpack_number(in);
        code->token = unpack_below(in, tokens);
    }
    size_t patterns = unpack_count(in);
    EXTEND(vocabulary->patterns, patterns);
    EACH (pattern, vocabulary->patterns) {
        pattern->text = names_keep(&vocabulary->text, unpack_span(in));
        pattern->token = unpack_below(in, tokens);
    }
    if (in->damaged)
        return NULL;
    vocabulary_index(vocabulary);
    return TAKE(vocabulary);
}
