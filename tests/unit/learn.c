#include "tests/unit/unit.h"

#include "learn/boost.h"
#include "learn/calibration.h"
#include "risk/risk.h"

TEST(intervals_match_their_textbook_values)
{
    assert_near(estimate_share(15, 20).low, 0.5313, 1e-4);
    assert_near(estimate_share(15, 20).high, 0.8881, 1e-4);
    assert_near(estimate_rate(10, 2).low, 4.795 / 2, 0.01);
    assert_near(estimate_rate(10, 2).high, 18.39 / 2, 0.01);
}

TEST(calibration_finds_the_true_probabilities)
{
    struct random random = {1};
    struct calibration calibration = {0};
    AUTO(free) scored_list cases = {0};
    while (cases.len < 40000) {
        double score = 3 * random_normal(&random);
        PUSH(cases, (struct scored){(float)score, random_unit(&random) < 0.9 * sigmoid(score / 2)});
    }
    calibration_fit(&calibration, &cases);
    for (int score = -5; score <= 5; score++)
        assert_near(calibration_apply(&calibration, (float)score), 0.9 * sigmoid(score / 2.0), 0.03);
    calibration_clear(&calibration);
}

TEST(trees_learn_an_interaction_with_missing_values_and_explain_it)
{
    struct random random = {1};
    AUTO(table) struct table table = {3};
    AUTO(trees) struct trees grown = {0};
    AUTO(trees) struct trees trees = {0};
    AUTO(free) buffer packed = {0};
    for (int i = 0; i < 2000; i++) {
        float row[] = {(float)random_normal(&random), random_below(&random, 2) ? NAN : 1,
                       (float)random_normal(&random)};
        table_add(&table, row, (row[0] > 0.5) && isnan(row[1]), 1);
    }
    assert_works(boost(&table, &(struct growing){2, 40, 3, 0, 0.3, 1, 1, 1, 1, 1, 1}, &grown, NULL, &err));
    trees_pack(&grown, &packed);
    trees_unpack(&(struct unpacker){buffer_span(&packed)}, &trees);
    const float rows[][3] = {{1, NAN, 0}, {1, 1, 0}, {0, NAN, 0}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        float margin;
        trees_predict(&trees, rows[i], &margin);
        assert_near(sigmoid(margin), i == 0, 0.02);
    }
    float effects[3] = {0};
    trees_explain(&trees, rows[0], 0, 1, effects);
    assert_true(effects[0] > 1 && effects[1] > 1 && fabsf(effects[2]) < effects[1] / 5);
}

TEST(a_forest_gives_the_share_that_it_saw_even_near_certainty)
{
    static const float shares[] = {0.01F, 0.3F, 0.99F};
    AUTO(table) struct table table = {1};
    AUTO(trees) struct trees trees = {0};
    for (size_t kind = 0; kind < COUNT(shares); kind++)
        for (int i = 0; i < 5000; i++)
            table_add(&table, &(float){(float)kind}, (float)i < 5000 * shares[kind], 1);
    assert_works(boost(&table, &(struct growing){2, 1, 3, 20, 1, 0.6, 1, 1, 1, 1, 1}, &trees, NULL, &err));
    for (size_t kind = 0; kind < COUNT(shares); kind++) {
        float margin;
        trees_predict(&trees, &(float){(float)kind}, &margin);
        assert_near(sigmoid(margin), shares[kind], 0.01);
    }
}

TEST(a_risk_fades_as_the_node_outlives_it)
{
    struct risk risk = {0, {0.1F, 0.6F, 0.88F, 0.9F}};
    assert_near(risk_after(&risk, 0).within[WITHIN_30_MINUTES], 0.6, 1e-6);
    assert_near(risk_after(&risk, 2 * HOUR).within[WITHIN_A_DAY], 0.02 / 0.12, 1e-5);
    assert_near(risk_after(&risk, DAY).within[WITHIN_A_DAY], 0, 1e-6);
    assert_in_range(risk_expected_time(&risk) / MINUTE, 20, 60);
}
