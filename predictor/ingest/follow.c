#include "ingest/follow.h"

#include "base/map.h"
#include "base/regex.h"
#include "common/file.h"
#include "ingest/journal.h"
#include "ingest/strand.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>

enum { CHUNK_BYTES = 1 << 20, JOURNAL_ENTRY_BYTES = 512 };
/* On a first start, rotated files and the journal are read this far back. */
#define FIRST_LOOK_BACK (2 * DAY)
/* A writer may go on with a file after it has been renamed or deleted. */
#define LINGER (5 * MINUTE)
#define LEAST_SCAN_INTERVAL (200 * MILLISECOND)
#define MOST_SCAN_INTERVAL (5 * SECOND)

struct file {
    char *path;
    uint64_t identity; /* device and inode */
    int fd;
    bool rotated; /* it will not grow, so its last line needs no newline */
    usec listed, modified;
    int64_t size, finished; /* `finished` is the size at which nothing was left to read, or -1 */
    struct strand *strand;
    /* If it is compressed: */
    struct input *input;
    buffer unpacked;
    int64_t unpacked_from; /* the offset of that */
};

struct follow {
    const struct config_source *source;
    struct follow_hooks hooks;
    struct reading reading;
    struct follow_status status;
    struct error scan_problem;
    ARRAY(struct strand *) strands;
    struct strand *current;   /* being parsed */
    ARRAY(struct file) files; /* oldest first */
    usec horizon;             /* rotated files from before this have been read, or are history */
    usec scanned, scan_interval;
    buffer chunk;
    struct journal *journal;
};

const char *source_name(const struct config_source *source)
{
    return source->log ? source->log : source->journal;
}

enum trust source_trust(const struct config_source *source)
{
    return source->journal && source->trust == TRUST_NO ? TRUST_ORIGIN : source->trust;
}

static void take_line(void *context, const struct line *line)
{
    struct follow *follow = context;
    struct strand *strand = follow->current;
    struct line stamped = *line;
    stamped.source = strand->position.source;
    strand->position.last_time = line->time;
    follow->status.unreadable += strand->tally.unreadable.count;
    follow->status.unreadable_run = strand->tally.unreadable.count = 0;
    follow->status.lines++;
    follow->status.unproved += line->origin == ORIGIN_UNPROVED;
    follow->hooks.take(follow->hooks.context, &stamped);
}

static struct strand *add_strand(struct follow *follow, const struct position *position)
{
    struct strand *strand = NEW(struct strand, 1);
    strand->position = *position;
    strand->position.log = follow->status.name;
    strand->position.cursor = copy_string(position->cursor);
    PUSH(follow->strands, strand);
    return strand;
}

static struct strand *new_strand(struct follow *follow, uint64_t head, usec now)
{
    struct position position = {.log = follow->status.name, .head = head, .saved = now, .cursor = ""};
    return follow->hooks.enrol(follow->hooks.context, &position, &follow->status.problem)
               ? add_strand(follow, &position)
               : NULL;
}

struct follow *follow_new(const struct config_source *source, const struct position *saved, size_t count,
                          struct follow_hooks hooks, struct error *err)
{
    AUTO(follow) struct follow *follow = NEW(struct follow, 1);
    *follow = (struct follow){
        source, hooks, {NULL, source->node, source_trust(source), 0, take_line, follow}, {source_name(source)}};
    if (source->pattern && !(follow->reading.pattern = reading_pattern(source->pattern, source->node, err)))
        return FAIL_NULL(err, "Log=%s: %s", source->log, err->text);
    follow->horizon = count ? FOREVER : clock_now() - FIRST_LOOK_BACK;
    for (size_t i = 0; i < count; i++) {
        add_strand(follow, &saved[i]);
        follow->horizon = MIN(follow->horizon, saved[i].saved - MINUTE);
    }
    return TAKE(follow);
}

