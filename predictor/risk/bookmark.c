#include "risk/bookmark.h"

#include "common/file.h"

#include <signal.h>
#include <sys/stat.h>

#define SAVE_INTERVAL (10 * MINUTE)
#define STALE_AFTER (7 * DAY)

static const struct seal seal = {"sriskmid", 1};
enum { ASKED = 1, OBEYED };
static volatile sig_atomic_t stopping;

static void note_stop(int number)
{
    stopping = ASKED;
}

void bookmarks_catch_stop(bool on)
{
    signal(SIGTERM, on ? note_stop : SIG_DFL);
    /* It came after the last step, and means what it always does. */
    if (!on && stopping == ASKED)
        raise(SIGTERM);
}

static char *path_of(const struct config *config, const char *suffix)
{
    return string_printf("%s/training.%s", config->state_dir, suffix);
}

static char *member_path(const struct bookmark *bookmark)
{
    AUTO(free) char *number = string_printf("%zu", bookmark->member);
    return path_of(bookmark->config, number);
}

void bookmark_resume(struct bookmark *bookmark)
{
    AUTO(free) char *path = member_path(bookmark);
    AUTO(free) buffer file = {0};
    struct unpacker in;
    struct error ignored;
    bookmark->saved = clock_now();
    if (!file_read(path, SIZE_MAX, &file, &ignored) || !seal_open(buffer_span(&file), &seal, &in, &ignored) ||
        unpack_number(&in) != bookmark->key)
        return;
    bookmark->random = (struct random){unpack_number(&in)};
    bookmark->curve.first = unpack_float(&in);
    bookmark->curve.last = unpack_float(&in);
    bookmark->step = optimizer_unpack(bookmark->optimizer, &in);
}

static bool save(struct bookmark *bookmark, struct error *err)
{
    AUTO(free) char *path = member_path(bookmark), *until_path = path_of(bookmark->config, "until");
    AUTO(free) char *until = string_printf("%lld\n", (long long)bookmark->until);
    AUTO(free) buffer file = {0};
    seal_begin(&file, &seal);
    pack_number(&file, bookmark->key);
    pack_number(&file, bookmark->random.state);
    pack_float(&file, bookmark->curve.first);
    pack_float(&file, bookmark->curve.last);
    optimizer_pack(bookmark->optimizer, &file);
    seal_end(&file);
    bookmark->saved = clock_now();
    return file_replace(path, buffer_span(&file), err) && file_replace(until_path, span_of(until), err);
}

bool bookmarks_stopped(void)
{
    return stopping == OBEYED;
}

bool bookmark_keep(struct bookmark *bookmark, struct error *err)
{
    bool stop = stopping;
    /* What follows the last step takes long too, if the steps did. */
    usec interval = bookmark->step == bookmark->config->steps ? MINUTE : SAVE_INTERVAL;
    if (stop)
        stopping = OBEYED;
    if ((stop || clock_now() > bookmark->saved + interval) && !save(bookmark, err))
        return false;
    return !stop || FAIL(err, "stopped at step %zu of %u; the same command will go on from there", bookmark->step,
                         bookmark->config->steps);
}

usec bookmarks_until(const struct config *config)
{
    AUTO(free) char *path = path_of(config, "until");
    AUTO(free) buffer text = {0};
    struct stat status;
    bool recent = stat(path, &status) == 0 && status.st_mtime * SECOND > clock_now() - STALE_AFTER;
    return recent && file_read(path, 32, &text, &(struct error){0}) ? strtoll(buffer_text(&text), NULL, 10) : FOREVER;
}

void bookmarks_remove(const struct config *config)
{
    AUTO(free) char *until = path_of(config, "until");
    unlink(until);
    for (struct bookmark bookmark = {config}; bookmark.member < MAX_MEMBERS; bookmark.member++) {
        AUTO(free) char *path = member_path(&bookmark);
        unlink(path);
    }
}
