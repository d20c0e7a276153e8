/* Turns the lines of one log, in any mix of forms, into records. It remembers what a line may refer back to: the
 * year, the header that a continuation belongs to, and each host's last message. */
#pragma once

#include "common/config.h"
#include "ingest/header.h"
#include "ingest/splitter.h"
#include "ingest/tally.h"

/* How to read the files of one source, and where their lines go. */
struct reading {
    struct regex *pattern; /* from reading_pattern, or NULL for the built-in forms */
    const char *node;      /* the host of every line, or NULL */
    enum trust trust;
    int year; /* of a file's first line, if its stamps have none; 0 to work it out */
    void (*take)(void *context, const struct line *line);
    void *context;
};

/* Compiles a pattern, and checks that it has the groups time, message and, unless `has_node`, node. */
struct regex *reading_pattern(const char *pattern, bool has_node, struct error *err);

/* `reading` and `tally` must outlive the parser. `path` names the node of lines that name none. Stamps with no year
 * start from the year that puts them nearest to `anchor`. */
struct parser *parser_new(const struct reading *reading, const char *path, usec anchor, struct tally *tally);
void parser_free(struct parser *parser);
DEFINE_AUTO(parser, struct parser *, parser_free)

/* Feed this to parse. */
struct splitter *parser_splitter(struct parser *parser);
struct calendar *parser_calendar(struct parser *parser);

/* A time outside these bounds comes from a broken clock. The line gets `instead`, or if that is 0, its neighbour's
 * time; late in a long run of such lines, it is unreadable. Until this is called, the bounds are 1980 and tomorrow. */
void parser_bound(struct parser *parser, usec earliest, usec latest, usec instead);

/* Takes a line whose header and time were read elsewhere. A message of several lines makes a record of each. */
void parser_take(struct parser *parser, struct header *header);

/* Reads ahead in the input, and rewinds it, to find the anchor that puts a log with no years just before the first
 * line that has one, or else before `written`. */
bool parser_find_anchor(const struct reading *reading, struct input *input, usec written, usec *anchor,
                        struct error *err);
