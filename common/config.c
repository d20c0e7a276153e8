#include "common/config.h"

#include "common/config_keys.h"
#include "common/file.h"

#include <errno.h>
#include <math.h>

enum { MAX_CONFIG_BYTES = 1 << 20 };

static void *member(const void *record, const struct key *key)
{
    return (char *)record + key->offset;
}

static bool set_choice(const struct key *key, const char *value, unsigned *choice, struct error *err)
{
    AUTO(free) buffer known = {0};
    for (unsigned i = 0; key->choices[i]; i++) {
        if (!*key->choices[i])
            continue;
        if (strcasecmp(value, key->choices[i]) == 0) {
            *choice = i;
            return true;
        }
        buffer_printf(&known, "%s%s", known.len ? ", " : "", key->choices[i]);
    }
    return FAIL(err, "%s=%s is not one of %s", key->name, value, known.at);
}

static bool set_value(void *record, const struct key *key, const char *value, struct error *err)
{
    void *target = member(record, key);
    if (key->type == KEY_CHOICE)
        return set_choice(key, value, target, err);
    if (key->type == KEY_TEXT) {
        free(*(char **)target);
        *(char **)target = copy_string(value);
        return true;
    }
    char *end;
    double number = strtod(value, &end);
    if (*end || !(number >= key->least && number <= key->most) || (key->type == KEY_COUNT && number != floor(number)))
        return FAIL(err, "%s=%s is not a %snumber%s from %g to %g", key->name, value,
                    key->type == KEY_COUNT ? "whole " : "", key->type == KEY_SECONDS ? " of seconds" : "", key->least,
                    key->most);
    if (key->type == KEY_COUNT)
        *(unsigned *)target = (unsigned)number;
    else if (key->type == KEY_SECONDS)
        *(usec *)target = llround(number * (double)SECOND);
    else
        *(double *)target = number;
    return true;
}

static const struct key *find_key(const struct key *keys, struct span name)
{
    while (keys->name && !span_is(name, keys->name))
        keys++;
    return keys->name ? keys : NULL;
}

static bool starts_line(const struct key *keys, struct span name)
{
    return span_is(name, keys[0].name) || span_is(name, keys[1].name);
}

static bool unknown_key(const struct key *keys, struct span name, struct error *err)
{
    if (keys != config_keys)
        return FAIL(err, "%.*s does not belong on a %s= or %s= line", SHOWN(name), keys[0].name, keys[1].name);
    if (find_key(source_keys, name) || find_key(scope_keys, name))
        return FAIL(err, "%.*s belongs on a line that starts with %s", SHOWN(name),
                    find_key(source_keys, name) ? "Log= or Journal=" : "PartitionName= or NodeName=");
    AUTO(free) char *typed = span_copy(name);
    struct suggestion suggestion = {.typed = typed};
    const struct key *const tables[] = {config_keys, source_keys, scope_keys};
    for (size_t i = 0; i < COUNT(tables); i++)
        for (const struct key *key = tables[i]; key->name; key++)
            suggestion_offer(&suggestion, key->name);
    return FAIL(err, "unknown key %s%s", typed, suggestion_text(&suggestion));
}

/* Takes one Key=Value or Key="a value" from a trimmed line. */
static bool take_pair(struct span *line, struct span *name, struct span *value, struct error *err)
{
    if (!span_contains(*line, SPAN("=")))
        return FAIL(err, "'%.*s' is not Key=Value", SHOWN(*line));
    *name = span_trim(span_cut(line, '='));
    *line = span_trim(*line);
    if (span_eat(line, SPAN("\""))) {
        if (!span_contains(*line, SPAN("\"")))
            return FAIL(err, "the quote after %.*s= is not closed", SHOWN(*name));
        *value = span_cut(line, '"');
    } else {
        *value = (struct span){line->at, 0};
        while (value->len < line->len && !strchr(" \t#", line->at[value->len]))
            value->len++;
        span_skip(line, value->len);
    }
    *line = span_trim(*line);
    return value->len || FAIL(err, "%.*s has no value", SHOWN(*name));
}

