/* The text forms of one log line: traditional syslog, RFC 3339, RFC 5424, dmesg and conman. No state is kept. */
#pragma once

#include "base/records.h"
#include "ingest/stamp.h"

/* What a line says of itself. The host is empty in the forms that name none; `line.time` is not set. */
struct header {
    struct stamp stamp;
    struct line line;
    bool has_origin; /* whether `line.origin` was stated; a source decides if it is believed */
};

/* `console` says that the file is known to be a console's, whose lines have a time but no host or tag. */
bool header_parse(struct span text, bool console, struct header *header);

/* Whether the line is stamped with the time since boot alone, as plain dmesg and /dev/kmsg are. */
bool header_is_uptime(struct span text);

/* Takes the kernel's "[  123.456789] " from the front of a message. */
bool header_take_uptime(struct span *message);

/* Moves a "[pid]" from the end of line->tag to line->pid. */
void header_split_pid(struct line *line);
