#include "common/json.h"

#include <math.h>

json_t *json_text(struct span text)
{
    AUTO(free) buffer printable = {0};
    buffer_add_printable(&printable, text);
    return json_stringn_nocheck(buffer_text(&printable), printable.len);
}

json_t *json_words(const char *text)
{
    return text ? json_text(span_of(text)) : json_null();
}

json_t *json_time(usec time)
{
    if (!time)
        return json_null();
    return time % SECOND ? json_real(in_units(time, SECOND)) : json_integer(time / SECOND);
}

json_t *json_rounded(double number)
{
    /* Reals are slow to print and to parse, and this one is common. */
    if (number == 0)
        return json_integer(0);
    return isfinite(number) ? json_real(round(number * 1e6) / 1e6) : json_null();
}

json_t *json_count(size_t count)
{
    return json_integer((json_int_t)count);
}

const char *json_get_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double json_get_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

int64_t json_get_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

bool json_get_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

usec json_time_value(const json_t *value)
{
    double seconds = json_number_value(value);
    return llround(CLAMP(seconds, 0, in_units(FOREVER, SECOND)) * (double)SECOND);
}

usec json_get_time(const json_t *object, const char *key)
{
    return json_time_value(json_object_get(object, key));
}

void json_print(const json_t *value)
{
    AUTO(free) char *text = json_dumps(value, JSON_STYLE);
    puts(text);
}
