/* The tables of sheet.h on a page, and the page in its file. */
#pragma once

#include "cli/sheet.h"
#include "report/html.h"

#include <sys/types.h>

/* Adds nothing if there are no rows. `title` may be NULL. */
void page_table(buffer *page, const char *title, const struct column *columns, const json_t *rows);
/* A table of one row. */
void page_record(buffer *page, const struct column *columns, json_t *record);
bool page_save(const buffer *page, const char *path, mode_t mode, struct error *err);
