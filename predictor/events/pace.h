/* How often each node has logged each kind of line lately, and how many other nodes just have. Empty when zeroed. */
#pragma once

#include "base/records.h"
#include "events/vocabulary.h"

/* Kinds remembered for each node; the one that has been quiet longest makes room. */
enum { MAX_KINDS_PER_NODE = 128 };

struct paces {
    ARRAY(struct node_paces) nodes;
    ARRAY(struct crowd) crowds; /* by kind */
};

struct beat {
    bool folded; /* into the event before it */
    bool proved; /* neither it nor a recent line of its kind on this node is of unproved origin */
    float pace[PACES];
    float fleet; /* other nodes that logged its kind in the last few minutes */
};

struct beat paces_step(struct paces *paces, const struct line *line, const struct meaning *meaning, usec fold_window);

/* The fleet count of a kind at `now`, leaving out `node`. */
float paces_fleet(const struct paces *paces, uint32_t kind, uint32_t node, usec now);
/* The fleet count that a kind has by chance, given its events per second on all nodes. */
float paces_usual_fleet(float fleet_rate);

/* Adds the kinds that a node has logged since a time. */
void paces_recent(const struct paces *paces, uint32_t node, usec since, id_list *kinds);
void paces_forget(struct paces *paces, uint32_t node);
void paces_clear(struct paces *paces);
