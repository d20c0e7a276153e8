/* What the unit tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/random.h"
#include "common/config.h"

/* Defines a test, and adds it to those that main runs. */
#define TEST(name) \
    static void name(void **state); \
    __attribute__((constructor)) static void add_##name(void) \
    { \
        unit_add(#name, name); \
    } \
    static void name(void **state)
void unit_add(const char *name, CMUnitTestFunction function);

/* Each test runs in a new, empty directory, with TZ=UTC. */
void use_zone(const char *zone);
void put_file(const char *path, const char *mode, struct span content);
struct config *config_of(const char *text);
usec at(const char *time);

#define assert_near(a, b, tolerance) assert_float_equal((float)(a), (float)(b), (float)(tolerance))
#define assert_contains(text, part) \
    do { \
        if (!strstr(text, part)) \
            fail_msg("'%s' lacks '%s'", text, part); \
    } while (0)
/* For a call that takes `&err`. */
#define assert_works(call) \
    do { \
        struct error err = {""}; \
        if (!(call)) \
            fail_msg("%s", err.text); \
    } while (0)
#define assert_refused(call, part) \
    do { \
        struct error err = {""}; \
        assert_false(call); \
        assert_contains(err.text, part); \
    } while (0)
