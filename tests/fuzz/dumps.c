/* Dumps of jobs and of node events. */
#include "fuzz.h"

#include "ingest/history.h"

static void take_job(void *context, const struct job *job)
{
    if (!*job->id || job->state >= JOB_STATES)
        abort();
}

static void take_outage(void *context, const struct outage *outage)
{
    if (!*outage->node)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    struct history_sink sink = {take_job, take_outage};
    AUTO(input) struct input *input = input_open(as_file((struct span){(const char *)data, size}), &err);
    if (input)
        history_read_jobs(input, &sink, &(struct tally){0}, &err);
    if (input && input_rewind(input, &err))
        history_read_outages(input, &sink, &(struct tally){0}, &err);
    return 0;
}
