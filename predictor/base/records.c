#include "base/records.h"

const char *const job_state_names[JOB_STATES] = {"COMPLETED",     "FAILED",    "TIMEOUT",  "NODE_FAIL",
                                                 "OUT_OF_MEMORY", "CANCELLED", "REQUEUED", "RUNNING"};
