/* Prometheus metrics over HTTP. Nobody is authenticated, so they hold only what any user may see. */
#include "daemon/daemon.h"

#include <event2/buffer.h>
#include <event2/http.h>

enum { REQUEST_SECONDS = 5, MAX_HEADER_BYTES = 8192 };
/* A series for every node of a large cluster would burden Prometheus, and say nothing. */
#define LEAST_RISK 0.01

/* A key of `show status`, or of each of its sources. With `wanted`, the value is whether the key has that text. */
struct metric {
    const char *name, *help, *key, *wanted;
};

static const struct metric of_status[] = {
    {"ready", "Whether sriskd has caught up, and decides.", "state", "ready"},
    {"paused", "Whether an admin has paused srisk.", "paused"},
    {"enforcing", "Whether the cluster's Mode is enforce.", "mode", "enforce"},
    {"slurm_up", "Whether Slurm's state is known.", "slurm", "ok"},
    {"errors", "Parts of sriskd that are out of order.", "errors"},
    {"drained_nodes", "Nodes that srisk holds drained.", "drained"},
    {"lag_seconds", "From the stamp of the latest lines to their scoring.", "lag"},
    {"scored_total", "Events that the model has scored.", "scored"},
    {"gate_open", "Whether the model may act.", "gate", "open"},
};

static const struct metric of_source[] = {
    {"source_up", "Whether a source's lines come and parse. Sources are numbered as in srisk.conf.", "state", "ok"},
    {"source_lines_total", "Lines that were parsed.", "lines"},
    {"source_unreadable_lines_total", "Lines that could not be parsed.", "unreadable"},
    {"source_behind_bytes", "What is written and not yet read.", "bytes_behind"},
};

static void describe(buffer *out, const char *name, const char *help)
{
    buffer_printf(out, "# HELP srisk_%s %s\n# TYPE srisk_%s %s\n", name, help, name,
                  strstr(name, "_total") ? "counter" : "gauge");
}

static void add_single(buffer *out, const char *name, const char *help, double value)
{
    describe(out, name, help);
    buffer_printf(out, "srisk_%s %.15g\n", name, value);
}

static double value_of(const struct metric *metric, const json_t *object)
{
    const json_t *value = json_object_get(object, metric->key);
    if (metric->wanted)
        return strcmp(json_get_text(object, metric->key), metric->wanted) == 0;
    return json_number_value(value) + json_is_true(value) + (double)json_array_size(value);
}

static void add_status(buffer *out, const json_t *status)
{
    const json_t *sources = json_object_get(status, "sources");
    usec trained = json_get_time(status, "model_until");
    for (const struct metric *metric = of_status; metric < of_status + COUNT(of_status); metric++)
        add_single(out, metric->name, metric->help, value_of(metric, status));
    if (trained)
        add_single(out, "model_age_seconds", "Since the end of the history that the model learned from.",
                   in_units(clock_now() - trained, SECOND));
    for (const struct metric *metric = of_source; metric < of_source + COUNT(of_source); metric++) {
        describe(out, metric->name, metric->help);
        for (size_t i = 0; i < json_array_size(sources); i++)
            buffer_printf(out, "srisk_%s{source=\"%zu\"} %.15g\n", metric->name, i + 1,
                          value_of(metric, json_array_get(sources, i)));
    }
}

static void add_actions(buffer *out, const struct daemon *daemon)
{
    describe(out, "actions_total", "Entries of the audit trail since sriskd started.");
    for (size_t kind = 0; kind < ACTION_KINDS; kind++)
        for (size_t status = 0; status < ACTION_STATUSES; status++)
            if (status != ACTION_INTENDED)
                buffer_printf(out, "srisk_actions_total{action=\"%s\",status=\"%s\"} %zu\n", action_kind_names[kind],
                              action_status_names[status], daemon->action_counts[kind][status]);
    add_single(out, "capped_drains_total", "Drains that a cap held back.", (double)daemon->capped);
}

static void add_nodes(buffer *out, const struct outlook *outlook)
{
    size_t counts[NODE_CONDITIONS] = {0};
    describe(out, "node_risk",
             "The probability of failure within a day, where it is 0.01 or more. 1 if it has failed.");
    EACH (in_slurm, outlook->cluster->nodes) {
        uint32_t node = nodes_find(store_nodes(outlook->store), span_of(in_slurm->name));
        enum node_condition condition = query_condition(outlook, node);
        double risk = condition == NODE_FAILED ? 1 : query_risk(outlook, node, condition).within[WITHIN_A_DAY];
        counts[condition]++;
        if (!(risk >= LEAST_RISK) || outlook->cluster->private_nodes)
            continue;
        AUTO(json) json_t *name = json_words(in_slurm->name);
        AUTO(free) char *quoted = json_dumps(name, JSON_STYLE);
        buffer_printf(out, "srisk_node_risk{node=%s} %.3f\n", quoted, risk);
    }
    describe(out, "nodes", "Slurm's nodes, by their state in srisk.");
    for (size_t condition = 0; condition < NODE_CONDITIONS; condition++)
        buffer_printf(out, "srisk_nodes{state=\"%s\"} %zu\n", node_condition_names[condition], counts[condition]);
}

/* At most once a second, however often it is asked for. */
static void measure(struct daemon *daemon)
{
    struct outlook outlook = daemon_outlook(daemon);
    if (llabs(outlook.now - daemon->measured) < SECOND)
        return;
    AUTO(json) json_t *status = daemon->pipeline ? query_status(&outlook) : json_object();
    status_add(daemon, status, true);
    daemon->measured = outlook.now;
    daemon->metrics.len = 0;
    add_status(&daemon->metrics, status);
    add_actions(&daemon->metrics, daemon);
    if (daemon->pipeline && daemon->cluster)
        add_nodes(&daemon->metrics, &outlook);
}

static void on_request(struct evhttp_request *request, void *context)
{
    struct daemon *daemon = context;
    measure(daemon);
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", "text/plain; version=0.0.4");
    evbuffer_add(evhttp_request_get_output_buffer(request), daemon->metrics.at, daemon->metrics.len);
    evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

bool metrics_start(struct daemon *daemon, struct error *err)
{
    const char *where = daemon->config->metrics;
    struct address address;
    if (strcasecmp(where, "none") == 0)
        return true;
    int fd = address_of_host(where, &address, err) ? listen_at(&address, where, err) : -1;
    if (fd < 0)
        return false;
    struct evhttp *http = evhttp_new(daemon->loop);
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET);
    evhttp_set_timeout(http, REQUEST_SECONDS);
    evhttp_set_max_headers_size(http, MAX_HEADER_BYTES);
    evhttp_set_max_body_size(http, 0);
    evhttp_set_cb(http, "/metrics", on_request, daemon);
    return evhttp_accept_socket(http, fd) == 0 || FAIL(err, "cannot serve at %s", where);
}
