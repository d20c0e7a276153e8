/* srisk's conventions on top of Jansson: times in Unix seconds, and strings that are safe to print. */
#pragma once

#include "common/clock.h"

#include <jansson.h>

DEFINE_AUTO(json, json_t *, json_decref)

/* Sixteen digits hold a time to the microsecond, and print 0.91 as 0.91. */
#define JSON_STYLE (JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(16))

json_t *json_text(struct span text);  /* any bytes, made printable */
json_t *json_words(const char *text); /* the same; null for NULL */
json_t *json_time(usec time);         /* null for 0 */
json_t *json_rounded(double number);  /* to six decimals; null for NaN */
json_t *json_count(size_t count);

/* Members of an object, with "", 0 or false for one that is missing or of another type. */
const char *json_get_text(const json_t *object, const char *key);
double json_get_number(const json_t *object, const char *key);
int64_t json_get_integer(const json_t *object, const char *key);
bool json_get_flag(const json_t *object, const char *key);
usec json_get_time(const json_t *object, const char *key);
usec json_time_value(const json_t *value);

/* Writes the value and a newline to standard output. */
void json_print(const json_t *value);
