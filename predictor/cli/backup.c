/* srisk backup. */
#include "cli/offline.h"

#include "common/file.h"
#include "outcome/forecaster.h"
#include "store/ledger.h"
#include "store/shelf.h"

static bool copy_model(const struct config *config, const char *name, const char *directory, struct error *err)
{
    AUTO(free) buffer content = {0};
    AUTO(free) char *path = string_printf("%s/%s", directory, name);
    return shelf_read(config, name, &content, err) && (!content.at || file_replace(path, buffer_span(&content), err));
}

bool command_backup(struct invocation *call, struct error *err)
{
    const char *directory = call->arguments.at[0];
    AUTO(store) struct store *store = store_open(call->config->state_dir, err);
    AUTO(ledger) struct ledger *ledger = store ? ledger_open(call->config->state_dir, err) : NULL;
    if (!ledger || !store_backup(store, directory, err) || !ledger_backup(ledger, directory, err) ||
        !copy_model(call->config, NODE_MODEL_FILE, directory, err) ||
        !copy_model(call->config, JOB_MODEL_FILE, directory, err))
        return false;
    AUTO(json) json_t *report = json_pack("{s:o}", "backup", json_words(directory));
    if (call->json)
        json_print(report);
    else
        printf("Copied the state to %s, which works as a state directory.\n", json_get_text(report, "backup"));
    return true;
}
