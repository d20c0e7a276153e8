#include "ingest/dump.h"

#include "ingest/splitter.h"

#include <limits.h>

enum { MAX_ROW_BYTES = 4 << 20, MAX_TITLE_LINES = 20, ABSENT = -1 };

struct reader {
    const struct dump_kind *kind;
    void *context;
    struct tally *tally;
    struct splitter splitter;
    buffer delimiter, header, row, text;
    bool keyed;   /* jobcomp/filetxt */
    size_t width; /* fields in the header; 0 until it is found */
    size_t row_number;
    ssize_t place[MAX_DUMP_COLUMNS]; /* of each column among the fields */
    ARRAY(struct span) fields;
};

/* How far down a column's names this one comes, or ABSENT. Spaces, dashes and underscores in it are ignored. */
static ssize_t name_rank(const struct dump_column *column, struct span name)
{
    char letters[32];
    struct span plain = {letters, 0};
    for (size_t i = 0; i < name.len && plain.len < sizeof letters; i++)
        if (!strchr(" _-\"", name.at[i]))
            letters[plain.len++] = name.at[i];
    ssize_t rank = 0;
    for (struct span names = span_of(column->names); names.len; rank++) {
        struct span known = span_cut(&names, ' ');
        if (known.len == plain.len && strncasecmp(known.at, letters, plain.len) == 0)
            return rank;
    }
    return ABSENT;
}

/* The length of a field that a spreadsheet has quoted, or 0. Slurm quotes nothing, so a quote may be plain text. */
static size_t quoted_length(struct span text, struct span delimiter)
{
    if (!text.len || text.at[0] != '"')
        return 0;
    for (size_t i = 1; i < text.len; i++) {
        struct span after = {text.at + i + 1, text.len - i - 1};
        if (text.at[i] != '"')
            continue;
        if (!after.len || span_eat(&after, delimiter))
            return i + 1;
        if (text.at[++i] != '"')
            break;
    }
    return 0;
}

static void split(struct reader *reader, struct span text)
{
    struct span delimiter = buffer_span(&reader->delimiter);
    for (reader->fields.len = 0;;) {
        size_t quoted = quoted_length(text, delimiter);
        const char *end = memmem(text.at + quoted, text.len - quoted, delimiter.at, delimiter.len);
        PUSH(reader->fields, end ? span_between(text.at, end) : text);
        if (!end)
            return;
        span_skip(&text, LAST(reader->fields).len + delimiter.len);
    }
}

/* Finds each column among the names in `fields`, and returns how many there are. */
static size_t place_columns(struct reader *reader)
{
    size_t found = 0;
    for (size_t column = 0; column < reader->kind->count; column++) {
        ssize_t best = SSIZE_MAX;
        reader->place[column] = ABSENT;
        for (size_t field = 0; field < reader->fields.len; field++) {
            struct span name = reader->fields.at[field];
            ssize_t rank = name_rank(&reader->kind->columns[column], span_trim(span_cut(&name, '=')));
            if (rank != ABSENT && rank < best) {
                best = rank;
                reader->place[column] = (ssize_t)field;
            }
        }
        found += reader->place[column] != ABSENT;
    }
    return found;
}

/* Splits "Key=Value Key=Value", where a value may hold spaces. */
static void split_keyed(struct reader *reader, struct span line)
{
    reader->fields.len = 0;
    while (line.len) {
        struct span word = span_cut(&line, ' ');
        if (!reader->fields.len || (word.len && word.at[0] <= 'Z' && span_contains(word, SPAN("="))))
            PUSH(reader->fields, word);
        else
            LAST(reader->fields) = span_between(LAST(reader->fields).at, word.at + word.len);
    }
}

static bool is_name_character(char c)
{
    return is_letter(c) || is_digit(c) || strchr(" _-\"", c);
}

/* The delimiter is whatever follows the first name. A line with fewer than two known names is a title. */
static void try_header(struct reader *reader, struct span line)
{
    size_t from = 0;
    while (from < line.len && is_name_character(line.at[from]))
        from++;
    size_t to = from;
    while (to < line.len && !is_name_character(line.at[to]) && (to == from || line.at[to] != line.at[from]))
        to++;
    reader->delimiter.len = 0;
    buffer_add(&reader->delimiter, line.at + from, to - from);
    if (to > from)
        split(reader, line);
    if (to > from && place_columns(reader) >= 2) {
        reader->width = reader->fields.len;
        buffer_add(&reader->header, line.at, line.len);
    } else {
        specimens_add(&reader->tally->skipped, reader->splitter.number, "it comes before the header", line);
    }
    for (size_t column = 0; reader->width && column < reader->kind->count; column++)
        reader->splitter.stop |= reader->kind->columns[column].needed && reader->place[column] == ABSENT;
    reader->splitter.stop |= !reader->width && reader->tally->skipped.count > MAX_TITLE_LINES;
}

/* Gives the fields beyond the header's to the column of free text, whose delimiters made them. */
static bool rejoin_surplus(struct reader *reader)
{
    size_t surplus = reader->fields.len - reader->width;
    for (size_t column = 0; surplus && column < reader->kind->count; column++) {
        if (!reader->kind->columns[column].free_text || reader->place[column] == ABSENT)
            continue;
        struct span *field = &reader->fields.at[reader->place[column]];
        *field = span_between(field->at, field[surplus].at + field[surplus].len);
        memmove(field + 1, field + 1 + surplus, (reader->width - (size_t)reader->place[column] - 1) * sizeof *field);
        return true;
    }
    return !surplus;
}

