/* Follows one Log= or Journal= source as it grows.
 *
 * A file is known by its content, not by its name or inode. So rotation by renaming, by copying and truncating or with
 * compression, while following or in between, and the reuse of an inode, are all one case: whichever file holds the
 * bytes past a position is read from there. */
#pragma once

#include "base/records.h"
#include "common/config.h"

struct follow_hooks {
    void (*take)(void *context, const struct line *line);
    /* Stores a new position, which gives it its source number. */
    bool (*enrol)(void *context, struct position *position, struct error *err);
    void *context;
};

struct follow_status {
    const char *name;
    size_t files, lines, unreadable, unproved;
    size_t unreadable_run; /* since the last line that was read */
    usec received;         /* when that was written, as near as is known */
    int64_t behind;        /* bytes */
    struct error problem;  /* "" if none */
};

/* `source` must outlive it. `saved` are its positions from before. */
struct follow *follow_new(const struct config_source *source, const struct position *saved, size_t count,
                          struct follow_hooks hooks, struct error *err);
void follow_free(struct follow *follow);
DEFINE_AUTO(follow, struct follow *, follow_free)

/* Passes on up to about `bytes` of new lines, and returns whether there are more. */
bool follow_poll(struct follow *follow, usec now, size_t bytes);
/* Passes on each position that has moved since follow_saved, to be stored with the lines. */
void follow_positions(struct follow *follow, void (*put)(void *context, struct position *position), void *context);
void follow_saved(struct follow *follow);

const struct follow_status *follow_status(const struct follow *follow);
/* The journal says who wrote each line, and is believed. */
enum trust source_trust(const struct config_source *source);
/* The name under which a source's positions are stored. */
const char *source_name(const struct config_source *source);
