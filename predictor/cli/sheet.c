#include "cli/sheet.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

enum { RECORD_WIDTH = 100, GUTTER = 2 };

typedef ARRAY(struct column) column_list;

/* NOLINTNEXTLINE(misc-no-recursion): a cell may hold a list, and Jansson limits the depth. */
static void add_cell(buffer *out, const json_t *value, enum cell cell)
{
    double number = json_number_value(value);
    if (json_is_string(value)) {
        buffer_add_printable(out, (struct span){json_string_value(value), json_string_length(value)});
    } else if (json_is_boolean(value)) {
        buffer_printf(out, "%s", json_is_true(value) ? "yes" : "no");
    } else if (json_array_size(value)) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            buffer_add(out, ",", i > 0);
            add_cell(out, json_array_get(value, i), cell);
        }
    } else if (json_object_get(value, "low")) {
        const char *const keys[] = {"value", "low", "high"}, *const after[] = {" (", " to ", ")"};
        for (size_t i = 0; i < COUNT(keys); i++) {
            add_cell(out, json_object_get(value, keys[i]), cell);
            buffer_printf(out, "%s", after[i]);
        }
    } else if (json_object_size(value)) {
        const char *key, *before = "";
        json_t *member;
        json_object_foreach ((json_t *)value, key, member) {
            buffer_printf(out, "%s%s:", before, key);
            add_cell(out, member, cell);
            before = ",";
        }
    } else if (!json_is_number(value)) {
        buffer_add(out, "-", 1);
    } else if (cell == CELL_TIME || cell == CELL_DURATION) {
        struct label label = (cell == CELL_TIME ? time_text : duration_text)(json_time_value(value));
        buffer_add(out, label.text, strlen(label.text));
    } else if (cell == CELL_RISK && number >= 0 && number < 1e6) {
        /* Two of these are in every row of a fleet, and printf is slow at reals. */
        buffer_printf(out, "%ld.%03ld", lround(number * 1000) / 1000, lround(number * 1000) % 1000);
    } else {
        buffer_printf(out, cell == CELL_RISK ? "%.3f" : cell == CELL_DECIMAL ? "%.1f" : "%.12g", number);
    }
}

char *cell_text(const json_t *value, enum cell cell)
{
    buffer text = {0};
    add_cell(&text, value, cell);
    return text.at;
}

static bool find_column(struct invocation *call, const struct column *columns, struct span key, struct column *found,
                        struct error *err)
{
    AUTO(free) string_list keys = {0};
    AUTO(free) char *word = span_copy(key);
    for (const struct column *column = columns; column->key; column++)
        PUSH(keys, column->key);
    PUSH(keys, NULL);
    unsigned choice;
    if (!word_choice(call, word, keys.at, &choice, err))
        return false;
    *found = columns[choice];
    return true;
}

struct sort_key {
    const char *key;
    int direction;
};
typedef ARRAY(struct sort_key) sort_order;

struct ranked_row {
    json_t *row;
    size_t place;
};

static int compare_rows(const void *left, const void *right, void *order)
{
    const struct ranked_row *first = left, *second = right;
    EACH (by, *(sort_order *)order) {
        const json_t *a = json_object_get(first->row, by->key), *b = json_object_get(second->row, by->key);
        int result = json_is_string(a) && json_is_string(b)
                         ? strverscmp(json_string_value(a), json_string_value(b))
                         : ORDER(json_number_value(a) + json_is_true(a), json_number_value(b) + json_is_true(b));
        if (result)
            return result * by->direction;
    }
    return ORDER(first->place, second->place);
}

static bool sort_rows(struct invocation *call, const struct column *columns, json_t *rows, struct error *err)
{
    AUTO(free) sort_order order = {0};
    for (struct span keys = span_of(option_text(call, OPT_SORT)); keys.len;) {
        struct span key = span_cut(&keys, ',');
        int direction = span_eat(&key, SPAN("-")) ? -1 : 1;
        struct column column;
        span_eat(&key, SPAN("+"));
        if (!find_column(call, columns, key, &column, err))
            return false;
        PUSH(order, (struct sort_key){column.key, direction});
    }
    size_t count = json_array_size(rows);
    AUTO(free) struct ranked_row *ranked = NEW(struct ranked_row, count);
    for (size_t i = 0; i < count; i++)
        ranked[i] = (struct ranked_row){json_incref(json_array_get(rows, i)), i};
    qsort_r(ranked, count, sizeof *ranked, compare_rows, &order);
    for (size_t i = 0; i < count; i++)
        json_array_set_new(rows, i, ranked[i].row);
    return true;
}

