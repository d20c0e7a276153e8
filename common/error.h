/* The one way to report an error: a message for a person, passed up to main. A function that can fail takes a
 * `struct error *` last, and returns false or NULL after filling it. */
#pragma once

#include <stdbool.h>

struct error {
    char text[1024];
};

/* Sets the message. The arguments may include the message so far, to give it context. */
void error_set(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* `return FAIL(err, ...)` in a function that returns bool; FAIL_NULL in one that returns a pointer. */
#define FAIL(...) (error_set(__VA_ARGS__), false)
#define FAIL_NULL(...) (error_set(__VA_ARGS__), NULL)
