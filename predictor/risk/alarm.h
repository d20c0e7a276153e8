/* A reason to take a node out of service. */
#pragma once

#include "common/json.h"
#include "risk/risk.h"

enum alarm_source { ALARM_MODEL, ALARM_RULE, ALARM_DRILL };
extern const char *const alarm_source_names[];

struct alarm {
    usec time;    /* 0 if there is none */
    usec renewed; /* the latest evidence for it */
    usec expires; /* FOREVER for a fault that only a reboot or repair clears */
    uint32_t node;
    enum alarm_source source;
    const char *kind; /* a rule's name, or "failure"; never log text */
    struct risk risk; /* at `renewed` */
    bool proved;      /* it stands on lines of proved origin alone */
    bool earned;      /* it is a rule's, or its model's gate was open */
    bool fleet;       /* many nodes are doing the same, so the cause is not this one */
};

/* Such as "soft lockup likely (p=0.91)". */
struct alarm_reason {
    char text[128];
};
struct alarm_reason alarm_reason(const struct alarm *alarm);

/* Adds risk, risk_5m, risk_30m, risk_2h and expected_in */
void risk_add_json(const struct risk *risk, json_t *object);
json_t *alarm_json(const struct alarm *alarm, const char *node);

static inline bool alarm_stands(const struct alarm *alarm, usec now)
{
    return alarm->time && now < alarm->expires;
}
