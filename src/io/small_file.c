#include "ekstagd/io/small_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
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
