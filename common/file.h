/* Whole files. */
#pragma once

#include "common/error.h"
#include "common/text.h"

#include <stdio.h>
#include <unistd.h>

DEFINE_AUTO(file, FILE *, fclose)

static inline void auto_close(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}

/* Appends the file to `content`. One that is longer than `limit` bytes is an error. */
bool file_read(const char *path, size_t limit, buffer *content, struct error *err);

/* Gives a new file to the owner of its directory, so that what root makes in the state directory stays readable for
 * the daemon. Does nothing for other users. */
void file_adopt(int fd, const char *path);

/* A new private file in $TMPDIR or /var/tmp, which unlike /tmp is seldom in memory. *path is for the caller to unlink
 * and free, also on failure. */
FILE *file_temporary(char **path, struct error *err);

/* Replaces a private file so that a reader, or a crash, sees the old content or the new and nothing between. */
bool file_replace(const char *path, struct span content, struct error *err);
