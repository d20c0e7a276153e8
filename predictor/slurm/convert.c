#include "slurm/convert.h"

#include <math.h>

enum job_state from_job_state(uint32_t state)
{
    switch (state & JOB_STATE_BASE) {
    case JOB_RUNNING:
    case JOB_SUSPENDED:
        return JOB_STATE_RUNNING;
    case JOB_COMPLETE:
        return JOB_STATE_COMPLETED;
    case JOB_CANCELLED:
        return JOB_STATE_CANCELLED;
    case JOB_FAILED:
        return JOB_STATE_FAILED;
    case JOB_TIMEOUT:
    case JOB_DEADLINE:
        return JOB_STATE_TIMEOUT;
    case JOB_NODE_FAIL:
    case JOB_BOOT_FAIL:
        return JOB_STATE_NODE_FAIL;
    case JOB_OOM:
        return JOB_STATE_OUT_OF_MEMORY;
    default:
        return JOB_STATE_INTERRUPTED;
    }
}

struct label job_label(uint32_t number, uint32_t array, uint32_t task, uint32_t leader, uint32_t component)
{
    struct label label;
    if (array && task != NO_VAL)
        snprintf(label.text, sizeof label.text, "%u_%u", array, task);
    else if (leader && leader != NO_VAL)
        snprintf(label.text, sizeof label.text, "%u+%u", leader, component);
    else
        snprintf(label.text, sizeof label.text, "%u", number);
    return label;
}

uint32_t tres_amount(const char *list, const char *key)
{
    for (struct span rest = span_of(or_empty(list)); rest.len;) {
        struct span item = span_cut(&rest, ',');
        if (!span_is(span_cut(&item, '='), key))
            continue;
        char *unit;
        double amount = strtod(item.at, &unit);
        amount = ldexp(amount, *unit == 'G' ? 10 : *unit == 'T' ? 20 : *unit == 'P' ? 30 : 0);
        return (uint32_t)CLAMP(amount, 0, UINT32_MAX);
    }
    return 0;
}
