#include "base/pack.h"

#include "base/map.h"

void pack_json(buffer *out, const json_t *object)
{
    AUTO(free) char *text = json_dumps(object, JSON_STYLE);
    pack_span(out, span_of(text));
}

json_t *unpack_json(struct unpacker *in)
{
    struct span text = unpack_span(in);
    json_t *object = json_loadb(text.at, text.len, 0, NULL);
    in->damaged |= !json_is_object(object);
    return object;
}

void pack_ids(buffer *out, const id_list *ids)
{
    pack_number(out, ids->len);
    EACH (id, *ids)
        pack_number(out, *id);
}

void unpack_ids(struct unpacker *in, size_t bound, id_list *ids)
{
    for (size_t count = unpack_count(in); count--;)
        PUSH(*ids, unpack_below(in, bound));
}

void pack_floats(buffer *out, const float *values, size_t count)
{
    pack_span(out, (struct span){(const char *)values, count * sizeof *values});
}

void unpack_floats(struct unpacker *in, float *values, size_t count)
{
    struct span bytes = unpack_span(in);
    in->damaged |= bytes.len != count * sizeof *values;
    if (!in->damaged && count)
        memcpy(values, bytes.at, bytes.len);
}

void pack_float(buffer *out, float value)
{
    pack_floats(out, &value, 1);
}

float unpack_float(struct unpacker *in)
{
    float value = 0;
    unpack_floats(in, &value, 1);
    return value;
}

void seal_begin(buffer *out, const struct seal *seal)
{
    buffer_add(out, seal->magic, strlen(seal->magic));
    pack_number(out, seal->version);
}

void seal_end(buffer *out)
{
    uint64_t checksum = hash_span(buffer_span(out));
    buffer_add(out, &checksum, sizeof checksum);
}

bool seal_open(struct span file, const struct seal *seal, struct unpacker *content, struct error *err)
{
    uint64_t checksum;
    *content = (struct unpacker){.rest = file};
    if (!span_eat(&content->rest, span_of(seal->magic)) || content->rest.len < sizeof checksum)
        return FAIL(err, "it is damaged or of another kind");
    content->rest.len -= sizeof checksum;
    file.len -= sizeof checksum;
    memcpy(&checksum, file.at + file.len, sizeof checksum);
    if (checksum != hash_span(file))
        return FAIL(err, "it is damaged (wrong checksum)");
    unsigned long long version = unpack_number(content);
    return version == seal->version ||
           FAIL(err, "it has format version %llu, and this srisk reads version %u", version, seal->version);
}
