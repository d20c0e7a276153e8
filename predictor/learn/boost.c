#include "learn/boost.h"

#include "common/json.h"
#include "learn/statistics.h"

#include <stdio.h>
#include <xgboost/c_api.h>

DEFINE_AUTO(matrix, DMatrixHandle, XGDMatrixFree)
DEFINE_AUTO(booster, BoosterHandle, XGBoosterFree)

void table_add(struct table *table, const float *row, unsigned label, float weight)
{
    EXTEND(table->starts, 1);
    for (uint32_t column = 0; column < table->features; column++)
        if (!isnan(row[column])) {
            PUSH(table->columns, column);
            PUSH(table->values, row[column]);
        }
    PUSH(table->starts, table->values.len);
    PUSH(table->labels, (float)label);
    PUSH(table->weights, weight);
}

void table_clear(struct table *table)
{
    free(table->starts.at);
    free(table->columns.at);
    free(table->values.at);
    free(table->labels.at);
    free(table->weights.at);
}

/* Describes a vector in NumPy's array interface, which is how XGBoost takes them. */
static char *vector_interface(const void *data, size_t len, const char *type)
{
    return string_printf("{\"data\":[%ju,true],\"shape\":[%zu],\"typestr\":\"%s\",\"version\":3}",
                         (uintmax_t)(uintptr_t)data, len, type);
}

static bool make_matrix(const struct table *table, unsigned threads, DMatrixHandle *matrix)
{
    AUTO(free) char *starts = vector_interface(table->starts.at, table->starts.len, "<u8");
    AUTO(free) char *columns = vector_interface(table->columns.at, table->columns.len, "<u4");
    AUTO(free) char *values = vector_interface(table->values.at, table->values.len, "<f4");
    AUTO(free) char *labels = vector_interface(table->labels.at, table->labels.len, "<f4");
    AUTO(free) char *weights = vector_interface(table->weights.at, table->weights.len, "<f4");
    AUTO(free) char *options = string_printf("{\"missing\":NaN,\"nthread\":%u}", threads);
    return XGDMatrixCreateFromCSR(starts, columns, values, table->features, options, matrix) == 0 &&
           XGDMatrixSetInfoFromInterface(*matrix, "label", labels) == 0 &&
           XGDMatrixSetInfoFromInterface(*matrix, "weight", weights) == 0;
}

static bool set_parameters(BoosterHandle booster, const struct growing *g, double prior)
{
    const struct {
        const char *name;
        double value;
    } numbers[] = {{"verbosity", 0},
                   {"nthread", g->threads},
                   {"seed", (double)(g->seed % INT32_MAX)},
                   {"num_class", g->classes > 2 ? g->classes : 0},
                   {"base_score", prior},
                   {"max_depth", g->depth},
                   {"eta", g->rate},
                   {"num_parallel_tree", MAX(g->forest, 1)},
                   {"subsample", g->row_share},
                   {g->forest ? "colsample_bynode" : "colsample_bytree", g->feature_share},
                   {"min_child_weight", g->least_weight},
                   {"lambda", g->shrinkage},
                   {"max_bin", 64}};
    bool ok = XGBoosterSetParam(booster, "objective", g->classes > 2 ? "multi:softprob" : "binary:logistic") == 0 &&
              XGBoosterSetParam(booster, "tree_method", "hist") == 0;
    for (size_t i = 0; ok && i < COUNT(numbers); i++) {
        AUTO(free) char *text = string_printf("%.12g", numbers[i].value);
        ok = XGBoosterSetParam(booster, numbers[i].name, text) == 0;
    }
    return ok;
}

static double attribute(const json_t *tree, const char *name, size_t node)
{
    const json_t *value = json_array_get(json_object_get(tree, name), node);
    return json_is_true(value) ? 1 : json_number_value(value);
}

/* A forest's leaf is one Newton step from even odds. For two classes that is linear in the share of class 1, and so can
 * never be sure; the logit of that share can. */
