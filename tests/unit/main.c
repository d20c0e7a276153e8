/* Runs every unit test, or those that match a pattern. */
#include "tests/unit/unit.h"

#include "common/file.h"

#include <ftw.h>
#include <time.h>

static ARRAY(struct CMUnitTest) tests;

void use_zone(const char *zone)
{
    setenv("TZ", zone, 1);
    tzset();
}

static int enter_scratch(void **state)
{
    char *path = copy_string("/tmp/srisk-unit.XXXXXX");
    *state = path;
    use_zone("UTC");
    return !mkdtemp(path) || chdir(path) != 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    return remove(path);
}

static int leave_scratch(void **state)
{
    AUTO(free) char *path = *state;
    return chdir("/") != 0 || nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0;
}

void unit_add(const char *name, CMUnitTestFunction function)
{
    PUSH(tests, (struct CMUnitTest){name, function, enter_scratch, leave_scratch});
}

void put_file(const char *path, const char *mode, struct span content)
{
    AUTO(file) FILE *file = fopen(path, mode);
    assert_non_null(file);
    assert_int_equal(fwrite(content.at, 1, content.len, file), content.len);
}

struct config *config_of(const char *text)
{
    struct config *config;
    assert_works(config = config_parse(span_of(text), "test.conf", &err));
    return config;
}

usec at(const char *time)
{
    usec result = 0;
    assert_works(time_parse(time, 0, &result, &err));
    return result;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return _cmocka_run_group_tests("unit", tests.at, tests.len, NULL, NULL) != 0;
}
