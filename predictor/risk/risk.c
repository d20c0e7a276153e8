#include "risk/risk.h"

#include <math.h>

const usec horizons[HORIZONS] = {5 * MINUTE, 30 * MINUTE, 2 * HOUR, DAY};

/* The probability of failure by any time, with the hazard spread evenly between horizons. */
static float failed_by(const struct risk *risk, usec time)
{
    usec from = 0;
    float before = 0;
    for (size_t h = 0; h < HORIZONS; from = horizons[h], before = risk->within[h++])
        if (time < horizons[h])
            return before + (risk->within[h] - before) * (float)in_units(time - from, horizons[h] - from);
    return before;
}

struct risk risk_after(const struct risk *risk, usec elapsed)
{
    struct risk later = {.score = risk->score};
    elapsed = MAX(elapsed, 0);
    float spent = failed_by(risk, elapsed);
    for (size_t h = 0; h < HORIZONS; h++)
        later.within[h] = (failed_by(risk, elapsed + horizons[h]) - spent) / fmaxf(1 - spent, 1e-6F);
    return later;
}

usec risk_expected_time(const struct risk *risk)
{
    double weighted = 0;
    for (size_t h = 0; h < HORIZONS; h++) {
        /* Failures crowd towards the start of each stretch, so its geometric middle stands for it. */
        double middle = h ? sqrt((double)horizons[h - 1] * (double)horizons[h]) : (double)horizons[0] / 2;
        weighted += (risk->within[h] - (h ? risk->within[h - 1] : 0)) * middle;
    }
    return risk->within[WITHIN_A_DAY] > 0 ? (usec)(weighted / risk->within[WITHIN_A_DAY]) : 0;
}
