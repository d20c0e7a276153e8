#include "base/records.h"

const char *const job_state_names[JOB_STATES] = {"COMPLETED",     "FAILED",    "TIMEOUT",  "NODE_FAIL",
                                                 "OUT_OF_MEMORY", "CANCELLED", "REQUEUED", "RUNNING"};

void job_texts(struct job *job, const char **texts[JOB_TEXTS])
{
    const char **const all[JOB_TEXTS] = {&job->id,        &job->name, &job->user, &job->account,
                                         &job->partition, &job->qos,  &job->nodes};
    memcpy(texts, all, sizeof all);
}