static void stop_unpacking(struct file *file)
{
    auto_input(&file->input);
    free(file->unpacked.at);
    file->input = NULL;
    file->unpacked = (buffer){0};
    file->unpacked_from = 0;
}

/* Returns false, for FILTER. */
static bool close_file(struct file *file)
{
    stop_unpacking(file);
    close(file->fd);
    free(file->path);
    return false;
}

void follow_free(struct follow *follow)
{
    EACH (file, follow->files)
        close_file(file);
    EACH (strand, follow->strands)
        strand_free(*strand);
    auto_regex(&follow->reading.pattern);
    auto_journal(&follow->journal);
    free(follow->files.at);
    free(follow->strands.at);
    free(follow->chunk.at);
    free(follow);
}

/* logrotate's names end in .1 or -20260114, and then perhaps in a compressor's suffix. */
static bool has_rotated_name(const char *path)
{
    static const char *const suffixes[] = {".gz", ".xz", ".zst", ".bz2", ".old"};
    size_t end = strlen(path), start = end;
    for (size_t i = 0; i < COUNT(suffixes); i++)
        if (end > strlen(suffixes[i]) && strcmp(path + end - strlen(suffixes[i]), suffixes[i]) == 0)
            return true;
    while (start && is_digit(path[start - 1]))
        start--;
    return start && start < end && (path[start - 1] == '.' || (path[start - 1] == '-' && end - start >= 8));
}

static void list_file(struct follow *follow, const char *path, struct map *known, usec now)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    uint64_t identity = hash_pair(status.st_dev, status.st_ino);
    bool rotated = has_rotated_name(path) && strcmp(path, follow->source->log) != 0;
    if (map_get(known, identity) == NONE) {
        if (rotated && status.st_mtime * SECOND < follow->horizon)
            return;
        int fd = open(path, O_RDONLY | O_CLOEXEC);
        if (fd < 0) {
            error_set(&follow->scan_problem, "cannot open %s: %m", path);
            return;
        }
        map_put(known, identity, (uint32_t)follow->files.len);
        PUSH(follow->files,
             (struct file){.identity = identity, .fd = fd, .modified = status.st_mtime * SECOND, .finished = -1});
    }
    struct file *file = &follow->files.at[map_get(known, identity)];
    free(file->path);
    file->path = copy_string(path);
    file->rotated = rotated;
    file->listed = now;
}

static int oldest_first(const void *left, const void *right)
{
    const struct file *a = left, *b = right;
    return a->rotated != b->rotated ? ORDER(b->rotated, a->rotated) : ORDER(a->modified, b->modified);
}

static void scan(struct follow *follow, usec now)
{
    usec started = clock_steady();
    const char *log = follow->source->log;
    struct stat status;
    bool directory = stat(log, &status) == 0 && S_ISDIR(status.st_mode);
    AUTO(map) struct map known = {0};
    EACH (file, follow->files)
        map_number(&known, file->identity);
    follow->scan_problem.text[0] = '\0';
    const char *const endings[] = {directory ? "/*" : "", directory ? "/*/*" : "[.-]*"};
    for (size_t i = 0; i < COUNT(endings); i++) {
        AUTO(free) char *pattern = string_printf("%s%s", log, endings[i]);
        glob_t matches = {0};
        glob(pattern, GLOB_NOSORT, NULL, &matches);
        for (size_t m = 0; m < matches.gl_pathc; m++)
            if (i == 0 || directory || has_rotated_name(matches.gl_pathv[m]))
                list_file(follow, matches.gl_pathv[m], &known, now);
        globfree(&matches);
    }
    FILTER(file, follow->files,
           file->listed == now || MAX(file->listed, file->modified) > now - LINGER || close_file(file));
    SORT(follow->files, oldest_first);
    if (!follow->files.len && !follow->scan_problem.text[0])
        error_set(&follow->scan_problem, "there is no file at %s that can be read", log);
    follow->status.files = follow->files.len;
    /* Looking for files takes at most a fiftieth of the time, unless one scan is very slow. */
    follow->scanned = now;
    follow->scan_interval = MIN(MAX(LEAST_SCAN_INTERVAL, 50 * (clock_steady() - started)), MOST_SCAN_INTERVAL);
}

