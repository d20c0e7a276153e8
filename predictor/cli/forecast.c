/* srisk forecast. */
#include "cli/offline.h"

enum { EVENTS_SHOWN = 3, MAX_BEAMS = 256 };

struct search {
    const struct stream *stream;
    uint32_t node;
    window last; /* the node's window at its last event in service */
};

static void keep_window(void *context, const struct happening *happening, const struct step *step)
{
    struct search *search = context;
    if (happening->node != search->node || !step->notable)
        return;
    search->last.len = 0;
    EACH (event, *stream_window(search->stream, search->node))
        PUSH(search->last, *event);
}

/* Looks ever further back from the end of the log, until the node has an event with a full warm-up behind it. */
static bool find_window(const struct site *site, const struct model *model, usec until, struct search *search,
                        struct error *err)
{
    struct extent extent;
    if (!store_extent(site->store, until, &extent, err))
        return false;
    for (usec reach = 2 * WARM_UP;; reach *= 8) {
        AUTO(stream) struct stream stream = {model_stream(model, site->rules)};
        usec since = extent.last - reach;
        search->stream = &stream;
        if (!stream_run(&stream, site->store, since, until, (struct visitor){keep_window, search}, err))
            return false;
        if (since <= extent.first || (search->last.len && LAST(search->last).time >= since + WARM_UP))
            return true;
    }
}

static bool decoding_of(struct invocation *call, struct decoding *decoding, struct error *err)
{
    *decoding = (struct decoding){.seed = 1};
    if (!option_count(call, OPT_BEAMS, 1, MAX_BEAMS, &decoding->beams, err) ||
        !option_number(call, OPT_TEMPERATURE, 0, 100, &decoding->temperature, err) ||
        !option_count(call, OPT_TOP_K, 1, MAX_SYMBOLS, &decoding->top_k, err) ||
        !option_number(call, OPT_TOP_P, 1e-6, 1, &decoding->top_p, err) ||
        !option_count(call, OPT_SEED, 0, UINT32_MAX, &decoding->seed, err))
        return false;
    if (!option_text(call, OPT_TEMPERATURE) && (decoding->top_k || decoding->top_p))
        decoding->temperature = 1;
    return !decoding->beams || !decoding->temperature ||
           MISUSE(call, err, "--beams searches, and cannot be combined with sampling");
}

static void print_recent(const char *node, const window *events, const struct vocabulary *vocabulary)
{
    AUTO(json) json_t *rows = json_array();
    for (size_t i = events->len - MIN(events->len, EVENTS_SHOWN); i < events->len; i++)
        json_array_append_new(rows, json_pack("{s:o, s:o}", "time", json_time(events->at[i].time), "event",
                                              json_words(vocabulary->tokens.at[events->at[i].token].text)));
    printf("The last notable events of %s:\n", node);
    sheet_print_plain(COLUMNS({"time", CELL_TIME}, {"event"}), rows, "  ");
    puts("What may follow:");
}

static bool print_forecast(struct invocation *call, const struct model *model, const window *events,
                           struct decoding decoding, size_t count, struct error *err)
{
    static const struct column columns[] = {{"step"}, {"probability", CELL_RISK}, {"failure"}, {"event"}, {0}};
    AUTO(pass) struct pass *pass = pass_new();
    AUTO(free) struct generated *next = NEW(struct generated, count);
    AUTO(json) json_t *rows = json_array();
    symbols_continue(&model->symbols, pass, model->members.at[0].decoder, events, decoding, count, next);
    for (size_t i = 0; i < count; i++) {
        const struct token *token = &model->vocabulary->tokens.at[next[i].token];
        json_array_append_new(rows, json_pack("{s:o, s:o, s:b, s:o}", "step", json_count(i + 1), "probability",
                                              json_rounded(next[i].probability), "failure", token->failure, "event",
                                              json_words(token->text)));
    }
    if (call->json)
        return sheet_print(call, columns, rows, err);
    print_recent(call->arguments.at[0], events, model->vocabulary);
    sheet_print_plain(columns, rows, "  ");
    return true;
}

bool command_forecast(struct invocation *call, struct error *err)
{
    AUTO(site) struct site site = {0};
    AUTO(model) struct model *model = NULL;
    struct decoding decoding;
    const char *name = call->arguments.at[0];
    usec until = FOREVER;
    if (!decoding_of(call, &decoding, err) || !option_time(call, OPT_UNTIL, &until, err) ||
        !site_open(&site, call->config, err) || !model_load(call->config, &model, err))
        return false;
    if (!model)
        return FAIL(err, "there is no node model in %s; run `srisk train`", call->config->state_dir);
    size_t context = model->members.at[0].decoder->shape.context, count = MIN(5, context);
    struct search search = {.node = nodes_find(store_nodes(site.store), span_of(name))};
    if (search.node == NONE)
        return FAIL(err, "the store has no line from %s", name);
    bool ok = option_count(call, OPT_COUNT, 1, context, &count, err) &&
              find_window(&site, model, until, &search, err) &&
              (search.last.len ||
               FAIL(err, "%s has logged only routine lines, so there is nothing to forecast from", name)) &&
              print_forecast(call, model, &search.last, decoding, count, err);
    free(search.last.at);
    return ok;
}
