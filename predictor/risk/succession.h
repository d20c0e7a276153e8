/* Whether a new model should replace the installed one. */
#pragma once

#include "risk/train.h"

/* Sets *objection, for the caller to free, if the new model is worse. */
bool succession_judge(const struct model *old, const struct model *fresh, struct store *store,
                      const struct training *training, char **objection, struct error *err);
