/* Slurm's lists of names, such as n[1-4],gpu7. These need no slurm.conf and no controller. */
#pragma once

#include "common/text.h"

/* Passes each name to `take`; false if the list is malformed, or far longer than any cluster. */
bool hostlist_each(const char *list, void (*take)(void *context, const char *name), void *context);

/* `list` may be NULL. */
bool hostlist_has(const char *list, const char *name);

/* The shortest spelling of these names, for the caller to free. */
char *hostlist_join(const string_list *names);
