/* The risk that a node fails. */
#pragma once

#include "common/clock.h"

enum { WITHIN_5_MINUTES, WITHIN_30_MINUTES, WITHIN_2_HOURS, WITHIN_A_DAY, HORIZONS };
extern const usec horizons[HORIZONS];

/* An alarm stands this long, or until its node fails. */
#define ALARM_STANDS DAY

struct risk {
    float score;            /* what the threshold applies to; it orders risks within a day */
    float within[HORIZONS]; /* calibrated probabilities */
};

/* The risk some time after it was scored, given that the node has not failed since. It is 0 after the last horizon. */
struct risk risk_after(const struct risk *risk, usec elapsed);
/* How long the node has left, if it is to fail within a day. */
usec risk_expected_time(const struct risk *risk);
