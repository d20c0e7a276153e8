/* The encoding of a block of lines. */
#pragma once

#include "base/pack.h"
#include "base/records.h"

enum { BLOCK_COLUMNS = 5 };

/* Empty when zeroed. */
struct block_writer {
    usec first, last;
    size_t lines;
    buffer columns[BLOCK_COLUMNS], plain, packed;
    struct ZSTD_CCtx_s *compressor;
};

/* Lines must come in order of time. */
void block_add(struct block_writer *writer, const struct line *line);
bool block_is_full(const struct block_writer *writer);

struct block {
    usec first, last;
    size_t lines;
    bool small; /* would compress better if joined to others */
    struct span data;
};

/* Compresses what was added and starts afresh. The data lasts until the next call. */
enum block_effort { BLOCK_FAST, BLOCK_COMPACT };
struct block block_finish(struct block_writer *writer, enum block_effort effort);
void block_writer_clear(struct block_writer *writer);
DEFINE_AUTO_VALUE(block_writer, struct block_writer, block_writer_clear)

struct block_reader {
    struct line line; /* the current one; its text lasts until block_close */
    bool damaged;
    char *plain;
    struct unpacker columns[BLOCK_COLUMNS];
};

void block_open(struct block_reader *reader, struct span data);
/* Steps to the next line; false at the end, or on damage. */
bool block_next(struct block_reader *reader);
void block_close(struct block_reader *reader);
