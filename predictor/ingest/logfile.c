#include "ingest/logfile.h"

#include "ingest/journal.h"

#include <errno.h>
#include <fts.h>
#include <glob.h>
#include <time.h>
#include <unistd.h>

DEFINE_AUTO(fts, FTS *, fts_close)
DEFINE_AUTO_VALUE(glob, glob_t, globfree)

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

bool logfile_list(const char *argument, struct names *paths, struct error *err)
{
    if (strcmp(argument, "-") == 0) {
        names_add(paths, SPAN("-"));
        return true;
    }
    AUTO(glob) glob_t matches = {0};
    char *const itself[] = {(char *)argument, NULL};
    bool expanded = access(argument, F_OK) != 0 && glob(argument, 0, NULL, &matches) == 0;
    AUTO(fts) FTS *walk = fts_open(expanded ? matches.gl_pathv : itself, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!walk)
        return FAIL(err, "cannot open '%s': %m", argument);
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_errno)
            return FAIL(err, "cannot open %s: %s", entry->fts_path, strerror(entry->fts_errno));
        bool named = entry->fts_level == 0;
        if (!named && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F || (named && entry->fts_info != FTS_D && entry->fts_info != FTS_DP))
            names_add(paths, span_of(entry->fts_path));
    }
    return true;
}

/* When the file was last written. logrotate's date in its name survives a copy, as its time of modification may not. */
static usec time_written(const struct input *input)
{
    const char *dash = strrchr(input_name(input), '-');
    struct tm date = {0};
    const char *end = dash ? strptime(dash, "-%Y%m%d", &date) : NULL;
    if (end && end - dash == 9 && (!*end || *end == '.') && date.tm_year >= 90)
        return MIN(timegm(&date) * SECOND, input_modified(input));
    return input_modified(input);
}

static bool read_journal(const struct reading *reading, struct input *input, struct tally *tally, struct error *err)
{
    AUTO(journal) struct journal *journal = journal_open_file(input, err);
    AUTO(parser) struct parser *parser = parser_new(reading, input_name(input), 0, tally);
    size_t count;
    return journal && journal_read(journal, parser, SIZE_MAX, &count, err);
}

static bool read_text(const struct reading *reading, struct input *input, struct tally *tally, struct error *err)
{
    usec anchor;
    if (!parser_find_anchor(reading, input, time_written(input), &anchor, err))
        return false;
    AUTO(parser) struct parser *parser = parser_new(reading, input_name(input), anchor, tally);
    bool ok = splitter_run(parser_splitter(parser), input, err);
    tally->cut = parser_splitter(parser)->cut;
    return ok;
}

bool logfile_read(const struct reading *reading, struct input *input, struct tally *tally, struct error *err)
{
    struct span start;
    if (!input_rewind(input, err) || !input_read(input, &start, err))
        return false;
    bool journal = journal_has_magic(start);
    if (!input_rewind(input, err) || !(journal ? read_journal : read_text)(reading, input, tally, err))
        return false;
    const struct specimen *first = tally->unreadable.first;
    return tally->read || !tally->unreadable.count ||
           FAIL(err, "%s has no readable line: at line %zu, %s: %s", input_name(input), first->number, first->why,
                first->text);
}
