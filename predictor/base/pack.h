/* The binary encoding of stored blocks and model files: LEB128 numbers, counted strings and little-endian floats. */
#pragma once

#include "common/json.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "floats are stored as they lie in memory");

static inline void pack_number(buffer *out, uint64_t number)
{
    RESERVE(*out, out->len + 10);
    char *at = out->at + out->len;
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    out->len = (size_t)(at - out->at);
}

static inline void pack_span(buffer *out, struct span text)
{
    pack_number(out, text.len);
    buffer_add(out, text.at, text.len);
}

/* A reader never runs past its bytes: it gives zeros instead, and sets `damaged` for one check at the end. */
struct unpacker {
    struct span rest;
    bool damaged;
};

static inline uint64_t unpack_number(struct unpacker *in)
{
    uint64_t number = 0;
    for (unsigned shift = 0; in->rest.len && shift < 64; shift += 7) {
        unsigned char byte = (unsigned char)in->rest.at[0];
        span_skip(&in->rest, 1);
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    in->damaged = true;
    return 0;
}

/* A number that must be below `bound`. */
static inline uint32_t unpack_below(struct unpacker *in, size_t bound)
{
    uint64_t number = unpack_number(in);
    in->damaged |= number >= bound;
    return number < bound ? (uint32_t)number : 0;
}

/* The length of a list whose items each take at least a byte. */
static inline uint32_t unpack_count(struct unpacker *in)
{
    return unpack_below(in, MIN(in->rest.len, UINT32_MAX));
}

static inline struct span unpack_span(struct unpacker *in)
{
    uint64_t len = unpack_number(in);
    in->damaged |= len > in->rest.len;
    struct span text = {in->rest.at, in->damaged ? 0 : len};
    span_skip(&in->rest, text.len);
    return text;
}

void pack_json(buffer *out, const json_t *object);
json_t *unpack_json(struct unpacker *in); /* an object, unless damaged */
void pack_ids(buffer *out, const id_list *ids);
void unpack_ids(struct unpacker *in, size_t bound, id_list *ids);
void pack_floats(buffer *out, const float *values, size_t count);
void unpack_floats(struct unpacker *in, float *values, size_t count);
void pack_float(buffer *out, float value);
float unpack_float(struct unpacker *in);

/* A sealed file is an 8-byte magic, a format version, the content and a checksum of all three. */
struct seal {
    char magic[9];
    uint32_t version;
};
void seal_begin(buffer *out, const struct seal *seal);
void seal_end(buffer *out);
/* Checks a sealed file and points `content` into it. */
bool seal_open(struct span file, const struct seal *seal, struct unpacker *content, struct error *err);
