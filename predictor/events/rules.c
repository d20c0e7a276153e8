#include "events/rules.h"

#include "base/map.h"
#include "base/regex.h"
#include "common/file.h"

enum { MAX_RULE_FILE_BYTES = 1 << 20 };

static const char built_in[] =
#include "predictor/events/default.rules.inc"
    ;

static const char *const rule_class_names[] = {"failure", "hardware", "drain", "boot",  "shutdown",
                                               "trace",   "ignore",   "job",   "normal"};
const char *const reason_class_names[] = {"fault", "planned", "ignored", "srisk"};

struct reason_rule {
    enum reason_class class;
    struct regex *pattern;
};

struct rules {
    ARRAY(struct rule) lines;
    ARRAY(struct reason_rule) reasons;
    struct names text;
};

static unsigned find_name(struct span word, const char *const *names, unsigned count)
{
    unsigned i = 0;
    while (i < count && !span_is(word, names[i]))
        i++;
    return i;
}

static bool add_reason(struct rules *rules, struct span line, struct error *err)
{
    struct reason_rule rule = {find_name(span_word(&line), reason_class_names, REASON_OURS)};
    span_skip_blanks(&line);
    if (rule.class == REASON_OURS || !line.len)
        return FAIL(err, "write it as: reason fault|planned|ignored PATTERN");
    AUTO(free) char *caseless = string_printf("(?i)%.*s", SHOWN(line));
    rule.pattern = regex_compile(span_of(caseless), err);
    if (rule.pattern)
        PUSH(rules->reasons, rule);
    return rule.pattern;
}

static bool add_rule(struct rules *rules, struct span line, struct error *err)
{
    struct span class = span_word(&line);
    if (span_is(class, "reason"))
        return add_reason(rules, line, err);
    struct rule rule = {find_name(class, rule_class_names, COUNT(rule_class_names))};
    if (rule.class == COUNT(rule_class_names))
        return FAIL(err, "'%.*s' is not failure, hardware, drain, boot, shutdown, trace, ignore, job, normal or reason",
                    SHOWN(class));
    rule.name = names_keep(&rules->text, span_word(&line));
    rule.tag = span_of(names_keep(&rules->text, span_word(&line)));
    span_skip_blanks(&line);
    if (span_equal(rule.tag, SPAN("-")))
        rule.tag.len = 0;
    if (!line.len)
        return FAIL(err, "write it as: %s NAME TAG PATTERN", rule_class_names[rule.class]);
    rule.pattern = regex_compile(line, err);
    if (rule.pattern)
        PUSH(rules->lines, rule);
    return rule.pattern;
}

static bool add_rules(struct rules *rules, struct span text, const char *name, struct error *err)
{
    span_eat(&text, SPAN("\xef\xbb\xbf"));
    for (size_t number = 1; text.len; number++) {
        struct span line = span_trim(span_cut(&text, '\n'));
        if (line.len && line.at[0] != '#' && !add_rule(rules, line, err))
            return FAIL(err, "%s:%zu: %s", name, number, err->text);
    }
    return true;
}

struct rules *rules_load(const char *path, struct error *err)
{
    AUTO(rules) struct rules *rules = NEW(struct rules, 1);
    AUTO(free) buffer site = {0};
    if (path && !(file_read(path, MAX_RULE_FILE_BYTES, &site, err) && add_rules(rules, buffer_span(&site), path, err)))
        return NULL;
    return add_rules(rules, SPAN(built_in), "default.rules", err) ? TAKE(rules) : NULL;
}

void rules_free(struct rules *rules)
{
    EACH (rule, rules->lines)
        regex_free(rule->pattern);
    EACH (rule, rules->reasons)
        regex_free(rule->pattern);
    free(rules->lines.at);
    free(rules->reasons.at);
    names_clear(&rules->text);
    free(rules);
}

const struct rule *rules_match(const struct rules *rules, const struct line *line)
{
    static const struct rule normal = {RULE_NORMAL, ""}, ignored = {RULE_IGNORE, ""};
    if (line->origin == ORIGIN_USER || (line->origin == ORIGIN_SYSTEM && span_equal(line->tag, SPAN("kernel"))))
        return &ignored;
    EACH (rule, rules->lines)
        if ((span_equal(rule->tag, line->tag) || span_equal(rule->tag, SPAN("*"))) &&
            regex_match(rule->pattern, line->message))
            return rule;
    return &normal;
}

bool rule_mark(const struct rule *rule, const struct line *line, const char *node, struct mark *mark)
{
    if (rule->class > RULE_SHUTDOWN)
        return false;
    *mark = (struct mark){line->time, (enum mark_kind)rule->class, node, rule->name, line->origin >= ORIGIN_SYSTEM};
    return true;
}

enum reason_class rules_classify(const struct rules *rules, const struct outage *outage)
{
    /* Slurm spells these states as words, or as a sign after another state. */
    static const char *const planned[] = {"MAINT", "POWER", "REBOOT", "FUTURE", "~", "%", "$", "@", "^"};
    struct span reason = span_of(outage->reason);
    bool down = strcasestr(outage->state, "DOWN") || strchr(outage->state, '*');
    for (size_t i = 0; i < COUNT(planned); i++)
        if (strcasestr(outage->state, planned[i]))
            return REASON_PLANNED;
    if (span_eat(&reason, SPAN(OUR_REASON)))
        return down ? REASON_FAULT : REASON_OURS;
    EACH (rule, rules->reasons)
        if (regex_match(rule->pattern, reason))
            return rule->class;
    return down || strcasestr(outage->state, "FAIL") ? REASON_FAULT : REASON_IGNORED;
}
