/* Runs the policy, stores what it decides, and only then has it done. */
#include "daemon/daemon.h"

#include "base/program.h"
#include "slurm/execute.h"

enum { HOOK_THREADS = 4, MAX_WAITING_NOTICES = 1000 };
#define DECIDE_INTERVAL SECOND
#define NOTIFY_PATIENCE MINUTE
#define HEALTH_CHECK_PATIENCE (10 * MINUTE)

struct errand {
    struct task task;
    struct daemon *daemon;
    struct action action;
    char *program; /* or NULL */
    char *note;    /* for a run that is to be requeued */
    struct error error;
};

static void send_errand(struct daemon *daemon, struct worker *worker, struct task task, const struct action *action,
                        const char *program)
{
    struct errand *errand = NEW(struct errand, 1);
    *errand = (struct errand){task, daemon, *action, program ? copy_string(program) : NULL};
    if (action->kind == ACTION_REQUEUE && action->status == ACTION_INTENDED)
        errand->note = notes_for_requeue(daemon, action);
    worker_submit(worker, &errand->task);
}

static bool run_hook(struct errand *errand, const char *argument, usec patience)
{
    AUTO(json) json_t *about = action_json(&errand->action);
    AUTO(free) char *json = json_dumps(about, JSON_STYLE);
    AUTO(free) char *line = string_printf("%s\n", json);
    return program_run((const char *[]){errand->program, argument, NULL}, span_of(line), patience, &errand->error);
}

static void notify(struct task *task)
{
    run_hook((struct errand *)task, NULL, NOTIFY_PATIENCE);
}

static void notified(struct task *task)
{
    AUTO(free) struct errand *errand = (struct errand *)task;
    daemon_trouble(errand->daemon, TROUBLE_NOTIFY, !errand->error.text[0], &errand->error);
    free(errand->program);
}

static void carry_out(struct task *task)
{
    struct errand *errand = (struct errand *)task;
    struct action *action = &errand->action;
    if (action->kind == ACTION_HEALTH_CHECK)
        action->status = run_hook(errand, action->node, HEALTH_CHECK_PATIENCE) ? ACTION_DONE : ACTION_FAILED;
    else
        action->status =
            execute(action, errand->program, (struct comment_edit){note_merge, errand->note}, &errand->error);
    if (action->status != ACTION_DONE)
        SET_TEXT(action->text, "%s", errand->error.text);
}

static void carried_out(struct task *task)
{
    AUTO(free) struct errand *errand = (struct errand *)task;
    struct daemon *daemon = errand->daemon;
    policy_settle(&daemon->memory, &errand->action, clock_now());
    actor_commit(daemon, &(action_list){&errand->action, 1}, &errand->error);
    if (errand->action.kind == ACTION_RELEASE && errand->action.status == ACTION_DONE)
        intake_mark(daemon, errand->action.node, MARK_RESUMED, &errand->error);
    free(errand->program);
    free(errand->note);
}

static void dispatch(struct daemon *daemon, const struct action *action)
{
    const struct config *config = daemon->config;
    if (action->status == ACTION_INTENDED) {
        const char *program = action->kind == ACTION_HEALTH_CHECK ? config->health_program
                              : action->kind == ACTION_CHECKPOINT ? config->checkpoint_program
                                                                  : NULL;
        send_errand(daemon, program ? daemon->hooks : daemon->link.worker, (struct task){carry_out, carried_out},
                    action, program);
        return;
    }
    daemon->action_counts[action->kind][action->status]++;
    daemon->capped += action->capped;
    daemon_log("%s %s:%s%s%s%s: %s", action_kind_names[action->kind], action_status_names[action->status],
               *action->node ? " " : "", action->node, *action->job.text ? " job " : "", action->job.text,
               action->text);
    if (config->notify_program && !action->quiet && worker_load(daemon->notifier) < MAX_WAITING_NOTICES)
        send_errand(daemon, daemon->notifier, (struct task){notify, notified}, action, config->notify_program);
    if (action->kind == ACTION_DISMISS)
        intake_mark(daemon, action->node, MARK_RESUMED, &(struct error){0});
    /* The jobs on the node may have changed since the last poll. */
    daemon->link.wanted |= action->kind == ACTION_ALARM && !action->quiet;
}

struct saving {
    struct ledger *ledger;
    bool begun;
};

static void begin_once(struct saving *saving)
{
    if (!saving->begun)
        ledger_begin(saving->ledger);
    saving->begun = true;
}

