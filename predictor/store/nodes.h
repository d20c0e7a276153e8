/* Numbers the nodes behind the many spellings of their hosts: short or fully qualified, in any letter case, or
 * Slurm's NodeHostname. The numbers belong to one process, and are never stored. Empty when zeroed. */
#pragma once

#include "base/map.h"

/* Well above any cluster. Lines of further hosts are stored, and belong to no node. */
enum { MAX_NODES = 200000 };

struct nodes {
    ARRAY(char *) names;
    struct names keys, spellings; /* keys are in lower case */
    id_list node_of_key, node_of_spelling;
};

/* Says that Slurm calls `host` by `name`. Only spellings that have not been looked up yet are affected. */
void nodes_alias(struct nodes *nodes, const char *host, const char *name);
uint32_t nodes_add(struct nodes *nodes, struct span host);        /* NONE past the limit */
uint32_t nodes_find(const struct nodes *nodes, struct span host); /* NONE if unknown */
void nodes_clear(struct nodes *nodes);
DEFINE_AUTO_VALUE(nodes, struct nodes, nodes_clear)
