#include "risk/alarm.h"

const char *const alarm_source_names[] = {"model", "rule", "drill"};

void risk_add_json(const struct risk *risk, json_t *object)
{
    static const char *const keys[HORIZONS] = {"risk_5m", "risk_30m", "risk_2h", "risk"};
    for (size_t h = HORIZONS; h--;)
        json_object_set_new_nocheck(object, keys[h], json_rounded(risk->within[h]));
    json_object_set_new_nocheck(object, "expected_in", json_integer(risk_expected_time(risk) / SECOND));
}

json_t *alarm_json(const struct alarm *alarm, const char *node)
{
    json_t *object = json_pack("{s:o, s:o, s:s, s:o, s:b}", "time", json_time(alarm->time), "node", json_words(node),
                               "source", alarm_source_names[alarm->source], "kind", json_words(alarm->kind), "acts",
                               alarm->proved && alarm->earned && !alarm->fleet);
    risk_add_json(&alarm->risk, object);
    return object;
}

struct alarm_reason alarm_reason(const struct alarm *alarm)
{
    struct alarm_reason reason;
    AUTO(free) char *kind = copy_string(alarm->kind);
    for (char *c = kind; *c; c++)
        *c = (char)(is_letter(*c) || is_digit(*c) ? *c : ' ');
    if (alarm->source == ALARM_RULE)
        SET_TEXT(reason.text, "%.80s logged", kind);
    else
        SET_TEXT(reason.text, "%.80s likely (p=%.2f)", kind, alarm->risk.within[WITHIN_A_DAY]);
    return reason;
}
