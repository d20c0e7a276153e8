#include "risk/train.h"

#include "base/parallel.h"
#include "events/census.h"
#include "risk/explain.h"
#include "risk/gate.h"
#include "risk/member.h"
#include "store/shelf.h"

enum { FOLDS = MAX_MEMBERS, PARTS_PER_FOLD = CENSUS_PARTS / FOLDS, LEAST_FAILURES = 10, CONSULTED_AT_ONCE = 1024 };
_Static_assert(CENSUS_LABELLED == CENSUS_PARTS - PARTS_PER_FOLD, "the census must not see the last fold's failures");

/* The last member holds out the last fold, and so is tested strictly on what came after its training. */
struct run {
    const struct training *training;
    struct census census;
    struct model *model;
    struct examples examples;
    size_t first_fold;
    usec until;
    struct opinion *opinions; /* of each example, by the member that held it out */
    struct progress progress;
    struct learning_curve curves[FOLDS];
    struct error errors[FOLDS];
};

static usec fold_start(const struct run *run, size_t fold)
{
    return run->census.times[fold * PARTS_PER_FOLD];
}

struct consultation {
    const struct model *model;
    size_t first_member, members;
    const struct examples *examples;
    size_t first, end;
    struct opinion *opinions;
};

static void consult_some(void *context, size_t task)
{
    const struct consultation *c = context;
    AUTO(scorer) struct scorer *scorer = scorer_new(c->model);
    AUTO(free) window events = {0};
    size_t first = c->first + task * CONSULTED_AT_ONCE;
    for (size_t i = first; i < MIN(first + CONSULTED_AT_ONCE, c->end); i++) {
        examples_window(c->examples, &c->examples->list.at[i], &events);
        c->opinions[i] = scorer_consult(scorer, c->first_member, c->members, &events, c->examples->list.at[i].offences);
    }
}

static void consult(struct consultation consultation, unsigned threads)
{
    size_t tasks = (consultation.end - consultation.first + CONSULTED_AT_ONCE - 1) / CONSULTED_AT_ONCE;
    parallel_for(tasks, threads, consult_some, &consultation);
}

struct opinion *model_consult(const struct model *model, struct store *store, const struct training *training,
                              usec since, usec until, struct examples *examples, struct error *err)
{
    struct stream_settings settings = model_stream(model, training->rules);
    if (!examples_collect(examples, store, &settings, since - WARM_UP, since, until, err))
        return NULL;
    struct opinion *opinions = NEW(struct opinion, examples->list.len);
    consult((struct consultation){model, 0, model->members.len, examples, 0, examples->list.len, opinions},
            training->config->threads);
    return opinions;
}

static void train_member(void *context, size_t index)
{
    struct run *run = context;
    usec since = fold_start(run, run->first_fold + index), until = fold_start(run, run->first_fold + index + 1);
    struct lesson lesson = {run->training->config,
                            run->model,
                            &run->examples,
                            {0},
                            (double)run->examples.failures.len / fmax(run->census.node_days, 1),
                            hash_pair(run->training->seed, index),
                            &run->progress,
                            run->training->gradient,
                            index,
                            run->training->bookmarks ? run->until : 0};
    /* A day either side is left out too: its labels, or its windows, reach into the fold. */
    EACH (example, run->examples.list)
        if (!example->unknown && (example->time < since - DAY || example->time >= until + DAY))
            PUSH(lesson.chosen, (uint32_t)(example - run->examples.list.at));
    if (!lesson.chosen.len)
        error_set(&run->errors[index], "the history is too short: it needs a week or more");
    else
        member_train(&run->model->members.at[index], &lesson, &run->curves[index], &run->errors[index]);
    free(lesson.chosen.at);
}

static bool train_members(struct run *run, struct error *err)
{
    const struct config *config = run->training->config;
    size_t members = FOLDS - run->first_fold;
    struct decoder_shape shape = symbols_shape(&run->model->symbols, config);
    /* A model that could be trained but not loaded would be a waste of hours. */
    size_t megabytes = shelf_megabytes(members * decoder_size(&shape) * sizeof(float));
    if (megabytes > config->max_memory_mb)
        return FAIL(err, "this model would need %zu MB to load, which passes MaxMemoryMB=%u", megabytes,
                    config->max_memory_mb);
    EXTEND(run->model->members, members);
    progress_start(&run->progress, "Training", members * config->steps);
    bookmarks_catch_stop(run->training->bookmarks);
    parallel_for(members, run->training->gradient ? 1 : config->threads, train_member, run);
    bookmarks_catch_stop(false);
    for (size_t i = 0; i < members; i++)
        if (run->errors[i].text[0])
            return FAIL(err, "%s", run->errors[i].text);
    run->opinions = NEW(struct opinion, run->examples.list.len);
    for (size_t i = 0; i < members; i++)
        consult((struct consultation){run->model, i, 1, &run->examples,
                                      examples_from(&run->examples, fold_start(run, run->first_fold + i)),
                                      examples_from(&run->examples, fold_start(run, run->first_fold + i + 1)),
                                      run->opinions},
                config->threads);
    return true;
}

