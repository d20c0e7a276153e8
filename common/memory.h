/* Allocation, scoped cleanup and the one growable array.
 *
 * Every input that sizes an allocation has a stated limit, so running out of memory is not an error to recover from:
 * these functions abort instead of returning NULL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(x, low, high) MIN(MAX(x, low), high)

/* Zeroed memory for `count` items. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
#define NEW(type, count) ((type *)allocate(count, sizeof(type)))

char *copy_string(const char *text) __attribute__((returns_nonnull));

/* `AUTO(store) struct store *s = ...` releases s at the end of its block. DEFINE_AUTO declares how, for a pointer
 * that may be NULL; DEFINE_AUTO_VALUE, for a struct that is held by value. */
#define AUTO(name) __attribute__((cleanup(auto_##name)))
#define DEFINE_AUTO(name, type, release) \
    static inline void auto_##name(__typeof__(type) *variable) \
    { \
        if (*variable) \
            release(*variable); \
    }
#define DEFINE_AUTO_VALUE(name, type, release) \
    static inline void auto_##name(__typeof__(type) *variable) \
    { \
        release(variable); \
    }

/* Moves a pointer out of an AUTO variable. */
#define TAKE(pointer) \
    ({ \
        __typeof__(pointer) taken_ = (pointer); \
        (pointer) = NULL; \
        taken_; \
    })

/* AUTO(free) suits any pointer from malloc, and any ARRAY, whose first member is one. */
void auto_free(void *variable);

/* A growable array, empty when zeroed. Growing moves the items. */
#define ARRAY(type) \
    struct { \
        __typeof__(type) *at; \
        size_t len, cap; \
    }
#define RESERVE(array, count) \
    ((count) > (array).cap ? array_grow(&(array).at, &(array).cap, count, sizeof(__typeof__(*(array).at))) : (void)0)
#define PUSH(array, ...) (RESERVE(array, (array).len + 1), (array).at[(array).len] = (__VA_ARGS__), (void)(array).len++)
/* Lengthens the array to at least `count` items; new ones are zero. */
#define EXTEND(array, count) \
    ((count) > (array).len \
         ? (RESERVE(array, count), array_zero((array).at, &(array).len, count, sizeof(__typeof__(*(array).at)))) \
         : (void)0)
#define LAST(array) ((array).at[(array).len - 1])
#define EACH(item, array) \
    for (__typeof__(*(array).at) *(item) = (array).at; (item) && (item) < (array).at + (array).len; (item)++)
#define SORT(array, compare) \
    ((array).len > 1 ? qsort((array).at, (array).len, sizeof(__typeof__(*(array).at)), compare) : (void)0)
/* Keeps, in order, the items for which the condition on `item` holds. */
#define FILTER(item, array, ...) \
    do { \
        size_t kept_ = 0; \
        EACH (item, array) \
            if (__VA_ARGS__) \
                (array).at[kept_++] = *(item); \
        (array).len = kept_; \
    } while (0)
/* The first `i` below `count` from which on the condition holds, or `count`; by bisection. */
#define FIRST_WHERE(i, count, ...) \
    ({ \
        size_t low_ = 0; \
        for (size_t high_ = (count); low_ < high_;) { \
            size_t i = (low_ + high_) / 2; \
            if (__VA_ARGS__) \
                high_ = i; \
            else \
                low_ = (i) + 1; \
        } \
        low_; \
    })
/* -1, 0 or 1, for comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

typedef ARRAY(uint32_t) id_list;
typedef ARRAY(float) float_list;
typedef ARRAY(const char *) string_list;

int floats_ascending(const void *a, const void *b);
int ids_ascending(const void *a, const void *b);

void array_grow(void *items, size_t *cap, size_t count, size_t size);
void array_zero(void *items, size_t *len, size_t count, size_t size);
