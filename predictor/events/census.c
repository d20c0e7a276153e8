#include "events/census.h"

#include "events/miner.h"
#include "store/cursor.h"

#include <math.h>

/* Events per node-day. A token is notable below the first, or if it is a number out of range or often comes just
 * before a failure, below the second. Any other enters a window only at a pace that is rarer than the third. */
#define RARE_RATE 0.5
#define TELLING_RATE 12
#define ODD_PACE_RATE 0.05
#define JUST_BEFORE HOUR
enum { BINS = 192, BINS_PER_DOUBLING = 8, MILESTONES_MOST = 4096 };

struct counts {
    double events, episodes, before_failures;
    uint32_t (*paces)[BINS]; /* [PACES]; made when first needed */
};

struct counting {
    const struct stream *stream;
    struct vocabulary *vocabulary;
    usec since, labels_until, late;
    struct counts *tokens;
    double failures, late_events, late_unseen;
    id_list recent;
};

/* The times of every `stride`th line. */
struct milestones {
    ARRAY(usec) times;
    size_t lines, stride;
};

static void pass_line(struct milestones *milestones, usec time)
{
    if (milestones->lines++ % milestones->stride)
        return;
    PUSH(milestones->times, time);
    if (milestones->times.len == MILESTONES_MOST) {
        FILTER(kept, milestones->times, (kept - milestones->times.at) % 2 == 0);
        milestones->stride *= 2;
    }
}

static bool has_lines(const struct milestones *milestones, struct error *err)
{
    return milestones->lines || FAIL(err, "there are no log lines to learn from; load some with `srisk import`");
}

bool census_time(struct store *store, const struct extent *extent, double share, usec *time, struct error *err)
{
    AUTO(free) struct milestones milestones = {.stride = 1};
    AUTO(cursor) struct cursor *cursor = cursor_open(store, extent->first, extent->last + 1, err);
    for (const struct line *line; cursor && (line = cursor_next(cursor));)
        pass_line(&milestones, line->time);
    if (!cursor || !cursor_check(cursor, err) || !has_lines(&milestones, err))
        return false;
    *time = milestones.times.at[(size_t)(share * (double)(milestones.times.len - 1))];
    return true;
}

static bool mine(struct store *store, const struct rules *rules, const struct extent *extent, struct miner *miner,
                 usec *times, struct error *err)
{
    AUTO(free) struct milestones milestones = {.stride = 1};
    AUTO(cursor) struct cursor *cursor = cursor_open(store, extent->first, extent->last + 1, err);
    AUTO(free) ARRAY(struct mark) marks = {0};
    if (!cursor)
        return false;
    for (const struct line *line; (line = cursor_next(cursor));) {
        const struct rule *rule = rules_match(rules, line);
        struct mark mark;
        struct shape shape;
        pass_line(&milestones, line->time);
        if (line->node == NONE || rule->class == RULE_IGNORE || rule->class == RULE_TRACE)
            continue;
        if (rule_mark(rule, line, store_nodes(store)->names.at[line->node], &mark))
            PUSH(marks, mark);
        shape_of(line->tag, line->message, &shape);
        miner_add(miner, &shape);
    }
    if (!cursor_check(cursor, err))
        return false;
    if (!has_lines(&milestones, err))
        return false;
    for (size_t part = 0; part <= CENSUS_PARTS; part++)
        times[part] = milestones.times.at[part * (milestones.times.len - 1) / CENSUS_PARTS];
    times[0] = extent->first;
    times[CENSUS_PARTS] = extent->last + 1;
    store_begin(store);
    store_clear_rule_marks(store, extent->first, extent->last + 1);
    EACH (mark, marks)
        store_put_mark(store, mark);
    return store_commit(store, err);
}

static void count_failure(struct counting *counting, const struct happening *happening)
{
    counting->failures++;
    counting->recent.len = 0;
    paces_recent(&counting->stream->paces, happening->node, happening->time - JUST_BEFORE, &counting->recent);
    EACH (kind, counting->recent)
        counting->tokens[*kind].before_failures++;
}

