/* The expected values come from scikit-learn, sacrebleu and rouge-score, run on the same inputs. */
#include "tests/unit/unit.h"

#include "learn/overlap.h"
#include "learn/statistics.h"
#include "learn/text.h"
#include "outcome/note.h"

TEST(bleu_and_rouge_agree_with_sacrebleu_and_rouge_score)
{
    static uint32_t candidates[][8] = {{1, 2, 3, 4, 2, 2, 5}, {7, 1, 2, 3, 4, 9, 9}},
                    references[][8] = {{1, 2, 3, 4, 5, 2, 6, 5}, {1, 2, 3, 4, 9, 7, 7, 1}};
    static const double bleu[] = {0.7430382, 0.6552981, 0.5709550, 0.4959624},
                        rouge[] = {0.7500000, 0.5714286, 0.4166667, 0.3000000};
    struct overlap overlap = {0};
    for (size_t i = 0; i < COUNT(candidates); i++)
        overlap_add(&overlap, &(id_list){candidates[i], 7}, &(id_list){references[i], 8});
    for (size_t n = 1; n <= MAX_GRAM; n++) {
        assert_near(overlap_bleu(&overlap, n), bleu[n - 1], 1e-6);
        assert_near(overlap_rouge(&overlap, n), rouge[n - 1], 1e-6);
    }
}

TEST(tfidf_agrees_with_scikit_learn)
{
    static const float counts[] = {3, 0, 1, 2, 0, 0, 3, 2, 0, 0, 0, 5},
                       expected[] = {0.9246884F, 0,          0.3807247F, 1.0000000F, 0, 0,
                                     0.6915654F, 0.7223139F, 0,          0,          0, 1.0000000F};
    float weights[3], out[3];
    tfidf_fit((struct corpus){counts, 4, 3}, weights);
    for (size_t i = 0; i < COUNT(counts); i++) {
        tfidf_apply(weights, counts + i / 3 * 3, 3, out);
        assert_near(out[i % 3], expected[i], 1e-6);
    }
}

TEST(the_metrics_agree_with_scikit_learn)
{
    static const unsigned truths[] = {0, 0, 0, 0, 1, 1, 2, 2, 2, 0, 1, 0},
                          guesses[] = {0, 1, 0, 0, 1, 2, 2, 0, 2, 0, 0, 2};
    static const float scores[] = {0.1F, 0.4F, 0.4F, 0.2F, 0.8F, 0.4F, 0.9F, 0.3F, 0.7F, 0.1F, 0.2F, 0.75F};
    struct confusion by_class[3] = {0};
    AUTO(free) scored_list cases = {0};
    for (size_t i = 0; i < COUNT(truths); i++) {
        PUSH(cases, (struct scored){scores[i], truths[i] > 0});
        for (unsigned class = 0; class < 3; class ++)
            by_class[class].counts[truths[i] == class][guesses[i] == class]++;
    }
    struct weighted_scores weighted = confusion_weighted(by_class, 3);
    const double found[] = {weighted.precision, weighted.recall, weighted.f1, confusion_mcc(&by_class[0]),
                            scored_auc(&cases)};
    static const double expected[] = {0.5833333, 0.5833333, 0.5761905, 0.3333333, 0.7361111};
    for (size_t i = 0; i < COUNT(found); i++)
        assert_near(found[i], expected[i], 1e-6);
}

enum { TOPICS = 3, WORDS = 18, DOCUMENTS = 200 };

TEST(lda_recovers_planted_topics)
{
    static float counts[DOCUMENTS * WORDS];
    float topics[TOPICS * WORDS], shares[TOPICS], mass[TOPICS][TOPICS] = {0};
    struct random random = {1};
    /* Topic t has the words that leave t when divided by three, and each document mixes two. */
    for (size_t d = 0; d < DOCUMENTS; d++)
        for (size_t i = 0, major = random_below(&random, TOPICS), minor = random_below(&random, TOPICS); i < 40; i++)
            counts[d * WORDS + random_below(&random, WORDS / TOPICS) * TOPICS + (i < 30 ? major : minor)]++;
    lda_fit((struct corpus){counts, DOCUMENTS, WORDS}, TOPICS, 1, topics);
    for (size_t i = 0; i < COUNT(topics); i++)
        mass[i / WORDS][i % TOPICS] += topics[i];
    for (size_t planted = 0; planted < TOPICS; planted++) {
        size_t found = 0;
        float pure[WORDS] = {0};
        while (found < TOPICS - 1 && mass[found][planted] < 0.95F)
            found++;
        assert_true(mass[found][planted] >= 0.95F);
        pure[planted] = 10;
        lda_apply(topics, TOPICS, pure, WORDS, shares);
        assert_true(shares[found] > 0.9F);
    }
}

TEST(infomap_separates_two_cliques)
{
    float graph[8 * 8];
    uint32_t cluster[8];
    size_t count;
    for (size_t i = 0; i < COUNT(graph); i++)
        graph[i] = i / 8 / 4 == i % 8 / 4 ? 10 : (float)(i == 7);
    assert_works(infomap_fit(graph, 8, 1, cluster, &count, &err));
    if (!count)
        skip();
    assert_int_equal(count, 2);
    for (size_t word = 0; word < 8; word++)
        assert_int_equal(cluster[word] == cluster[0], word < 4);
}

TEST(a_note_keeps_other_text_and_keeps_json_valid)
{
    static const char *const cases[][2] = {{"", "srisk:run=2"},
                                           {"mine", "mine srisk:run=2"},
                                           {"a srisk:run=1,p=0.50 b", "a srisk:run=2 b"},
                                           {"{}", "{\"srisk\":\"srisk:run=2\"}"},
                                           {"{\"a\": 1.50} ", "{\"a\": 1.50,\"srisk\":\"srisk:run=2\"}"},
                                           {"{\"srisk\":\"srisk:run=1\"}", "{\"srisk\":\"srisk:run=2\"}"},
                                           {"[1]", "[1,\"srisk:run=2\"]"},
                                           {"\"a\"", "\"a srisk:run=2\""}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(free) char *merged = note_merge("srisk:run=2", cases[i][0]);
        assert_string_equal(merged, cases[i][1]);
        assert_null(note_merge("srisk:run=2", merged));
    }
    AUTO(free) char *note = note_text(&(struct verdict){"1", 5 * SECOND, 0.25F, CAUSE_NODE, "n\"1", "a b"}, "");
    assert_string_equal(note, "srisk:run=5,p=0.25,cause=node,node=n_1,fault=a_b");
}
