/* The job paper's protocol: random forests on log features alone, over random splits. */
#include "backtest/backtest.h"

#include "backtest/documents.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/random.h"
#include "learn/boost.h"
#include "outcome/habits.h"

#define BIT(group) (1U << (group))
#define PLAIN (BIT(TEMPORAL) | BIT(NUMERICAL))
#define TRAINING_SHARE 0.75

static const struct {
    const char *name;
    unsigned groups;
} sets[] = {{"temporal", BIT(TEMPORAL)},
            {"numerical", BIT(NUMERICAL)},
            {"temporal+numerical", PLAIN},
            {"infomap", BIT(INFOMAP)},
            {"lda", BIT(LDA)},
            {"tags", BIT(TAGS)},
            {"tf-idf", BIT(TF_IDF)},
            {"infomap+temporal+numerical", BIT(INFOMAP) | PLAIN},
            {"lda+temporal+numerical", BIT(LDA) | PLAIN},
            {"tags+temporal+numerical", BIT(TAGS) | PLAIN},
            {"tf-idf+temporal+numerical", BIT(TF_IDF) | PLAIN}};
/* The last set was the paper's best, and serves for importance, cancelled jobs and early prediction. */
enum { SETS = COUNT(sets), BEST_SET = SETS - 1, LEAST_DOCUMENTS = 40, IMPORTANT = 10, MOST_COLUMNS = 1024 };

enum task { MULTICLASS, OKAY_OR_PROBLEM, ONE_AGAINST_REST, TASKS };
static const char *const task_names[TASKS] = {"multiclass", "okay against problem", "one against the rest"};
static const size_t early_steps[] = {1, 2, 3, 5, 10, 15, 20, 30};
enum { EARLY_STEPS = COUNT(early_steps) };

/* Sums over the trials. */
struct score {
    double precision, recall, f1, trials;
};

struct study {
    const struct training *training;
    struct documents documents;
    bool *trained, *tested;
    struct features features;
    struct score scores[SETS][TASKS], early[2][EARLY_STEPS][2];
    double gains[2][MOST_COLUMNS], cancelled[OUTCOMES];
    struct error errors[SETS];
    struct progress progress;
};

/* One forest's job. The label of `state` is its number, or with a `state` given, whether it is that. */
struct lesson {
    const struct study *study;
    const struct features *features;
    const bool *eligible; /* or NULL for all */
    unsigned groups;
    enum task task;
    enum job_state state;
    double *gains, *cancelled;
};

static unsigned label_of(const struct lesson *lesson, enum job_state state)
{
    return lesson->task == MULTICLASS        ? state
           : lesson->task == OKAY_OR_PROBLEM ? is_problem(state)
                                             : state == lesson->state;
}

static size_t make_row(const struct lesson *lesson, size_t document, float *row)
{
    size_t width = 0;
    for (enum feature_group group = 0; group < FEATURE_GROUPS; group++)
        for (size_t i = 0, count = lesson->features->widths[group]; lesson->groups & BIT(group) && i < count; i++) {
            float value = lesson->features->values[group][document * count + i];
            row[width++] = value == 0 ? NAN : value; /* which takes no room */
        }
    return width;
}

static unsigned classify(const struct trees *trees, const float *row)
{
    float margins[OUTCOMES];
    unsigned best = 0;
    trees_predict(trees, row, margins);
    for (unsigned class = 1; class < trees->outputs; class ++)
        best = margins[class] > margins[best] ? class : best;
    return trees->outputs == 1 ? margins[0] > 0 : best;
}

