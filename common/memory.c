#include "common/memory.h"

#include <stdio.h>
#include <string.h>

static void *or_abort(void *memory)
{
    if (!memory) {
        fputs("srisk: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return or_abort(calloc(MAX(count, 1), size));
}

char *copy_string(const char *text)
{
    return or_abort(strdup(text));
}

void auto_free(void *variable)
{
    void *memory;
    memcpy(&memory, variable, sizeof memory);
    free(memory);
}

void array_grow(void *items, size_t *cap, size_t count, size_t size)
{
    void *memory;
    memcpy(&memory, items, sizeof memory);
    *cap = MAX(count, *cap + *cap / 2 + 4);
    memory = or_abort(reallocarray(memory, *cap, size));
    memcpy(items, &memory, sizeof memory);
}

void array_zero(void *items, size_t *len, size_t count, size_t size)
{
    memset((char *)items + *len * size, 0, (count - *len) * size);
    *len = count;
}

int floats_ascending(const void *a, const void *b)
{
    return ORDER(*(const float *)a, *(const float *)b);
}

int ids_ascending(const void *a, const void *b)
{
    return ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}
