/* What clients may ask, and who may ask it. */
#include "daemon/daemon.h"

#include "slurm/hostlist.h"

#include <grp.h>
#include <pwd.h>

static bool in_admin_group(const struct config *config, struct sender sender)
{
    const struct group *group = config->admin_group ? getgrnam(config->admin_group) : NULL;
    const struct passwd *user = group ? getpwuid(sender.uid) : NULL;
    for (char *const *member = user ? group->gr_mem : NULL; member && *member; member++)
        if (strcmp(*member, user->pw_name) == 0)
            return true;
    return group && group->gr_gid == sender.gid;
}

static bool is_admin(const struct daemon *daemon, struct sender sender)
{
    return is_slurm_user(daemon->config, sender.uid) || in_admin_group(daemon->config, sender);
}

static bool is_working(const struct daemon *daemon, struct error *err)
{
    return daemon->pipeline || FAIL(err, "the store is out of order; see `srisk show status`");
}

static json_t *show(struct daemon *daemon, const json_t *request, struct sender sender, struct error *err)
{
    struct asker asker = {is_admin(daemon, sender), sender.uid};
    struct outlook outlook = daemon_outlook(daemon);
    bool status = strcmp(json_get_text(request, "what"), "status") == 0;
    json_t *reply = is_working(daemon, err) ? query_answer(&outlook, request, asker, err)
                    : status                ? json_pack("{s:[{}]}", "rows")
                                            : NULL;
    if (reply && status)
        status_add(daemon, json_array_get(json_object_get(reply, "rows"), 0), asker.admin);
    return reply;
}

static void add_override(action_list *actions, const char *node, struct sender sender, const char *what)
{
    PUSH(*actions, (struct action){.time = clock_now(), .kind = ACTION_OVERRIDE, .source = "admin"});
    SET_TEXT(LAST(*actions).node, "%s", node);
    SET_TEXT(LAST(*actions).text, "%s, by uid %u", what, sender.uid);
}

/* Answers with the actions as the audit trail has them. */
static json_t *commit(struct daemon *daemon, action_list *actions, struct error *err)
{
    AUTO(json) json_t *rows = json_array();
    EACH (action, *actions)
        json_array_append_new(rows, action_json(action));
    daemon->undecided = true;
    return actor_commit(daemon, actions, err) ? json_pack("{s:O}", "rows", rows) : NULL;
}

static json_t *pause_or_resume(struct daemon *daemon, const json_t *request, struct sender sender, struct error *err)
{
    AUTO(free) action_list actions = {0};
    bool pause = strcmp(json_get_text(request, "command"), "pause") == 0;
    usec until = json_get_time(request, "until");
    AUTO(free) char *what = string_printf("%s%s%s", pause ? "paused" : "resumed", until ? " until " : "",
                                          until ? time_text(until).text : "");
    daemon->memory.cluster.paused_until = !pause ? 0 : until ? until : FOREVER;
    add_override(&actions, "", sender, what);
    return commit(daemon, &actions, err);
}

/* Every name must be known before anything is changed. */
static bool named_nodes(struct daemon *daemon, const char *list, string_list *names, struct error *err)
{
    AUTO(free) id_list ids = {0};
    if (!is_working(daemon, err) || !query_select_nodes(store_nodes(daemon->store), list, true, &ids, err))
        return false;
    EACH (node, ids)
        PUSH(*names, store_nodes(daemon->store)->names.at[*node]);
    return true;
}

static json_t *update(struct daemon *daemon, const json_t *request, struct sender sender, struct error *err)
{
    AUTO(free) action_list actions = {0};
    AUTO(free) string_list names = {0};
    const char *state = json_get_text(request, "state");
    bool repaired = strcmp(state, "repaired") == 0, ignore = strcmp(state, "ignore") == 0;
    if (!repaired && !ignore && strcmp(state, "watch") != 0)
        return FAIL_NULL(err, "State must be ignore, watch or repaired");
    if (!named_nodes(daemon, json_get_text(request, "nodes"), &names, err))
        return NULL;
    EACH (name, names) {
        if (repaired && !intake_mark(daemon, *name, MARK_REPAIRED, err))
            return NULL;
        struct node_memory *memory = memory_node(&daemon->memory, *name);
        if (repaired)
            policy_repaired(memory, clock_now());
        else
            memory->ignored = ignore;
        add_override(&actions, *name, sender, state);
    }
    return commit(daemon, &actions, err);
}

