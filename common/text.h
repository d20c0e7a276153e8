/* Borrowed text, the one string buffer, and making other people's text safe to show. */
#pragma once

#include "common/memory.h"

#include <stdarg.h>
#include <string.h>

/* Bytes that belong to someone else. Not NUL-terminated. */
struct span {
    const char *at;
    size_t len;
};
#define SPAN(literal) ((struct span){literal, sizeof(literal) - 1})
/* The arguments of "%.*s". */
#define SHOWN(span) (int)(span).len, (span).at

static inline struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

static inline struct span span_between(const char *from, const char *to)
{
    return (struct span){from, (size_t)(to - from)};
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.len == b.len && (!a.len || a.at[0] == b.at[0]) && memcmp(a.at, b.at, a.len) == 0;
}

static inline void span_skip(struct span *text, size_t count)
{
    text->at += count;
    text->len -= count;
}

/* Skips `prefix` if the text starts with it. */
static inline bool span_eat(struct span *text, struct span prefix)
{
    if (text->len < prefix.len || memcmp(text->at, prefix.at, prefix.len) != 0)
        return false;
    span_skip(text, prefix.len);
    return true;
}

static inline void span_skip_blanks(struct span *text)
{
    while (text->len && (text->at[0] == ' ' || text->at[0] == '\t'))
        span_skip(text, 1);
}

/* Takes any blanks, and then the word up to the next. */
static inline struct span span_word(struct span *text)
{
    span_skip_blanks(text);
    struct span word = {text->at, 0};
    while (word.len < text->len && word.at[word.len] != ' ' && word.at[word.len] != '\t')
        word.len++;
    span_skip(text, word.len);
    return word;
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/* Takes a decimal number of `least` to `most` (at most 18) digits. On failure the text stays as it was. */
static inline bool span_number(struct span *text, size_t least, size_t most, int64_t *number)
{
    size_t n = 0;
    for (*number = 0; n < most && n < text->len && is_digit(text->at[n]); n++)
        *number = *number * 10 + (text->at[n] - '0');
    if (n < least)
        return false;
    span_skip(text, n);
    return true;
}

int span_compare(struct span a, struct span b);
bool span_is(struct span text, const char *word); /* in any letter case */
bool span_contains(struct span text, struct span part);
struct span span_trim(struct span text);
/* Takes the text up to `separator`, or all of it, and skips the separator. */
struct span span_cut(struct span *text, char separator);
char *span_copy(struct span text) __attribute__((returns_nonnull));

/* Empty when zeroed; release with AUTO(free) or free(buf.at). Always NUL-terminated after an addition. */
typedef ARRAY(char) buffer;

static inline void buffer_add(buffer *buf, const void *bytes, size_t len)
{
    if (len >= buf->cap - buf->len)
        array_grow(&buf->at, &buf->cap, buf->len + len + 1, 1);
    if (len)
        memcpy(buf->at + buf->len, bytes, len);
    buf->len += len;
    buf->at[buf->len] = '\0';
}

void buffer_printf(buffer *buf, const char *format, ...) __attribute__((format(printf, 2, 3)));
void buffer_vprintf(buffer *buf, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));
const char *buffer_text(const buffer *buf); /* never NULL */
struct span buffer_span(const buffer *buf);

/* Adds the text as valid UTF-8 with no control characters: any other byte is written as \xNN. */
void buffer_add_printable(buffer *buf, struct span text);

char *string_printf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Formats into an array of char, cutting off what does not fit. */
#define SET_TEXT(array, ...) set_text(array, sizeof(array), __VA_ARGS__)
void set_text(char *array, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Finds what a mistyped word was meant to be: offer each candidate, then append suggestion_text() to the message. */
struct suggestion {
    const char *typed, *best;
    size_t distance;
    char text[96];
};
void suggestion_offer(struct suggestion *suggestion, const char *candidate);
const char *suggestion_text(struct suggestion *suggestion); /* "; did you mean X?", or "" */
