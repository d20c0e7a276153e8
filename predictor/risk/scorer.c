#include "risk/scorer.h"

#define HARMLESS_SHARE 0.05F /* of the risk that raises an alarm */

struct scorer {
    const struct model *model;
    struct pass *pass;
    struct sequences batch;
    float_list row;
};

struct scorer *scorer_new(const struct model *model)
{
    struct scorer *scorer = NEW(struct scorer, 1);
    *scorer = (struct scorer){model, pass_new()};
    return scorer;
}

void scorer_free(struct scorer *scorer)
{
    pass_free(scorer->pass);
    sequences_clear(&scorer->batch);
    free(scorer->row.at);
    free(scorer);
}

float opinion_score(const struct opinion *opinion)
{
    return (opinion->trees + opinion->decoder[WITHIN_A_DAY]) / 2;
}

/* As most windows are. The other members would hardly change the risk, and could not lift it to an alarm. */
static bool is_plainly_harmless(const struct model *model, const struct opinion *opinion)
{
    const struct calibration *calibration = &model->calibrations[WITHIN_A_DAY];
    return calibration_apply(calibration, opinion_score(opinion)) <
           HARMLESS_SHARE * calibration_apply(calibration, model->threshold);
}

struct opinion scorer_consult(struct scorer *scorer, size_t first, size_t count, const window *events, float offences)
{
    const struct model *model = scorer->model;
    struct opinion opinion = {0};
    float asked = 0;
    sequences_reset(&scorer->batch);
    symbols_encode(&model->symbols, events->at, events->len, NONE, 0, &scorer->batch);
    for (const struct member *member = model->members.at + first; member < model->members.at + first + count;
         member++) {
        float margin;
        EXTEND(scorer->row, member->trees.features);
        signs_describe(&member->signs, model->vocabulary, events, offences, scorer->row.at);
        trees_predict(&member->trees, scorer->row.at, &margin);
        opinion.trees += (margin - opinion.trees) / ++asked;
        const float *logits = pass_risks(scorer->pass, member->decoder, &scorer->batch);
        for (size_t h = 0; h < HORIZONS; h++)
            opinion.decoder[h] += (logits[h] + (h == WITHIN_A_DAY ? member->shift : 0) - opinion.decoder[h]) / asked;
        if (count > 1 && is_plainly_harmless(model, &opinion))
            break;
    }
    return opinion;
}

struct risk scorer_calibrate(const struct model *model, const struct opinion *opinion)
{
    struct risk risk = {.score = opinion_score(opinion)};
    risk.within[WITHIN_A_DAY] = calibration_apply(&model->calibrations[WITHIN_A_DAY], risk.score);
    for (size_t h = WITHIN_A_DAY; h--;)
        risk.within[h] = risk.within[h + 1] * calibration_apply(&model->calibrations[h], opinion->decoder[h]);
    return risk;
}

struct risk scorer_score(struct scorer *scorer, const window *events, float offences)
{
    struct opinion opinion = {-INFINITY, {-INFINITY, -INFINITY, -INFINITY, -INFINITY}};
    if (events->len)
        opinion = scorer_consult(scorer, 0, scorer->model->members.len, events, offences);
    return scorer_calibrate(scorer->model, &opinion);
}
