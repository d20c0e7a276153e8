/* What a job has asked srisk to do for it, through the plugin's options or a token in its comment. */
#pragma once

#include "common/clock.h"

struct optin {
    int64_t signal;     /* 0 for no checkpoint */
    int64_t batch_only; /* the signal is for the batch shell, not the steps */
    usec grace;         /* 0 for no requeue */
    int64_t append;     /* 1 if the job's output is appended to, -1 if truncated, 0 if the cluster's setting decides */
};

bool optin_checkpoint(struct optin *optin, struct span value, struct error *err); /* [B:]SIGNAL */
bool optin_requeue(struct optin *optin, struct span value, struct error *err);    /* [GRACE] */
/* Reads a token such as srisk:checkpoint=B:USR1,requeue=60,append from anywhere in a comment. Having none is no error.
 */
bool optin_comment(struct optin *optin, const char *comment, struct error *err);
