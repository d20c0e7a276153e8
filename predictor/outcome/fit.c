#include "outcome/fit.h"

#include "base/parallel.h"
#include "learn/boost.h"

enum { LEAST_JOBS = 100, LEAST_OF_A_KIND = 10, MOST_TRIAL_ROWS = 40000, MOST_ROWS = 300000, FEATURES_KEPT = 48 };
#define TRIAL_SHARE 0.85

enum method { BOOSTED, FOREST, METHODS };
static const char *const method_names[METHODS] = {"boosted trees", "random forest"};

void cases_clear(case_list *cases)
{
    EACH (one, *cases)
        free(one->sketch.shapes.at);
    free(cases->at);
}

static enum phase phase_of(const struct case_history *one)
{
    return one->sketch.features[FEATURE_AGE] > 0 ? WHILE_RUNNING : AT_START;
}

usec cases_quantile(const case_list *cases, usec until, double share)
{
    AUTO(free) ARRAY(usec) starts = {0};
    EACH (one, *cases)
        if (phase_of(one) == AT_START && one->end < until)
            PUSH(starts, one->start);
    return starts.len ? starts.at[(size_t)(share * (double)(starts.len - 1))] : 0;
}

bool *cases_after(const case_list *cases, usec split)
{
    AUTO(map) struct map earlier = {0};
    bool *after = NEW(bool, cases->len);
    EACH (one, *cases)
        if (one->start < split)
            map_put(&earlier, one->family, 0);
    for (size_t i = 0; i < cases->len; i++)
        after[i] = cases->at[i].start >= split && map_get(&earlier, cases->at[i].family) == NONE;
    return after;
}

/* 1 for yes, 0 for no, and -1 if the question does not arise. */
static int answer(enum question question, enum job_state state)
{
    switch (question) {
    case ASK_PROBLEM:
        return is_problem(state);
    case ASK_TIMEOUT:
        return is_problem(state) ? -1 : state == JOB_STATE_TIMEOUT;
    case ASK_NODE_FAIL:
        return is_problem(state) ? state == JOB_STATE_NODE_FAIL : -1;
    default:
        return state == JOB_STATE_FAILED ? 0 : state == JOB_STATE_OUT_OF_MEMORY ? 1 : -1;
    }
}

struct shape_evidence {
    uint32_t shape;
    double cases[OUTCOMES], evidence;
};

static int strongest_first(const void *left, const void *right)
{
    const struct shape_evidence *a = left, *b = right;
    return a->evidence != b->evidence ? ORDER(b->evidence, a->evidence) : ORDER(a->shape, b->shape);
}

/* The shapes whose presence changes the mix of outcomes most, by a G test. */
static void choose_shapes(const case_list *cases, usec until, id_list *chosen)
{
    AUTO(map) struct map numbers = {0};
    AUTO(free) ARRAY(struct shape_evidence) shapes = {0};
    double totals[OUTCOMES] = {0}, total = 0;
    EACH (one, *cases) {
        if (one->end >= until || phase_of(one) == AT_START)
            continue;
        totals[one->state]++;
        total++;
        EACH (tally, one->sketch.shapes) {
            uint32_t number = map_number(&numbers, tally->shape);
            if (number == shapes.len)
                PUSH(shapes, (struct shape_evidence){tally->shape});
            shapes.at[number].cases[one->state]++;
        }
    }
    EACH (shape, shapes) {
        double seen = 0;
        for (size_t state = 0; state < OUTCOMES; state++)
            seen += shape->cases[state];
        for (size_t state = 0; state < OUTCOMES && seen >= LEAST_OF_A_KIND; state++)
            shape->evidence += shape->cases[state] > 0
                                   ? 2 * shape->cases[state] * log(shape->cases[state] * total / (seen * totals[state]))
                                   : 0;
    }
    SORT(shapes, strongest_first);
    for (size_t i = 0; i < MIN(shapes.len, MAX_JOB_SHAPES) && shapes.at[i].evidence > 20; i++)
        PUSH(*chosen, shapes.at[i].shape);
}