static void count_step(void *context, const struct happening *happening, const struct step *step)
{
    struct counting *counting = context;
    if (step->turn == TURN_FAILED && happening->time >= counting->since && happening->time < counting->labels_until)
        count_failure(counting, happening);
    if (!step->read || step->beat.folded)
        return;
    struct counts *token = &counting->tokens[step->meaning.token], *kind = &counting->tokens[step->meaning.kind];
    counting->late_events += happening->time >= counting->late;
    counting->late_unseen += happening->time >= counting->late && !token->events;
    token->events++;
    counting->vocabulary->tokens.at[step->meaning.token].failure |= step->marked && step->mark.kind <= MARK_HARDWARE;
    float gap = step->beat.pace[PACE_GAP];
    kind->episodes += gap == 0 || gap > in_units(JUST_BEFORE, SECOND);
    if (!kind->paces)
        kind->paces = allocate(PACES, sizeof *kind->paces);
    for (size_t i = 0; i < PACES; i++) {
        float bin = step->beat.pace[i] > 1 ? log2f(step->beat.pace[i]) * BINS_PER_DOUBLING : 0;
        kind->paces[i][(size_t)MIN(bin, BINS - 1)]++;
    }
}

/* The top of the lowest bin above which no more than `allowed` events lie. */
static float usual_pace(const uint32_t *bins, double allowed)
{
    size_t bin = BINS - 1;
    for (double above = 0; bin && (above += bins[bin]) <= allowed;)
        bin--;
    return exp2f((float)(bin + 1) / BINS_PER_DOUBLING);
}

static bool precedes_failures(const struct counting *counting, const struct counts *counts, double node_days)
{
    double share_of_time = 2 * counts->episodes * in_units(JUST_BEFORE, DAY) / node_days;
    double by_chance = counting->failures * share_of_time / 2;
    return share_of_time < 0.5 && counts->before_failures > by_chance + 4 * sqrt(by_chance) + 4;
}

static void judge_tokens(const struct counting *counting, double seconds)
{
    double node_days = fmax(counting->stream->node_days, 1);
    EACH (token, counting->vocabulary->tokens) {
        size_t number = (size_t)(token - counting->vocabulary->tokens.at);
        const struct counts *counts = &counting->tokens[number];
        token->rate = (float)(counts->events / node_days);
        token->fleet_rate = (float)(counts->events / seconds);
        bool telling = token->odd || number < FIXED_TOKENS || precedes_failures(counting, counts, node_days);
        token->notable = token->failure || number == TOKEN_UNSEEN || token->rate < (telling ? TELLING_RATE : RARE_RATE);
        for (size_t i = 0; i < PACES; i++)
            token->usual_pace[i] = counts->paces ? usual_pace(counts->paces[i], ODD_PACE_RATE * node_days) : INFINITY;
        free(counts->paces);
    }
}

bool census_take(struct store *store, const struct stream_settings *settings, const struct extent *extent,
                 struct census *census, struct error *err)
{
    AUTO(miner) struct miner *miner = miner_new();
    if (!mine(store, settings->rules, extent, miner, census->times, err))
        return false;
    AUTO(vocabulary) struct vocabulary *vocabulary = miner_finish(miner);
    AUTO(stream) struct stream stream = {{settings->rules, vocabulary, settings->fold_window}};
    AUTO(free) struct counts *tokens = NEW(struct counts, vocabulary->tokens.len);
    const usec *times = census->times;
    struct counting counting = {&stream, vocabulary, times[0], times[CENSUS_LABELLED], times[CENSUS_PARTS - 1], tokens};
    bool ok = stream_run(&stream, store, extent->first, extent->last + 1, (struct visitor){count_step, &counting}, err);
    /* From the middle parts, since a node with a wrong clock would stretch the ends. */
    usec length = (times[CENSUS_PARTS - 1] - times[1]) / (CENSUS_PARTS - 2) * CENSUS_PARTS;
    judge_tokens(&counting, in_units(length + SECOND, SECOND));
    free(counting.recent.at);
    census->vocabulary = ok ? TAKE(vocabulary) : NULL;
    census->node_days = stream.node_days;
    census->unseen_share = counting.late_unseen / fmax(counting.late_events, 1);
    return ok;
}
