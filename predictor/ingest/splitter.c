#include "ingest/splitter.h"

static void hold(struct splitter *splitter, struct span bytes)
{
    buffer_add(&splitter->partial, bytes.at, MIN(bytes.len, splitter->limit + 1 - splitter->partial.len));
    splitter->pending += bytes.len;
}

static void end_line(struct splitter *splitter, struct span line)
{
    if (splitter->pending) {
        hold(splitter, line);
        line = buffer_span(&splitter->partial);
        splitter->pending = splitter->partial.len = 0;
    }
    if (line.len > splitter->limit) {
        line.len = splitter->limit;
        splitter->cut++;
    }
    span_eat(&line, SPAN("\xef\xbb\xbf"));
    line.len -= line.len && line.at[line.len - 1] == '\r';
    splitter->number++;
    splitter->take(splitter->context, line);
}

void splitter_feed(struct splitter *splitter, struct span bytes)
{
    while (bytes.len && !splitter->stop) {
        struct span text = {bytes.at, strnlen(bytes.at, bytes.len)};
        span_skip(&bytes, text.len);
        for (const char *end; !splitter->stop && (end = memchr(text.at, '\n', text.len));) {
            struct span line = span_between(text.at, end);
            span_skip(&text, line.len + 1);
            end_line(splitter, line);
        }
        if (!bytes.len)
            hold(splitter, text);
        else if (!splitter->stop && (text.len || splitter->pending))
            end_line(splitter, text);
        while (bytes.len && !bytes.at[0])
            span_skip(&bytes, 1);
    }
}

bool splitter_run(struct splitter *splitter, struct input *input, struct error *err)
{
    struct span bytes;
    do {
        if (!input_read(input, &bytes, err))
            return false;
        if (!splitter->number && (span_eat(&bytes, SPAN("\xff\xfe")) || span_eat(&bytes, SPAN("\xfe\xff"))))
            return FAIL(err, "%s is UTF-16; convert it with: iconv -f UTF-16 -t UTF-8", input_name(input));
        if (!splitter->number && bytes.len && memchr(bytes.at, '\r', bytes.len - 1) &&
            !memchr(bytes.at, '\n', bytes.len))
            return FAIL(err, "%s ends its lines with CR alone; convert it with: tr '\\r' '\\n'", input_name(input));
        splitter_feed(splitter, bytes);
    } while (bytes.len && !splitter->stop);
    if (splitter->pending && !splitter->stop)
        end_line(splitter, SPAN(""));
    return true;
}

void splitter_clear(struct splitter *splitter)
{
    free(splitter->partial.at);
    *splitter = (struct splitter){.limit = splitter->limit, .take = splitter->take, .context = splitter->context};
}