/* Adds to by_class[label] that label against the others. */
static bool learn_and_test(const struct lesson *lesson, struct confusion *by_class, struct error *err)
{
    const struct study *study = lesson->study;
    float row[MOST_COLUMNS];
    AUTO(table) struct table table = {make_row(lesson, 0, row)};
    AUTO(trees) struct trees trees = {0};
    for (size_t d = 0; d < study->documents.list.len; d++)
        if (study->trained[d] && (!lesson->eligible || lesson->eligible[d]) && make_row(lesson, d, row))
            table_add(&table, row, label_of(lesson, study->documents.list.at[d].state), 1);
    double tried = fmin(1.5 / sqrt((double)MAX(table.features, 1)), 1);
    struct growing forest = {
        lesson->task == MULTICLASS ? OUTCOMES : 2, 1, 8, 30, 1, 0.63, tried, 0.5, 0.1, study->training->seed, 1};
    if (!table.labels.len || !boost(&table, &forest, &trees, lesson->gains, err))
        return !table.labels.len;
    for (size_t d = 0; d < study->documents.list.len; d++) {
        enum job_state state = study->documents.list.at[d].state;
        make_row(lesson, d, row);
        unsigned guess = classify(&trees, row);
        if (state == JOB_STATE_CANCELLED && lesson->cancelled)
            lesson->cancelled[guess]++;
        for (unsigned class = 0;
             study->tested[d] && (!lesson->eligible || lesson->eligible[d]) && class < forest.classes; class ++)
            by_class[class].counts[label_of(lesson, state) == class][guess == class]++;
    }
    return true;
}

static bool run_task(struct lesson lesson, struct score *score, struct error *err)
{
    struct confusion by_class[OUTCOMES] = {0};
    for (lesson.state = 0; lesson.task == ONE_AGAINST_REST && lesson.state < OUTCOMES; lesson.state++) {
        struct confusion two[2] = {0};
        if (!learn_and_test(&lesson, two, err))
            return false;
        by_class[lesson.state] = two[1];
    }
    if (lesson.task != ONE_AGAINST_REST && !learn_and_test(&lesson, by_class, err))
        return false;
    struct weighted_scores weighted = confusion_weighted(by_class, OUTCOMES);
    if (weighted.cases > 0)
        *score = (struct score){score->precision + weighted.precision, score->recall + weighted.recall,
                                score->f1 + weighted.f1, score->trials + 1};
    return true;
}

static void try_set(void *context, size_t set)
{
    struct study *study = context;
    for (enum task task = 0; task < TASKS && (study->features.widths[INFOMAP] || !(sets[set].groups & BIT(INFOMAP)));
         task++) {
        bool best = set == BEST_SET && task != ONE_AGAINST_REST;
        run_task((struct lesson){study, &study->features, NULL, sets[set].groups, task, 0,
                                 best ? study->gains[task] : NULL,
                                 best && task == MULTICLASS ? study->cancelled : NULL},
                 &study->scores[set][task], &study->errors[set]);
    }
    progress_advance(&study->progress, NAN);
}

static void try_early(void *context, size_t step)
{
    struct study *study = context;
    AUTO(free) bool *running = NEW(bool, study->documents.list.len), *trained = NEW(bool, study->documents.list.len);
    for (size_t by_time = 0; by_time < 2; by_time++) {
        struct cut cut = {by_time ? 0 : early_steps[step], by_time ? (usec)early_steps[step] * MINUTE : 0};
        AUTO(features) struct features features = {0};
        for (size_t d = 0; d < study->documents.list.len; d++)
            trained[d] = (running[d] = document_outlasts(&study->documents.list.at[d], cut)) && study->trained[d];
        documents_describe(&study->documents, cut, trained, sets[BEST_SET].groups, 0, &features, &study->errors[step]);
        for (enum task task = 0; task < ONE_AGAINST_REST; task++)
            run_task((struct lesson){study, &features, running, sets[BEST_SET].groups, task},
                     &study->early[by_time][step][task], &study->errors[step]);
    }
    progress_advance(&study->progress, NAN);
}

static bool run_trial(struct study *study, struct random *random, struct error *err)
{
    for (size_t d = 0; d < study->documents.list.len; d++) {
        bool counted = study->documents.list.at[d].state < OUTCOMES;
        study->trained[d] = counted && random_unit(random) < TRAINING_SHARE;
        study->tested[d] = counted && !study->trained[d];
    }
    bool ok = documents_describe(&study->documents, (struct cut){0}, study->trained, ~0U, random_bits(random),
                                 &study->features, err);
    if (ok) {
        parallel_for(SETS, study->training->config->threads, try_set, study);
        parallel_for(EARLY_STEPS, study->training->config->threads, try_early, study);
    }
    features_clear(&study->features);
    for (size_t i = 0; ok && i < SETS; i++)
        ok = !study->errors[i].text[0] || FAIL(err, "%s", study->errors[i].text);
    return ok;
}

