/* Runs another program, with no shell. */
#pragma once

#include "common/clock.h"

/* Gives it `input` on standard input and waits. Fails unless it exits with 0; it is killed after `patience`. argv[0] is
 * looked up in PATH, and argv ends with NULL. */
bool program_run(const char *const *argv, struct span input, usec patience, struct error *err);
