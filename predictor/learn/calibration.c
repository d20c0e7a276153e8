#include "learn/calibration.h"

/* A step that rests on fewer cases would mostly be chance. */
enum { LEAST_CASES = 50 };

struct pool {
    double cases, scores, truths;
};

static double pool_probability(const struct pool *pool)
{
    return (pool->truths + 0.5) / (pool->cases + 1);
}

void calibration_fit(struct calibration *calibration, scored_list *cases)
{
    AUTO(free) ARRAY(struct pool) pools = {0};
    scored_sort(cases);
    for (size_t i = 0; cases->len >= LEAST_CASES && i < cases->len;) {
        struct pool pool = {0};
        for (; i < cases->len && (pool.cases < LEAST_CASES || cases->at[i].score == cases->at[i - 1].score ||
                                  cases->len - i < LEAST_CASES);
             i++)
            pool = (struct pool){pool.cases + 1, pool.scores + cases->at[i].score, pool.truths + cases->at[i].truth};
        for (; pools.len && LAST(pools).truths * pool.cases >= pool.truths * LAST(pools).cases; pools.len--)
            pool = (struct pool){pool.cases + LAST(pools).cases, pool.scores + LAST(pools).scores, pool.truths + LAST(pools).truths};
        PUSH(pools, pool);
    }
    EACH (pool, pools) {
        float before = calibration->scores.len ? LAST(calibration->probabilities) : 0;
        PUSH(calibration->scores, (float)(pool->scores / pool->cases));
        PUSH(calibration->probabilities, fmaxf((float)pool_probability(pool), before));
    }
}

float calibration_apply(const struct calibration *calibration, float score)
{
    const float *x = calibration->scores.at, *y = calibration->probabilities.at;
    size_t len = calibration->scores.len, i = 0;
    if (!len)
        return (float)sigmoid(score);
    while (i < len && x[i] <= score)
        i++;
    if (i == 0 || i == len)
        return y[i ? len - 1 : 0];
    return y[i - 1] + (y[i] - y[i - 1]) * (score - x[i - 1]) / (x[i] - x[i - 1]);
}

void calibration_pack(const struct calibration *calibration, buffer *out)
{
    pack_number(out, calibration->scores.len);
    pack_floats(out, calibration->scores.at, calibration->scores.len);
    pack_floats(out, calibration->probabilities.at, calibration->scores.len);
}

void calibration_unpack(struct unpacker *in, struct calibration *calibration)
{
    size_t len = unpack_count(in);
    EXTEND(calibration->scores, len);
    EXTEND(calibration->probabilities, len);
    unpack_floats(in, calibration->scores.at, len);
    unpack_floats(in, calibration->probabilities.at, len);
}

void calibration_clear(struct calibration *calibration)
{
    free(calibration->scores.at);
    free(calibration->probabilities.at);
}