static bool parse_line(struct config *config, struct span line, struct error *err)
{
    const struct key *keys = NULL;
    void *record = config;
    for (line = span_trim(line); line.len && line.at[0] != '#';) {
        struct span name, value;
        if (!take_pair(&line, &name, &value, err))
            return false;
        if (!keys && starts_line(source_keys, name)) {
            PUSH(config->sources, (struct config_source){0});
            keys = source_keys;
            record = &LAST(config->sources);
        } else if (!keys && starts_line(scope_keys, name)) {
            PUSH(config->scopes, (struct config_scope){0});
            keys = scope_keys;
            record = &LAST(config->scopes);
        } else if (!keys) {
            keys = config_keys;
        } else if (keys != config_keys && starts_line(keys, name)) {
            return FAIL(err, "%.*s= needs a line of its own", SHOWN(name));
        }
        const struct key *key = find_key(keys, name);
        AUTO(free) char *text = span_copy(value);
        if (!(key ? set_value(record, key, text, err) : unknown_key(keys, name, err)))
            return false;
    }
    return true;
}

struct config *config_parse(struct span text, const char *name, struct error *err)
{
    AUTO(config) struct config *config = NEW(struct config, 1);
    for (const struct key *key = config_keys; key->name; key++)
        if (key->fallback && !set_value(config, key, key->fallback, err))
            return NULL;
    span_eat(&text, SPAN("\xef\xbb\xbf"));
    for (size_t number = 1; text.len; number++)
        if (!parse_line(config, span_cut(&text, '\n'), err))
            return FAIL_NULL(err, "%s:%zu: %s", name, number, err->text);
    if (config->width % config->heads)
        return FAIL_NULL(err, "%s: Width=%u is not a multiple of Heads=%u", name, config->width, config->heads);
    return TAKE(config);
}

struct config *config_load(const char *path, const char *state_dir, struct error *err)
{
    static const char installed[] = SYSCONFDIR "/srisk/srisk.conf";
    if (!path)
        path = secure_getenv("SRISK_CONF");
    if (!path && (access(installed, F_OK) == 0 || errno != ENOENT))
        path = installed;
    AUTO(free) buffer text = {0};
    if (path && !file_read(path, MAX_CONFIG_BYTES, &text, err))
        return NULL;
    struct config *config = config_parse(buffer_span(&text), path ? path : "defaults", err);
    if (config && path)
        config->path = copy_string(path);
    if (config && state_dir) {
        free(config->state_dir);
        config->state_dir = copy_string(state_dir);
    }
    return config;
}

static void free_record(const void *record, const struct key *keys)
{
    for (; keys->name; keys++)
        if (keys->type == KEY_TEXT)
            free(*(char **)member(record, keys));
}

void config_free(struct config *config)
{
    EACH (source, config->sources)
        free_record(source, source_keys);
    EACH (scope, config->scopes)
        free_record(scope, scope_keys);
    free_record(config, config_keys);
    free(config->sources.at);
    free(config->scopes.at);
    free(config->path);
    free(config);
}

static json_t *value_json(const void *value, const struct key *key)
{
    switch (key->type) {
    case KEY_TEXT:
        return json_words(*(char *const *)value);
    case KEY_COUNT:
        return json_integer(*(const unsigned *)value);
    case KEY_REAL:
        return json_real(*(const double *)value);
    case KEY_SECONDS:
        return json_real(in_units(*(const usec *)value, SECOND));
    default: {
        const char *choice = key->choices[*(const unsigned *)value];
        return json_words(*choice ? choice : NULL);
    }
    }
}

static json_t *record_json(const void *record, const struct key *keys)
{
    json_t *object = json_object();
    for (; keys->name; keys++)
        json_object_set_new(object, keys->name, value_json(member(record, keys), keys));
    return object;
}

json_t *config_json(const struct config *config)
{
    json_t *object = record_json(config, config_keys), *sources = json_array(), *scopes = json_array();
    EACH (source, config->sources)
        json_array_append_new(sources, record_json(source, source_keys));
    EACH (scope, config->scopes)
        json_array_append_new(scopes, record_json(scope, scope_keys));
    json_object_set_new(object, "Sources", sources);
    json_object_set_new(object, "Scopes", scopes);
    return object;
}
