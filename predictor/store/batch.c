#include "store/batch.h"

enum { PAGE_BYTES = 4 * MAX_LINE_BYTES };

static struct span keep(struct batch *batch, struct span text)
{
    if (!batch->pages.len || text.len > batch->page_room) {
        PUSH(batch->pages, NEW(char, PAGE_BYTES));
        batch->page_room = PAGE_BYTES;
    }
    char *copy = memcpy(LAST(batch->pages) + PAGE_BYTES - batch->page_room, text.at, text.len);
    batch->page_room -= text.len;
    batch->bytes += text.len;
    return (struct span){copy, text.len};
}

void batch_add(struct batch *batch, const struct line *line)
{
    PUSH(batch->lines, *line);
    LAST(batch->lines).host = keep(batch, line->host);
    LAST(batch->lines).tag = keep(batch, line->tag);
    LAST(batch->lines).message = keep(batch, line->message);
}

void batch_clear(struct batch *batch)
{
    EACH (page, batch->pages)
        free(*page);
    free(batch->pages.at);
    free(batch->lines.at);
    *batch = (struct batch){0};
}

static int by_time(const void *a, const void *b)
{
    return ORDER(((const struct line *)a)->time, ((const struct line *)b)->time);
}

void lines_sort_by_time(line_list *lines)
{
    for (size_t i = 1; i < lines->len; i++)
        if (lines->at[i].time < lines->at[i - 1].time) {
            SORT(*lines, by_time);
            return;
        }
}

static int by_identity(const struct line *a, const struct line *b)
{
    int order = a->time != b->time ? ORDER(a->time, b->time) : ORDER(a->node, b->node);
    order = order ? order : span_compare(a->tag, b->tag);
    order = order ? order : span_compare(a->message, b->message);
    return order ? order : ORDER(a->pid, b->pid);
}

static int by_identity_and_source(const void *a, const void *b)
{
    int order = by_identity(a, b);
    return order ? order : ORDER(((const struct line *)a)->source, ((const struct line *)b)->source);
}

void lines_settle(line_list *lines)
{
    SORT(*lines, by_identity_and_source);
    size_t kept = 0;
    for (size_t i = 0; i < lines->len;) {
        struct line best = lines->at[i++];
        uint64_t in_source = best.count;
        for (uint32_t source = best.source; i < lines->len && by_identity(&best, &lines->at[i]) == 0; i++) {
            const struct line *copy = &lines->at[i];
            in_source = (copy->source == source ? in_source : 0) + copy->count;
            source = copy->source;
            best.origin = MAX(best.origin, copy->origin);
            if (in_source > best.count) {
                best.count = (uint32_t)MIN(in_source, UINT32_MAX);
                best.source = source;
            }
        }
        lines->at[kept++] = best;
    }
    lines->len = kept;
}
