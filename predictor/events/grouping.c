#include "events/grouping.h"

#include "events/vocabulary.h"

enum { WILDCARD_WORD, FIXED_WORDS_LEAST = 2 };

struct row {
    id_list words;
    uint64_t sum;       /* of word_key over the words, so that leaving one out is a subtraction */
    size_t fixed, open; /* words with letters, the tag aside; and wildcards */
};
typedef ARRAY(struct row) row_list;

struct group {
    uint32_t values;
    bool has_variable; /* one of the values is a wildcard, or masked already */
};

static uint64_t word_key(size_t place, uint32_t word)
{
    return hash_pair(hash_pair(place, word), 0);
}

static bool has_letters(struct span word)
{
    for (size_t i = 0; i < word.len; i++)
        if (is_letter(word.at[i]))
            return true;
    return false;
}

static bool is_masked_value(struct span word)
{
    return span_contains(word, SPAN("=\1")) || (memchr(word.at, MASK, word.len) && !has_letters(word));
}

/* Enough must stay fixed to tell what the message is. Its first word usually does that, so needs more. */
static bool may_open(const struct row *row, size_t place, const struct names *words)
{
    size_t fixed = row->fixed - has_letters(words->list.at[row->words.at[place]]);
    return fixed >= FIXED_WORDS_LEAST + (size_t)(place == 1) && fixed > row->open;
}

/* A few values after "key=" are states rather than names. */
static uint32_t values_to_merge(struct span word)
{
    return span_contains(word, SPAN("=")) ? 5 : 3;
}

/* Programs that share a library share its messages, so the tag of a long one starts open. The kernel's never does. */
static void read_row(struct row *row, struct span shape, struct names *words)
{
    bool kernel = span_eat(&(struct span){shape.at, shape.len}, SPAN("kernel: "));
    while (shape.len) {
        struct span word = span_cut(&shape, ' ');
        PUSH(row->words, names_add(words, word));
        row->fixed += row->words.len > 1 && has_letters(word);
    }
    if (!kernel && row->fixed > FIXED_WORDS_LEAST)
        row->words.at[0] = WILDCARD_WORD;
    for (size_t place = 0; place < row->words.len; place++)
        row->sum += word_key(place, row->words.at[place]);
}

static bool merge_at(const row_list *rows, size_t place, const struct names *words)
{
    AUTO(map) struct map group_numbers = {0};
    AUTO(map) struct map seen = {0};
    AUTO(free) ARRAY(struct group) groups = {0};
    EACH (row, *rows) {
        size_t before = seen.len;
        if (place >= row->words.len || map_number(&seen, row->sum) < before)
            continue;
        uint32_t word = row->words.at[place], number = map_number(&group_numbers, row->sum - word_key(place, word));
        EXTEND(groups, number + 1);
        groups.at[number].values++;
        groups.at[number].has_variable |= word == WILDCARD_WORD || is_masked_value(words->list.at[word]);
    }
    bool changed = false;
    EACH (row, *rows) {
        if (place >= row->words.len || row->words.at[place] == WILDCARD_WORD)
            continue;
        uint32_t *word = &row->words.at[place];
        uint64_t rest = row->sum - word_key(place, *word);
        const struct group *group = &groups.at[map_get(&group_numbers, rest)];
        if (group->values < (group->has_variable ? 2 : values_to_merge(words->list.at[*word])) ||
            !may_open(row, place, words))
            continue;
        row->fixed -= has_letters(words->list.at[*word]);
        row->open++;
        row->sum = rest + word_key(place, *word = WILDCARD_WORD);
        changed = true;
    }
    return changed;
}

void group_shapes(const struct span *shapes, size_t count, struct names *patterns, uint32_t *pattern_of_shape)
{
    AUTO(names) struct names words = {0};
    AUTO(free) row_list rows = {0};
    names_add(&words, (struct span){&(char){WILDCARD}, 1});
    EXTEND(rows, count);
    EACH (row, rows)
        read_row(row, shapes[row - rows.at], &words);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t place = MAX_WORDS; --place;)
            changed |= merge_at(&rows, place, &words);
    }
    AUTO(free) buffer text = {0};
    EACH (row, rows) {
        text.len = 0;
        EACH (word, row->words)
            buffer_printf(&text, "%s ", names_text(&words, *word));
        pattern_of_shape[row - rows.at] = names_add(patterns, buffer_span(&text));
        free(row->words.at);
    }
}
