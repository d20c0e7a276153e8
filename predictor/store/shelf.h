/* The model files in the state directory. Each is replaced atomically, and the one before it is kept. */
#pragma once

#include "common/config.h"

/* Leaves content->at NULL if the file does not exist. One that is over half of MaxMemoryMB is refused. */
bool shelf_read(const struct config *config, const char *name, buffer *content, struct error *err);
/* Adds the file's path, and what to do, to the reason in `err`. Returns false. */
bool shelf_unusable(const struct config *config, const char *name, struct error *err);

bool shelf_install(const struct config *config, const char *name, struct span content, struct error *err);
/* Swaps the file with the one before it. */
bool shelf_roll_back(const struct config *config, const char *name, struct error *err);

/* Changes whenever the file is replaced; 0 if it does not exist. */
uint64_t shelf_stamp(const struct config *config, const char *name);
/* The memory that it takes to load a file of this size. */
size_t shelf_megabytes(size_t bytes);
