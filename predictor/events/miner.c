#include "events/miner.h"

#include "events/field.h"
#include "events/grouping.h"

enum { SAMPLE_ROOM = 16 << 20, WORD_CODES_MOST = 16 };

struct mined {
    uint64_t hash, lines;
    struct span text;
    size_t fields;
    struct field *field;
    uint16_t mask_at[MAX_FIELDS];
    uint32_t pattern;
};

struct miner {
    ARRAY(struct mined) shapes;
    struct map index;
    size_t sample_room;
};

struct miner *miner_new(void)
{
    struct miner *miner = NEW(struct miner, 1);
    miner->sample_room = SAMPLE_ROOM;
    return miner;
}

static void keep_first(struct miner *miner, size_t count)
{
    for (; miner->shapes.len > count; miner->shapes.len--) {
        struct mined *shape = &LAST(miner->shapes);
        for (size_t i = 0; i < shape->fields; i++)
            field_clear(&shape->field[i]);
        free(shape->field);
        free((char *)shape->text.at);
    }
    map_clear(&miner->index);
    EACH (shape, miner->shapes)
        map_number(&miner->index, shape->hash);
}

void miner_free(struct miner *miner)
{
    keep_first(miner, 0);
    free(miner->shapes.at);
    free(miner);
}

static int commonest_first(const void *left, const void *right)
{
    const struct mined *a = left, *b = right;
    return a->lines != b->lines ? ORDER(b->lines, a->lines) : ORDER(a->hash, b->hash);
}

void miner_add(struct miner *miner, const struct shape *shape)
{
    if (miner->shapes.len == MAX_SHAPES) {
        SORT(miner->shapes, commonest_first);
        keep_first(miner, MAX_SHAPES / 2);
    }
    uint32_t number = map_number(&miner->index, shape->hash);
    if (number == miner->shapes.len) {
        struct span text = {shape->text, shape->len};
        PUSH(miner->shapes, (struct mined){.hash = shape->hash,
                                           .text = {span_copy(text), text.len},
                                           .fields = shape->fields,
                                           .field = NEW(struct field, shape->fields)});
        memcpy(LAST(miner->shapes).mask_at, shape->mask_at, shape->fields * sizeof *shape->mask_at);
    }
    struct mined *mined = &miner->shapes.at[number];
    mined->lines++;
    for (size_t i = 0; i < MIN(shape->fields, mined->fields); i++)
        field_add(&mined->field[i], shape->field[i], &miner->sample_room);
}

/* One template, while its tokens are made. */
struct template
{
    struct vocabulary *vocabulary;
    struct names *token_keys; /* of all templates; numbered as the tokens are */
    struct span pattern;
    struct mined *shapes;
    size_t count;
    uint32_t root;
    bool tags_differ;
};

/* Writes a word of a shape, with `value` for one field. A name that never varies, such as mlx5_core, is put back. */
static void render_word(buffer *out, const struct template *template, const struct mined *shape, struct span word,
                        size_t field, const char *value)
{
    for (const char *c = word.at; c < word.at + word.len; c++) {
        if (*c != MASK) {
            buffer_add(out, c, 1);
            continue;
        }
        const char *text = "<*>";
        for (size_t i = 0; i < shape->fields; i++) {
            const struct field *stats = &shape->field[i];
            if (shape->text.at + shape->mask_at[i] != c)
                continue;
            if (i == field)
                text = value;
            else if (template->count == 1 && stats->lines > 1 && !stats->varied && stats->values.len == 1 &&
                     is_letter(stats->values.at[0].text[0]))
                text = stats->values.at[0].text;
        }
        buffer_add(out, text, strlen(text));
    }
}

/* Finds or adds the token that reads as this shape with `value` in a field. The wildcards stay open unless `spelled`.
 */
static uint32_t token_for(const struct template *template, const struct mined *shape, bool spelled, size_t field,
                          const char *value)
{
    AUTO(free) buffer text = {0};
    for (struct span words = shape->text, pattern = template->pattern; words.len;) {
        struct span word = span_cut(&words, ' ');
        bool open = span_cut(&pattern, ' ').at[0] == WILDCARD && !spelled &&
                    (word.at != shape->text.at || template->tags_differ);
        const char *mask = field < shape->fields ? shape->text.at + shape->mask_at[field] : NULL;
        if (span_equal(word, SPAN(":")) && word.at == shape->text.at)
            continue;
        if (text.len)
            buffer_add(&text, " ", 1);
        if (open && !(mask && mask >= word.at && mask < word.at + word.len))
            buffer_add(&text, "<*>", 3);
        else
            render_word(&text, template, shape, word, field, value);
    }
    struct vocabulary *vocabulary = template->vocabulary;
    AUTO(free) char *key = string_printf("%u %s", template->root, buffer_text(&text));
    uint32_t token = FIXED_TOKENS + names_add(template->token_keys, span_of(key));
    if (token == vocabulary->tokens.len)
        PUSH(vocabulary->tokens, (struct token){.text = names_keep(&vocabulary->text, buffer_span(&text)),
                                                .root = template->root,
                                                .other_code = template->root});
    return token;
}

