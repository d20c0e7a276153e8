#include "ingest/input.h"

#include "common/file.h"

#include <archive.h>
#include <fcntl.h>
#include <sys/stat.h>

enum { CHUNK_BYTES = 256 * 1024 };

struct input {
    char *name;
    int fd;
    usec modified;
    struct archive *archive;
    bool empty;
};

static bool damaged(const struct input *input, struct error *err)
{
    const char *detail = archive_error_string(input->archive);
    return FAIL(err, "%s is damaged or cut short (%s)", input->name, detail ? detail : "it does not decompress");
}

static bool start(struct input *input, struct error *err)
{
    archive_read_free(input->archive);
    input->archive = archive_read_new();
    /* libarchive's own gzip filter ignores the checksum, and would pass damaged text. */
    archive_read_support_filter_program_signature(input->archive, "sh -c \"exec gzip -dc 2>/dev/null\"", "\x1f\x8b", 2);
    archive_read_support_filter_xz(input->archive);
    archive_read_support_filter_zstd(input->archive);
    archive_read_support_filter_bzip2(input->archive);
    archive_read_support_format_empty(input->archive);
    archive_read_support_format_raw(input->archive);
    struct archive_entry *entry;
    int status = archive_read_open_fd(input->archive, input->fd, CHUNK_BYTES);
    if (status == ARCHIVE_OK)
        status = archive_read_next_header(input->archive, &entry);
    input->empty = status == ARCHIVE_EOF;
    return status == ARCHIVE_OK || input->empty || damaged(input, err);
}

bool input_rewind(struct input *input, struct error *err)
{
    return (lseek(input->fd, 0, SEEK_SET) == 0 || FAIL(err, "cannot read %s: %m", input->name)) && start(input, err);
}

bool input_read(struct input *input, struct span *bytes, struct error *err)
{
    const void *block = NULL;
    size_t len = 0;
    la_int64_t offset;
    int status = input->empty ? ARCHIVE_EOF : archive_read_data_block(input->archive, &block, &len, &offset);
    *bytes = status == ARCHIVE_OK ? (struct span){block, len} : SPAN("");
    return status == ARCHIVE_OK || status == ARCHIVE_EOF || damaged(input, err);
}

char *input_spool(struct input *input, struct error *err)
{
    char *path;
    AUTO(file) FILE *spool = file_temporary(&path, err);
    struct span bytes;
    bool ok = spool;
    while (ok && (ok = input_read(input, &bytes, err)) && bytes.len)
        ok = (fwrite(bytes.at, 1, bytes.len, spool) == bytes.len && fflush(spool) == 0) ||
             FAIL(err, "cannot write %s: %m", path);
    if (ok)
        return path;
    unlink(path);
    free(path);
    return NULL;
}

struct input *input_open(const char *path, struct error *err)
{
    bool standard = strcmp(path, "-") == 0;
    AUTO(input) struct input *input = NEW(struct input, 1);
    input->name = copy_string(standard ? "standard input" : path);
    input->fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (input->fd < 0 || fstat(input->fd, &status) != 0)
        return FAIL_NULL(err, "cannot open %s: %m", input->name);
    if (S_ISDIR(status.st_mode))
        return FAIL_NULL(err, "%s is a directory", input->name);
    input->modified = S_ISREG(status.st_mode) ? status.st_mtime * SECOND : clock_now();
    if (!start(input, err))
        return NULL;
    if (S_ISREG(status.st_mode))
        return TAKE(input);
    AUTO(free) char *spool = input_spool(input, err);
    if (!spool)
        return NULL;
    close(input->fd);
    input->fd = open(spool, O_RDONLY | O_CLOEXEC);
    unlink(spool);
    return input_rewind(input, err) ? TAKE(input) : NULL;
}

void input_close(struct input *input)
{
    archive_read_free(input->archive);
    auto_close(&input->fd);
    free(input->name);
    free(input);
}

const char *input_name(const struct input *input)
{
    return input->name;
}

usec input_modified(const struct input *input)
{
    return input->modified;
}

bool input_is_compressed(const struct input *input)
{
    return archive_filter_count(input->archive) > 1;
}
