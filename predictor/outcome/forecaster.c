#include "outcome/forecaster.h"

#include "store/shelf.h"

enum { REASONS = 3, ANSWERERS = PHASES * QUESTIONS };
/* Below every feature. XGBoost is much faster on a table with no gaps. */
#define NOT_KNOWN (-1e6F)
#define LEAST_EFFECT 0.1F /* on the logit */

static const struct seal seal = {"sriskjob", 1};

void forecaster_row(const struct forecaster *forecaster, const struct sketch *sketch, float *row)
{
    for (size_t i = 0; i < JOB_FEATURES; i++)
        row[i] = isnan(sketch->features[i]) ? NOT_KNOWN : sketch->features[i];
    for (size_t i = 0; i < forecaster->shapes.len; i++) {
        row[JOB_FEATURES + i] = 0;
        EACH (tally, sketch->shapes)
            if (tally->shape == forecaster->shapes.at[i])
                row[JOB_FEATURES + i] = (float)tally->lines;
    }
}

static const struct answerer *answerers_for(const struct forecaster *forecaster, const struct sketch *sketch)
{
    return forecaster->answerers[sketch->features[FEATURE_AGE] > 0 ? WHILE_RUNNING : AT_START];
}

struct forecast forecaster_predict(const struct forecaster *forecaster, const struct sketch *sketch)
{
    const struct answerer *answerers = answerers_for(forecaster, sketch);
    float row[MAX_JOB_ROW], yes[QUESTIONS], margin;
    forecaster_row(forecaster, sketch, row);
    for (enum question question = 0; question < QUESTIONS; question++) {
        trees_predict(&answerers[question].trees, row, &margin);
        yes[question] = (float)sigmoid(answerers[question].scaling.slope * margin + answerers[question].scaling.shift);
    }
    float problem = yes[ASK_PROBLEM], own = problem * (1 - yes[ASK_NODE_FAIL]);
    return (struct forecast){problem,
                             {[JOB_STATE_COMPLETED] = (1 - problem) * (1 - yes[ASK_TIMEOUT]),
                              [JOB_STATE_TIMEOUT] = (1 - problem) * yes[ASK_TIMEOUT],
                              [JOB_STATE_NODE_FAIL] = problem - own,
                              [JOB_STATE_OUT_OF_MEMORY] = own * yes[ASK_OUT_OF_MEMORY],
                              [JOB_STATE_FAILED] = own * (1 - yes[ASK_OUT_OF_MEMORY])}};
}

json_t *forecaster_reasons(const struct forecaster *forecaster, const struct sketch *sketch)
{
    float row[MAX_JOB_ROW], effects[MAX_JOB_ROW] = {0};
    forecaster_row(forecaster, sketch, row);
    trees_explain(&answerers_for(forecaster, sketch)[ASK_PROBLEM].trees, row, 0, 1, effects);
    /* The first feature of each topic takes the effects of the rest. */
    for (size_t feature = 0; feature < MAX_JOB_ROW; feature++) {
        size_t first = 0;
        while (strcmp(sketch_topic(first), sketch_topic(feature)) != 0)
            first++;
        float effect = effects[feature];
        effects[feature] = 0;
        effects[first] += effect;
    }
    json_t *reasons = json_array();
    while (json_array_size(reasons) < REASONS) {
        size_t best = 0;
        for (size_t feature = 1; feature < JOB_FEATURES; feature++)
            best = fabsf(effects[feature]) > fabsf(effects[best]) ? feature : best;
        if (fabsf(effects[best]) < LEAST_EFFECT)
            break;
        json_array_append_new(reasons, json_sprintf("%c%s", effects[best] > 0 ? '+' : '-', sketch_topic(best)));
        effects[best] = 0;
    }
    return reasons;
}

void forecast_add_json(const struct forecast *forecast, json_t *object)
{
    json_t *states = json_object();
    size_t likeliest = 0;
    for (size_t state = 0; state < OUTCOMES; state++) {
        json_object_set_new(states, job_state_names[state], json_rounded(forecast->states[state]));
        likeliest = forecast->states[state] > forecast->states[likeliest] ? state : likeliest;
    }
    json_object_update_new(object, json_pack("{s:o, s:o, s:s}", "problem", json_rounded(forecast->problem), "states",
                                             states, "likeliest", job_state_names[likeliest]));
}

void forecaster_pack(const struct forecaster *forecaster, buffer *out)
{
    seal_begin(out, &seal);
    pack_json(out, forecaster->report);
    pack_ids(out, &forecaster->shapes);
    for (size_t i = 0; i < ANSWERERS; i++) {
        trees_pack(&forecaster->answerers[i / QUESTIONS][i % QUESTIONS].trees, out);
        pack_float(out, forecaster->answerers[i / QUESTIONS][i % QUESTIONS].scaling.slope);
        pack_float(out, forecaster->answerers[i / QUESTIONS][i % QUESTIONS].scaling.shift);
    }
    seal_end(out);
}

static struct forecaster *forecaster_unpack(struct span file, struct error *err)
{
    struct unpacker in;
    if (!seal_open(file, &seal, &in, err))
        return NULL;
    AUTO(forecaster) struct forecaster *forecaster = NEW(struct forecaster, 1);
    forecaster->report = unpack_json(&in);
    unpack_ids(&in, SIZE_MAX, &forecaster->shapes);
    for (size_t i = 0; i < ANSWERERS; i++) {
        struct answerer *answerer = &forecaster->answerers[i / QUESTIONS][i % QUESTIONS];
        trees_unpack(&in, &answerer->trees);
        answerer->scaling.slope = unpack_float(&in);
        answerer->scaling.shift = unpack_float(&in);
        in.damaged |= answerer->trees.outputs != 1 || answerer->trees.features != JOB_FEATURES + forecaster->shapes.len;
    }
    return in.damaged || in.rest.len || forecaster->shapes.len > MAX_JOB_SHAPES ? FAIL_NULL(err, "it is damaged")
                                                                                : TAKE(forecaster);
}

bool forecaster_load(const struct config *config, struct forecaster **forecaster, struct error *err)
{
    AUTO(free) buffer file = {0};
    *forecaster = NULL;
    if (!shelf_read(config, JOB_MODEL_FILE, &file, err))
        return false;
    return !file.at || (*forecaster = forecaster_unpack(buffer_span(&file), err)) ||
           shelf_unusable(config, JOB_MODEL_FILE, err);
}

void forecaster_free(struct forecaster *forecaster)
{
    for (size_t i = 0; i < ANSWERERS; i++)
        trees_clear(&forecaster->answerers[i / QUESTIONS][i % QUESTIONS].trees);
    free(forecaster->shapes.at);
    json_decref(forecaster->report);
    free(forecaster);
}
