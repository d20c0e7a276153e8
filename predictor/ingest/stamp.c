#include "ingest/stamp.h"

#include <time.h>

/* Days since 1970 in the Gregorian calendar, counting years from March so that the leap day comes last. */
static int64_t day_number(int64_t year, int64_t month, int64_t day)
{
    year -= month <= 2;
    int64_t day_of_year = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
    return year * 365 + year / 4 - year / 100 + year / 400 + day_of_year - 719468;
}

static bool is_date(const struct stamp *stamp)
{
    int64_t year = stamp->year ? stamp->year : 2000, month = stamp->month;
    return month >= 1 && month <= 12 && stamp->day >= 1 &&
           (stamp->day <= 28 || day_number(year, month, stamp->day) < day_number(year + month / 12, month % 12 + 1, 1));
}

static inline __attribute__((always_inline)) char take_one_of(struct span *text, const char *choices)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < strlen(choices); i++)
        if (text->len && text->at[0] == choices[i]) {
            span_skip(text, 1);
            return choices[i];
        }
    return '\0';
}

static void take_fraction(struct span *text, struct stamp *stamp)
{
    if (text->len < 2 || !is_digit(text->at[1]))
        return;
    char mark = take_one_of(text, ".,");
    stamp->comma = mark == ',';
    static const usec units[] = {100000, 10000, 1000, 100, 10, 1};
    size_t digits = 0;
    usec fraction = 0;
    for (; mark && digits < text->len && is_digit(text->at[digits]); digits++)
        fraction += digits < COUNT(units) ? (text->at[digits] - '0') * units[digits] : 0;
    stamp->time_of_day += fraction;
    span_skip(text, digits);
}

static bool take_clock(struct span *text, struct stamp *stamp)
{
    int64_t hour, minute, second = 0;
    if (!span_number(text, 1, 2, &hour) || !take_one_of(text, ":.") || !span_number(text, 2, 2, &minute) ||
        (take_one_of(text, ":.") && !span_number(text, 2, 2, &second)))
        return false;
    stamp->time_of_day = hour * HOUR + minute * MINUTE + second * SECOND;
    take_fraction(text, stamp);
    return hour < 24 && minute < 60 && second <= 60;
}

static void take_offset(struct span *text, struct stamp *stamp)
{
    struct span rest = *text;
    int64_t hours = 0, minutes = 0;
    if (!take_one_of(&rest, "Zz")) {
        bool spaced = take_one_of(&rest, " ");
        char sign = take_one_of(&rest, "+-");
        if (!sign || !span_number(&rest, 2, 2, &hours) || hours > 23)
            return;
        bool colon = take_one_of(&rest, ":");
        if ((!span_number(&rest, 2, 2, &minutes) && (colon || spaced)) || minutes > 59)
            return;
        stamp->offset = (sign == '-' ? -1 : 1) * (hours * HOUR + minutes * MINUTE);
    }
    stamp->has_offset = true;
    *text = rest;
}

bool stamp_take_iso(struct span *text, struct stamp *stamp)
{
    struct span rest = *text;
    *stamp = (struct stamp){0};
    if (!span_number(&rest, 4, 4, &stamp->year) || !take_one_of(&rest, "-/.") ||
        !span_number(&rest, 1, 2, &stamp->month) || !take_one_of(&rest, "-/.") ||
        !span_number(&rest, 1, 2, &stamp->day) || !take_one_of(&rest, "Tt -_") || !take_clock(&rest, stamp) ||
        !stamp->year || !is_date(stamp))
        return false;
    take_offset(&rest, stamp);
    *text = rest;
    return true;
}

/* Takes a three-letter name and the spaces after it; returns its number in the list from 1, or 0. */
static int64_t take_name(struct span *text, const char *names)
{
    if (text->len < 4 || text->at[3] != ' ')
        return 0;
    for (int64_t number = 1; *names; names += 3, number++)
        if ((text->at[0] | 0x20) == names[0] && (text->at[1] | 0x20) == names[1] && (text->at[2] | 0x20) == names[2]) {
            span_skip(text, 3);
            while (take_one_of(text, " "))
                continue;
            return number;
        }
    return 0;
}

