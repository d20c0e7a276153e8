#include "common/file.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

bool file_read(const char *path, size_t limit, buffer *content, struct error *err)
{
    AUTO(file) FILE *file = fopen(path, "re");
    if (!file)
        return FAIL(err, "cannot open %s: %m", path);
    char chunk[16384];
    for (size_t got; (got = fread(chunk, 1, sizeof chunk, file));) {
        buffer_add(content, chunk, got);
        if (content->len > limit)
            return FAIL(err, "%s is longer than the limit of %zu bytes", path, limit);
    }
    return !ferror(file) || FAIL(err, "cannot read %s: %m", path);
}

static int open_directory_of(const char *path)
{
    AUTO(free) char *copy = copy_string(path);
    return open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

void file_adopt(int fd, const char *path)
{
    AUTO(close) int directory = open_directory_of(path);
    struct stat owner;
    if (geteuid() == 0 && fstat(directory, &owner) == 0 && fchown(fd, owner.st_uid, owner.st_gid) != 0)
        perror(path);
}

FILE *file_temporary(char **path, struct error *err)
{
    const char *directory = secure_getenv("TMPDIR");
    *path = string_printf("%s/srisk.XXXXXX", directory ? directory : "/var/tmp");
    int fd = mkostemp(*path, O_CLOEXEC);
    return fd >= 0 ? fdopen(fd, "w+") : FAIL_NULL(err, "cannot create %s: %m", *path);
}

bool file_replace(const char *path, struct span content, struct error *err)
{
    AUTO(free) char *draft = string_printf("%s.XXXXXX", path);
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return FAIL(err, "cannot write %s: %m", path);
    file_adopt(fd, path);
    AUTO(file) FILE *file = fdopen(fd, "w");
    if (!file || fwrite(content.at, 1, content.len, file) != content.len || fflush(file) || fsync(fd) ||
        rename(draft, path)) {
        error_set(err, "cannot write %s: %m", path);
        unlink(draft);
        return false;
    }
    AUTO(close) int directory = open_directory_of(path);
    return fsync(directory) == 0 || FAIL(err, "cannot sync the directory of %s: %m", path);
}
