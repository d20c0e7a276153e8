#include "ingest/parser.h"

#include "base/map.h"
#include "base/regex.h"
#include "ingest/journal.h"

#define YEAR (DAY * 1461 / 4)
enum { MAX_REMEMBERED_HOSTS = 1 << 17, MAX_BORROWERS = 1000 };

/* A copy of a host's last line. */
struct remembered {
    struct line line;
    buffer text;
};

struct parser {
    const struct reading *reading;
    struct tally *tally;
    struct splitter splitter;
    struct calendar calendar;
    usec earliest, latest, instead, last_time;
    size_t borrowers; /* lines in a row whose own time was impossible */
    char *file_node;  /* NULL if the file's name gives none */
    int groups[4];
    bool console;
    struct names hosts;
    ARRAY(struct remembered) last_of;
    uint32_t last_host;
    bool probing; /* stop at the first stamp that has a year */
    usec first_yearless, first_dated;
};

enum { GROUP_TIME, GROUP_MESSAGE, GROUP_NODE, GROUP_TAG };
static const char *const group_names[] = {"time", "message", "node", "tag"};

struct regex *reading_pattern(const char *pattern, bool has_node, struct error *err)
{
    AUTO(regex) struct regex *regex = regex_compile(span_of(pattern), err);
    for (int group = 0; regex && group <= (has_node ? GROUP_MESSAGE : GROUP_NODE); group++)
        if (regex_group_number(regex, group_names[group]) < 0)
            return FAIL_NULL(err, "the pattern has no group (?<%s>...); it needs time, node and message",
                             group_names[group]);
    return TAKE(regex);
}

/* The first part of a name such as console.cn001.log-20260114.gz that is not there for every node. */
static char *node_of_file(const char *path)
{
    static const char *const common[] = {"console", "conman", "dmesg", "kern", "messages", "syslog", "log",
                                         "txt",     "out",    "gz",    "xz",   "zst",      "bz2",    "standard input"};
    const char *slash = strrchr(path, '/');
    for (struct span rest = span_of(slash ? slash + 1 : path); rest.len;) {
        struct span part = span_cut(&rest, '.'), digits;
        int64_t number;
        if (part.len > 9 && (digits = span_between(part.at + part.len - 9, part.at + part.len)).at[0] == '-' &&
            span_eat(&digits, SPAN("-")) && span_number(&digits, 8, 8, &number))
            part.len -= 9;
        (void)(span_eat(&part, SPAN("dmesg-")) || span_eat(&part, SPAN("console-")));
        bool usable = part.len && part.len <= MAX_NAME_BYTES && is_letter(part.at[0]);
        for (size_t i = 0; usable && i < COUNT(common); i++)
            usable = !span_is(part, common[i]);
        if (usable)
            return span_copy(part);
    }
    return NULL;
}

static struct remembered *last_line_of(struct parser *parser, struct span host)
{
    if (parser->hosts.list.len >= MAX_REMEMBERED_HOSTS && names_find(&parser->hosts, host) == NONE) {
        names_clear(&parser->hosts);
        EACH (last, parser->last_of)
            last->line.count = 0;
    }
    parser->last_host = names_add(&parser->hosts, host);
    EXTEND(parser->last_of, parser->last_host + 1);
    return &parser->last_of.at[parser->last_host];
}

/* Takes "message repeated N times", as syslog daemons write in place of a run of one line. */
static uint32_t take_repeats(struct span *message, struct span opening)
{
    struct span rest = *message;
    int64_t count;
    if (!span_eat(&rest, opening) || !span_number(&rest, 1, 9, &count) || !span_eat(&rest, SPAN(" time")) || !count)
        return 0;
    span_eat(&rest, SPAN("s"));
    *message = rest;
    return (uint32_t)count;
}

