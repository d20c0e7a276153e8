/* What people write by hand: srisk.conf, a rule file, a job's options, and the comments that notes go into. */
#include "fuzz.h"

#include "common/config.h"
#include "common/optin.h"
#include "events/rules.h"
#include "outcome/note.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    struct span text = {(const char *)data, size};
    AUTO(free) char *string = span_copy(text);
    AUTO(config) struct config *config = config_parse(text, "fuzz", &err);
    json_decref(config ? config_json(config) : NULL);
    /* Compiling the built-in rules is slow, so only some inputs are tried as a rule file. */
    AUTO(rules) struct rules *rules = size % 16 ? NULL : rules_load(as_file(text), &err);
    optin_checkpoint(&(struct optin){0}, text, &err);
    optin_requeue(&(struct optin){0}, text, &err);
    optin_comment(&(struct optin){0}, string, &err);
    AUTO(free) char *noted = note_merge("srisk:run=1", string);
    if (noted && !strstr(noted, "run=1"))
        abort();
    return 0;
}
