#include "slurm/hostlist.h"

#include "slurm/compat.h"

enum { MAX_HOSTS = 1 << 18 };

/* libslurm spells out all but the last range of a name such as r[1-99]c[1-99]n[1-99] before anything can be counted. */
static bool has_few_prefixes(const char *list)
{
    double prefixes = 0, product = 1, range = 1;
    for (const char *c = list; *c; c++) {
        if (*c == '[') {
            prefixes += product *= range;
            for (range = 0; *c == '[' || *c == ',';) {
                char *end;
                double low = (double)strtoul(c + 1, &end, 10),
                       high = *end == '-' ? (double)strtoul(end + 1, &end, 10) : low;
                range += high >= low ? high - low + 1 : 1;
                c = end;
            }
            if (*c != ']')
                return false;
        } else if (*c == ',') {
            product = range = 1;
        }
    }
    return prefixes <= MAX_HOSTS;
}

bool hostlist_each(const char *list, void (*take)(void *context, const char *name), void *context)
{
    slurm_hosts hosts = has_few_prefixes(list) ? slurm_hostlist_create(list) : NULL;
    if (!hosts)
        return false;
    bool sane = slurm_hostlist_count(hosts) <= MAX_HOSTS;
    for (char *name; sane && (name = slurm_hostlist_shift(hosts)); free(name))
        take(context, name);
    slurm_hostlist_destroy(hosts);
    return sane;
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
