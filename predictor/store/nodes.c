#include "store/nodes.h"

#include "base/records.h"

#include <ctype.h>

struct key {
    char text[MAX_NAME_BYTES];
};

static struct span key_of(struct span host, struct key *key)
{
    size_t len = MIN(host.len, sizeof key->text);
    for (size_t i = 0; i < len; i++)
        key->text[i] = (char)tolower((unsigned char)host.at[i]);
    return (struct span){key->text, len};
}

/* The host without its domain. An IP address has none. */
static struct span host_short_name(struct span host)
{
    const char *dot = memchr(host.at, '.', host.len), *last_dot = memrchr(host.at, '.', host.len);
    bool address = dot && last_dot + 1 < host.at + host.len && is_digit(last_dot[1]);
    return dot && dot > host.at && !address ? span_between(host.at, dot) : host;
}

static uint32_t find_key(const struct nodes *nodes, struct span host)
{
    uint32_t key = names_find(&nodes->keys, key_of(host, &(struct key){0}));
    return key == NONE ? NONE : nodes->node_of_key.at[key];
}

static void add_key(struct nodes *nodes, struct span host, uint32_t node)
{
    if (names_add(&nodes->keys, key_of(host, &(struct key){0})) == nodes->node_of_key.len)
        PUSH(nodes->node_of_key, node);
}

static uint32_t add_node(struct nodes *nodes, struct span name)
{
    add_key(nodes, name, (uint32_t)nodes->names.len);
    PUSH(nodes->names, span_copy(name));
    return (uint32_t)nodes->names.len - 1;
}

void nodes_alias(struct nodes *nodes, const char *host, const char *name)
{
    uint32_t node = find_key(nodes, span_of(name));
    add_key(nodes, span_of(host), node == NONE ? add_node(nodes, span_of(name)) : node);
}

uint32_t nodes_find(const struct nodes *nodes, struct span host)
{
    uint32_t node = find_key(nodes, host);
    return node == NONE ? find_key(nodes, host_short_name(host)) : node;
}

uint32_t nodes_add(struct nodes *nodes, struct span host)
{
    uint32_t spelling = names_find(&nodes->spellings, host);
    if (spelling != NONE)
        return nodes->node_of_spelling.at[spelling];
    uint32_t node = nodes_find(nodes, host);
    if (nodes->spellings.list.len >= MAX_NODES)
        return node;
    if (node == NONE)
        node = add_node(nodes, host_short_name(host));
    names_add(&nodes->spellings, host);
    PUSH(nodes->node_of_spelling, node);
    return node;
}

void nodes_clear(struct nodes *nodes)
{
    EACH (name, nodes->names)
        free(*name);
    free(nodes->names.at);
    free(nodes->node_of_key.at);
    free(nodes->node_of_spelling.at);
    names_clear(&nodes->keys);
    names_clear(&nodes->spellings);
    *nodes = (struct nodes){0};
}
