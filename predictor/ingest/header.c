#include "ingest/header.h"

bool header_take_uptime(struct span *message)
{
    struct span rest = *message;
    int64_t number;
    if (!span_eat(&rest, SPAN("[")))
        return false;
    span_skip_blanks(&rest);
    if (!span_number(&rest, 1, 12, &number) || !span_eat(&rest, SPAN(".")) || !span_number(&rest, 6, 6, &number) ||
        !span_eat(&rest, SPAN("]")))
        return false;
    *message = rest;
    return true;
}

static void take_priority(struct span *text)
{
    struct span rest = *text;
    int64_t priority;
    if (span_eat(&rest, SPAN("<")) && span_number(&rest, 1, 3, &priority) && span_eat(&rest, SPAN(">")))
        *text = rest;
}

/* `dmesg --decode` starts each line like "kern  :info  : ". */
static bool take_decoded_priority(struct span *text)
{
    if (text->len < 15 || !is_letter(text->at[0]) || text->at[6] != ':' || text->at[13] != ':' || text->at[14] != ' ')
        return false;
    span_skip(text, 15);
    return true;
}

bool header_is_uptime(struct span text)
{
    take_priority(&text);
    take_decoded_priority(&text);
    if (header_take_uptime(&text))
        return true;
    int64_t number;
    for (int field = 0; field < 3; field++)
        if (!span_number(&text, 1, 18, &number) || !span_eat(&text, SPAN(",")))
            return false;
    return span_contains(text, SPAN(";"));
}

void header_split_pid(struct line *line)
{
    const char *open = memrchr(line->tag.at, '[', line->tag.len);
    if (!open)
        return;
    struct span rest = span_between(open + 1, line->tag.at + line->tag.len);
    int64_t pid;
    if (span_number(&rest, 1, 9, &pid) && span_equal(rest, SPAN("]"))) {
        line->pid = (uint32_t)pid;
        line->tag = span_between(line->tag.at, open);
    }
}

static bool is_host(struct span word)
{
    if (!word.len || word.len > MAX_NAME_BYTES || word.at[word.len - 1] == ':')
        return false;
    for (size_t i = 0; i < word.len; i++) {
        char c = word.at[i];
        if (!is_letter(c) && !is_digit(c) && c != '-' && c != '.' && c != '_' && c != ':')
            return false;
    }
    return true;
}

/* "host tag[pid]: message", where the tag may be missing. */
static bool parse_syslog(struct span text, struct line *line)
{
    line->host = span_word(&text);
    line->message = text;
    struct span tag = span_word(&text);
    if (tag.len > 1 && tag.at[tag.len - 1] == ':') {
        line->tag = (struct span){tag.at, tag.len - 1};
        line->message = text;
        header_split_pid(line);
    }
    return is_host(line->host);
}

static void read_origin(struct span element, struct header *header)
{
    static const char *const names[ORIGINS] = {[ORIGIN_USER] = "\"user\"",
                                               [ORIGIN_UNPROVED] = "\"unproved\"",
                                               [ORIGIN_SYSTEM] = "\"system\"",
                                               [ORIGIN_KERNEL] = "\"kernel\""};
    if (header->has_origin || !span_eat(&element, SPAN("[origin@32473 by=")))
        return;
    header->has_origin = true;
    header->line.origin = ORIGIN_UNPROVED;
    for (enum origin origin = 0; origin < ORIGINS; origin++)
        if (names[origin] && span_eat(&element, span_of(names[origin])))
            header->line.origin = origin;
}

/* RFC 5424's "-", or elements in brackets whose quoted values may hold escapes and brackets. */
static bool take_structured_data(struct span *text, struct header *header)
{
    span_skip_blanks(text);
    if (span_eat(text, SPAN("-")))
        return true;
    do {
        size_t end = 0;
        bool quoted = false;
        for (; end < text->len && (quoted || text->at[end] != ']'); end++) {
            quoted ^= text->at[end] == '"';
            end += text->at[end] == '\\';
        }
        if (end >= text->len || text->at[0] != '[')
            return false;
        read_origin((struct span){text->at, end}, header);
        span_skip(text, end + 1);
    } while (text->len && text->at[0] == '[');
    return true;
}

static bool parse_rfc5424(struct span text, struct header *header)
{
    struct line *line = &header->line;
    if (!stamp_take_iso(&text, &header->stamp))
        return false;
    line->host = span_word(&text);
    struct span tag = span_word(&text), process = span_word(&text);
    int64_t pid;
    if (!span_equal(tag, SPAN("-")))
        line->tag = tag;
    if (span_number(&process, 1, 9, &pid))
        line->pid = (uint32_t)pid;
    span_word(&text); /* the message's type */
    if (!is_host(line->host) || !take_structured_data(&text, header))
        return false;
    span_eat(&text, SPAN(" \xef\xbb\xbf"));
    line->message = text;
    if (span_equal(line->host, SPAN("-")))
        line->host.len = 0;
    return true;
}

static bool from_kernel(struct span text, struct line *line)
{
    *line = (struct line){.host = SPAN(""), .tag = SPAN("kernel"), .message = text, .count = 1};
    return true;
}

bool header_parse(struct span text, bool console, struct header *header)
{
    struct line *line = &header->line;
    *header = (struct header){.line = {.tag = SPAN(""), .count = 1}};
    take_priority(&text);
    if (span_eat(&text, SPAN("1 ")))
        return parse_rfc5424(text, header);
    bool decoded = take_decoded_priority(&text);
    if (span_eat(&text, SPAN("[")))
        return stamp_take_traditional(&text, &header->stamp) && span_eat(&text, SPAN("]")) && from_kernel(text, line);
    bool conman_stamp = text.len > 10 && text.at[10] == ' ' && is_digit(text.at[0]);
    if (!stamp_take_iso(&text, &header->stamp) && !stamp_take_traditional(&text, &header->stamp))
        return false;
    if (text.len && text.at[0] != ' ' && text.at[0] != '\t')
        return false;
    if (decoded || (header->stamp.comma && !conman_stamp) || (console && conman_stamp))
        return from_kernel(text, line);
    bool named = parse_syslog(text, line);
    return conman_stamp && !(named && line->tag.len) ? from_kernel(text, line) : named;
}