static void calibrate(const struct run *run)
{
    const struct examples *examples = &run->examples;
    for (size_t h = 0; h < HORIZONS; h++) {
        AUTO(free) scored_list cases = {0};
        for (size_t i = examples_from(examples, fold_start(run, run->first_fold)); i < examples->list.len; i++) {
            usec lead = examples_lead(examples, &examples->list.at[i]);
            if (!examples->list.at[i].unknown && (h == WITHIN_A_DAY || lead <= horizons[h + 1]))
                PUSH(cases,
                     (struct scored){h == WITHIN_A_DAY ? opinion_score(&run->opinions[i]) : run->opinions[i].decoder[h],
                                     lead <= horizons[h]});
        }
        calibration_fit(&run->model->calibrations[h], &cases);
    }
}

/* What scores come to from `cut` on, at the threshold that was best before it. */
static struct results try_forward(struct trial trial, usec cut)
{
    float threshold = trial_best_threshold(&(struct trial){trial.examples, trial.scores, trial.since, cut});
    trial.since = cut;
    return trial_run(&trial, threshold, NULL);
}

/* The decoders' mean cross-entropy for failure within a day, on what each did not learn from. */
static double held_out_loss(const struct run *run)
{
    const struct examples *examples = &run->examples;
    double sum = 0, count = 0;
    for (size_t i = examples_from(examples, fold_start(run, run->first_fold)); i < examples->list.len; i++) {
        double logit = run->opinions[i].decoder[WITHIN_A_DAY];
        if (examples->list.at[i].unknown)
            continue;
        sum -= log(sigmoid(examples->list.at[i].failure == NONE ? -logit : logit));
        count++;
    }
    return ratio(sum, count);
}

static void judge(const struct run *run, struct baselines *baselines)
{
    size_t count = run->examples.list.len;
    AUTO(free) float *history = history_scores(&run->examples);
    AUTO(free) float *scores = NEW(float, count);
    struct trial trial = {&run->examples, history, fold_start(run, run->first_fold), fold_start(run, FOLDS)};
    usec cut = run->training->single ? run->census.times[CENSUS_PARTS - 1] : fold_start(run, FOLDS - 1);
    struct results by_history = try_forward(trial, cut);
    baselines->history = trial_best_threshold(&trial);
    trial.scores = scores;
    for (size_t i = 0; i < count; i++)
        scores[i] = run->opinions[i].trees;
    baselines->trees = trial_best_threshold(&trial);
    for (size_t i = 0; i < count; i++)
        scores[i] = run->opinions[i].decoder[WITHIN_A_DAY];
    baselines->decoders = trial_best_threshold(&trial);
    for (size_t i = 0; i < count; i++)
        scores[i] = opinion_score(&run->opinions[i]);
    struct model *model = run->model;
    model->threshold = trial_best_threshold(&trial);

    struct results held_out = try_forward(trial, cut), all = trial_run(&trial, model->threshold, NULL);
    const struct learning_curve *curve = &run->curves[model->members.len - 1];
    model->report = json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "since", json_time(fold_start(run, 0)),
        "held_out_since", json_time(cut), "until", json_time(fold_start(run, FOLDS)), "node_days",
        json_rounded(run->census.node_days), "tokens", json_count(model->vocabulary->tokens.len), "events",
        json_count(count), "failures", json_count(run->examples.failures.len), "first_loss", json_rounded(curve->first),
        "last_loss", json_rounded(curve->last), "threshold",
        json_rounded(calibration_apply(&model->calibrations[WITHIN_A_DAY], model->threshold)), "alarms_per_day",
        json_rounded(ratio((double)(all.right + all.wrong + all.unknown), in_units(trial.until - trial.since, DAY))),
        "unseen_share", json_rounded(run->census.unseen_share));
    json_object_set_new(model->report, "held_out_loss", json_rounded(held_out_loss(run)));
    gate_judge(&held_out, &by_history, run->training->config->min_precision, model->report);
}

static bool gather(struct run *run, struct store *store, struct error *err)
{
    const struct training *training = run->training;
    struct model *model = run->model;
    struct stream_settings settings = {training->rules, NULL, training->config->fold_window, training->config->context};
    struct extent extent;
    if (!store_extent(store, training->until, &extent, err) ||
        !census_take(store, &settings, &extent, &run->census, err))
        return false;
    settings.vocabulary = model->vocabulary = run->census.vocabulary;
    model->fold_window = settings.fold_window;
    run->until = extent.last + 1;
    if (!examples_collect(&run->examples, store, &settings, extent.first, extent.first, extent.last + 1, err))
        return false;
    if (run->examples.failures.len < LEAST_FAILURES)
        return FAIL(err,
                    "the logs from %s to %s cover %zu node failures, and training needs %d; import a longer history, "
                    "and Slurm's node events with --events or --from-slurm",
                    time_text(extent.first).text, time_text(extent.last).text, run->examples.failures.len,
                    LEAST_FAILURES);
    AUTO(free) uint64_t *counts = NEW(uint64_t, model->vocabulary->tokens.len);
    EACH (event, run->examples.events)
        counts[event->token]++;
    symbols_choose(&model->symbols, model->vocabulary, counts);
    return true;
}

struct model *train_nodes(struct store *store, const struct training *training, struct baselines *baselines,
                          struct error *err)
{
    AUTO(model) struct model *model = NEW(struct model, 1);
    struct run run = {training, .model = model, .first_fold = training->single ? FOLDS - 1 : 0};
    bool ok = gather(&run, store, err) && train_members(&run, err);
    if (ok) {
        calibrate(&run);
        judge(&run, baselines);
        precedents_collect(model, &run.examples, store_nodes(store));
    }
    if (ok && training->bookmarks)
        bookmarks_remove(training->config);
    examples_clear(&run.examples);
    free(run.opinions);
    return ok ? TAKE(model) : NULL;
}
