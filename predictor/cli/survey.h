/* What sriskd would have in memory at the end of the stored logs, for the commands that answer without it. */
#pragma once

#include "cli/offline.h"
#include "query/query.h"

/* Empty when zeroed. It points into itself, so it must not move. */
struct survey {
    struct site site;
    struct model *model;
    struct forecaster *forecaster;
    struct memory memory;
    struct outlook outlook;
};

/* The outlook's pipeline and tracker have seen nothing yet: the caller runs them over as much as it needs. */
bool survey_open(struct survey *survey, const struct config *config, struct error *err);
void survey_close(struct survey *survey);
DEFINE_AUTO_VALUE(survey, struct survey, survey_close)
