#include "ingest/strand.h"

#include "base/map.h"

#include <unistd.h>

/* A line from further ahead, or from this long before its file was written, comes from a wrong clock. */
#define CLOCK_AHEAD (5 * MINUTE)
#define CLOCK_BEHIND (360 * DAY)

uint64_t strand_head(struct span start)
{
    bool full = start.len >= HEAD_BYTES;
    struct span text = {start.at, MIN(start.len, HEAD_BYTES)};
    while (text.len && (text.at[0] == '\n' || text.at[0] == '\r'))
        span_skip(&text, 1);
    const char *end = memchr(text.at, '\n', text.len);
    return end || full ? hash_span(end ? span_between(text.at, end) : text) | 1 : 0;
}

bool strand_continues_in(const struct strand *strand, int fd)
{
    char tail[TAIL_BYTES];
    int64_t offset = strand->position.offset, len = MIN(offset, TAIL_BYTES);
    return !offset || (pread(fd, tail, (size_t)len, offset - len) == len &&
                       hash_bytes(tail, (size_t)len, 0) == strand->position.tail);
}

void strand_prepare(struct strand *strand, const struct reading *reading, const char *path, usec written, usec now)
{
    if (!strand->parser) {
        /* With no line before to go by, a stamp with no year lies in the year up to the file's last writing. */
        usec last = strand->position.last_time;
        strand->parser = parser_new(reading, path, last ? last : written - 180 * DAY, &strand->tally);
        parser_calendar(strand->parser)->previous = last;
    }
    parser_bound(strand->parser, written - CLOCK_BEHIND, now + CLOCK_AHEAD, MIN(written, now));
}

size_t strand_feed(struct strand *strand, struct span before, struct span bytes, bool final)
{
    struct splitter *splitter = parser_splitter(strand->parser);
    size_t used = bytes.len;
    while (!final && used && bytes.at[used - 1] != '\n' && bytes.at[used - 1] != '\0')
        used--;
    /* The splitter keeps what it needs of a line that is too long, so that one need not be waited for. */
    if (bytes.len - used > MAX_LINE_BYTES)
        used = bytes.len;
    if (!used)
        return 0;
    splitter_feed(splitter, (struct span){bytes.at, used});
    if (final)
        splitter_feed(splitter, (struct span){"", 1});
    size_t tail = MIN(before.len + used, TAIL_BYTES);
    strand->position.tail = hash_bytes(bytes.at + used - tail, tail, 0);
    strand->position.offset += (int64_t)used;
    strand->moved = true;
    return used;
}

void strand_free(struct strand *strand)
{
    auto_parser(&strand->parser);
    free((char *)strand->position.cursor);
    free(strand);
}