static float leaf_value(const struct growing *growing, double step)
{
    double forest = growing->forest;
    return (float)(growing->forest && growing->classes == 2 ? logit(0.5 + step * forest / 4) / forest : step);
}

/* Copies a tree breadth first, which puts each pair of children side by side. */
static void add_tree(struct trees *trees, const struct growing *growing, const json_t *tree, double *gains)
{
    AUTO(free) id_list order = {0};
    uint32_t root = (uint32_t)trees->nodes.len;
    PUSH(trees->roots, root);
    PUSH(order, 0);
    for (size_t i = 0; i < order.len; i++) {
        size_t from = order.at[i];
        struct tree_node node = {.value = (float)attribute(tree, "split_conditions", from)};
        if (attribute(tree, "left_children", from) >= 0) {
            node = (struct tree_node){node.value, 0, root + (uint32_t)order.len,
                                      (uint32_t)attribute(tree, "split_indices", from) & INT32_MAX,
                                      attribute(tree, "default_left", from) != 0};
            PUSH(order, (uint32_t)attribute(tree, "left_children", from));
            PUSH(order, (uint32_t)attribute(tree, "right_children", from));
            if (gains)
                gains[node.feature] += attribute(tree, "loss_changes", from);
        } else {
            node.value = leaf_value(growing, node.value);
        }
        PUSH(trees->nodes, node);
    }
    for (size_t i = order.len; i--;) {
        struct tree_node *node = &trees->nodes.at[root + i];
        if (!node->left)
            continue;
        double left = attribute(tree, "sum_hessian", order.at[node->left - root]);
        double right = attribute(tree, "sum_hessian", order.at[node->left - root + 1]);
        node->value =
            (float)((left * trees->nodes.at[node->left].value + right * trees->nodes.at[node->left + 1].value) /
                    fmax(left + right, 1e-30));
    }
}

static bool copy_trees(BoosterHandle booster, const struct growing *growing, struct trees *trees, double *gains)
{
    bst_ulong len;
    const char *text;
    if (XGBoosterSaveModelToBuffer(booster, "{\"format\":\"json\"}", &len, &text) != 0)
        return false;
    AUTO(json) json_t *saved = json_loadb(text, len, 0, NULL);
    json_t *list, *outputs, *tree;
    if (json_unpack(saved, "{s:{s:{s:{s:o, s:o}}}}", "learner", "gradient_booster", "model", "trees", &list,
                    "tree_info", &outputs))
        return false;
    size_t i;
    json_array_foreach (list, i, tree) {
        add_tree(trees, growing, tree, gains);
        PUSH(trees->output_of_root, (uint32_t)json_integer_value(json_array_get(outputs, i)));
    }
    return true;
}

bool boost(const struct table *table, const struct growing *growing, struct trees *trees, double *gains,
           struct error *err)
{
    double positive = 0.5, total = 1;
    for (size_t i = 0; i < table->labels.len; i++) {
        positive += table->weights.at[i] * table->labels.at[i];
        total += table->weights.at[i];
    }
    bool binary = growing->classes == 2;
    double prior = binary && (!growing->forest || !growing->rounds) ? positive / total : 0.5;
    *trees = (struct trees){table->features, binary ? 1 : growing->classes, (float)logit(prior)};
    if (!table->values.len || !growing->rounds)
        return true;
    AUTO(matrix) DMatrixHandle matrix = NULL;
    AUTO(booster) BoosterHandle booster = NULL;
    bool ok = make_matrix(table, growing->threads, &matrix) && XGBoosterCreate(&matrix, 1, &booster) == 0 &&
              set_parameters(booster, growing, prior);
    for (unsigned round = 0; ok && round < growing->rounds; round++)
        ok = XGBoosterUpdateOneIter(booster, (int)round, matrix) == 0;
    return (ok && copy_trees(booster, growing, trees, gains)) || FAIL(err, "XGBoost failed: %s", XGBGetLastError());
}
