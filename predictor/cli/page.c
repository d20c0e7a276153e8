#include "cli/page.h"

#include "common/file.h"

#include <fcntl.h>

void page_table(buffer *page, const char *title, const struct column *columns, const json_t *rows)
{
    if (!json_array_size(rows))
        return;
    if (title)
        html_element(page, "h2", title);
    buffer_printf(page, "\n<div class=rows><table><tr>");
    for (const struct column *column = columns; column->key; column++) {
        AUTO(free) char *heading = copy_string(column->key);
        for (char *c = heading; (c = strchr(c, '_'));)
            *c = ' ';
        html_element(page, "th", heading);
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        buffer_printf(page, "\n<tr>");
        for (const struct column *column = columns; column->key; column++) {
            AUTO(free) char *text = cell_text(json_object_get(json_array_get(rows, i), column->key), column->cell);
            html_element(page, "td", text);
        }
    }
    buffer_printf(page, "</table></div>\n");
}

void page_record(buffer *page, const struct column *columns, json_t *record)
{
    AUTO(json) json_t *rows = json_pack("[O]", record);
    page_table(page, NULL, columns, rows);
}

bool page_save(const buffer *page, const char *path, mode_t mode, struct error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
    AUTO(file) FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    return (file && fputs(buffer_text(page), file) >= 0 && fflush(file) == 0) || FAIL(err, "cannot write %s: %m", path);
}
