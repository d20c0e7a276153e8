/* Slurm's history in dumps: jobs from sacct or jobcomp/filetxt, and outages from `sacctmgr show event`. */
#pragma once

#include "base/records.h"
#include "ingest/input.h"
#include "ingest/tally.h"

bool history_read_jobs(struct input *input, const struct history_sink *sink, struct tally *tally, struct error *err);
bool history_read_outages(struct input *input, const struct history_sink *sink, struct tally *tally, struct error *err);
