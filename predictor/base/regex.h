/* PCRE2 patterns over bytes, compiled to machine code. One thread may use a pattern at a time. */
#pragma once

#include "common/error.h"
#include "common/text.h"

struct regex *regex_compile(struct span pattern, struct error *err);
void regex_free(struct regex *regex);
DEFINE_AUTO(regex, struct regex *, regex_free)

/* A match that would take too long counts as none. */
bool regex_match(struct regex *regex, struct span text);

/* The number of a named group, or -1. */
int regex_group_number(const struct regex *regex, const char *name);
/* What a group held in the last match, which was against `text`; empty if it took no part or is -1. */
struct span regex_group(const struct regex *regex, struct span text, int number);
