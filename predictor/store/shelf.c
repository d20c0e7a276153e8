#include "store/shelf.h"

#include "base/map.h"
#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

static char *path_of(const struct config *config, const char *name, const char *suffix)
{
    return string_printf("%s/%s%s", config->state_dir, name, suffix);
}

/* Loading holds the file, the model and its 8-bit weights side by side. */
size_t shelf_megabytes(size_t bytes)
{
    return ((2 * bytes + bytes / 4) >> 20) + 1;
}

bool shelf_read(const struct config *config, const char *name, buffer *content, struct error *err)
{
    AUTO(free) char *path = path_of(config, name, "");
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT || FAIL(err, "cannot open %s: %m", path);
    if (shelf_megabytes((size_t)status.st_size) > config->max_memory_mb)
        return FAIL(err, "%s needs %zu MB to load, which passes MaxMemoryMB=%u; raise that, or train a smaller model",
                    path, shelf_megabytes((size_t)status.st_size), config->max_memory_mb);
    RESERVE(*content, (size_t)status.st_size + 1);
    return file_read(path, SIZE_MAX, content, err);
}

bool shelf_unusable(const struct config *config, const char *name, struct error *err)
{
    return FAIL(err, "cannot use %s/%s: %s; run `srisk train` or `srisk rollback`", config->state_dir, name, err->text);
}

bool shelf_install(const struct config *config, const char *name, struct span content, struct error *err)
{
    AUTO(free) char *path = path_of(config, name, ""), *previous = path_of(config, name, ".previous");
    AUTO(free) char *kept = path_of(config, name, ".kept");
    /* A second link keeps the old file without a moment in which there is none. */
    unlink(kept);
    bool had_one = link(path, kept) == 0;
    if (!file_replace(path, content, err)) {
        unlink(kept);
        return false;
    }
    return !had_one || rename(kept, previous) == 0 || FAIL(err, "cannot keep the old model as %s: %m", previous);
}

bool shelf_roll_back(const struct config *config, const char *name, struct error *err)
{
    AUTO(free) char *path = path_of(config, name, ""), *previous = path_of(config, name, ".previous");
    if (access(previous, F_OK) != 0)
        return FAIL(err, "there is no earlier model to restore: %s: %m", previous);
    return renameat2(AT_FDCWD, previous, AT_FDCWD, path, access(path, F_OK) == 0 ? RENAME_EXCHANGE : 0) == 0 ||
           FAIL(err, "cannot restore %s: %m", previous);
}

uint64_t shelf_stamp(const struct config *config, const char *name)
{
    AUTO(free) char *path = path_of(config, name, "");
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    return hash_pair(hash_pair(status.st_ino, (uint64_t)status.st_mtim.tv_sec), (uint64_t)status.st_mtim.tv_nsec) | 1;
}