static size_t display_width(const char *text)
{
    size_t width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

struct style {
    const char *indent;
    bool heading, parsable, colour;
};

/* The heading and then each row's cells, each ending in NUL. */
static void make_cells(const column_list *columns, const json_t *rows, bool heading, buffer *cells)
{
    EACH (column, *columns)
        for (const char *c = column->key; heading && (c == column->key || c[-1]); c++)
            buffer_add(cells, &(char){(char)toupper((unsigned char)*c)}, 1);
    for (size_t i = 0; i < json_array_size(rows); i++)
        EACH (column, *columns) {
            add_cell(cells, json_object_get(json_array_get(rows, i), column->key), column->cell);
            buffer_add(cells, "", 1);
        }
}

static void print_parsable(const char *cell, bool last)
{
    for (; *cell; cell++)
        if (*cell == '|')
            fputs("\\x7c", stdout);
        else
            putchar_unlocked(*cell);
    putchar(last ? '\n' : '|');
}

/* A width of 0 ends the line. */
static void print_padded(const char *indent, const char *cell, bool red, size_t width)
{
    fputs_unlocked(indent, stdout);
    if (red)
        printf("\033[1;31m%s\033[0m", cell);
    else
        fputs_unlocked(cell, stdout);
    for (size_t used = display_width(cell); used < width; used++)
        putchar_unlocked(' ');
    if (!width)
        putchar_unlocked('\n');
}

static void print_table(const column_list *columns, const json_t *rows, struct style style)
{
    AUTO(free) buffer cells = {0};
    AUTO(free) size_t *widths = NEW(size_t, columns->len);
    if (!columns->len)
        return;
    make_cells(columns, rows, style.heading, &cells);
    for (size_t at = 0, i = 0; at < cells.len; at += strlen(cells.at + at) + 1, i = (i + 1) % columns->len)
        widths[i] = MAX(widths[i], display_width(cells.at + at));
    for (size_t at = 0, i = 0; at < cells.len; at += strlen(cells.at + at) + 1, i = (i + 1) % columns->len) {
        const char *cell = cells.at + at;
        bool last = i + 1 == columns->len,
             high = style.colour && columns->at[i].cell == CELL_RISK && strtod(cell, NULL) >= 0.5;
        if (style.parsable)
            print_parsable(cell, last);
        else
            print_padded(i ? "" : style.indent, cell, high, last ? 0 : widths[i] + GUTTER);
    }
}

static void add_usual_columns(const struct column *columns, column_list *chosen)
{
    for (; columns->key; columns++)
        if (!columns->extra)
            PUSH(*chosen, *columns);
}

void sheet_print_plain(const struct column *columns, const json_t *rows, const char *indent)
{
    AUTO(free) column_list chosen = {0};
    add_usual_columns(columns, &chosen);
    print_table(&chosen, rows, (struct style){indent, .heading = true});
}

json_t *sheet_keys(const struct invocation *call, const struct column *columns)
{
    const char *format = option_text(call, OPT_FORMAT), *sort = option_text(call, OPT_SORT);
    json_t *keys = json_array();
    for (; columns->key; columns++)
        if ((format && *format ? !!strcasestr(format, columns->key) : !columns->extra) ||
            (sort && strcasestr(sort, columns->key)))
            json_array_append_new(keys, json_string(columns->key));
    return keys;
}

bool sheet_print(struct invocation *call, const struct column *columns, json_t *rows, struct error *err)
{
    AUTO(free) column_list chosen = {0};
    const char *format = option_text(call, OPT_FORMAT), *no_colour = getenv("NO_COLOR");
    for (struct span keys = span_of(format ? format : ""); keys.len;) {
        EXTEND(chosen, chosen.len + 1);
        if (!find_column(call, columns, span_cut(&keys, ','), &LAST(chosen), err))
            return false;
    }
    if (option_text(call, OPT_SORT) && !sort_rows(call, columns, rows, err))
        return false;
    for (size_t i = 0; call->json && i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        AUTO(json) json_t *part = chosen.len ? json_object() : json_incref(row);
        EACH (column, chosen)
            json_object_set(part, column->key, json_object_get(row, column->key));
        json_print(part);
    }
    if (!chosen.len)
        add_usual_columns(columns, &chosen);
    if (!call->json)
        print_table(&chosen, rows,
                    (struct style){"", !option_text(call, OPT_NOHEADER), option_text(call, OPT_PARSABLE),
                                   isatty(STDOUT_FILENO) && !(no_colour && *no_colour)});
    return true;
}

void record_print(const struct column *columns, const json_t *object)
{
    AUTO(free) buffer pair = {0};
    size_t used = 0;
    for (; columns->key; columns++) {
        const json_t *value = json_object_get(object, columns->key);
        if (!value)
            continue;
        pair.len = 0;
        for (const char *c = columns->key; *c; c++)
            if (*c != '_')
                buffer_add(&pair, &(char){(char)(c == columns->key || c[-1] == '_' ? toupper((unsigned char)*c) : *c)},
                           1);
        buffer_add(&pair, "=", 1);
        add_cell(&pair, value, columns->cell);
        /* A value with spaces has a line to itself, as scontrol's Reason does. */
        size_t width = strchr(pair.at, ' ') ? RECORD_WIDTH : pair.len + 1;
        bool fits = used + width <= RECORD_WIDTH;
        printf("%s%s", !used ? "" : fits ? " " : "\n   ", pair.at);
        used = fits ? used + width : 3 + width;
    }
    putchar('\n');
}
