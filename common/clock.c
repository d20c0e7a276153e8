#include "common/clock.h"

#include <stdio.h>
#include <time.h>

static usec clock_read(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

usec clock_now(void)
{
    return clock_read(CLOCK_REALTIME);
}

usec clock_steady(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

/* What follows "now": nothing, or a sign, a count and any prefix of a unit. */
static bool parse_offset(struct span text, usec *offset)
{
    static const struct {
        const char *name;
        usec length;
    } units[] = {{"seconds", SECOND}, {"minutes", MINUTE}, {"hours", HOUR}, {"days", DAY}, {"weeks", 7 * DAY}};
    *offset = 0;
    if (!text.len)
        return true;
    int64_t count, sign = span_eat(&text, SPAN("-")) ? -1 : span_eat(&text, SPAN("+"));
    if (!sign || !span_number(&text, 1, 6, &count))
        return false;
    for (size_t i = 0; i < COUNT(units); i++)
        if (strncasecmp(units[i].name, text.at, text.len) == 0) {
            *offset = sign * count * units[i].length;
            return true;
        }
    return false;
}

/* Fills in the fields that the text gives, on top of today's midnight. */
static bool parse_calendar(const char *text, struct tm *day)
{
    static const char *const dates[] = {"%Y-%m-%d", "%m/%d/%y", "%m/%d/%Y", "%m.%d.%y", "%m/%d",
                                        "%m.%d",    "%m%d%y",   "%m%d",     ""};
    static const char *const clocks[] = {"", "%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p"};
    static const struct {
        const char *name;
        int hour;
    } words[] = {{"today", 0}, {"midnight", 0}, {"noon", 12},    {"elevenses", 11},
                 {"fika", 15}, {"teatime", 16}, {"tomorrow", 24}};
    for (size_t i = 0; i < COUNT(words); i++)
        if (strcasecmp(text, words[i].name) == 0) {
            day->tm_hour = words[i].hour;
            return true;
        }
    for (size_t i = 0; i < COUNT(dates) * COUNT(clocks); i++) {
        struct tm read = *day;
        const char *rest = strptime(text, dates[i / COUNT(clocks)], &read);
        if (rest && rest != text && *rest && strchr("T- ", *rest))
            rest++;
        rest = rest ? strptime(rest, clocks[i % COUNT(clocks)], &read) : NULL;
        struct tm normal = read;
        if (rest && rest != text && !*rest && timegm(&normal) > 0 && normal.tm_mday == read.tm_mday) {
            *day = read;
            return true;
        }
    }
    return false;
}

bool time_parse(const char *text, usec now, usec *time, struct error *err)
{
    usec offset;
    if (strncasecmp(text, "now", 3) == 0 && parse_offset(span_of(text + 3), &offset)) {
        *time = now + offset;
        return true;
    }
    struct tm day;
    localtime_r(&(time_t){now / SECOND}, &day);
    day.tm_hour = day.tm_min = day.tm_sec = 0;
    if (!parse_calendar(text, &day))
        return FAIL(err, "'%s' is not a time; write it as 2026-01-14, 2026-01-14T08:00 or now-2days", text);
    day.tm_isdst = -1;
    *time = mktime(&day) * SECOND;
    return true;
}

bool duration_parse(struct span text, usec *duration)
{
    int64_t days = 0, part[3] = {0};
    bool has_days = span_contains(text, SPAN("-"));
    if (has_days && !(span_number(&text, 1, 6, &days) && span_eat(&text, SPAN("-"))))
        return false;
    size_t parts = 0;
    do {
        if (!span_number(&text, 1, 8, &part[parts++]))
            return false;
    } while (parts < 3 && span_eat(&text, SPAN(":")));
    *duration = has_days || parts == 3 ? days * DAY + part[0] * HOUR + part[1] * MINUTE + part[2] * SECOND
                                       : part[0] * MINUTE + part[1] * SECOND;
    return text.len == 0;
}

struct label time_text(usec time)
{
    struct label label = {""};
    struct tm local;
    if (localtime_r(&(time_t){time / SECOND}, &local))
        strftime(label.text, sizeof label.text, "%Y-%m-%dT%H:%M:%S", &local);
    return label;
}

struct label duration_text(usec duration)
{
    struct label label;
    if (duration < 2 * MINUTE)
        snprintf(label.text, sizeof label.text, "%.0fs", in_units(duration, SECOND));
    else if (duration < 2 * HOUR)
        snprintf(label.text, sizeof label.text, "%.0fm", in_units(duration, MINUTE));
    else if (duration < 2 * DAY)
        snprintf(label.text, sizeof label.text, "%.1fh", in_units(duration, HOUR));
    else
        snprintf(label.text, sizeof label.text, "%.0fd", in_units(duration, DAY));
    return label;
}
