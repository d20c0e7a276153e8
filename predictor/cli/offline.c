#include "cli/offline.h"

#include "base/regex.h"

bool site_open(struct site *site, const struct config *config, struct error *err)
{
    return (site->rules = rules_load(config->rule_file, err)) && (site->store = store_open(config->state_dir, err));
}

void site_close(struct site *site)
{
    auto_store(&site->store);
    auto_rules(&site->rules);
}

bool subject_of(struct invocation *call, enum subject *subject, struct error *err)
{
    *subject = SUBJECT_ANY;
    return !call->arguments.len ||
           word_choice(call, call->arguments.at[0], (const char *[]){"nodes", "jobs", NULL}, subject, err);
}

bool training_of(struct invocation *call, const struct site *site, struct training *training, struct error *err)
{
    struct config *config = call->config;
    const char *preset = option_text(call, OPT_PRESET);
    unsigned paper = false;
    *training = (struct training){config, site->rules, FOREVER, 1, 3};
    if (!option_time(call, OPT_UNTIL, &training->until, err) ||
        !option_count(call, OPT_TRIALS, 1, 1000, &training->trials, err) ||
        !option_count(call, OPT_SEED, 0, UINT32_MAX, &training->seed, err) ||
        (preset && !word_choice(call, preset, (const char *[]){"default", "paper", NULL}, &paper, err)))
        return false;
    if (paper) {
        config->layers = config->heads = 12;
        config->width = 768;
        config->feed_forward = config->context = 1024;
        config->learning_rate = MIN(config->learning_rate, 2e-4);
        training->single = true;
    }
    return true;
}

bool logs_of(struct invocation *call, struct logs *logs, struct error *err)
{
    const char *pattern = option_text(call, OPT_PATTERN);
    size_t year = 0;
    logs->reading = (struct reading){.node = option_text(call, OPT_NODE), .trust = TRUST_YES};
    if (!option_count(call, OPT_YEAR, 1980, 2200, &year, err))
        return false;
    logs->reading.year = (int)year;
    if (pattern && !(logs->reading.pattern = reading_pattern(pattern, logs->reading.node, err)))
        return MISUSE(call, err, "--pattern: %s", err->text);
    EACH (argument, call->arguments)
        if (!logfile_list(*argument, &logs->paths, err))
            return false;
    return logs->paths.list.len || !call->arguments.len || FAIL(err, "there is no file in %s", call->arguments.at[0]);
}

void logs_clear(struct logs *logs)
{
    auto_regex(&logs->reading.pattern);
    names_clear(&logs->paths);
}

static void add_count(json_t *totals, const char *key, size_t count)
{
    json_object_set_new(totals, key, json_integer(json_get_integer(totals, key) + (json_int_t)count));
}

static void add_examples(json_t *totals, const char *key, const char *list_key, const struct specimens *examples,
                         const char *file)
{
    add_count(totals, key, examples->count);
    if (!json_object_get(totals, list_key))
        json_object_set_new(totals, list_key, json_array());
    json_t *list = json_object_get(totals, list_key);
    for (size_t i = 0; i < examples->count && json_array_size(list) < TALLY_EXAMPLES; i++)
        json_array_append_new(list, json_pack("{s:o, s:o, s:s, s:o}", "file", json_words(file), "line",
                                              json_count(examples->first[i].number), "why", examples->first[i].why,
                                              "text", json_words(examples->first[i].text)));
}

void tally_add_json(json_t *totals, const struct tally *tally, const char *file)
{
    add_count(totals, "files", 1);
    add_count(totals, "read", tally->read);
    add_count(totals, "cut", tally->cut);
    add_count(totals, "restamped", tally->restamped);
    add_examples(totals, "skipped", "skipped_examples", &tally->skipped, file);
    add_examples(totals, "unreadable", "unreadable_examples", &tally->unreadable, file);
}

void tally_print(FILE *out, const json_t *totals, const char *what)
{
    fprintf(out, "%s: %.0f read", what, json_get_number(totals, "read"));
    if (json_object_get(totals, "new"))
        fprintf(out, " (%.0f new)", json_get_number(totals, "new"));
    fprintf(out, ", %.0f skipped, %.0f unreadable\n", json_get_number(totals, "skipped"),
            json_get_number(totals, "unreadable"));
    if (json_get_number(totals, "cut"))
        fprintf(out, "  %.0f were cut at %d bytes\n", json_get_number(totals, "cut"), MAX_LINE_BYTES);
    if (json_get_number(totals, "restamped"))
        fprintf(out, "  %.0f had an impossible time, and took that of the line before\n",
                json_get_number(totals, "restamped"));
    static const char *const lists[][2] = {{"skipped", "skipped_examples"}, {"unreadable", "unreadable_examples"}};
    for (size_t kind = 0; kind < COUNT(lists); kind++) {
        size_t i;
        const json_t *example;
        json_array_foreach (json_object_get(totals, lists[kind][1]), i, example)
            fprintf(out, "  %s, %s:%.0f, as %s%s%s\n", lists[kind][0], json_get_text(example, "file"),
                    json_get_number(example, "line"), json_get_text(example, "why"),
                    *json_get_text(example, "text") ? ": " : "", json_get_text(example, "text"));
    }
}

bool needs_client(struct invocation *call, struct error *err)
{
    return FAIL(err, "run `srisk %s`, not this program", call->name);
}
