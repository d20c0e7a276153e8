#include "ingest/journal.h"

#include "common/file.h"

#include <systemd/sd-journal.h>

enum { FIRST_USER_UID = 1000 };

enum field { MESSAGE, HOST, IDENTIFIER, COMMAND, PID, CLAIMED_PID, UID, TRANSPORT, SENT, RECEIVED, FIELDS };
static const char *const field_names[FIELDS] = {"MESSAGE",
                                                "_HOSTNAME",
                                                "SYSLOG_IDENTIFIER",
                                                "_COMM",
                                                "_PID",
                                                "SYSLOG_PID",
                                                "_UID",
                                                "_TRANSPORT",
                                                "_SOURCE_REALTIME_TIMESTAMP",
                                                "__REALTIME_TIMESTAMP"};

struct journal {
    sd_journal *handle;
    char *name;
    char *copy; /* of a file; libsystemd refuses one that has no name */
    buffer values[FIELDS];
};

/* The first of two fields that holds a number, or -1. */
static int64_t first_number(const buffer *values, enum field first, enum field second)
{
    int64_t number;
    struct span a = buffer_span(&values[first]), b = buffer_span(&values[second]);
    return span_number(&a, 1, 18, &number) || span_number(&b, 1, 18, &number) ? number : -1;
}

/* Chooses among the fields, and widens tabs, as journalctl's short forms do, so that every form gives the same records.
 */
static bool take_entry(const buffer *values, struct parser *parser)
{
    int64_t pid = first_number(values, PID, CLAIMED_PID), uid = first_number(values, UID, UID);
    AUTO(free) buffer message = {0};
    for (struct span rest = buffer_span(&values[MESSAGE]); rest.len;) {
        struct span part = span_cut(&rest, '\t');
        buffer_add(&message, part.at, part.len);
        buffer_add(&message, "        ", rest.len ? 8 : 0);
    }
    struct header header = {.has_origin = true,
                            .line = {.time = first_number(values, SENT, RECEIVED),
                                     .host = buffer_span(&values[HOST]),
                                     .tag = buffer_span(&values[values[IDENTIFIER].len ? IDENTIFIER : COMMAND]),
                                     .message = buffer_span(&message),
                                     .pid = (uint32_t)MAX(pid, 0),
                                     .count = 1}};
    if (strcmp(buffer_text(&values[TRANSPORT]), "kernel") == 0)
        header.line.origin = ORIGIN_KERNEL;
    else
        header.line.origin = uid < 0 ? ORIGIN_UNPROVED : uid < FIRST_USER_UID ? ORIGIN_SYSTEM : ORIGIN_USER;
    /* An export of chosen fields says nothing either way. */
    header.has_origin = values[TRANSPORT].len || uid >= 0;
    if (header.line.time < 0)
        return false;
    parser_take(parser, &header);
    return true;
}

/* A value is a string, null if it was too long, an array of bytes if it is not text, or an array of such values. */
static void add_value(buffer *out, const json_t *value)
{
    if (json_is_array(value) && !json_is_integer(json_array_get(value, 0)))
        value = json_array_get(value, 0);
    if (json_is_string(value))
        buffer_add(out, json_string_value(value), json_string_length(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        buffer_add(out, &(char){(char)json_integer_value(json_array_get(value, i))}, 1);
}

bool journal_parse_json(struct span text, struct parser *parser)
{
    AUTO(json) json_t *entry = json_loadb(text.at, text.len, JSON_ALLOW_NUL, NULL);
    buffer values[FIELDS] = {0};
    for (enum field field = 0; field < FIELDS; field++)
        add_value(&values[field], json_object_get(entry, field_names[field]));
    bool taken = take_entry(values, parser);
    for (enum field field = 0; field < FIELDS; field++)
        free(values[field].at);
    return taken;
}

bool journal_has_magic(struct span start)
{
    return span_eat(&start, SPAN("LPKSHHRH"));
}

static bool succeeded(const struct journal *journal, int status, struct error *err)
{
    return status >= 0 || FAIL(err, "cannot read the journal %s: %s", journal->name, strerror(-status));
}

static struct journal *journal_new(const char *name)
{
    struct journal *journal = NEW(struct journal, 1);
    journal->name = copy_string(name);
    return journal;
}

struct journal *journal_open_file(struct input *input, struct error *err)
{
    AUTO(journal) struct journal *journal = journal_new(input_name(input));
    journal->copy = input_spool(input, err);
    bool ok =
        journal->copy &&
        succeeded(journal, sd_journal_open_files(&journal->handle, (const char *[]){journal->copy, NULL}, 0), err);
    return ok ? TAKE(journal) : NULL;
}

struct journal *journal_open_live(const char *which, const char *cursor, usec since, struct error *err)
{
    AUTO(journal) struct journal *journal = journal_new(which);
    int status = strcmp(which, "system") == 0 ? sd_journal_open(&journal->handle, 0)
                                              : sd_journal_open_directory(&journal->handle, which, 0);
    /* Asking for the descriptor is what makes libsystemd watch for new files. */
    if (!succeeded(journal, status, err) || !succeeded(journal, sd_journal_get_fd(journal->handle), err))
        return NULL;
    if (!cursor)
        return succeeded(journal, sd_journal_seek_realtime_usec(journal->handle, (uint64_t)since), err) ? TAKE(journal)
                                                                                                        : NULL;
    if (!succeeded(journal, sd_journal_seek_cursor(journal->handle, cursor), err))
        return NULL;
    /* Step onto the entry that was last read. If it has been vacuumed away, the one found instead is still unread. */
    if (sd_journal_next(journal->handle) > 0 && sd_journal_test_cursor(journal->handle, cursor) <= 0)
        sd_journal_seek_cursor(journal->handle, cursor);
    return TAKE(journal);
}

void journal_close(struct journal *journal)
{
    sd_journal_close(journal->handle);
    if (journal->copy)
        unlink(journal->copy);
    free(journal->copy);
    for (enum field field = 0; field < FIELDS; field++)
        free(journal->values[field].at);
    free(journal->name);
    free(journal);
}

bool journal_read(struct journal *journal, struct parser *parser, size_t most, size_t *count, struct error *err)
{
    sd_journal_process(journal->handle);
    for (*count = 0; *count < most; ++*count) {
        int status = sd_journal_next(journal->handle);
        if (status <= 0)
            return succeeded(journal, status, err);
        for (enum field field = 0; field < FIELDS; field++) {
            const void *data;
            size_t len, name = strlen(field_names[field]) + 1;
            uint64_t received;
            journal->values[field].len = 0;
            if (field == RECEIVED && sd_journal_get_realtime_usec(journal->handle, &received) >= 0)
                buffer_printf(&journal->values[field], "%llu", (unsigned long long)received);
            else if (sd_journal_get_data(journal->handle, field_names[field], &data, &len) >= 0)
                buffer_add(&journal->values[field], (const char *)data + name, len - name);
        }
        parser_splitter(parser)->number++;
        take_entry(journal->values, parser);
    }
    return true;
}

char *journal_cursor(struct journal *journal)
{
    char *cursor = NULL;
    return sd_journal_get_cursor(journal->handle, &cursor) >= 0 ? cursor : NULL;
}