static void add_codes(const struct template *template, const struct mined *shape, size_t field)
{
    struct vocabulary *vocabulary = template->vocabulary;
    EACH (value, shape->field[field].values) {
        uint32_t token = token_for(template, shape, false, field, value->text);
        vocabulary->tokens.at[token].lines += value->lines;
        PUSH(vocabulary->codes, (struct code){code_key(shape->hash, field, span_of(value->text)), token});
    }
    if (vocabulary->tokens.at[template->root].other_code == template->root) {
        uint32_t other = token_for(template, shape, false, field, "<new code>");
        vocabulary->tokens.at[template->root].other_code = other;
    }
}

struct ranked_measure {
    double interest;
    struct measure measure;
};

static int most_telling_first(const void *left, const void *right)
{
    const struct ranked_measure *a = left, *b = right;
    return a->interest != b->interest ? ORDER(b->interest, a->interest) : ORDER(a->measure.field, b->measure.field);
}

static void add_shape(const struct template *template, const struct mined *shape, bool words_are_codes)
{
    struct vocabulary *vocabulary = template->vocabulary;
    struct known_shape known = {shape->hash,
                                words_are_codes ? token_for(template, shape, true, SIZE_MAX, "") : template->root};
    if (words_are_codes)
        vocabulary->tokens.at[known.token].lines += shape->lines;
    AUTO(free) ARRAY(struct ranked_measure) measures = {0};
    for (uint32_t field = 0; field < shape->fields; field++) {
        struct span before = {shape->text.at, shape->mask_at[field]};
        struct ranked_measure ranked = {.measure.field = field};
        if (field_is_code(&shape->field[field], before)) {
            known.code_fields |= 1U << field;
            add_codes(template, shape, field);
        } else if ((ranked.interest = field_measure(&shape->field[field], before, &ranked.measure)) >= 0) {
            PUSH(measures, ranked);
        }
    }
    SORT(measures, most_telling_first);
    for (; known.measures < MIN(measures.len, MAX_MEASURES); known.measures++) {
        struct measure *measure = &known.measure[known.measures];
        *measure = measures.at[known.measures].measure;
        measure->low_token = token_for(template, shape, words_are_codes, measure->field, "<low>");
        measure->high_token = token_for(template, shape, words_are_codes, measure->field, "<high>");
        vocabulary->tokens.at[measure->low_token].odd = vocabulary->tokens.at[measure->high_token].odd = true;
    }
    PUSH(vocabulary->shapes, known);
}

static void add_template(struct template *template)
{
    struct vocabulary *vocabulary = template->vocabulary;
    template->root = (uint32_t)vocabulary->tokens.len;
    for (size_t i = 1, tag = strcspn(template->shapes->text.at, " ") + 1; i < template->count; i++)
        template->tags_differ |= strncmp(template->shapes->text.at, template->shapes[i].text.at, tag) != 0;
    token_for(template, template->shapes, false, SIZE_MAX, "");
    if (memchr(template->pattern.at, WILDCARD, template->pattern.len))
        PUSH(vocabulary->patterns, (struct pattern){names_keep(&vocabulary->text, template->pattern), template->root});
    uint64_t counts[WORD_CODES_MOST];
    for (size_t i = 0; i < template->count; i++)
        vocabulary->tokens.at[template->root].lines += counts[i % WORD_CODES_MOST] = template->shapes[i].lines;
    /* Words that take turns evenly are names, of users say. A rare one among a few may well be the point. */
    bool words_are_codes =
        template->count > 1 && template->count <= WORD_CODES_MOST && counts_are_skewed(counts, template->count);
    for (size_t i = 0; i < template->count; i++)
        add_shape(template, &template->shapes[i], words_are_codes);
}

static int by_pattern(const void *left, const void *right)
{
    const struct mined *a = left, *b = right;
    return a->pattern != b->pattern ? ORDER(a->pattern, b->pattern) : commonest_first(a, b);
}

struct vocabulary *miner_finish(struct miner *miner)
{
    size_t count = miner->shapes.len;
    AUTO(free) struct span *texts = NEW(struct span, count);
    AUTO(free) uint32_t *pattern_of_shape = NEW(uint32_t, count);
    AUTO(names) struct names patterns = {0};
    AUTO(names) struct names token_keys = {0};
    /* Patterns are numbered as they are met, so the commonest come first. */
    SORT(miner->shapes, commonest_first);
    for (size_t i = 0; i < count; i++)
        texts[i] = miner->shapes.at[i].text;
    group_shapes(texts, count, &patterns, pattern_of_shape);
    for (size_t i = 0; i < count; i++)
        miner->shapes.at[i].pattern = pattern_of_shape[i];
    SORT(miner->shapes, by_pattern);

    struct vocabulary *vocabulary = vocabulary_new();
    for (size_t first = 0, end = 0; first < count && miner->shapes.at[first].pattern < MAX_TEMPLATES; first = end) {
        uint32_t pattern = miner->shapes.at[first].pattern;
        while (end < count && miner->shapes.at[end].pattern == pattern)
            end++;
        add_template(&(struct template){vocabulary, &token_keys, patterns.list.at[pattern], &miner->shapes.at[first],
                                        end - first});
    }
    keep_first(miner, 0);
    vocabulary_index(vocabulary);
    return vocabulary;
}
