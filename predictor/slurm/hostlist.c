#include "slurm/hostlist.h"

#include "slurm/compat.h"

enum { MAX_HOSTS = 1 << 18, MAX_RANGE = 1 << 16, MAX_DIGITS = 9 };

static bool take_number(const char **c, double *number)
{
    size_t digits = strspn(*c, "0123456789");
    *number = (double)strtoul(*c, NULL, 10);
    *c += digits;
    return digits && digits <= MAX_DIGITS;
}

/* Steps from a '[' to its ']', and returns how many numbers lie between; 0 if that is not a list of ranges. */
static double take_ranges(const char **c)
{
    double count = 0;
    do {
        double low, high;
        ++*c;
        if (!take_number(c, &low))
            return 0;
        high = low;
        if (**c == '-' && (++*c, !take_number(c, &high) || high < low || high - low >= MAX_RANGE))
            return 0;
        count += high - low + 1;
    } while (**c == ',');
    return **c == ']' ? count : 0;
}

/* libslurm leaks memory on a malformed list, and spells out a name such as r[1-99]c[1-99]n[1-99] before anything can
 * be counted. So it only sees lists that pass this. */
static bool is_sound(const char *list)
{
    double hosts = 0, product = 1;
    for (const char *c = list;; c++) {
        if (*c == '[') {
            product *= take_ranges(&c);
            if (product == 0)
                return false;
        } else if (*c == ']') {
            return false;
        } else if (strchr(", \t\n", *c)) {
            hosts += product;
            product = 1;
            if (!*c)
                return hosts <= MAX_HOSTS;
        }
    }
}

bool hostlist_each(const char *list, void (*take)(void *context, const char *name), void *context)
{
    slurm_hosts hosts = is_sound(list) ? slurm_hostlist_create(list) : NULL;
    if (!hosts)
        return false;
    for (char *name; (name = slurm_hostlist_shift(hosts)); free(name))
        take(context, name);
    slurm_hostlist_destroy(hosts);
    return true;
}

struct search {
    const char *name;
    bool found;
};

static void compare_name(void *context, const char *name)
{
    struct search *search = context;
    search->found |= strcmp(search->name, name) == 0;
}

bool hostlist_has(const char *list, const char *name)
{
    struct search search = {name};
    return list && hostlist_each(list, compare_name, &search) && search.found;
}

char *hostlist_join(const string_list *names)
{
    slurm_hosts hosts = slurm_hostlist_create("");
    size_t room = 8;
    EACH (name, *names) {
        slurm_hostlist_push_host(hosts, *name);
        room += strlen(*name) + 3;
    }
    slurm_hostlist_uniq(hosts);
    char *text = NEW(char, room);
    slurm_hostlist_ranged_string(hosts, room, text);
    slurm_hostlist_destroy(hosts);
    return text;
}
