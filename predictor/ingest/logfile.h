/* Whole log files, of any kind that srisk reads. */
#pragma once

#include "base/map.h"
#include "ingest/parser.h"

/* Adds the files that an argument stands for: itself, all below a directory, or the matches of a glob. */
bool logfile_list(const char *argument, struct names *paths, struct error *err);

/* Passes every line, from the start, to reading->take. A file that is damaged, or has lines and no readable one, is an
 * error. */
bool logfile_read(const struct reading *reading, struct input *input, struct tally *tally, struct error *err);
