/* What the libFuzzer targets share. Each other file here is one target; see `run`. */
#pragma once

#include "ingest/input.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file that holds just these bytes, until the next call. */
static inline const char *as_file(struct span bytes)
{
    static int fd;
    static char path[32];
    if (!fd)
        SET_TEXT(path, "/proc/self/fd/%d", fd = memfd_create("fuzz", 0));
    if (ftruncate(fd, 0) || pwrite(fd, bytes.at, bytes.len, 0) != (ssize_t)bytes.len)
        abort();
    return path;
}