static void emit(struct parser *parser, struct line *line)
{
    struct remembered *last = last_line_of(parser, line->host);
    struct span rest = line->message = span_trim(line->message);
    uint32_t repeats = take_repeats(&rest, SPAN("message repeated "));
    if (repeats && span_eat(&rest, SPAN(": [")) && rest.len && rest.at[rest.len - 1] == ']') {
        line->message = span_trim((struct span){rest.at, rest.len - 1});
        line->count = repeats;
    }
    if (span_equal(line->tag, SPAN("kernel")) && header_take_uptime(&line->message))
        line->message = span_trim(line->message);

    rest = line->message;
    repeats = line->tag.len ? 0 : take_repeats(&rest, SPAN("last message repeated "));
    if (repeats && !rest.len && last->line.count) {
        last->line.time = line->time;
        last->line.count = repeats;
        last->line.origin = MIN(last->line.origin, line->origin);
    } else {
        /* The line may be a continuation, whose tag already lies at the start of this buffer. */
        last->text.len = line->tag.at == last->text.at ? line->tag.len : 0;
        if (!last->text.len)
            buffer_add(&last->text, line->tag.at, line->tag.len);
        buffer_add(&last->text, line->message.at, line->message.len);
        last->line = *line;
        last->line.tag.at = last->text.at;
        last->line.message.at = last->text.at + line->tag.len;
    }
    last->line.number = parser->splitter.number;
    last->line.host = parser->hosts.list.at[parser->last_host];
    parser->reading->take(parser->reading->context, &last->line);
}

/* The kernel quotes users' text, newlines and all, so it never vouches for more than a message's first line. */
static void emit_continuation(struct parser *parser, struct span text)
{
    struct line line = parser->last_of.at[parser->last_host].line;
    line.message = text;
    line.count = 1;
    line.origin = MIN(line.origin, ORIGIN_SYSTEM);
    emit(parser, &line);
}

static enum origin believed_origin(const struct header *header, enum trust trust)
{
    if (!header->has_origin)
        return trust == TRUST_YES ? ORIGIN_VOUCHED : ORIGIN_UNPROVED;
    return trust == TRUST_NO ? MIN(header->line.origin, ORIGIN_UNPROVED) : header->line.origin;
}

void parser_take(struct parser *parser, struct header *header)
{
    struct line *line = &header->line;
    if (parser->reading->node || !line->host.len) {
        const char *node = parser->reading->node ? parser->reading->node : parser->file_node;
        line->host = span_of(node ? node : "");
    }
    if (!line->host.len || line->host.len > MAX_NAME_BYTES) {
        specimens_add(&parser->tally->unreadable, parser->splitter.number,
                      "neither it nor the file's name gives a node; name one with --node", span_trim(line->message));
        return;
    }
    if (line->time < parser->earliest || line->time > parser->latest) {
        /* A neighbour that far back says nothing: months of lines would fall on one instant. */
        usec instead = parser->instead ? parser->instead : parser->borrowers++ < MAX_BORROWERS ? parser->last_time : 0;
        if (!instead) {
            specimens_add(&parser->tally->unreadable, parser->splitter.number,
                          "its time is in the future or before 1980", span_trim(line->message));
            return;
        }
        line->time = instead;
        parser->tally->restamped++;
    } else {
        parser->borrowers = 0;
    }
    parser->last_time = line->time;
    line->origin = believed_origin(header, parser->reading->trust);
    line->tag.len = MIN(line->tag.len, MAX_NAME_BYTES);
    parser->tally->read++;
    struct span rest = {line->message.at, MIN(line->message.len, MAX_LINE_BYTES)};
    do {
        struct line part = *line;
        part.message = span_cut(&rest, '\n');
        if (part.message.at == line->message.at)
            emit(parser, &part);
        else if (span_trim(part.message).len)
            emit_continuation(parser, part.message);
    } while (rest.len);
}

static bool parse_pattern(const struct parser *parser, struct span text, struct header *header)
{
    struct regex *pattern = parser->reading->pattern;
    if (!regex_match(pattern, text))
        return false;
    struct line *line = &header->line;
    *header = (struct header){.line = {.host = regex_group(pattern, text, parser->groups[GROUP_NODE]),
                                       .tag = regex_group(pattern, text, parser->groups[GROUP_TAG]),
                                       .message = regex_group(pattern, text, parser->groups[GROUP_MESSAGE]),
                                       .count = 1}};
    if (parser->groups[GROUP_TAG] < 0 && span_eat(&line->message, SPAN("kernel: ")))
        line->tag = SPAN("kernel");
    header_split_pid(line);
    return true;
}

static void take_stamped(struct parser *parser, struct header *header)
{
    header->line.time = calendar_time(&parser->calendar, &header->stamp);
    usec *first = header->stamp.year ? &parser->first_dated : &parser->first_yearless;
    if (!*first)
        *first = header->line.time;
    if (parser->probing)
        parser->splitter.stop = header->stamp.year;
    else
        parser_take(parser, header);
}

