/* The job model. It asks four yes-or-no questions, whose answers multiply out to the five outcomes; and it has one set
 * of trees for a job's start and one for later. */
#pragma once

#include "common/config.h"
#include "learn/calibration.h"
#include "learn/trees.h"
#include "outcome/sketch.h"

enum question {
    ASK_PROBLEM,
    ASK_TIMEOUT,       /* if there is none */
    ASK_NODE_FAIL,     /* if there is one */
    ASK_OUT_OF_MEMORY, /* if it is not the node's */
    QUESTIONS
};
enum phase { AT_START, WHILE_RUNNING, PHASES };

struct answerer {
    struct trees trees;
    struct scaling scaling;
};

struct forecaster {
    id_list shapes; /* whose counts follow the other features */
    struct answerer answerers[PHASES][QUESTIONS];
    json_t *report;
};

struct forecast {
    float problem;
    float states[OUTCOMES];
};

struct forecast forecaster_predict(const struct forecaster *forecaster, const struct sketch *sketch);
/* What moves the chance of a problem most, as an array of phrases. */
json_t *forecaster_reasons(const struct forecaster *forecaster, const struct sketch *sketch);
/* Adds problem, states and likeliest. */
void forecast_add_json(const struct forecast *forecast, json_t *object);

/* The sketch as a row for the trees, of JOB_FEATURES + shapes.len values. */
void forecaster_row(const struct forecaster *forecaster, const struct sketch *sketch, float *row);
enum { MAX_JOB_SHAPES = 64, MAX_JOB_ROW = JOB_FEATURES + MAX_JOB_SHAPES };

void forecaster_pack(const struct forecaster *forecaster, buffer *out);
/* Sets *forecaster to the installed model, or to NULL if there is none. */
bool forecaster_load(const struct config *config, struct forecaster **forecaster, struct error *err);
void forecaster_free(struct forecaster *forecaster);
DEFINE_AUTO(forecaster, struct forecaster *, forecaster_free)
#define JOB_MODEL_FILE "jobs.model"