/* A rotated file that is shorter than a strand with its first line is a copy still being made, and gives NULL. */
static struct strand *find_strand(struct follow *follow, const struct file *file, uint64_t head, usec now)
{
    for (size_t i = follow->strands.len; i--;) {
        struct strand *strand = follow->strands.at[i];
        if (strand->position.head == head && (file->input || strand_continues_in(strand, file->fd)))
            return strand;
        if (strand->position.head == head && file->rotated && file->size < strand->position.offset)
            return NULL;
    }
    return new_strand(follow, head, now);
}

static size_t parse(struct follow *follow, const struct file *file, struct span text, size_t before, bool final,
                    usec now)
{
    struct strand *strand = follow->current = file->strand;
    size_t lines = follow->status.lines;
    usec written = now - file->modified < 2 * SECOND ? now : file->modified;
    strand_prepare(strand, &follow->reading, file->path, written, now);
    size_t used =
        strand_feed(strand, (struct span){text.at, before}, (struct span){text.at + before, text.len - before}, final);
    follow->status.unreadable += strand->tally.unreadable.count;
    follow->status.unreadable_run += strand->tally.unreadable.count;
    strand->tally.unreadable.count = 0;
    strand->position.saved = now;
    if (follow->status.lines > lines)
        follow->status.received = MAX(follow->status.received, MIN(written, now));
    return used;
}

/* Each of these two does one chunk, and returns whether there may be more. */
static bool read_compressed(struct follow *follow, struct file *file, usec now)
{
    struct span bytes;
    if (!input_read(file->input, &bytes, &follow->status.problem))
        return false;
    buffer *held = &file->unpacked;
    buffer_add(held, bytes.at, bytes.len);
    uint64_t head = file->strand ? 0 : strand_head(buffer_span(held));
    if (head && !(file->strand = find_strand(follow, file, head, now)))
        return false;
    if (!file->strand)
        return bytes.len;
    size_t done = (size_t)(file->strand->position.offset - file->unpacked_from);
    if (done < held->len)
        done += parse(follow, file, buffer_span(held), done, !bytes.len, now);
    size_t dropped = MIN(done - MIN(done, TAIL_BYTES), held->len);
    memmove(held->at, held->at + dropped, held->len -= dropped);
    file->unpacked_from += (int64_t)dropped;
    return bytes.len;
}

static bool read_plain(struct follow *follow, struct file *file, usec now)
{
    int64_t offset = file->strand->position.offset, before = MIN(offset, TAIL_BYTES);
    RESERVE(follow->chunk, CHUNK_BYTES);
    ssize_t got = pread(file->fd, follow->chunk.at, CHUNK_BYTES, offset - before);
    if (got < 0)
        error_set(&follow->status.problem, "cannot read %s: %m", file->path);
    /* It may have been truncated since it was checked. */
    if (got <= before || (offset && hash_bytes(follow->chunk.at, (size_t)before, 0) != file->strand->position.tail))
        return false;
    bool final = file->rotated && got < CHUNK_BYTES && file->modified < now - LINGER;
    return parse(follow, file, (struct span){follow->chunk.at, (size_t)got}, (size_t)before, final, now) &&
           got == CHUNK_BYTES;
}

/* Finds out what the file holds now, which may not be what it held before. */
static bool identify(struct follow *follow, struct file *file, usec now)
{
    char start[HEAD_BYTES];
    struct span text = {start, (size_t)MAX(pread(file->fd, start, sizeof start, 0), 0)};
    uint64_t head = strand_head(text);
    if (file->strand && file->strand->position.head == head && strand_continues_in(file->strand, file->fd))
        return true;
    file->strand = NULL;
    file->input = input_open(file->path, &follow->status.problem);
    if (file->input && input_is_compressed(file->input))
        return true;
    bool readable = file->input || access(file->path, F_OK) != 0;
    stop_unpacking(file);
    return readable && head && (file->strand = find_strand(follow, file, head, now));
}

