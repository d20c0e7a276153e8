#include "events/field.h"

#include <math.h>

enum { SAMPLE_MOST = 8192, SAMPLE_LEAST = 128, MEASURE_LEAST = 40, UNNAMED_CODES_MOST = 12 };

static void count_value(struct field *field, struct span text)
{
    EACH (value, field->values)
        if (text.len <= MAX_CODE_BYTES && !value->text[text.len] && memcmp(value->text, text.at, text.len) == 0) {
            value->lines++;
            return;
        }
    field->varied = field->values.len == MAX_CODES || text.len > MAX_CODE_BYTES;
    if (!field->varied) {
        PUSH(field->values, (struct field_value){1});
        memcpy(LAST(field->values).text, text.at, text.len);
    }
}

void field_add(struct field *field, struct span text, size_t *room)
{
    field->lines++;
    if (!field->varied)
        count_value(field, text);
    float number;
    if (!field_number(text, &number))
        return;
    if (!field->numbers++ || number > field->highest) {
        field->highest = number;
        field->records++;
    }
    if (field->sample.len + 1 == field->numbers && field->sample.len < (*room ? SAMPLE_MOST : SAMPLE_LEAST)) {
        PUSH(field->sample, number);
        *room -= *room > 0;
        return;
    }
    size_t place = hash_pair(1, field->numbers) % field->numbers;
    if (place < field->sample.len)
        field->sample.at[place] = number;
}

void field_clear(struct field *field)
{
    free(field->values.at);
    free(field->sample.at);
}

/* Whether one of the last `reach` runs of letters before the field is in the list. */
static bool is_named(struct span before, const char *names, int reach)
{
    for (size_t end = before.len, start; reach--; end = start) {
        while (end && !is_letter(before.at[end - 1]) && before.len - end < 16)
            end--;
        for (start = end; start && is_letter(before.at[start - 1]);)
            start--;
        for (struct span list = span_of(names); list.len;) {
            struct span name = span_cut(&list, ' ');
            if (name.len == end - start && strncasecmp(name.at, before.at + start, name.len) == 0)
                return true;
        }
    }
    return false;
}

/* A pid or a port says who, not what. */
static bool is_identity(struct span before)
{
    bool subscript = before.len >= 2 && before.at[before.len - 1] == '[' && before.at[before.len - 2] != ' ';
    bool adjoins =
        before.len >= 2 && before.at[before.len - 2] != MASK && (before.len < 3 || before.at[before.len - 3] != MASK);
    return subscript ||
           (adjoins &&
            is_named(before, "pid ppid tid process uid euid auid gid port session job jobid stepid user", 1));
}

static bool is_address(const char *text)
{
    size_t marks = 0;
    for (const char *c = text; *c; c++)
        marks += *c == '.' || *c == ':';
    return marks >= 2 || strspn(text, "0123456789abcdefABCDEFx") > 10;
}

bool counts_are_skewed(const uint64_t *counts, size_t len)
{
    double total = 0, least = INFINITY, most = 0, chi_square = 0;
    for (size_t i = 0; i < len; i++) {
        total += (double)counts[i];
        least = fmin(least, (double)counts[i]);
        most = fmax(most, (double)counts[i]);
    }
    double even = total / (double)len, freedom = (double)len - 1;
    for (size_t i = 0; i < len; i++)
        chi_square += pow((double)counts[i] - even, 2) / even;
    return most > 1.5 * least && chi_square > freedom + 4 * sqrt(2 * freedom) + 8;
}

bool field_is_code(const struct field *field, struct span before)
{
    if (field->varied || field->values.len < 2 || is_identity(before))
        return false;
    uint64_t counts[MAX_CODES] = {0};
    float least = INFINITY, most = -INFINITY, number;
    EACH (value, field->values) {
        if (is_address(value->text))
            return false;
        counts[value - field->values.at] = value->lines;
        if (field_number(span_of(value->text), &number)) {
            least = fminf(least, number);
            most = fmaxf(most, number);
        }
    }
    if (is_named(before, "xid", 2) || is_named(before, "errno err rc ret code status signal", 1))
        return true;
    /* Evenly used neighbours, such as CPUs 0 to 3, are an index; 13, 63 and 94 are codes however often each comes. */
    bool scattered = most - least > 3 * (float)field->values.len;
    return field->values.len <= UNNAMED_CODES_MOST && field->lines >= 8 * field->values.len &&
           (scattered || counts_are_skewed(counts, field->values.len));
}

/* The value that a share of the sample lies beyond, going up if `side` is 1 and down if it is -1; times `side`. */
static float tail_value(const float_list *sorted, double share, int side)
{
    size_t rank = (size_t)(share * (double)(sorted->len - 1));
    return side > 0 ? sorted->at[sorted->len - 1 - rank] : -sorted->at[rank];
}

/* Where the usual values end. Carrying on the density just inside a quantile gives a place; it is an edge if far fewer
 * values lie beyond it than a gentle tail would leave. With no such edge, one value in a thousand is odd. */
static float fence(const float_list *sorted, int side)
{
    static const double shares[] = {0.25, 0.05, 0.01, 0.002};
    float nearest = INFINITY;
    for (size_t i = 0; i < COUNT(shares) && shares[i] * (double)sorted->len >= 10; i++) {
        float inner = tail_value(sorted, 2 * shares[i], side), outer = tail_value(sorted, shares[i], side);
        float edge = outer + 1.25F * (outer - inner);
        if (tail_value(sorted, shares[i] / 5, side) <= edge)
            nearest = fminf(nearest, edge);
    }
    return (float)side * (isfinite(nearest) ? nearest : tail_value(sorted, 0.001, side));
}

double field_measure(struct field *field, struct span before, struct measure *measure)
{
    /* Chance alone sets about ln(n) records. Far more mean a counter or a clock, which would soon leave any range. */
    bool rising = field->records > 3 * log((double)field->numbers + 1) + 10;
    if (field->numbers < MEASURE_LEAST || field->numbers < field->lines - field->lines / 50 || rising ||
        (!field->varied && field->values.len < 3) || is_identity(before))
        return -1;
    float_list *sample = &field->sample;
    SORT(*sample, floats_ascending);
    measure->low = fence(sample, -1);
    measure->high = fence(sample, 1);
    for (size_t i = 0; i < COUNT(measure->deciles); i++)
        measure->deciles[i] = tail_value(sample, 0.9 - 0.4 * (double)i, 1);
    double range = LAST(*sample) - sample->at[0], spread = tail_value(sample, 0.25, 1) + tail_value(sample, 0.25, -1);
    return range > 0 ? fabs(0.5 - spread / range) : 0;
}
