/* Asks sriskd: through the socket in the state directory if that is there, and otherwise at Server. Starts no thread,
 * raises no signal and leaves no descriptor open, so that it is safe inside Slurm's own processes. */
#pragma once

#include "common/config.h"

/* Both take ownership of the request, and give up after `patience`. */

/* The reply. One with an "error" is a failure. Sets *away, if not NULL, when nothing is listening. */
json_t *client_ask(const struct config *config, json_t *request, usec patience, bool *away, struct error *err);
/* Does not wait for a reply. */
bool client_tell(const struct config *config, json_t *request, usec patience, struct error *err);