/* What a method came to on the held-out cases. */
struct trial_of_method {
    double auc;
    struct scaling scaling;
    id_list features; /* those that served it best */
};

struct fitting {
    const case_list *cases;
    usec split, until;
    const bool *held_out;
    uint64_t seed;
    struct forecaster *forecaster;
    struct trial_of_method contest[METHODS];
    enum method winner;
    struct error errors[PHASES * QUESTIONS];
};

struct errand {
    const struct fitting *fitting;
    enum phase phase;
    enum question question;
    enum method method;
    struct error *err;
};

static bool applies(const struct errand *errand, const struct case_history *one, usec until)
{
    return one->end < until && answer(errand->question, one->state) >= 0;
}

static size_t row_length(const struct errand *errand)
{
    return JOB_FEATURES + errand->fitting->forecaster->shapes.len;
}

/* On some features of the latest `most` cases that had ended by `until`. With too few of either answer, the trees give
 * just their share. `gains`, which may be NULL, is in the order of `features`. */
static bool grow(const struct errand *errand, const id_list *features, usec until, size_t most, struct trees *trees,
                 double *gains)
{
    const struct fitting *fitting = errand->fitting;
    AUTO(table) struct table table = {features->len};
    size_t answers[2] = {0};
    for (size_t i = fitting->cases->len; i-- && table.labels.len < most;) {
        const struct case_history *one = &fitting->cases->at[i];
        float row[MAX_JOB_ROW], chosen[MAX_JOB_ROW];
        /* What goes wrong at a start is much like what goes wrong later, and there may be few of the later. */
        if (!applies(errand, one, until) || phase_of(one) > errand->phase)
            continue;
        forecaster_row(fitting->forecaster, &one->sketch, row);
        for (size_t f = 0; f < features->len; f++)
            chosen[f] = row[features->at[f]];
        table_add(&table, chosen, answer(errand->question, one->state) > 0, 1);
        answers[answer(errand->question, one->state) > 0]++;
    }
    struct growing growing = errand->method == FOREST          ? (struct growing){2, 1, 12, 40, 1, 0.6, 0.15, 2, 1}
                             : errand->question == ASK_PROBLEM ? (struct growing){2, 150, 6, 0, 0.06, 0.8, 0.25, 10, 40}
                                                               : (struct growing){2, 40, 4, 0, 0.15, 0.8, 0.3, 10, 20};
    growing.seed = fitting->seed;
    growing.threads = 1;
    growing.rounds = MIN(answers[0], answers[1]) < LEAST_OF_A_KIND ? 0 : growing.rounds;
    if (!boost(&table, &growing, trees, gains, errand->err))
        return false;
    trees->features = row_length(errand);
    EACH (node, trees->nodes)
        node->feature = features->at[node->feature] & INT32_MAX;
    return true;
}

static int most_gain_first(const void *a, const void *b, void *gains)
{
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    const double *gain = gains;
    return gain[first] != gain[second] ? ORDER(gain[second], gain[first]) : ORDER(first, second);
}

/* Grows trees on all the features of the earlier cases, and tests them on the held-out ones. */
static bool try_method(const struct errand *errand, struct trial_of_method *trial)
{
    const struct fitting *fitting = errand->fitting;
    AUTO(trees) struct trees trees = {0};
    AUTO(free) scored_list scored = {0};
    double gains[MAX_JOB_ROW] = {0};
    bool chief = errand->question == ASK_PROBLEM;
    for (uint32_t feature = 0; feature < (errand->phase == AT_START ? JOB_FEATURES : row_length(errand)); feature++)
        PUSH(trial->features, feature);
    if (!grow(errand, &trial->features, fitting->split, chief ? MOST_TRIAL_ROWS : MOST_TRIAL_ROWS / 4, &trees, gains))
        return false;
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): a row is never empty
    qsort_r(trial->features.at, trial->features.len, sizeof *trial->features.at, most_gain_first, gains);
    trial->features.len = chief ? FEATURES_KEPT : FEATURES_KEPT / 3;
    for (size_t i = 0; trees.roots.len && i < fitting->cases->len; i++) {
        const struct case_history *one = &fitting->cases->at[i];
        float row[MAX_JOB_ROW], margin;
        if (!fitting->held_out[i] || !applies(errand, one, fitting->until) || phase_of(one) != errand->phase)
            continue;
        forecaster_row(fitting->forecaster, &one->sketch, row);
        trees_predict(&trees, row, &margin);
        PUSH(scored, (struct scored){margin, answer(errand->question, one->state) > 0});
    }
    trial->scaling = scaling_fit(&scored);
    trial->auc = scored_auc(&scored);
    return true;
}

