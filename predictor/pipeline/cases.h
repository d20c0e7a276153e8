/* The store's jobs as cases for the job model. */
#pragma once

#include "outcome/fit.h"
#include "risk/train.h"

/* Sketches each job that has an outcome at its start, and at a few later ages, in order of time; of a
 * long history, only some. `model` gives the
 * nodes' risk, and may be NULL. */
bool cases_collect(struct store *store, const struct training *training, const struct model *model, case_list *cases,
                   struct error *err);

/* Every job whose later ages are sketched at all is sketched at this one; the other ages are sampled. */
#define EARLY_AGE (5 * MINUTE)
