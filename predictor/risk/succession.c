#include "risk/succession.h"

/* Two trainings on the same history differ by about this much, by chance alone. */
#define F1_NOISE 0.03

/* The old model's F1 on the new one's held-out time. If it learned from some of that time, a replay would flatter it,
 * and its own held-out figure has to do. */
static bool old_f1(const struct model *old, const struct model *fresh, struct store *store,
                   const struct training *training, double *f1, struct error *err)
{
    usec since = json_get_time(fresh->report, "held_out_since"), until = json_get_time(fresh->report, "until");
    usec unseen_since = MAX(since, json_get_time(old->report, "until"));
    *f1 = json_get_number(json_object_get(old->report, "held_out"), "f1");
    if (unseen_since > since + (until - since) / 2)
        return true;
    AUTO(examples) struct examples examples = {0};
    AUTO(free) struct opinion *opinions = model_consult(old, store, training, unseen_since, until, &examples, err);
    AUTO(free) float *scores = NEW(float, examples.list.len);
    if (!opinions)
        return false;
    for (size_t i = 0; i < examples.list.len; i++)
        scores[i] = opinion_score(&opinions[i]);
    struct results results = trial_run(&(struct trial){&examples, scores, unseen_since, until}, old->threshold, NULL);
    *f1 = results_f1(&results);
    return true;
}

bool succession_judge(const struct model *old, const struct model *fresh, struct store *store,
                      const struct training *training, char **objection, struct error *err)
{
    double before, after = json_get_number(json_object_get(fresh->report, "held_out"), "f1");
    /* A model that may not act does no harm, and is no loss. */
    if (!model_may_act(old))
        return true;
    if (!old_f1(old, fresh, store, training, &before, err))
        return false;
    if (after + (model_may_act(fresh) ? F1_NOISE : 0) < before)
        *objection = string_printf("the installed model's held-out F1 is %.3f, and this one's is %.3f", before, after);
    return true;
}