static void remember(void *context, const char *kind, const char *name, const json_t *value)
{
    struct saving *saving = context;
    begin_once(saving);
    ledger_remember(saving->ledger, kind, name, value);
}

bool actor_commit(struct daemon *daemon, action_list *actions, struct error *err)
{
    struct saving saving = {daemon->ledger};
    usec now = clock_now();
    memory_save(&daemon->memory, now, remember, &saving);
    EACH (action, *actions) {
        begin_once(&saving);
        ledger_put(daemon->ledger, action);
    }
    bool ok = !saving.begun || daemon_trouble(daemon, TROUBLE_LEDGER, ledger_commit(daemon->ledger, err), err);
    if (!ok)
        memory_unsave(&daemon->memory);
    /* What could not be written down is not done. A person is still told of the rest. */
    EACH (action, *actions) {
        if (!ok && action->status == ACTION_INTENDED) {
            action->status = ACTION_FAILED;
            SET_TEXT(action->text, "%s", err->text);
            policy_settle(&daemon->memory, action, now);
        }
        dispatch(daemon, action);
    }
    return ok;
}

static struct evidence evidence_of(const void *context, const char *name)
{
    const struct daemon *daemon = context;
    uint32_t node = nodes_find(store_nodes(daemon->store), span_of(name));
    const struct watch *watch = pipeline_watch(daemon->pipeline, node);
    struct evidence evidence = {watch->prediction, watch->fault, intake_is_unknown(daemon, node)};
    evidence.prediction.earned &= !pipeline_gate(daemon->pipeline);
    return evidence;
}

void actor_tick(struct daemon *daemon, usec now)
{
    if (!daemon->undecided && llabs(now - daemon->decided) < DECIDE_INTERVAL)
        return;
    daemon->decided = now;
    /* Without the first answer from Slurm, every alarm would be recorded as held for want of it. */
    bool awaited = daemon->cluster ? !daemon->link.synced : daemon->link.polling && now < daemon->started + 2 * SECOND;
    if (daemon->intake.phase != INTAKE_LIVE || awaited)
        return;
    daemon->undecided = false;
    const struct nodes *nodes = store_nodes(daemon->store);
    struct situation situation = {now,
                                  daemon->config,
                                  link_current(daemon, now),
                                  daemon->pipeline->storm,
                                  .doubts = daemon->doubts,
                                  .evidence_of = evidence_of,
                                  daemon};
    EACH (watch, daemon->pipeline->watches)
        if (alarm_stands(&watch->prediction, now) || alarm_stands(&watch->fault, now))
            PUSH(situation.alarmed, nodes->names.at[watch - daemon->pipeline->watches.at]);
    AUTO(free) action_list actions = {0};
    policy_decide(&situation, &daemon->memory, &actions);
    free(situation.alarmed.at);
    actor_commit(daemon, &actions, &(struct error){0});
}

struct drill {
    const char *node;
    struct alarm alarm;
};

static struct evidence drill_evidence(const void *context, const char *name)
{
    const struct drill *drill = context;
    return strcmp(name, drill->node) == 0 ? (struct evidence){drill->alarm} : (struct evidence){.unknown = true};
}

void actor_drill(struct daemon *daemon, const char *node, action_list *actions)
{
    usec now = clock_now();
    struct drill drill = {node,
                          {now, now, now + ALARM_STANDS, NONE, ALARM_DRILL, "drill", {0, {1, 1, 1, 1}}, true, true}};
    struct situation situation = {
        now, daemon->config, link_current(daemon, now), 0, {&node, 1}, .evidence_of = drill_evidence, &drill};
    AUTO(memory) struct memory scratch;
    memory_copy(&scratch, &daemon->memory);
    policy_decide(&situation, &scratch, actions);
    FILTER(action, *actions, strcmp(action->node, node) == 0 && *action->source);
    EACH (action, *actions)
        if (action->status == ACTION_INTENDED)
            action->status = ACTION_OBSERVED;
}

bool actor_start(struct daemon *daemon, struct error *err)
{
    if (!(daemon->ledger = ledger_open(daemon->config->state_dir, err)) ||
        !ledger_recall(daemon->ledger, memory_restore, &daemon->memory, err))
        return false;
    ledger_begin(daemon->ledger);
    ledger_doubt_intents(daemon->ledger);
    return ledger_commit(daemon->ledger, err) && (daemon->hooks = worker_new(daemon->loop, HOOK_THREADS, err)) &&
           (daemon->notifier = worker_new(daemon->loop, 1, err)) &&
           (daemon->janitor = worker_new(daemon->loop, 1, err));
}
