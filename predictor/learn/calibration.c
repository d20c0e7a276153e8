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
            pool = (struct pool){pool.cases + LAST(pools).cases, pool.scores + LAST(pools).scores,
                                 pool.truths + LAST(pools).truths};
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

/* Newton's method on the logistic loss, with a prior. */
struct scaling scaling_fit(const scored_list *cases)
{
    const double slope_prior = 200, shift_prior = 20;
    double slope = 1, shift = 0;
    for (int round = 0; round < 30; round++) {
        double g_slope = slope_prior * (slope - 1), g_shift = shift_prior * shift, h_slope = slope_prior, h_both = 0,
               h_shift = shift_prior;
        EACH (one, *cases) {
            double p = sigmoid(slope * one->score + shift), curve = p * (1 - p);
            g_slope += (p - one->truth) * one->score;
            g_shift += p - one->truth;
            h_slope += curve * one->score * one->score;
            h_both += curve * one->score;
            h_shift += curve;
        }
        double determinant = h_slope * h_shift - h_both * h_both;
        double d_slope = (h_shift * g_slope - h_both * g_shift) / determinant,
               d_shift = (h_slope * g_shift - h_both * g_slope) / determinant;
        double damping = 1 / fmax(1, 2 * fmax(fabs(d_slope), fabs(d_shift)));
        slope = fmax(slope - damping * d_slope, 0.2);
        shift -= damping * d_shift;
    }
    return (struct scaling){(float)slope, (float)shift};
}
