/* What is known without a model: which lines are failures, boots or call traces, and which of Slurm's reasons are
 * faults. default.rules has the format. One thread may use a set of rules at a time. */
#pragma once

#include "base/records.h"

/* The first five make marks. */
enum rule_class {
    RULE_FAILURE = MARK_FAILURE,
    RULE_HARDWARE = MARK_HARDWARE,
    RULE_DRAIN = MARK_DRAIN,
    RULE_BOOT = MARK_BOOT,
    RULE_SHUTDOWN = MARK_SHUTDOWN,
    RULE_TRACE,
    RULE_IGNORE,
    RULE_JOB,
    RULE_NORMAL
};

struct rule {
    enum rule_class class;
    const char *name;
    struct span tag;
    struct regex *pattern;
};

/* The site's rules, if `path` is not NULL, and then the built-in ones. */
struct rules *rules_load(const char *path, struct error *err);
void rules_free(struct rules *rules);
DEFINE_AUTO(rules, struct rules *, rules_free)

/* Never NULL: a line that no rule matches is RULE_NORMAL. An ordinary user's line is RULE_IGNORE. */
const struct rule *rules_match(const struct rules *rules, const struct line *line);

/* Fills in the mark that a line makes under its rule, if it makes one. */
bool rule_mark(const struct rule *rule, const struct line *line, const char *node, struct mark *mark);

enum reason_class { REASON_FAULT, REASON_PLANNED, REASON_IGNORED, REASON_OURS };
extern const char *const reason_class_names[];
enum reason_class rules_classify(const struct rules *rules, const struct outage *outage);

/* Starts the reason of every drain that srisk makes. */
#define OUR_REASON "srisk: "
