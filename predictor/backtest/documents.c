#include "backtest/documents.h"

#include "learn/text.h"
#include "pipeline/tracker.h"

#include <ctype.h>

/* The paper had 1,775 jobs. */
enum { MOST_DOCUMENTS = 3000, MOST_ENTRIES = 5000, MOST_WORDS = 300, MOST_TAGS = 50, TOPICS = 15 };

struct entry {
    usec time;
    uint32_t shape, numbers;
    double sum, squares; /* of its numbers */
};

struct gathering {
    struct documents *documents;
    size_t stride, jobs;
};

static void open_document(void *context, struct run *run, usec now)
{
    struct gathering *gathering = context;
    if (run->job.end && run->job.state <= JOB_STATE_CANCELLED && gathering->jobs++ % gathering->stride == 0) {
        PUSH(gathering->documents->list, (struct document){run->job.state, run->job.start, run->job.end});
        run->tag = gathering->documents->list.len;
    }
}

static void add_entry(void *context, struct run *run, const struct line *line)
{
    struct documents *documents = ((struct gathering *)context)->documents;
    struct shape shape;
    if (!run->tag || documents->list.at[run->tag - 1].entries.len == MOST_ENTRIES)
        return;
    shape_of(line->tag, line->message, &shape);
    struct entry entry = {line->time, names_add(&documents->shapes, (struct span){shape.text, shape.len})};
    for (size_t i = 0; i < shape.fields; i++) {
        float number;
        if (field_number(shape.field[i], &number))
            entry = (struct entry){entry.time, entry.shape, entry.numbers + 1, entry.sum + number,
                                   entry.squares + (double)number * number};
    }
    PUSH(documents->list.at[run->tag - 1].entries, entry);
}

/* Runs of two or more letters, in lower case, as ids in `words`. */
static void split_words(struct span text, struct names *words, id_list *ids)
{
    AUTO(free) buffer word = {0};
    for (size_t i = 0; i <= text.len; i++) {
        if (i < text.len && is_letter(text.at[i])) {
            buffer_add(&word, &(char){(char)tolower((unsigned char)text.at[i])}, 1);
            continue;
        }
        if (word.len > 1)
            PUSH(*ids, names_add(words, buffer_span(&word)));
        word.len = 0;
    }
}

static int by_count(const void *a, const void *b, void *counts)
{
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b, *of = counts;
    return of[first] != of[second] ? ORDER(of[second], of[first]) : ORDER(first, second);
}

static void keep_commonest(const struct names *all, id_list *counts, size_t most, struct names *kept)
{
    AUTO(free) uint32_t *order = NEW(uint32_t, counts->len);
    for (uint32_t i = 0; i < counts->len; i++)
        order[i] = i;
    qsort_r(order, counts->len, sizeof *order, by_count, counts->at);
    for (size_t i = 0; i < MIN(counts->len, most); i++)
        names_add(kept, all->list.at[order[i]]);
}

static void index_words(struct documents *documents)
{
    AUTO(names) struct names words = {0};
    AUTO(names) struct names tags = {0};
    AUTO(free) id_list word_counts = {0}, tag_counts = {0};
    EXTEND(documents->shape_words, documents->shapes.list.len);
    EACH (list, documents->shape_words) {
        struct span text = documents->shapes.list.at[list - documents->shape_words.at];
        PUSH(documents->shape_tags, names_add(&tags, span_cut(&text, ' ')));
        split_words(text, &words, list);
    }
    EXTEND(word_counts, words.list.len);
    EXTEND(tag_counts, tags.list.len);
    EACH (document, documents->list)
        EACH (entry, document->entries) {
            tag_counts.at[documents->shape_tags.at[entry->shape]]++;
            EACH (word, documents->shape_words.at[entry->shape])
                word_counts.at[*word]++;
        }
    keep_commonest(&words, &word_counts, MOST_WORDS, &documents->words);
    keep_commonest(&tags, &tag_counts, MOST_TAGS, &documents->tags);
    EACH (tag, documents->shape_tags)
        *tag = names_find(&documents->tags, tags.list.at[*tag]);
    EACH (list, documents->shape_words)
        FILTER(word, *list, (*word = names_find(&documents->words, words.list.at[*word])) != NONE);
}

bool documents_collect(struct documents *documents, struct store *store, const struct training *training,
                       struct error *err)
{
    struct extent jobs, outages;
    if (!store_history_extents(store, &jobs, &outages, err))
        return false;
    struct gathering gathering = {documents, jobs.count / MOST_DOCUMENTS + 1};
    AUTO(pipeline) struct pipeline *pipeline = pipeline_new(training->rules, NULL);
    AUTO(tracker) struct tracker *tracker =
        tracker_new(pipeline, store_nodes(store),
                    (struct tracker_hooks){.probe = open_document, .match = add_entry, .context = &gathering});
    if (!tracker_replay(tracker, store, 0, FOREVER, err))
        return false;
    FILTER(document, documents->list, document->entries.len);
    index_words(documents);
    return true;
}

void documents_clear(struct documents *documents)
{
    EACH (document, documents->list)
        free(document->entries.at);
    EACH (list, documents->shape_words)
        free(list->at);
    free(documents->list.at);
    free(documents->shape_words.at);
    free(documents->shape_tags.at);
    names_clear(&documents->shapes);
    names_clear(&documents->words);
    names_clear(&documents->tags);
}

