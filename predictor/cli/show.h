/* srisk show: the request that a command line makes, and the printing of its answer. */
#pragma once

#include "cli/sheet.h"

/* Gets the answer to a request, which it does not own. */
typedef json_t *show_source(struct invocation *call, json_t *request, struct error *err);
bool show_from(struct invocation *call, show_source *source, struct error *err);

extern const struct column action_columns[], evidence_columns[];