/* Returns why the line cannot be read, or NULL. */
static const char *parse(struct parser *parser, struct span text)
{
    struct header header;
    if (parser->reading->pattern) {
        if (!parse_pattern(parser, text, &header))
            return "it does not match the pattern";
        if (!stamp_read(regex_group(parser->reading->pattern, text, parser->groups[GROUP_TIME]), &header.stamp))
            return "its time is not Unix time, 2026-01-14T08:00:00 or Jan 14 08:00:00";
    } else if (text.at[0] == '{') {
        parser->splitter.stop = parser->probing;
        return journal_parse_json(text, parser) ? NULL : "it is not an entry of journalctl -o json";
    } else if (!header_parse(text, parser->console, &header)) {
        if (header_is_uptime(text))
            return "it has only the time since boot; use dmesg -T, dmesg --time-format iso or journalctl -k";
        return span_contains(text, SPAN("|")) ? "it has no time stamp; give Slurm's dumps to --jobs or --events"
                                              : "it is in no known form; describe it with --pattern";
    } else if (!header.line.host.len && !header.stamp.has_offset && !parser->console) {
        struct span message = span_trim(header.line.message);
        parser->console = header_take_uptime(&message);
    }
    take_stamped(parser, &header);
    return NULL;
}

static void take_text(void *context, struct span text)
{
    struct parser *parser = context;
    struct span rest = span_trim(text);
    bool built_in = !parser->reading->pattern;
    if (!rest.len) {
        specimens_add(&parser->tally->skipped, parser->splitter.number, "it is blank", text);
    } else if (built_in && (span_eat(&rest, SPAN("-- ")) || span_eat(&rest, SPAN("<ConMan> ")))) {
        parser->console |= text.at[0] == '<';
        specimens_add(&parser->tally->skipped, parser->splitter.number, "it is a banner", text);
    } else if (built_in && rest.at != text.at && parser->last_host != NONE &&
               !header_parse(rest, parser->console, &(struct header){0})) {
        parser->tally->read++;
        emit_continuation(parser, rest);
    } else {
        const char *why = parse(parser, built_in ? rest : text);
        if (why)
            specimens_add(&parser->tally->unreadable, parser->splitter.number, why, text);
    }
}

struct parser *parser_new(const struct reading *reading, const char *path, usec anchor, struct tally *tally)
{
    struct parser *parser = NEW(struct parser, 1);
    *parser = (struct parser){.reading = reading,
                              .tally = tally,
                              .splitter = {.limit = MAX_LINE_BYTES, .take = take_text, .context = parser},
                              .calendar.anchor = anchor,
                              .earliest = 10 * YEAR,
                              .latest = clock_now() + DAY,
                              .file_node = node_of_file(path),
                              .last_host = NONE};
    for (size_t group = 0; reading->pattern && group < COUNT(group_names); group++)
        parser->groups[group] = regex_group_number(reading->pattern, group_names[group]);
    return parser;
}

void parser_free(struct parser *parser)
{
    EACH (last, parser->last_of)
        free(last->text.at);
    free(parser->last_of.at);
    names_clear(&parser->hosts);
    splitter_clear(&parser->splitter);
    free(parser->file_node);
    free(parser);
}

struct splitter *parser_splitter(struct parser *parser)
{
    return &parser->splitter;
}

struct calendar *parser_calendar(struct parser *parser)
{
    return &parser->calendar;
}

void parser_bound(struct parser *parser, usec earliest, usec latest, usec instead)
{
    parser->earliest = earliest;
    parser->latest = latest;
    parser->instead = instead;
}

static void take_nothing(void *context, const struct line *line)
{
}

bool parser_find_anchor(const struct reading *reading, struct input *input, usec written, usec *anchor,
                        struct error *err)
{
    struct reading quiet = *reading;
    quiet.take = take_nothing;
    struct tally unused = {0};
    AUTO(parser) struct parser *probe = parser_new(&quiet, "", written, &unused);
    probe->probing = true;
    if (!splitter_run(&probe->splitter, input, err))
        return false;
    usec first = probe->first_yearless, end = probe->first_dated ? probe->first_dated : written;
    if (!first) {
        *anchor = end;
    } else if (reading->year) {
        *anchor = first % YEAR + (reading->year - 1970) * YEAR;
    } else {
        /* The slack allows for time zones, and for the lines of one file being a little out of order. */
        usec late = probe->calendar.anchor - end - 2 * DAY;
        *anchor = first - (late > 0 ? late / YEAR + 1 : late / YEAR) * YEAR;
    }
    return input_rewind(input, err);
}
