#include "slurm/controller.h"

#include "slurm/convert.h"
#include "slurm/hostlist.h"

#include <errno.h>
#include <pwd.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { START_SECONDS = 8 };

DEFINE_AUTO(node_list, node_info_msg_t *, slurm_free_node_info_msg)
DEFINE_AUTO(job_list, job_info_msg_t *, slurm_free_job_info_msg)
DEFINE_AUTO(settings, slurm_conf_t *, slurm_free_ctl_conf)

/* With no slurm.conf, slurm_init waits a minute and exits; with a bad one it exits at once. And a configless host has
 * no file to check. So a child tries it first. */
bool controller_start(struct error *err)
{
    fflush(NULL);
    int status = 0;
    pid_t child = fork();
    if (child == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        close_range(STDERR_FILENO, ~0U, 0);
        alarm(START_SECONDS);
        slurm_init(NULL);
        _exit(0);
    }
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        return FAIL(
            err,
            "Slurm's configuration is missing or malformed; check that `scontrol ping` works here, or set SLURM_CONF");
    slurm_init(NULL);
    return true;
}

static const char *keep(struct cluster *cluster, const char *text)
{
    return names_keep(&cluster->text, span_of(or_empty(text)));
}

static void add_node(struct cluster *cluster, const node_info_t *info)
{
    const uint32_t inactive = NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_DOWN | NODE_STATE_POWERING_UP |
                              NODE_STATE_POWER_DOWN | NODE_STATE_MAINT | NODE_STATE_REBOOT_REQUESTED |
                              NODE_STATE_REBOOT_ISSUED;
    uint32_t state = info->node_state, base = state & NODE_STATE_BASE;
    PUSH(cluster->nodes,
         (struct cluster_node){.name = keep(cluster, info->name),
                               .host = keep(cluster, info->node_hostname ? info->node_hostname : info->name),
                               .state = keep(cluster, slurm_node_state_string(state)),
                               .reason = keep(cluster, info->reason),
                               .comment = keep(cluster, info->comment),
                               .booted = from_time(info->boot_time),
                               .reason_time = from_time(info->reason_time),
                               .drained = state & (NODE_STATE_DRAIN | NODE_STATE_FAIL),
                               .down = base == NODE_STATE_DOWN,
                               .silent = base == NODE_STATE_UNKNOWN || state & NODE_STATE_NO_RESPOND,
                               .inactive = base == NODE_STATE_FUTURE || state & inactive});
}

static const char *user_name(struct cluster *cluster, struct map *known, uint32_t uid)
{
    if (map_get(known, uid) == NONE) {
        char room[4096];
        struct passwd entry, *found = NULL;
        getpwuid_r(uid, &entry, room, sizeof room, &found);
        AUTO(free) char *name = found ? copy_string(found->pw_name) : string_printf("%u", uid);
        map_put(known, uid, names_add(&cluster->text, span_of(name)));
    }
    return names_text(&cluster->text, map_get(known, uid));
}

static void add_jobs(struct cluster *cluster, const job_info_msg_t *list)
{
    AUTO(map) struct map users = {0};
    for (const slurm_job_info_t *info = list->job_array; info < list->job_array + list->record_count; info++) {
        bool pending = (info->job_state & JOB_STATE_BASE) == JOB_PENDING;
        if (pending ? !info->restart_cnt : !info->start_time)
            continue;
        struct job job = {.id = keep(cluster, job_label(JOB_NUMBER(info), info->array_job_id, info->array_task_id,
                                                        info->het_job_id, info->het_job_offset)
                                                  .text),
                          .name = keep(cluster, info->name),
                          .user = user_name(cluster, &users, info->user_id),
                          .account = keep(cluster, info->account),
                          .partition = keep(cluster, info->partition),
                          .qos = keep(cluster, info->qos),
                          .nodes = keep(cluster, info->nodes),
                          .submit = from_time(info->submit_time),
                          .start = from_time(info->start_time),
                          .limit = from_minutes(info->time_limit),
                          .number = JOB_NUMBER(info),
                          .node_count = info->num_nodes,
                          .cpus = info->num_cpus,
                          .memory_mb = tres_amount(info->tres_req_str, "mem"),
                          .state = from_job_state(info->job_state)};
        job.end = job.state == JOB_STATE_RUNNING || pending ? 0 : from_time(info->end_time);
        PUSH(cluster->jobs, (struct cluster_job){.job = job,
                                                 .comment = keep(cluster, info->comment),
                                                 .admin_comment = keep(cluster, info->admin_comment),
                                                 .first_node = keep(cluster, info->batch_host),
                                                 .pinned = keep(cluster, info->req_nodes),
                                                 .uid = info->user_id,
                                                 .restarts = info->restart_cnt,
                                                 .leader = info->het_job_id ? info->het_job_id : job.number,
                                                 .batch = info->batch_flag,
                                                 .requeueable = info->requeue,
                                                 .pending = pending,
                                                 .completing = info->job_state & JOB_COMPLETING});
    }
}

