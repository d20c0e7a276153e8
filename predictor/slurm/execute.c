#include "slurm/execute.h"

#include "base/program.h"
#include "slurm/compat.h"

#include <errno.h>

#define HOOK_PATIENCE (10 * MINUTE)
#define SCONTROL_PATIENCE MINUTE
/* A node refuses a job's new credential if it was made in the second that the old one was revoked. */
#define RESTART_AFTER 2

/* The codes from 2000 to 2999 are the controller's answers. After any other, the request may or may not have arrived.
 */
static enum action_status written(int status, struct error *err)
{
    int code = status > 0 ? status : errno;
    if (status == SLURM_SUCCESS)
        return ACTION_DONE;
    error_set(err, "slurmctld: %s", slurm_strerror(code));
    return (code >= 2000 && code < 3000) || code == SLURMCTLD_COMMUNICATIONS_CONNECTION_ERROR ? ACTION_FAILED
                                                                                              : ACTION_UNCERTAIN;
}

static enum action_status moot(struct error *err, const char *why)
{
    error_set(err, "%s", why);
    return ACTION_MOOT;
}

static enum action_status set_state(const char *node, uint32_t state, const char *reason, struct error *err)
{
    update_node_msg_t update;
    slurm_init_update_node_msg(&update);
    update.node_names = (char *)node;
    update.node_state = state;
    update.reason = (char *)reason;
    return written(slurm_update_node(&update), err);
}

static enum action_status act_on_node(const struct action *action, struct error *err)
{
    AUTO(cluster) struct cluster *now = controller_read_node(action->node, err);
    if (!now)
        return ACTION_FAILED;
    const struct cluster_node *node = now->nodes.at;
    if (action->kind == ACTION_DRAIN)
        return node_in_service(node) ? set_state(action->node, NODE_STATE_DRAIN, action->text, err)
                                     : moot(err, "it is out of service already");
    if (!node_has_reason(node, action->text))
        return moot(err, "the drain is no longer srisk's");
    if (!node_is_up(node))
        return moot(err, "it is down, rebooting, powered down or in maintenance");
    if (action->kind == ACTION_RELEASE)
        return set_state(action->node, NODE_STATE_UNDRAIN, NULL, err);
    /* libslurm has no call for this. The node is drained already, so it reboots as soon as it is empty; with ASAP,
     * Slurm would also lift the drain at the boot, before any health check. */
    AUTO(free) char *reason = string_printf("reason=%s", action->text);
    const char *const argv[] = {"scontrol", "reboot", reason, action->node, NULL};
    return program_run(argv, SPAN(""), SCONTROL_PATIENCE, err) ? ACTION_DONE : ACTION_FAILED;
}

/* A heterogeneous job's id less its offset, which as a string means all of its components. Any other id as it is. */
static char *whole_job(const struct cluster_job *job)
{
    return span_copy((struct span){job->job.id, strcspn(job->job.id, "+")});
}

static enum action_status restart_now(const struct cluster_job *job, struct error *err)
{
    AUTO(free) char *id = whole_job(job);
    job_desc_msg_t update;
    slurm_init_job_desc_msg(&update);
    if (strchr(job->job.id, '+'))
        update.job_id_str = id;
    else
        JOB_NUMBER(&update) = job->job.number;
    update.begin_time = time(NULL) + RESTART_AFTER;
    job_array_resp_msg_t *each = NULL;
    enum action_status status = written(slurm_update_job2(&update, &each), err);
    slurm_free_job_array_resp(each);
    return status;
}

static enum action_status run_checkpointer(const struct action *action, const char *program, struct error *err)
{
    AUTO(json) json_t *about = action_json(action);
    AUTO(free) char *input = json_dumps(about, JSON_STYLE);
    const char *const argv[] = {program, action->job.text, action->node, NULL};
    /* One that fails may still have signalled the job. */
    return program_run(argv, span_of(input), HOOK_PATIENCE, err) ? ACTION_DONE : ACTION_UNCERTAIN;
}

/* One task of an array has the array's own number, so each call gets the form of id that means that task alone: a
 * string for a signal, and a number for the rest. */
static enum action_status act_on_job(const struct action *action, const char *checkpoint_program,
                                     struct comment_edit note, struct error *err)
{
    AUTO(cluster) struct cluster *now = controller_read_job(action->job_number, err);
    if (!now)
        return ACTION_FAILED;
    const struct cluster_job *job = cluster_job(now, action->job_number);
    if (action->kind == ACTION_RESTART)
        return job && job->pending ? restart_now(job, err) : moot(err, "it is no longer waiting");
    if (!job || job->job.state != JOB_STATE_RUNNING || job->job.start != action->job_start)
        return moot(err, "that run of the job has ended");
    if (action->kind == ACTION_TELL)
        return written(slurm_notify_job(action->job_number, (char *)action->text), err);
    if (action->kind == ACTION_CHECKPOINT && checkpoint_program)
        return run_checkpointer(action, checkpoint_program, err);
    if (action->kind == ACTION_CHECKPOINT) {
        AUTO(free) char *id = whole_job(job);
        return written(
            slurm_kill_job2(id, (uint16_t)action->signal, action->batch_only && job->batch ? KILL_JOB_BATCH : 0, NULL),
            err);
    }
    AUTO(cluster) struct cluster *around = controller_read_node(action->node, err);
    if (!around)
        return ACTION_FAILED;
    if (!around->nodes.at->drained)
        return moot(err, "the node is no longer drained");
    execute_job_comment(action->job_number, note, err);
    return written(slurm_requeue(action->job_number, 0), err);
}

enum action_status execute(const struct action *action, const char *checkpoint_program, struct comment_edit note,
                           struct error *err)
{
    return action->job_number ? act_on_job(action, checkpoint_program, note, err) : act_on_node(action, err);
}

bool execute_job_comment(uint32_t number, struct comment_edit edit, struct error *err)
{
    AUTO(cluster) struct cluster *now = controller_read_job(number, err);
    const struct cluster_job *job = now ? cluster_job(now, number) : NULL;
    if (!job || job->job.end)
        return false;
    AUTO(free) char *text = edit.edit(edit.context, job->admin_comment);
    job_desc_msg_t update;
    slurm_init_job_desc_msg(&update);
    JOB_NUMBER(&update) = number;
    update.admin_comment = text;
    return !text || written(slurm_update_job(&update), err) == ACTION_DONE;
}

bool execute_node_comment(const char *node, struct comment_edit edit, struct error *err)
{
    AUTO(cluster) struct cluster *now = controller_read_node(node, err);
    AUTO(free) char *text = now ? edit.edit(edit.context, now->nodes.at->comment) : NULL;
    update_node_msg_t update;
    slurm_init_update_node_msg(&update);
    update.node_names = (char *)node;
    update.comment = text;
    return now && (!text || written(slurm_update_node(&update), err) == ACTION_DONE);
}
