#include "base/map.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct map_slot {
    uint64_t key;
    uint32_t value_plus_one; /* 0 marks an empty slot */
};

uint64_t hash_bytes(const void *bytes, size_t len, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes, len, seed);
}

/* Linear probing in a table that is a power of two long, and at most half full. */
static struct map_slot *find_slot(const struct map *map, uint64_t key)
{
    size_t i = hash_pair(0, key) & (map->cap - 1);
    while (map->slots[i].value_plus_one && map->slots[i].key != key)
        i = (i + 1) & (map->cap - 1);
    return &map->slots[i];
}

uint32_t map_get(const struct map *map, uint64_t key)
{
    return map->cap ? find_slot(map, key)->value_plus_one - 1 : NONE;
}

void map_put(struct map *map, uint64_t key, uint32_t value)
{
    if (2 * map->len >= map->cap) {
        struct map old = *map;
        map->cap = MAX(16, 2 * old.cap);
        map->slots = NEW(struct map_slot, map->cap);
        for (size_t i = 0; i < old.cap; i++)
            if (old.slots[i].value_plus_one)
                *find_slot(map, old.slots[i].key) = old.slots[i];
        free(old.slots);
    }
    struct map_slot *slot = find_slot(map, key);
    map->len += !slot->value_plus_one;
    *slot = (struct map_slot){key, value + 1};
}

uint32_t map_number(struct map *map, uint64_t key)
{
    uint32_t number = map_get(map, key);
    if (number == NONE)
        map_put(map, key, number = (uint32_t)map->len);
    return number;
}

void map_clear(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}

/* Names whose hashes collide take successive keys. Leaves in `key` the one where the name is or belongs. */
static uint32_t find_name(const struct names *names, struct span name, uint64_t *key)
{
    for (*key = hash_span(name);; ++*key) {
        uint32_t id = map_get(&names->index, *key);
        if (id == NONE || span_equal(names->list.at[id], name))
            return id;
    }
}

uint32_t names_find(const struct names *names, struct span name)
{
    uint64_t key;
    return find_name(names, name, &key);
}

uint32_t names_add(struct names *names, struct span name)
{
    uint64_t key;
    uint32_t id = find_name(names, name, &key);
    if (id == NONE) {
        map_put(&names->index, key, id = (uint32_t)names->list.len);
        PUSH(names->list, (struct span){span_copy(name), name.len});
    }
    return id;
}

const char *names_keep(struct names *names, struct span name)
{
    return names_text(names, names_add(names, name));
}

void names_clear(struct names *names)
{
    EACH (name, names->list)
        free((char *)name->at);
    free(names->list.at);
    map_clear(&names->index);
    *names = (struct names){0};
}
