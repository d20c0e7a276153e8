#include "events/shape.h"

#include "base/map.h"

/* A word is cut at brackets, quotes and the like into parts, and each part is kept or masked as a whole. */
enum { SPACE = 1, BREAK = 2, DIGIT = 4, DOT = 8, HEX = 16, OTHER = 32, ENDS_PART = SPACE | BREAK };

/* Stored with OTHER flipped, so that the bytes that are not listed have it. */
#define CLASS(bits) ((bits) ^ OTHER)
static const uint8_t classes[256] = {
    [0] = CLASS(SPACE),         ['\t' ... '\r'] = CLASS(SPACE), [' '] = CLASS(SPACE),
    [1 ... 2] = CLASS(DIGIT),   ['0' ... '9'] = CLASS(DIGIT),   ['a' ... 'f'] = CLASS(HEX),
    ['A' ... 'F'] = CLASS(HEX), ['.'] = CLASS(DOT | OTHER),     ['='] = CLASS(BREAK),
    [','] = CLASS(BREAK),       [';'] = CLASS(BREAK),           ['('] = CLASS(BREAK),
    [')'] = CLASS(BREAK),       ['['] = CLASS(BREAK),           [']'] = CLASS(BREAK),
    ['{'] = CLASS(BREAK),       ['}'] = CLASS(BREAK),           ['<'] = CLASS(BREAK),
    ['>'] = CLASS(BREAK),       ['"'] = CLASS(BREAK),           ['\''] = CLASS(BREAK),
    ['|'] = CLASS(BREAK),
};

static unsigned class_of(char c)
{
    return CLASS(classes[(unsigned char)c]);
}

static bool is_day_or_month(const char *three)
{
    static const char names[] = "MonTueWedThuFriSatSunJanFebMarAprMayJunJulAugSepOctNovDec";
    for (const char *name = names; *name; name += 3)
        if (memcmp(name, three, 3) == 0)
            return true;
    return false;
}

static bool is_dotted_name(struct span part)
{
    size_t dots = 0;
    for (size_t i = 1; i + 1 < part.len; i++)
        dots += part.at[i] == '.' && is_letter(part.at[i - 1]) && is_letter(part.at[i + 1]);
    return dots >= 2;
}

static bool is_variable(struct span part, unsigned seen)
{
    if (seen & DIGIT)
        return true;
    if (part.len == 3)
        return part.at[0] <= 'W' && is_day_or_month(part.at);
    return (part.len > 1 && part.at[0] == '/') || (seen == HEX && part.len >= 8) ||
           (seen & DOT && is_dotted_name(part));
}

static void add_text(struct shape *shape, const char *text, size_t len)
{
    len = MIN(len, MAX_SHAPE_BYTES - MIN(shape->len, MAX_SHAPE_BYTES));
    memcpy(shape->text + shape->len, text, len);
    shape->len += len;
}

/* The name in "order:3" or "order....3", and the stop in "3.", are no part of the value. */
static void add_field(struct shape *shape, struct span part)
{
    size_t name = 0, stops = 0;
    while (name < part.len && (is_letter(part.at[name]) || part.at[name] == '_' || part.at[name] == '-'))
        name++;
    size_t leader = name;
    while (leader < part.len && part.at[leader] == '.')
        leader++;
    leader = leader >= name + 2 ? leader : name + (name < part.len && part.at[name] == ':');
    name = name >= 3 && leader > name && leader < part.len ? leader : 0;
    while (name + stops + 1 < part.len &&
           (part.at[part.len - 1 - stops] == '.' || part.at[part.len - 1 - stops] == ':'))
        stops++;
    add_text(shape, part.at, name);
    if (shape->fields < MAX_FIELDS && shape->len < MAX_SHAPE_BYTES) {
        shape->field[shape->fields] = (struct span){part.at + name, part.len - name - stops};
        shape->mask_at[shape->fields++] = (uint16_t)shape->len;
    }
    add_text(shape, &(char){MASK}, 1);
    add_text(shape, part.at + part.len - stops, stops);
}

/* Masks the word at `at`, and returns its end. */
static const char *add_word(struct shape *shape, const char *at, const char *end)
{
    const char *kept = at;
    while (at < end && !(class_of(*at) & SPACE)) {
        const char *start = at;
        unsigned seen = 0;
        for (unsigned class; at < end && !((class = class_of(*at)) & ENDS_PART); at++)
            seen |= class;
        if (is_variable(span_between(start, at), seen)) {
            add_text(shape, kept, (size_t)(start - kept));
            add_field(shape, span_between(start, at));
            kept = at;
        }
        at += at < end && class_of(*at) & BREAK;
    }
    add_text(shape, kept, (size_t)(at - kept));
    return at;
}

/* A list of values, however long, is one word. */
static bool continues_list(const struct shape *shape, size_t previous, size_t start)
{
    const char *word = shape->text + start;
    size_t len = shape->len - start;
    return word[0] == MASK && len <= 3 && !is_letter(word[len - 2]) && start - previous == len &&
           memcmp(shape->text + previous, word, len) == 0;
}

void shape_of(struct span tag, struct span message, struct shape *shape)
{
    shape->len = shape->fields = 0;
    add_word(shape, tag.at, tag.at + tag.len);
    add_text(shape, ": ", 2);
    const char *at = message.at, *end = at + message.len;
    for (size_t words = 1, previous = 0; words < MAX_WORDS && shape->len < MAX_SHAPE_BYTES;) {
        while (at < end && class_of(*at) & SPACE)
            at++;
        if (at == end)
            break;
        size_t start = shape->len, fields = shape->fields;
        at = add_word(shape, at, end);
        shape->text[shape->len++] = ' ';
        if (continues_list(shape, previous, start)) {
            shape->len = start;
            for (; fields < shape->fields; fields++)
                shape->mask_at[fields] = (uint16_t)previous;
        } else {
            previous = start;
            words++;
        }
    }
    shape->hash = hash_bytes(shape->text, shape->len, 0);
}

bool field_number(struct span field, float *number)
{
    const char *hash_sign = memchr(field.at, '#', field.len);
    if (hash_sign)
        span_skip(&field, (size_t)(hash_sign + 1 - field.at));
    bool negative = span_eat(&field, SPAN("-"));
    span_eat(&field, SPAN("+"));
    int64_t whole;
    if (!span_number(&field, 1, 15, &whole))
        return false;
    double value = (double)whole, unit = 0.1;
    for (bool fraction = span_eat(&field, SPAN(".")); fraction && field.len && is_digit(field.at[0]); unit /= 10) {
        value += (field.at[0] - '0') * unit;
        span_skip(&field, 1);
    }
    for (size_t i = 0; i < field.len; i++)
        if (is_digit(field.at[i]) || i > 5)
            return false;
    *number = (float)(negative ? -value : value);
    return true;
}
