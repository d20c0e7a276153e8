/* The tables behind config.c. Each ends with a key that has no name. */
#pragma once

#include "common/config.h"

enum key_type { KEY_TEXT, KEY_COUNT, KEY_REAL, KEY_SECONDS, KEY_CHOICE };

struct key {
    const char *name;
    enum key_type type;
    size_t offset;
    const char *fallback;
    double least, most;
    const char *const *choices; /* ends with NULL */
};

extern const struct key config_keys[]; /* into struct config */
/* The first two keys of each of these start a line of their own kind. */
extern const struct key source_keys[]; /* into struct config_source */
extern const struct key scope_keys[];  /* into struct config_scope */
