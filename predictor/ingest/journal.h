/* systemd's journal: `journalctl -o json`, journal files, and the live journal. Origin comes from the fields that
 * journald itself sets, which a sender cannot forge. */
#pragma once

#include "ingest/parser.h"

/* Passes one JSON entry to the parser; false if the text is not one. */
bool journal_parse_json(struct span text, struct parser *parser);

bool journal_has_magic(struct span start);

/* A journal file, which may be compressed. */
struct journal *journal_open_file(struct input *input, struct error *err);
/* This host's journal for "system", else a directory of journals. Reading resumes after `cursor`, or if that is NULL,
 * starts at `since`. */
struct journal *journal_open_live(const char *which, const char *cursor, usec since, struct error *err);
void journal_close(struct journal *journal);
DEFINE_AUTO(journal, struct journal *, journal_close)

/* Passes up to `most` entries to the parser, and says in `count` how many there were. */
bool journal_read(struct journal *journal, struct parser *parser, size_t most, size_t *count, struct error *err);
/* The place of the last entry read, for the caller to free; NULL if there is none. */
char *journal_cursor(struct journal *journal);
