#include "learn/trees.h"

#include <math.h>

static const struct tree_node *child(const struct trees *trees, const struct tree_node *node, const float *row)
{
    float value = row[node->feature];
    return &trees->nodes.at[node->left + (isnan(value) ? !node->missing_left : value >= node->threshold)];
}

void trees_predict(const struct trees *trees, const float *row, float *margins)
{
    for (size_t output = 0; output < trees->outputs; output++)
        margins[output] = trees->bias;
    for (size_t tree = 0; tree < trees->roots.len; tree++) {
        const struct tree_node *node = &trees->nodes.at[trees->roots.at[tree]];
        while (node->left)
            node = child(trees, node, row);
        margins[trees->output_of_root.at[tree]] += node->value;
    }
}

void trees_explain(const struct trees *trees, const float *row, size_t output, float weight, float *effects)
{
    for (size_t tree = 0; tree < trees->roots.len; tree++)
        for (const struct tree_node *node = &trees->nodes.at[trees->roots.at[tree]], *next;
             node->left && trees->output_of_root.at[tree] == output; node = next) {
            next = child(trees, node, row);
            effects[node->feature] += weight * (next->value - node->value);
        }
}

void trees_pack(const struct trees *trees, buffer *out)
{
    pack_number(out, trees->features);
    pack_number(out, trees->outputs);
    pack_float(out, trees->bias);
    pack_number(out, trees->nodes.len);
    EACH (node, trees->nodes) {
        pack_floats(out, (float[]){node->threshold, node->value}, 2);
        pack_number(out, node->left);
        pack_number(out, node->feature * 2U + node->missing_left);
    }
    pack_ids(out, &trees->roots);
    pack_ids(out, &trees->output_of_root);
}

void trees_unpack(struct unpacker *in, struct trees *trees)
{
    trees->features = unpack_below(in, 1 << 24);
    trees->outputs = unpack_below(in, 64);
    trees->bias = unpack_float(in);
    for (size_t count = unpack_count(in); trees->nodes.len < count;) {
        float pair[2] = {0};
        unpack_floats(in, pair, 2);
        uint32_t left = unpack_below(in, MAX(count - 1, 1)), test = unpack_below(in, 2 * trees->features);
        in->damaged |= left && left <= trees->nodes.len; /* which could loop */
        PUSH(trees->nodes, (struct tree_node){pair[0], pair[1], left, test / 2 & INT32_MAX, test & 1});
    }
    unpack_ids(in, trees->nodes.len, &trees->roots);
    unpack_ids(in, trees->outputs, &trees->output_of_root);
    in->damaged |= trees->roots.len != trees->output_of_root.len;
}

void trees_clear(struct trees *trees)
{
    free(trees->nodes.at);
    free(trees->roots.at);
    free(trees->output_of_root.at);
    *trees = (struct trees){0};
}
