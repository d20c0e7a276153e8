/* srisk parse: one pass over the input learns its templates, and a second shows each line. */
#include "cli/offline.h"

#include "events/miner.h"

struct parsing {
    const struct rules *rules;
    struct miner *miner;
    struct vocabulary *vocabulary;
    struct nodes nodes;
    const char *file;
    bool json;
};

static void learn_line(void *context, const struct line *line)
{
    struct shape shape;
    shape_of(line->tag, line->message, &shape);
    miner_add(((struct parsing *)context)->miner, &shape);
}

static json_t *describe(struct parsing *parsing, const struct line *line)
{
    static const char *const origins[ORIGINS] = {"user", "unproved", "system", "vouched", "kernel"};
    const struct rule *rule = rules_match(parsing->rules, line);
    const struct token *tokens = parsing->vocabulary->tokens.at;
    struct shape shape;
    shape_of(line->tag, line->message, &shape);
    struct meaning meaning = vocabulary_read(parsing->vocabulary, &shape);
    json_t *codes = json_array();
    for (size_t field = 0; field < shape.fields; field++)
        if (meaning.code_fields >> field & 1)
            json_array_append_new(codes, json_text(shape.field[field]));
    uint32_t node = nodes_add(&parsing->nodes, line->host);
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:b, s:o, s:o, s:s}", "file",
                     json_words(parsing->file), "line", json_count(line->number), "time", json_time(line->time), "node",
                     node == NONE ? json_text(line->host) : json_words(parsing->nodes.names.at[node]), "tag",
                     json_text(line->tag), "message", json_text(line->message), "template",
                     json_words(tokens[tokens[meaning.token].root].text), "codes", codes, "event",
                     json_words(rule->class == RULE_IGNORE
                                    ? NULL
                                    : tokens[rule->class == RULE_TRACE ? TOKEN_TRACE : meaning.token].text),
                     "failure", rule->class <= RULE_HARDWARE, "rule", json_words(*rule->name ? rule->name : NULL),
                     "count", json_count(line->count), "origin", origins[line->origin]);
}

static void show_line(void *context, const struct line *line)
{
    struct parsing *parsing = context;
    AUTO(json) json_t *row = describe(parsing, line);
    if (parsing->json) {
        json_print(row);
        return;
    }
    bool failure = json_get_flag(row, "failure");
    printf("%zu %s %s %s%s%s\n", line->number, time_text(line->time).text, json_get_text(row, "node"),
           json_get_text(row, "template"), failure ? "  FAILURE: " : "", failure ? json_get_text(row, "rule") : "");
}

/* `standard` is standard input, which can be opened only once. */
static bool read_all(struct logs *logs, struct input *standard, struct parsing *parsing, json_t *totals,
                     struct error *err)
{
    logs->reading.context = parsing;
    EACH (path, logs->paths.list) {
        bool is_standard = span_equal(*path, SPAN("-"));
        AUTO(input) struct input *opened = is_standard ? NULL : input_open(path->at, err);
        struct input *input = is_standard ? standard : opened;
        struct tally tally = {0};
        parsing->file = path->at;
        if (!input || !logfile_read(&logs->reading, input, &tally, err))
            return false;
        if (totals)
            tally_add_json(totals, &tally, input_name(input));
    }
    return true;
}

bool command_parse(struct invocation *call, struct error *err)
{
    AUTO(logs) struct logs logs = {0};
    AUTO(rules) struct rules *rules = rules_load(call->config->rule_file, err);
    AUTO(input) struct input *standard = NULL;
    if (!rules || !logs_of(call, &logs, err) ||
        (names_find(&logs.paths, SPAN("-")) != NONE && !(standard = input_open("-", err))))
        return false;
    AUTO(miner) struct miner *miner = miner_new();
    AUTO(json) json_t *totals = json_object();
    struct parsing parsing = {rules, miner, .json = call->json};
    logs.reading.take = learn_line;
    if (!read_all(&logs, standard, &parsing, totals, err))
        return false;
    AUTO(vocabulary) struct vocabulary *vocabulary = parsing.vocabulary = miner_finish(miner);
    logs.reading.take = show_line;
    bool ok = read_all(&logs, standard, &parsing, NULL, err);
    nodes_clear(&parsing.nodes);
    fflush(stdout);
    if (json_get_number(totals, "unreadable") || json_get_number(totals, "cut") || json_get_number(totals, "restamped"))
        tally_print(stderr, totals, "Log lines");
    return ok;
}