static bool poll_file(struct follow *follow, struct file *file, usec now, size_t *budget)
{
    struct stat status;
    if (fstat(file->fd, &status) != 0)
        return false;
    usec modified = status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec / 1000;
    if (status.st_size == file->finished && modified == file->modified)
        return false;
    if (!file->input) {
        file->size = status.st_size;
        file->modified = modified;
    }
    file->finished = -1;
    bool more = !*budget || file->input || identify(follow, file, now);
    while (more && *budget) {
        int64_t before = file->strand ? file->strand->position.offset : 0;
        more = (file->input ? read_compressed : read_plain)(follow, file, now);
        *budget -= MIN(*budget, more || !file->strand ? CHUNK_BYTES : (size_t)(file->strand->position.offset - before));
    }
    if (!more) {
        stop_unpacking(file);
        /* With the store out of order, the file could not be enrolled, and is to be tried again. */
        file->finished = file->strand || !follow->status.problem.text[0] || file->rotated ? file->size : -1;
    }
    follow->status.behind += more && !file->input ? file->size - (file->strand ? file->strand->position.offset : 0) : 0;
    return more;
}

static bool poll_journal(struct follow *follow, usec now, size_t bytes)
{
    struct strand *strand = follow->current = follow->strands.len ? LAST(follow->strands) : new_strand(follow, 0, now);
    const char *cursor = strand && *strand->position.cursor ? strand->position.cursor : NULL;
    if (strand && !follow->journal)
        follow->journal =
            journal_open_live(follow->source->journal, cursor, now - FIRST_LOOK_BACK, &follow->status.problem);
    if (!strand || !follow->journal)
        return false;
    size_t count, most = bytes / JOURNAL_ENTRY_BYTES + 1;
    strand_prepare(strand, &follow->reading, "", now, now);
    bool ok = journal_read(follow->journal, strand->parser, most, &count, &follow->status.problem);
    char *reached = count ? journal_cursor(follow->journal) : NULL;
    if (reached) {
        free((char *)strand->position.cursor);
        strand->position.cursor = reached;
        strand->position.saved = now;
        strand->moved = true;
        follow->status.received = MAX(follow->status.received, strand->position.last_time);
    }
    if (!ok)
        journal_close(TAKE(follow->journal));
    return ok && count == most;
}

bool follow_poll(struct follow *follow, usec now, size_t bytes)
{
    bool more = false;
    follow->status.behind = 0;
    follow->status.problem.text[0] = '\0';
    if (follow->source->journal)
        return poll_journal(follow, now, bytes);
    if (llabs(now - follow->scanned) >= follow->scan_interval)
        scan(follow, now);
    /* Each file gets a turn, so that a flood in one does not keep the others waiting. But what has been rotated is
     * older than the rest, and goes first. */
    size_t share = MAX(bytes / MAX(follow->files.len, 1), 1);
    EACH (file, follow->files) {
        more |= poll_file(follow, file, now, &(size_t){file->rotated ? bytes : share});
        if (more && file->rotated)
            break;
    }
    if (follow->scan_problem.text[0])
        follow->status.problem = follow->scan_problem;
    return more;
}

void follow_positions(struct follow *follow, void (*put)(void *context, struct position *position), void *context)
{
    EACH (strand, follow->strands)
        if ((*strand)->moved)
            put(context, &(*strand)->position);
}

void follow_saved(struct follow *follow)
{
    EACH (strand, follow->strands)
        (*strand)->moved = false;
}

const struct follow_status *follow_status(const struct follow *follow)
{
    return &follow->status;
}