struct placement {
    struct cluster *cluster;
    uint32_t job;
};

static void place_job(void *context, const char *name)
{
    const struct placement *placement = context;
    struct cluster *cluster = placement->cluster;
    const struct cluster_node *node = cluster_node(cluster, name);
    if (node)
        PUSH(cluster->nodes.at[node - cluster->nodes.at].jobs, placement->job);
}

static struct cluster *cluster_new(void)
{
    struct cluster *cluster = NEW(struct cluster, 1);
    cluster->read_at = clock_now();
    return cluster;
}

static void *unanswered(struct error *err)
{
    return FAIL_NULL(err, "slurmctld: %s", slurm_strerror(errno));
}

struct cluster *controller_read(struct error *err)
{
    AUTO(cluster) struct cluster *cluster = cluster_new();
    AUTO(node_list) node_info_msg_t *nodes = NULL;
    AUTO(job_list) job_info_msg_t *jobs = NULL;
    AUTO(settings) slurm_conf_t *settings = NULL;
    partition_info_msg_t *partitions = NULL;
    if (slurm_load_ctl_conf(0, &settings) || slurm_load_node(0, &nodes, SHOW_ALL | SHOW_LOCAL) ||
        slurm_load_jobs(0, &jobs, SHOW_ALL | SHOW_LOCAL) ||
        slurm_load_partitions(0, &partitions, SHOW_ALL | SHOW_LOCAL))
        return unanswered(err);
    slurm_populate_node_partitions(nodes, partitions);
    slurm_free_partition_info_msg(partitions);
    for (const node_info_t *info = nodes->node_array; info < nodes->node_array + nodes->record_count; info++) {
        if (!info->name)
            continue;
        add_node(cluster, info);
        for (struct span list = span_of(or_empty(info->partitions)); list.len;)
            PUSH(LAST(cluster->nodes).partitions, names_add(&cluster->partitions, span_cut(&list, ',')));
    }
    add_jobs(cluster, jobs);
    cluster->name = keep(cluster, settings->cluster_name);
    cluster->accounting = strstr(or_empty(settings->accounting_storage_type), "slurmdbd");
    cluster->append_output = settings->job_file_append;
    cluster->private_nodes = settings->private_data & PRIVATE_DATA_NODES;
    cluster->slurmd_uid = settings->slurmd_user_id;
    cluster_index(cluster);
    EACH (job, cluster->jobs)
        if (job->job.state == JOB_STATE_RUNNING)
            hostlist_each(job->job.nodes, place_job, &(struct placement){cluster, (uint32_t)(job - cluster->jobs.at)});
    return TAKE(cluster);
}

struct cluster *controller_read_node(const char *name, struct error *err)
{
    AUTO(node_list) node_info_msg_t *nodes = NULL;
    if (slurm_load_node_single(&nodes, (char *)name, SHOW_ALL | SHOW_LOCAL))
        return unanswered(err);
    if (!nodes->record_count || !nodes->node_array[0].name)
        return FAIL_NULL(err, "Slurm has no node %s", name);
    struct cluster *cluster = cluster_new();
    add_node(cluster, nodes->node_array);
    return cluster;
}

struct cluster *controller_read_job(uint32_t number, struct error *err)
{
    AUTO(job_list) job_info_msg_t *jobs = NULL;
    bool gone = slurm_load_job(&jobs, number, SHOW_ALL | SHOW_LOCAL);
    if (gone && errno != ESLURM_INVALID_JOB_ID)
        return unanswered(err);
    struct cluster *cluster = cluster_new();
    if (!gone)
        add_jobs(cluster, jobs);
    cluster_index(cluster);
    return cluster;
}
