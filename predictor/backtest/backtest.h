/* srisk evaluate: each of these trains afresh on earlier history, tests on later, installs nothing, and returns a
 * report. `split` is where the test begins; 0 leaves that to the method. */
#pragma once

#include "risk/train.h"

json_t *backtest_nodes(struct store *store, const struct training *training, usec split, struct error *err);
/* As the Clairvoyant paper does it: whether a failure appears in a continuation, on as many failures as not. */
json_t *backtest_nodes_as_paper(struct store *store, const struct training *training, usec split, struct error *err);

json_t *backtest_jobs(struct store *store, const struct training *training, usec split, struct error *err);
/* As the job paper does it: random forests on eleven sets of log features. */
json_t *backtest_jobs_as_paper(struct store *store, const struct training *training, usec split, struct error *err);