bool document_outlasts(const struct document *document, struct cut cut)
{
    return cut.time ? document->end > document->start + cut.time
                    : !cut.lines || (document->entries.len >= cut.lines &&
                                     document->entries.at[cut.lines - 1].time < document->end);
}

static size_t entries_within(const struct document *document, struct cut cut)
{
    size_t count = cut.lines ? MIN(cut.lines, document->entries.len) : document->entries.len;
    while (cut.time && count && document->entries.at[count - 1].time > document->start + cut.time)
        count--;
    return count;
}

static const char *const moment_names[2][3] = {{"(mean gap)", "(deviation of gaps)", "(time from first to last line)"},
                                               {"(mean of numbers)", "(deviation of numbers)", "(count of numbers)"}};

static void set_moments(float *out, double count, double sum, double squares, double third)
{
    out[0] = (float)ratio(sum, count);
    out[1] = (float)sqrt(fmax(ratio(squares, count) - pow(ratio(sum, count), 2), 0));
    out[2] = (float)third;
}

static void describe_one(const struct documents *documents, size_t d, size_t count, struct features *features,
                         float *words)
{
    const struct entry *entries = documents->list.at[d].entries.at;
    double gaps = 0, gap_squares = 0, numbers = 0, sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double gap = i ? in_units(entries[i].time - entries[i - 1].time, SECOND) : 0;
        uint32_t tag = documents->shape_tags.at[entries[i].shape];
        gaps += gap;
        gap_squares += gap * gap;
        numbers += entries[i].numbers;
        sum += entries[i].sum;
        squares += entries[i].squares;
        if (tag != NONE)
            features->values[TAGS][d * features->widths[TAGS] + tag] += 1 / (float)count;
        EACH (word, documents->shape_words.at[entries[i].shape])
            words[*word]++;
    }
    set_moments(features->values[TEMPORAL] + 3 * d, (double)count - 1, gaps, gap_squares, gaps);
    set_moments(features->values[NUMERICAL] + 3 * d, numbers, sum, squares, numbers);
}

/* Words are joined as often as they share a line. */
static bool add_clusters(const struct documents *documents, struct cut cut, const bool *training, struct corpus corpus,
                         uint64_t seed, struct features *features, struct error *err)
{
    size_t words = corpus.words, *width = &features->widths[INFOMAP];
    AUTO(free) float *lines = NEW(float, documents->shapes.list.len), *graph = NEW(float, words *words);
    AUTO(free) uint32_t *cluster = NEW(uint32_t, words);
    for (size_t d = 0; d < corpus.documents; d++)
        for (size_t i = training[d] ? entries_within(&documents->list.at[d], cut) : 0; i--;)
            lines[documents->list.at[d].entries.at[i].shape]++;
    EACH (list, documents->shape_words)
        EACH (a, *list)
            EACH (b, *list)
                graph[*a * words + *b] += lines[list - documents->shape_words.at];
    if (!infomap_fit(graph, words, seed, cluster, width, err))
        return false;
    features->values[INFOMAP] = NEW(float, corpus.documents **width);
    for (size_t d = 0; *width && d < corpus.documents; d++) {
        float total = 0;
        for (size_t word = 0; word < words; word++)
            total += corpus.counts[d * words + word];
        for (size_t word = 0; total > 0 && word < words; word++)
            features->values[INFOMAP][d * *width + cluster[word]] += corpus.counts[d * words + word] / total;
    }
    return true;
}

bool documents_describe(const struct documents *documents, struct cut cut, const bool *training, unsigned groups,
                        uint64_t seed, struct features *features, struct error *err)
{
    size_t count = documents->list.len, words = documents->words.list.len;
    *features = (struct features){.widths = {3, 3, 0, groups >> LDA & 1 ? TOPICS : 0, documents->tags.list.len, words}};
    for (enum feature_group group = 0; group < FEATURE_GROUPS; group++)
        features->values[group] = group == INFOMAP ? NULL : NEW(float, count * features->widths[group]);
    AUTO(free) float *counts = NEW(float, count *words), *known = NEW(float, count *words);
    AUTO(free) float *weights = NEW(float, words), *topics = NEW(float, TOPICS *words);
    struct corpus fitted = {known, 0, words};
    for (size_t d = 0; d < count; d++) {
        describe_one(documents, d, entries_within(&documents->list.at[d], cut), features, counts + d * words);
        if (training[d])
            memcpy(known + fitted.documents++ * words, counts + d * words, words * sizeof *known);
    }
    tfidf_fit(fitted, weights);
    if (features->widths[LDA])
        lda_fit(fitted, TOPICS, seed, topics);
    for (size_t d = 0; d < count; d++) {
        tfidf_apply(weights, counts + d * words, words, features->values[TF_IDF] + d * words);
        if (features->widths[LDA])
            lda_apply(topics, TOPICS, counts + d * words, words, features->values[LDA] + d * TOPICS);
    }
    return !(groups >> INFOMAP & 1) ||
           add_clusters(documents, cut, training, (struct corpus){counts, count, words}, seed, features, err);
}

void features_clear(struct features *features)
{
    for (enum feature_group group = 0; group < FEATURE_GROUPS; group++)
        free(features->values[group]);
}

const char *documents_feature_name(const struct documents *documents, enum feature_group group, size_t column)
{
    return group == TF_IDF ? names_text(&documents->words, (uint32_t)column) : moment_names[group][column];
}
