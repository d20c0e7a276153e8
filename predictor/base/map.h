/* The one hash table, from 64-bit keys to 32-bit values, and names numbered on top of it. Both are empty when
 * zeroed. Each operation takes constant time on average. */
#pragma once

#include "common/text.h"

/* No such id. Never a value in a map. */
#define NONE UINT32_MAX

uint64_t hash_bytes(const void *bytes, size_t len, uint64_t seed);

static inline uint64_t hash_span(struct span text)
{
    return hash_bytes(text.at, text.len, 0);
}

/* Order matters: hash_pair(a, b) differs from hash_pair(b, a). */
static inline uint64_t hash_pair(uint64_t a, uint64_t b)
{
    uint64_t mixed = (a * 0x9e3779b97f4a7c15 + b + 1) * 0xbf58476d1ce4e5b9;
    return mixed ^ mixed >> 31;
}

struct map {
    struct map_slot *slots;
    size_t len, cap;
};
uint32_t map_get(const struct map *map, uint64_t key); /* NONE if absent */
void map_put(struct map *map, uint64_t key, uint32_t value);
/* The key's value, which is the number of keys so far if it is new: a way to number keys 0, 1, 2... */
uint32_t map_number(struct map *map, uint64_t key);
void map_clear(struct map *map); /* also releases the memory */
DEFINE_AUTO_VALUE(map, struct map, map_clear)

/* Distinct strings, numbered in order of arrival. A string stays at its address until names_clear. */
struct names {
    ARRAY(struct span) list; /* each NUL-terminated */
    struct map index;
};
uint32_t names_add(struct names *names, struct span name);
uint32_t names_find(const struct names *names, struct span name); /* NONE if absent */
const char *names_keep(struct names *names, struct span name);    /* adds it, and returns the kept copy */
void names_clear(struct names *names);
DEFINE_AUTO_VALUE(names, struct names, names_clear)

static inline const char *names_text(const struct names *names, uint32_t id)
{
    return names->list.at[id].at;
}
