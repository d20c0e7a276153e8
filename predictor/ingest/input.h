/* A file's bytes, whether plain or compressed with gzip, xz, zstd or bzip2. */
#pragma once

#include "common/clock.h"

/* Opens a file, or standard input for "-". A pipe is first copied to a temporary file, so that it can be read twice. */
struct input *input_open(const char *path, struct error *err);
void input_close(struct input *input);
DEFINE_AUTO(input, struct input *, input_close)

/* The next bytes, valid until the next call; none at the end. Damage is an error. */
bool input_read(struct input *input, struct span *bytes, struct error *err);
bool input_rewind(struct input *input, struct error *err);

/* Writes the rest, uncompressed, to a new temporary file. Returns its path, for the caller to unlink and free. */
char *input_spool(struct input *input, struct error *err);

const char *input_name(const struct input *input);
usec input_modified(const struct input *input);
bool input_is_compressed(const struct input *input);
