#include "slurm/hostlist.h"

#include "slurm/compat.h"

bool hostlist_each(const char *list, void (*take)(void *context, const char *name), void *context)
{
    slurm_hosts hosts = slurm_hostlist_create(list);
    if (!hosts)
        return false;
    for (char *name; (name = slurm_hostlist_shift(hosts)); free(name))
        take(context, name);
    slurm_hostlist_destroy(hosts);
    return true;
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