bool stamp_take_traditional(struct span *text, struct stamp *stamp)
{
    struct span rest = *text;
    *stamp = (struct stamp){0};
    bool weekday = take_name(&rest, "montuewedthufrisatsun");
    stamp->month = take_name(&rest, "janfebmaraprmayjunjulaugsepoctnovdec");
    if (!span_number(&rest, 1, 2, &stamp->day) || !take_one_of(&rest, " "))
        return false;
    if (!span_number(&rest, 4, 4, &stamp->year) || !take_one_of(&rest, " "))
        stamp->year = 0;
    if (!take_clock(&rest, stamp))
        return false;
    /* Without a weekday, four digits here are a host's name. */
    if (weekday && !stamp->year && !(take_one_of(&rest, " ") && span_number(&rest, 4, 4, &stamp->year)))
        return false;
    if (!is_date(stamp))
        return false;
    *text = rest;
    return true;
}

static bool take_epoch(struct span *text, struct stamp *stamp)
{
    int64_t number;
    size_t before = text->len;
    if (!span_number(text, 9, 16, &number))
        return false;
    size_t digits = before - text->len;
    *stamp = (struct stamp){.year = 1970, .month = 1, .day = 1, .has_offset = true};
    stamp->time_of_day = number * (digits <= 10 ? SECOND : digits <= 13 ? MILLISECOND : 1);
    take_fraction(text, stamp);
    return true;
}

bool stamp_read(struct span text, struct stamp *stamp)
{
    return (stamp_take_iso(&text, stamp) || stamp_take_traditional(&text, stamp) || take_epoch(&text, stamp)) &&
           !text.len;
}

static usec zone_offset(usec time)
{
    struct tm local;
    return localtime_r(&(time_t){time / SECOND}, &local) ? local.tm_gmtoff * SECOND : 0;
}

static usec from_local(struct calendar *calendar, usec local)
{
    int64_t quarter = local / (15 * MINUTE) + 1;
    if (quarter != calendar->cached_quarter) {
        usec before = zone_offset(local - DAY), after = zone_offset(local + DAY);
        bool fits_before = zone_offset(local - before) == before, fits_after = zone_offset(local - after) == after;
        /* In the skipped hour neither fits: the writer's clock had not changed yet. */
        calendar->offsets[0] = fits_before || !fits_after ? before : after;
        calendar->offsets[1] = fits_after ? after : before;
        calendar->cached_quarter = quarter;
    }
    usec first = local - calendar->offsets[0], second = local - calendar->offsets[1];
    bool went_back = first < calendar->previous - 2 * MINUTE && calendar->previous < second + HOUR;
    return went_back ? second : first;
}

static usec nearest_day(usec anchor, const struct stamp *stamp)
{
    usec best = FOREVER;
    int64_t near = 1970 + anchor / (DAY * 1461 / 4);
    for (int64_t year = near - 1; year <= near + 1; year++) {
        usec day = day_number(year, stamp->month, stamp->day) * DAY;
        if (llabs(day - anchor) < llabs(best - anchor))
            best = day;
    }
    return best;
}

usec calendar_time(struct calendar *calendar, const struct stamp *stamp)
{
    /* Nearest is symmetric, so one stray date and the step back from it cancel. */
    usec day = stamp->year ? day_number(stamp->year, stamp->month, stamp->day) * DAY
                           : (calendar->anchor = nearest_day(calendar->anchor, stamp));
    usec written = day + stamp->time_of_day;
    calendar->previous = stamp->has_offset ? written - stamp->offset : from_local(calendar, written);
    if (stamp->year && llabs(calendar->previous - calendar->anchor) < 30 * DAY)
        calendar->anchor = calendar->previous;
    return calendar->previous;
}