static void add_unquoted(buffer *out, struct span field)
{
    bool quoted = field.len >= 2 && field.at[0] == '"' && field.at[field.len - 1] == '"';
    if (!quoted) {
        buffer_add(out, field.at, field.len);
        return;
    }
    for (size_t i = 1; i + 1 < field.len; i += field.at[i] == '"' && field.at[i + 1] == '"' ? 2 : 1)
        buffer_add(out, &field.at[i], 1);
}

static void take_row(struct reader *reader, struct span row)
{
    size_t starts[MAX_DUMP_COLUMNS];
    const char *fields[MAX_DUMP_COLUMNS], *why = "";
    reader->text.len = 0;
    for (size_t column = 0; column < reader->kind->count; column++) {
        struct span field = reader->place[column] == ABSENT ? SPAN("") : reader->fields.at[reader->place[column]];
        if (reader->keyed)
            span_cut(&field, '=');
        starts[column] = reader->text.len;
        add_unquoted(&reader->text, span_trim(field));
        buffer_add(&reader->text, "", 1);
    }
    for (size_t column = 0; column < reader->kind->count; column++)
        fields[column] = reader->text.at + starts[column];
    bool blank = reader->text.len == reader->kind->count;
    enum row_result result = blank ? ROW_SKIPPED : reader->kind->take(reader->context, fields, &why);
    if (result == ROW_READ)
        reader->tally->read++;
    else
        specimens_add(result == ROW_SKIPPED ? &reader->tally->skipped : &reader->tally->unreadable, reader->row_number,
                      blank ? "it is blank" : why, row);
}

static void drop_row(struct reader *reader, const char *why)
{
    if (reader->row.len)
        specimens_add(&reader->tally->unreadable, reader->row_number, why, buffer_span(&reader->row));
    reader->row.len = 0;
}

/* A row with too few fields goes on in the next line, unless that line is a whole row itself. */
static void take_table_line(struct reader *reader, struct span line)
{
    split(reader, line);
    if (reader->fields.len >= reader->width || reader->row.len > MAX_ROW_BYTES)
        drop_row(reader, "it has fewer fields than the header");
    if (reader->row.len)
        buffer_add(&reader->row, "\n", 1);
    else
        reader->row_number = reader->splitter.number;
    buffer_add(&reader->row, line.at, line.len);
    if (reader->row.len > line.len) {
        if (reader->fields.len == 1)
            return;
        split(reader, buffer_span(&reader->row));
    }
    while (reader->fields.len > reader->width && !LAST(reader->fields).len)
        reader->fields.len--;
    if (reader->fields.len < reader->width)
        return;
    if (rejoin_surplus(reader))
        take_row(reader, buffer_span(&reader->row));
    else
        drop_row(reader, "it has more fields than the header");
    reader->row.len = 0;
}

static void take_line(void *context, struct span line)
{
    struct reader *reader = context;
    struct span rest = line;
    reader->keyed |= !reader->width && span_eat(&rest, SPAN("JobId="));
    if (!reader->row.len && (!span_trim(line).len || span_equal(line, buffer_span(&reader->header)))) {
        specimens_add(&reader->tally->skipped, reader->splitter.number, "it is blank or a header", line);
    } else if (reader->keyed) {
        reader->row_number = reader->splitter.number;
        split_keyed(reader, line);
        place_columns(reader);
        take_row(reader, line);
    } else {
        (reader->width ? take_table_line : try_header)(reader, line);
    }
}

static void reader_clear(struct reader *reader)
{
    splitter_clear(&reader->splitter);
    free(reader->delimiter.at);
    free(reader->header.at);
    free(reader->row.at);
    free(reader->text.at);
    free(reader->fields.at);
}
DEFINE_AUTO_VALUE(reader, struct reader, reader_clear)

bool dump_read(const struct dump_kind *kind, struct input *input, void *context, struct tally *tally, struct error *err)
{
    AUTO(reader) struct reader reader = {.kind = kind, .context = context, .tally = tally};
    reader.splitter = (struct splitter){.limit = MAX_ROW_BYTES, .take = take_line, .context = &reader};
    if (!splitter_run(&reader.splitter, input, err))
        return false;
    drop_row(&reader, "it has fewer fields than the header");
    if (!reader.width && !reader.keyed && reader.splitter.number)
        return FAIL(err, "%s has no header line with delimiters; make it with: %s", input_name(input), kind->command);
    for (size_t column = 0; reader.width && column < kind->count; column++) {
        struct span names = span_of(kind->columns[column].names), usual = span_cut(&names, ' ');
        if (kind->columns[column].needed && reader.place[column] == ABSENT)
            return FAIL(err, "%s has no column %.*s; make it with: %s", input_name(input), SHOWN(usual), kind->command);
    }
    const struct specimen *first = tally->unreadable.first;
    return tally->read || !tally->unreadable.count ||
           FAIL(err, "%s has no readable row: at line %zu, %s: %s", input_name(input), first->number, first->why,
                first->text);
}
