#include "risk/model.h"

#include "store/shelf.h"

static const struct seal seal = {"srisknod", 1};

void model_free(struct model *model)
{
    EACH (member, model->members) {
        auto_decoder(&member->decoder);
        signs_clear(&member->signs);
        trees_clear(&member->trees);
    }
    EACH (precedent, model->precedents)
        free(precedent->tokens.at);
    for (size_t h = 0; h < HORIZONS; h++)
        calibration_clear(&model->calibrations[h]);
    auto_vocabulary(&model->vocabulary);
    symbols_clear(&model->symbols);
    free(model->members.at);
    free(model->precedents.at);
    names_clear(&model->text);
    json_decref(model->report);
    free(model);
}

bool model_may_act(const struct model *model)
{
    return json_get_flag(model->report, "gate_open");
}

struct stream_settings model_stream(const struct model *model, const struct rules *rules)
{
    if (!model)
        return (struct stream_settings){rules};
    return (struct stream_settings){rules, model->vocabulary, model->fold_window,
                                    model->members.at[0].decoder->shape.context};
}

void model_pack(const struct model *model, buffer *out)
{
    seal_begin(out, &seal);
    pack_json(out, model->report);
    vocabulary_pack(model->vocabulary, out);
    pack_ids(out, &model->symbols.tokens);
    pack_number(out, (uint64_t)model->fold_window);
    pack_number(out, model->members.len);
    EACH (member, model->members) {
        decoder_pack(member->decoder, out);
        pack_float(out, member->shift);
        pack_ids(out, &member->signs.tokens);
        trees_pack(&member->trees, out);
    }
    for (size_t h = 0; h < HORIZONS; h++)
        calibration_pack(&model->calibrations[h], out);
    pack_float(out, model->threshold);
    pack_number(out, model->precedents.len);
    EACH (precedent, model->precedents) {
        pack_span(out, span_of(precedent->node));
        pack_span(out, span_of(precedent->kind));
        pack_number(out, (uint64_t)precedent->time);
        pack_ids(out, &precedent->tokens);
    }
    seal_end(out);
}

static void unpack_member(struct unpacker *in, struct model *model)
{
    PUSH(model->members, (struct member){decoder_unpack(in)});
    struct member *member = &LAST(model->members);
    member->shift = unpack_float(in);
    unpack_ids(in, model->vocabulary->tokens.len, &member->signs.tokens);
    signs_index(&member->signs, model->vocabulary);
    trees_unpack(in, &member->trees);
    if (in->damaged)
        return;
    const struct decoder_shape *shape = &member->decoder->shape;
    struct decoder_shape expected = symbols_shape(&model->symbols, &(struct config){0});
    in->damaged = shape->risks != expected.risks || shape->inputs != expected.inputs ||
                  memcmp(shape->sizes, expected.sizes, sizeof shape->sizes) != 0 ||
                  shape->context != model->members.at[0].decoder->shape.context || member->trees.outputs != 1 ||
                  member->trees.features != signs_features(&member->signs);
}

static void unpack_parts(struct unpacker *in, struct model *model)
{
    size_t tokens = model->vocabulary->tokens.len;
    unpack_ids(in, tokens, &model->symbols.tokens);
    symbols_index(&model->symbols, model->vocabulary);
    model->fold_window = (usec)(unpack_number(in) % DAY);
    for (size_t count = unpack_count(in); count-- && !in->damaged;)
        unpack_member(in, model);
    for (size_t h = 0; h < HORIZONS; h++)
        calibration_unpack(in, &model->calibrations[h]);
    model->threshold = unpack_float(in);
    for (size_t count = unpack_count(in); count-- && !in->damaged;) {
        struct precedent precedent = {.node = names_keep(&model->text, unpack_span(in))};
        precedent.kind = names_keep(&model->text, unpack_span(in));
        precedent.time = (usec)(unpack_number(in) % FOREVER);
        unpack_ids(in, tokens, &precedent.tokens);
        PUSH(model->precedents, precedent);
    }
}

static struct model *model_unpack(struct span file, struct error *err)
{
    struct unpacker in;
    if (!seal_open(file, &seal, &in, err))
        return NULL;
    AUTO(model) struct model *model = NEW(struct model, 1);
    model->report = unpack_json(&in);
    model->vocabulary = vocabulary_unpack(&in);
    if (model->vocabulary)
        unpack_parts(&in, model);
    bool whole = !in.damaged && !in.rest.len && model->members.len;
    return whole ? TAKE(model) : FAIL_NULL(err, "it is damaged");
}

bool model_load(const struct config *config, struct model **model, struct error *err)
{
    AUTO(free) buffer file = {0};
    *model = NULL;
    if (!shelf_read(config, NODE_MODEL_FILE, &file, err))
        return false;
    return !file.at || (*model = model_unpack(buffer_span(&file), err)) || shelf_unusable(config, NODE_MODEL_FILE, err);
}
