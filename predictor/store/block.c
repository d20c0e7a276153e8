/* A block is one zstd frame, with a checksum, holding five counted columns; like values side by side compress best.
 * For each line they hold, as pack.h encodes them:
 *
 *   TIMES   microseconds since the line before, or since the epoch
 *   HOSTS   the host
 *   PIDS    the process id
 *   FACTS   the source, then count * 8 + origin
 *   TEXTS   the tag, then the message
 */
#include "store/block.h"

#include <zstd.h>

enum { TIMES, HOSTS, PIDS, FACTS, TEXTS };
enum { FULL_BYTES = 512 * 1024, SMALL_BYTES = FULL_BYTES / 8, MAX_PLAIN_BYTES = 16 << 20, ORIGIN_SPAN = 8 };

void block_add(struct block_writer *writer, const struct line *line)
{
    if (!writer->lines++) {
        writer->first = line->time;
        writer->last = 0;
    }
    pack_number(&writer->columns[TIMES], (uint64_t)(line->time - writer->last));
    pack_span(&writer->columns[HOSTS], line->host);
    pack_number(&writer->columns[PIDS], line->pid);
    pack_number(&writer->columns[FACTS], line->source);
    pack_number(&writer->columns[FACTS], (uint64_t)line->count * ORIGIN_SPAN + line->origin);
    pack_span(&writer->columns[TEXTS], line->tag);
    pack_span(&writer->columns[TEXTS], line->message);
    writer->last = line->time;
}

static size_t text_bytes(const struct block_writer *writer)
{
    return writer->columns[TEXTS].len + writer->columns[HOSTS].len;
}

bool block_is_full(const struct block_writer *writer)
{
    return text_bytes(writer) >= FULL_BYTES;
}

struct block block_finish(struct block_writer *writer, enum block_effort effort)
{
    struct block block = {writer->first, writer->last, writer->lines, text_bytes(writer) < SMALL_BYTES, {0}};
    writer->plain.len = writer->lines = 0;
    for (size_t i = 0; i < BLOCK_COLUMNS; i++) {
        pack_span(&writer->plain, buffer_span(&writer->columns[i]));
        writer->columns[i].len = 0;
    }
    if (!writer->compressor)
        writer->compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, effort == BLOCK_FAST ? -60 : 1);
    RESERVE(writer->packed, ZSTD_compressBound(writer->plain.len));
    size_t len =
        ZSTD_compress2(writer->compressor, writer->packed.at, writer->packed.cap, writer->plain.at, writer->plain.len);
    if (ZSTD_isError(len))
        abort(); /* with room for the bound, only memory can run out */
    block.data = (struct span){writer->packed.at, len};
    return block;
}

void block_writer_clear(struct block_writer *writer)
{
    for (size_t i = 0; i < BLOCK_COLUMNS; i++)
        free(writer->columns[i].at);
    free(writer->plain.at);
    free(writer->packed.at);
    ZSTD_freeCCtx(writer->compressor);
    *writer = (struct block_writer){0};
}

void block_open(struct block_reader *reader, struct span data)
{
    *reader = (struct block_reader){.damaged = true};
    size_t len = ZSTD_getFrameContentSize(data.at, data.len);
    if (len > MAX_PLAIN_BYTES)
        return;
    buffer plain = {0};
    RESERVE(plain, len + 1);
    reader->plain = plain.at;
    if (ZSTD_decompress(plain.at, len, data.at, data.len) != len)
        return;
    struct unpacker whole = {.rest = {plain.at, len}};
    for (size_t i = 0; i < BLOCK_COLUMNS; i++)
        reader->columns[i].rest = unpack_span(&whole);
    reader->damaged = whole.damaged;
}

bool block_next(struct block_reader *reader)
{
    struct unpacker *columns = reader->columns;
    struct line *line = &reader->line;
    if (reader->damaged || !columns[TIMES].rest.len)
        return false;
    uint64_t step = unpack_number(&columns[TIMES]);
    line->host = unpack_span(&columns[HOSTS]);
    line->pid = (uint32_t)unpack_number(&columns[PIDS]);
    line->source = (uint32_t)unpack_number(&columns[FACTS]);
    uint64_t facts = unpack_number(&columns[FACTS]);
    line->count = (uint32_t)(facts / ORIGIN_SPAN);
    line->origin = facts % ORIGIN_SPAN;
    line->tag = unpack_span(&columns[TEXTS]);
    line->message = unpack_span(&columns[TEXTS]);
    reader->damaged = step > (uint64_t)(FOREVER - line->time) || line->origin >= ORIGINS ||
                      line->host.len > MAX_NAME_BYTES || line->tag.len > MAX_NAME_BYTES ||
                      line->message.len > MAX_LINE_BYTES;
    for (size_t i = 0; i < BLOCK_COLUMNS; i++)
        reader->damaged |= columns[i].damaged;
    line->time += reader->damaged ? 0 : (usec)step;
    return !reader->damaged;
}

void block_close(struct block_reader *reader)
{
    free(reader->plain);
}