static void add_score(json_t *rows, json_t *row, enum task task, struct score score)
{
    json_object_update_new(row, json_pack("{s:s, s:o, s:o, s:o}", "task", task_names[task], "precision",
                                          json_rounded(score.precision / score.trials), "recall",
                                          json_rounded(score.recall / score.trials), "f1",
                                          json_rounded(score.f1 / score.trials)));
    json_array_append_new(rows, row);
}

static void add_importance(const struct study *study, enum task task, double *gains, json_t *rows)
{
    double total = 0;
    for (size_t column = 0; column < MOST_COLUMNS; column++)
        total += gains[column];
    for (size_t rank = 0; rank < IMPORTANT; rank++) {
        size_t best = 0;
        for (size_t column = 0; column < MOST_COLUMNS; column++)
            best = gains[column] > gains[best] ? column : best;
        const char *name = documents_feature_name(&study->documents,
                                                  best < 3   ? TEMPORAL
                                                  : best < 6 ? NUMERICAL
                                                             : TF_IDF,
                                                  best < 6 ? best % 3 : best - 6);
        if (gains[best] > 0)
            json_array_append_new(rows, json_pack("{s:s, s:o, s:o}", "task", task_names[task], "feature",
                                                  json_words(name), "share", json_rounded(gains[best] / total)));
        gains[best] = 0;
    }
}

static json_t *make_report(struct study *study)
{
    json_t *scores = json_array(), *importance = json_array(), *early = json_array(), *cancelled = json_array();
    for (size_t i = 0; i < (size_t)TASKS * SETS; i++)
        add_score(scores, json_pack("{s:s}", "features", sets[i % SETS].name), (enum task)(i / SETS),
                  study->scores[i % SETS][i / SETS]);
    for (enum task task = 0; task < ONE_AGAINST_REST; task++) {
        add_importance(study, task, study->gains[task], importance);
        for (size_t i = 0; i < 2 * (size_t)EARLY_STEPS; i++)
            add_score(early,
                      json_pack("{s:o, s:s}", "first", json_count(early_steps[i % EARLY_STEPS]), "of",
                                i / EARLY_STEPS ? "minutes" : "messages"),
                      task, study->early[i / EARLY_STEPS][i % EARLY_STEPS][task]);
    }
    double total = 0;
    for (size_t state = 0; state < OUTCOMES; state++)
        total += study->cancelled[state];
    for (size_t state = 0; total > 0 && state < OUTCOMES; state++)
        json_array_append_new(cancelled, json_pack("{s:s, s:o}", "state", job_state_names[state], "share",
                                                   json_rounded(study->cancelled[state] / total)));
    return json_pack("{s:o, s:o, s:s, s:o, s:o, s:o, s:o}", "jobs", json_count(study->documents.list.len), "trials",
                     json_count(study->training->trials), "split", "random, 75% to train and 25% to test", "scores",
                     scores, "importance", importance, "early", early, "cancelled", cancelled);
}

json_t *backtest_jobs_as_paper(struct store *store, const struct training *training, usec split, struct error *err)
{
    AUTO(free) struct study *study = NEW(struct study, 1);
    struct random random = {training->seed};
    study->training = training;
    bool ok =
        (!split || FAIL(err, "the paper's splits are random, so --since does not apply")) &&
        documents_collect(&study->documents, store, training, err) &&
        (study->documents.list.len >= LEAST_DOCUMENTS ||
         FAIL(err,
              "%zu jobs have log lines, and the paper's protocol needs %d; import logs, and jobs with their NodeList",
              study->documents.list.len, LEAST_DOCUMENTS));
    AUTO(free) bool *trained = NEW(bool, study->documents.list.len);
    AUTO(free) bool *tested = NEW(bool, study->documents.list.len);
    study->trained = trained;
    study->tested = tested;
    progress_start(&study->progress, "Evaluating", training->trials * (SETS + EARLY_STEPS));
    for (size_t trial = 0; ok && trial < training->trials; trial++)
        ok = run_trial(study, &random, err);
    json_t *report = ok ? make_report(study) : NULL;
    documents_clear(&study->documents);
    return report;
}