static void hold_contest(void *context, size_t method)
{
    struct fitting *fitting = context;
    try_method(&(struct errand){fitting, AT_START, ASK_PROBLEM, (enum method)method, &fitting->errors[method]},
               &fitting->contest[method]);
}

static void fit_answerer(void *context, size_t task)
{
    struct fitting *fitting = context;
    struct errand errand = {fitting, (enum phase)(task % PHASES), (enum question)(task / PHASES), BOOSTED,
                            &fitting->errors[task]};
    struct answerer *answerer = &fitting->forecaster->answerers[errand.phase][errand.question];
    bool contested = errand.phase == AT_START && errand.question == ASK_PROBLEM;
    struct trial_of_method own = {0}, *trial = contested ? &fitting->contest[fitting->winner] : &own;
    errand.method = errand.question == ASK_PROBLEM ? fitting->winner : BOOSTED;
    if (contested || try_method(&errand, trial))
        grow(&errand, &trial->features, fitting->until, contested ? MOST_ROWS : MOST_ROWS / 3, &answerer->trees, NULL);
    answerer->scaling = trial->scaling;
    free(own.features.at);
}

struct forecaster *forecaster_fit(const case_list *cases, usec until, uint64_t seed, unsigned threads,
                                  struct error *err)
{
    size_t jobs[2] = {0};
    usec last = 0;
    EACH (one, *cases)
        if (one->end < until && phase_of(one) == AT_START) {
            jobs[is_problem(one->state)]++;
            last = MAX(last, one->end);
        }
    if (jobs[0] + jobs[1] < LEAST_JOBS || MIN(jobs[0], jobs[1]) < LEAST_OF_A_KIND)
        return FAIL_NULL(
            err,
            "the store has %zu jobs that failed and %zu that did not, and training needs %d in all and %d of each; "
            "import more with --jobs or --from-slurm",
            jobs[1], jobs[0], LEAST_JOBS, LEAST_OF_A_KIND);
    AUTO(forecaster) struct forecaster *forecaster = NEW(struct forecaster, 1);
    usec split = cases_quantile(cases, until, TRIAL_SHARE);
    AUTO(free) bool *held_out = cases_after(cases, split);
    struct fitting fitting = {cases, split, until, held_out, seed, forecaster};
    choose_shapes(cases, split, &forecaster->shapes);
    parallel_for(METHODS, threads, hold_contest, &fitting);
    /* A smaller lead is chance. */
    fitting.winner = fitting.contest[FOREST].auc > fitting.contest[BOOSTED].auc + 0.002 ? FOREST : BOOSTED;
    parallel_for(COUNT(fitting.errors), threads, fit_answerer, &fitting);
    for (size_t method = 0; method < METHODS; method++)
        free(fitting.contest[method].features.at);
    for (size_t i = 0; i < COUNT(fitting.errors); i++)
        if (fitting.errors[i].text[0])
            return FAIL_NULL(err, "%s", fitting.errors[i].text);
    forecaster->report =
        json_pack("{s:o, s:o, s:o, s:o, s:o, s:s, s:o, s:o}", "jobs", json_count(jobs[0] + jobs[1]), "problems",
                  json_count(jobs[1]), "held_out_since", json_time(split), "until", json_time(last), "log_shapes",
                  json_count(forecaster->shapes.len), "method", method_names[fitting.winner], "auc",
                  json_rounded(fitting.contest[fitting.winner].auc), "other_auc",
                  json_rounded(fitting.contest[!fitting.winner].auc));
    return TAKE(forecaster);
}
