#include "ekstagd/io/small_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int descriptor_drain(int descriptor, size_t limit, struct buf *out)
{
    char chunk[4096];
    ssize_t length;
    while ((length = read(descriptor, chunk, sizeof chunk)) > 0 && out->len + (size_t)length <= limit)
        buf_append(out, chunk, (size_t)length);
    explicit_bzero(chunk, sizeof chunk);
    if (length < 0)
        return errno;
    return length ? EFBIG : 0;
}

bool small_file_read(const char *path, size_t limit, struct buf *out, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    int problem = descriptor < 0 ? errno : descriptor_drain(descriptor, limit, out);
    if (descriptor >= 0)
        close(descriptor);
    if (problem == EFBIG)
        return error_set(error, "%s is over the limit of %zu bytes", path, limit);
    return !problem || error_set(error, "cannot read %s: %s", path, strerror(problem));
}

/* Under sudo, a file of root's would lock its user out. */
static bool fill_draft(int descriptor, const char *path, const struct buf *content)
{
    struct stat old;
    errno = ENOSPC; /* a short write sets none */
    return stat(path, &old) == 0 && (old.st_uid == geteuid() || fchown(descriptor, old.st_uid, old.st_gid) == 0) &&
           write(descriptor, content->data, content->len) == (ssize_t)content->len;
}

bool small_file_replace(const char *path, const struct buf *content, struct error *error)
{
    AUTO_FREE char *draft = xasprintf("%s.XXXXXX", path);
    int descriptor = mkostemp(draft, O_CLOEXEC);
    bool replaced = descriptor >= 0 && fill_draft(descriptor, path, content) && rename(draft, path) == 0;
    if (!replaced)
        error_set(error, "cannot write %.700s: %s", path, strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    if (descriptor >= 0 && !replaced)
        unlink(draft);
    return replaced;
}
