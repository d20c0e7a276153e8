/* A request as it is once MUNGE has opened it, and what is read from its fields. */
#include "fuzz.h"

#include "common/optin.h"
#include "common/wire.h"
#include "query/query.h"
#include "slurm/hostlist.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    AUTO(json) json_t *request = wire_parse_request((struct span){(const char *)data, size}, &err);
    if (!request)
        return 0;
    hostlist_has(json_get_text(request, "nodes"), "n1");
    query_selects(request, "users", "alice");
    json_get_time(request, "until");
    optin_requeue(&(struct optin){0}, span_of(json_get_text(request, "requeue")), &err);
    return 0;
}
