#include "common/text.h"

#include <ctype.h>
#include <stdio.h>

int span_compare(struct span a, struct span b)
{
    int order = memcmp(a.at, b.at, MIN(a.len, b.len));
    return order ? order : ORDER(a.len, b.len);
}

bool span_is(struct span text, const char *word)
{
    return text.len == strlen(word) && strncasecmp(text.at, word, text.len) == 0;
}

bool span_contains(struct span text, struct span part)
{
    return memmem(text.at, text.len, part.at, part.len) != NULL;
}

static bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

struct span span_trim(struct span text)
{
    while (text.len && is_space(text.at[0]))
        span_skip(&text, 1);
    while (text.len && is_space(text.at[text.len - 1]))
        text.len--;
    return text;
}

struct span span_cut(struct span *text, char separator)
{
    const char *end = memchr(text->at, separator, text->len);
    struct span head = end ? span_between(text->at, end) : *text;
    span_skip(text, head.len + (end != NULL));
    return head;
}

char *span_copy(struct span text)
{
    return memcpy(NEW(char, text.len + 1), text.at, text.len);
}

void buffer_vprintf(buffer *buf, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    RESERVE(*buf, buf->len + 1);
    size_t room = buf->cap - buf->len, len = (size_t)vsnprintf(buf->at + buf->len, room, format, again);
    va_end(again);
    RESERVE(*buf, buf->len + len + 1);
    if (len >= room)
        vsnprintf(buf->at + buf->len, len + 1, format, arguments);
    buf->len += len;
}

void buffer_printf(buffer *buf, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buf, format, arguments);
    va_end(arguments);
}

char *string_printf(const char *format, ...)
{
    buffer buf = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&buf, format, arguments);
    va_end(arguments);
    return buf.at;
}

void set_text(char *array, size_t size, const char *format, ...)
{
    AUTO(free) buffer buf = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&buf, format, arguments);
    va_end(arguments);
    memset(array, 0, size);
    memcpy(array, buf.at, MIN(buf.len, size - 1));
}

const char *buffer_text(const buffer *buf)
{
    return buf->len ? buf->at : "";
}

struct span buffer_span(const buffer *buf)
{
    return (struct span){buffer_text(buf), buf->len};
}

/* The length of the printable character that starts the text, or 0. C1 controls and the marks that reverse the
 * direction of text are valid UTF-8, but would let a log line take over a terminal. */
static size_t printable_length(struct span text)
{
    static const uint32_t least[] = {0, 0x20, 0xa0, 0x800, 0x10000};
    const unsigned char *byte = (const unsigned char *)text.at;
    size_t len = byte[0] < 0x7f ? 1 : byte[0] < 0xc0 ? 0 : byte[0] < 0xe0 ? 2 : byte[0] < 0xf0 ? 3 : 4;
    if (len == 0 || len > text.len || byte[0] > 0xf4)
        return 0;
    uint32_t code = len == 1 ? byte[0] : byte[0] & (0xffU >> (len + 1));
    for (size_t i = 1; i < len; i++) {
        if ((byte[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (byte[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    bool direction = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code < least[len] || code > 0x10ffff || surrogate || direction ? 0 : len;
}

void buffer_add_printable(buffer *buf, struct span text)
{
    for (;;) {
        struct span rest = text;
        for (size_t len; rest.len && (len = printable_length(rest));)
            span_skip(&rest, len);
        buffer_add(buf, text.at, text.len - rest.len);
        if (!rest.len)
            return;
        buffer_printf(buf, "\\x%02x", (unsigned char)rest.at[0]);
        text = rest;
        span_skip(&text, 1);
    }
}

/* Levenshtein's distance, in any letter case, over the first 40 characters. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t row[41], width = strnlen(b, COUNT(row) - 1);
    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (size_t i = 0; a[i] && i < COUNT(row); i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < width; j++) {
            size_t replace = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));
            diagonal = row[j + 1];
            row[j + 1] = MIN(replace, MIN(row[j], diagonal) + 1);
        }
    }
    return row[width];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    size_t distance = edit_distance(suggestion->typed, candidate);
    if (distance <= MAX(2, strlen(candidate) / 3) && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

const char *suggestion_text(struct suggestion *suggestion)
{
    if (!suggestion->best)
        return "";
    snprintf(suggestion->text, sizeof suggestion->text, "; did you mean %s?", suggestion->best);
    return suggestion->text;
}
