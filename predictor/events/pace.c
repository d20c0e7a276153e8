#include "events/pace.h"

#include <math.h>

/* Each count decays by e in this long. */
static const usec scales[PACE_SCALES] = {2 * MINUTE, 20 * MINUTE, 3 * HOUR};
#define FLEET_SCALE (10 * MINUTE)
/* Whole-second stamps can put two seconds between the lines of one trace. */
#define TRACE_GAP (2 * SECOND)
/* A burst is not one event however large: its size is news at this count, and at each doubling. */
enum { FIRST_BURST = 4 };

struct pace {
    usec last, fold_start, unproved;
    usec joined; /* when this node was last counted in the kind's crowd */
    float counts[PACE_SCALES];
    uint32_t token, folded;
};

struct node_paces {
    id_list kinds;
    ARRAY(struct pace) paces;
};

/* The count as it stood just before `time`, and what joined at that very time: so lines with one stamp see the same. */
struct crowd {
    usec time;
    float count, joining;
};

static float decay(usec elapsed, usec scale)
{
    return elapsed > 16 * scale ? 0 : expf(-(float)MAX(elapsed, 0) / (float)scale);
}

static struct pace *find_pace(const struct paces *paces, uint32_t node, uint32_t kind)
{
    if (node >= paces->nodes.len)
        return NULL;
    const struct node_paces *own = &paces->nodes.at[node];
    for (size_t i = 0; i < own->kinds.len; i++)
        if (own->kinds.at[i] == kind)
            return &own->paces.at[i];
    return NULL;
}

static struct pace *add_pace(struct paces *paces, uint32_t node, uint32_t kind)
{
    EXTEND(paces->nodes, node + 1);
    struct node_paces *own = &paces->nodes.at[node];
    size_t place = own->kinds.len;
    if (place < MAX_KINDS_PER_NODE) {
        EXTEND(own->kinds, place + 1);
        EXTEND(own->paces, place + 1);
    } else {
        place = 0;
        for (size_t i = 1; i < MAX_KINDS_PER_NODE; i++)
            place = own->paces.at[i].last < own->paces.at[place].last ? i : place;
    }
    own->kinds.at[place] = kind;
    own->paces.at[place] = (struct pace){.token = NONE};
    return &own->paces.at[place];
}

static float crowd_at(const struct crowd *crowd, usec now)
{
    return now > crowd->time ? (crowd->count + crowd->joining) * decay(now - crowd->time, FLEET_SCALE) : crowd->count;
}

static float others(float crowd, const struct pace *own, usec now)
{
    return own && own->joined < now ? fmaxf(crowd - decay(now - own->joined, FLEET_SCALE), 0) : crowd;
}

float paces_fleet(const struct paces *paces, uint32_t kind, uint32_t node, usec now)
{
    return kind < paces->crowds.len ? others(crowd_at(&paces->crowds.at[kind], now), find_pace(paces, node, kind), now)
                                    : 0;
}

float paces_usual_fleet(float fleet_rate)
{
    return fleet_rate * (float)in_units(FLEET_SCALE, SECOND);
}

/* Tops this node's share of the crowd up to one, and returns the rest. */
static float join_crowd(struct crowd *crowd, struct pace *own, usec now)
{
    if (now > crowd->time)
        *crowd = (struct crowd){now, crowd_at(crowd, now), 0};
    float share = decay(now - own->joined, FLEET_SCALE);
    crowd->joining += 1 - share;
    float rest = own->joined < now ? fmaxf(crowd->count - share, 0) : crowd->count;
    own->joined = now;
    return rest;
}

static bool folds(struct pace *pace, const struct line *line, uint32_t token, usec fold_window)
{
    bool within = token == TOKEN_TRACE ? line->time - pace->last <= MAX(fold_window, TRACE_GAP)
                                       : line->time - pace->fold_start < fold_window;
    if (pace->token != token || !within) {
        pace->token = token;
        pace->fold_start = line->time;
        pace->folded = line->count;
        return false;
    }
    uint32_t before = pace->folded;
    pace->folded += line->count;
    bool doubled = (pace->folded ^ before) > before;
    return token == TOKEN_TRACE || pace->folded < FIRST_BURST || !doubled;
}

struct beat paces_step(struct paces *paces, const struct line *line, const struct meaning *meaning, usec fold_window)
{
    struct pace *pace = find_pace(paces, line->node, meaning->kind);
    if (!pace)
        pace = add_pace(paces, line->node, meaning->kind);
    usec now = MAX(line->time, pace->last), gap = now - pace->last;
    struct beat beat = {.folded = folds(pace, line, meaning->token, fold_window)};
    float added = meaning->token == TOKEN_TRACE ? (float)!beat.folded : (float)line->count;
    for (size_t i = 0; i < PACE_SCALES; i++)
        beat.pace[i] = pace->counts[i] = pace->counts[i] * decay(gap, scales[i]) + added;
    /* Beyond a day the gap would depend on how long ago srisk was started. */
    beat.pace[PACE_GAP] = gap > DAY ? 0 : (float)in_units(gap, SECOND);
    pace->last = now;
    if (line->origin < ORIGIN_SYSTEM)
        pace->unproved = now;
    beat.proved = now - pace->unproved > DAY;
    EXTEND(paces->crowds, meaning->kind + 1);
    beat.fleet = join_crowd(&paces->crowds.at[meaning->kind], pace, now);
    return beat;
}

void paces_recent(const struct paces *paces, uint32_t node, usec since, id_list *kinds)
{
    for (size_t i = 0; node < paces->nodes.len && i < paces->nodes.at[node].kinds.len; i++)
        if (paces->nodes.at[node].paces.at[i].last >= since)
            PUSH(*kinds, paces->nodes.at[node].kinds.at[i]);
}

void paces_forget(struct paces *paces, uint32_t node)
{
    if (node < paces->nodes.len)
        paces->nodes.at[node].kinds.len = paces->nodes.at[node].paces.len = 0;
}

void paces_clear(struct paces *paces)
{
    EACH (own, paces->nodes) {
        free(own->kinds.at);
        free(own->paces.at);
    }
    free(paces->nodes.at);
    free(paces->crowds.at);
}