static json_t *release(struct daemon *daemon, const json_t *request, struct sender sender, struct error *err)
{
    AUTO(free) action_list actions = {0};
    AUTO(free) string_list names = {0};
    const struct cluster *cluster = link_current(daemon, clock_now());
    if (!cluster)
        return FAIL_NULL(err, "Slurm's state is not known; see `srisk show status`");
    bool all = strcasecmp(json_get_text(request, "nodes"), "all") == 0;
    if (!all && !named_nodes(daemon, json_get_text(request, "nodes"), &names, err))
        return NULL;
    EACH (memory, daemon->memory.nodes)
        if (all && memory->drain)
            PUSH(names, memory->name);
    EACH (name, names) {
        const struct node_memory *memory = memory_find_node(&daemon->memory, *name);
        if (!memory || !memory->drain)
            return FAIL_NULL(err,
                             "srisk holds no drain on %s; `scontrol update NodeName=%s State=resume` lifts any other",
                             *name, *name);
        if (policy_mode(daemon->config, cluster, cluster_node(cluster, *name),
                        memory->fault ? ACTOR_RULE : ACTOR_MODEL) != MODE_ENFORCE)
            return FAIL_NULL(
                err, "Mode is not enforce for %s, so srisk will not write to Slurm; resume it with scontrol", *name);
    }
    EACH (name, names) {
        memory_find_node(&daemon->memory, *name)->release_asked = true;
        add_override(&actions, *name, sender, "release");
    }
    return commit(daemon, &actions, err);
}

static json_t *inject(struct daemon *daemon, const json_t *request, struct sender sender, struct error *err)
{
    AUTO(free) action_list actions = {0};
    AUTO(free) string_list names = {0};
    if (!named_nodes(daemon, json_get_text(request, "nodes"), &names, err))
        return NULL;
    if (names.len != 1)
        return FAIL_NULL(err, "a drill takes one node");
    actor_drill(daemon, names.at[0], &actions);
    return commit(daemon, &actions, err);
}

static json_t *checkpoint_done(struct daemon *daemon, const json_t *request, struct sender sender, struct error *err)
{
    int64_t number = json_get_integer(request, "job");
    const struct cluster_job *job =
        daemon->cluster && number > 0 && number <= UINT32_MAX ? cluster_job(daemon->cluster, (uint32_t)number) : NULL;
    if (job && job->uid != sender.uid && !is_admin(daemon, sender))
        return FAIL_NULL(err, "job %lld is not yours", (long long)number);
    /* A job may say this after every checkpoint of its own. Only one that answers our signal means anything. */
    struct job_memory *memory = job ? memory_find_job(&daemon->memory, job->leader) : NULL;
    bool awaited = memory && (memory->checkpoint || memory->leaving);
    if (awaited)
        memory->saved_state = daemon->undecided = true;
    return actor_commit(daemon, &(action_list){0}, err) ? json_pack("{s:b}", "awaited", awaited) : NULL;
}

json_t *requests_handle(void *context, const json_t *request, struct sender sender, struct error *err)
{
    static const struct {
        const char *command;
        bool for_admins;
        json_t *(*handle)(struct daemon *daemon, const json_t *request, struct sender sender, struct error *err);
    } handlers[] = {{"show", false, show},
                    {"report", false, requests_report},
                    {"checkpoint-done", false, checkpoint_done},
                    {"update", true, update},
                    {"pause", true, pause_or_resume},
                    {"resume", true, pause_or_resume},
                    {"release", true, release},
                    {"inject", true, inject}};
    struct daemon *daemon = context;
    const char *command = json_get_text(request, "command");
    for (size_t i = 0; i < COUNT(handlers); i++) {
        if (strcmp(command, handlers[i].command) != 0)
            continue;
        if (handlers[i].for_admins && !is_admin(daemon, sender))
            return FAIL_NULL(err, "permission denied: only root, SlurmUser and AdminGroup may use %s", command);
        return handlers[i].handle(daemon, request, sender, err);
    }
    return FAIL_NULL(err, "sriskd " PACKAGE_VERSION " has no command '%s'", command);
}
