/* Whether it was the job or the node. */
#pragma once

#include "pipeline/tracker.h"

/* Sets the cause in the verdict of a run that has ended, from what is known at `now`, and returns whether it changed.
 */
bool blame(const struct pipeline *pipeline, const struct nodes *nodes, struct run *run, usec now);
