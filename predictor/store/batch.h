/* Lines held in memory, with their text. Empty when zeroed. */
#pragma once

#include "base/records.h"

typedef ARRAY(struct line) line_list;

struct batch {
    line_list lines;
    size_t bytes; /* of text */
    ARRAY(char *) pages;
    size_t page_room;
};

void batch_add(struct batch *batch, const struct line *line);
void batch_clear(struct batch *batch);
DEFINE_AUTO_VALUE(batch, struct batch, batch_clear)

void lines_sort_by_time(line_list *lines);

/* Puts lines, whose nodes are set, in the one order that does not depend on the files they came from: by time, node and
 * text. Identical lines become one, counted as the most that any one source has; `source` then names that source, or
 * the lowest of several. */
void lines_settle(line_list *lines);
