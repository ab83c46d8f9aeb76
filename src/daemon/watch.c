#include "ekstagd/daemon/watch.h"

#include "ekstagd/config/config.h"

#include <string.h>
#include <sys/stat.h>

#define LOOK_PERIOD 1.0

struct look {
    bool readable;
    struct buf content;
};

struct watch {
    const char *path;
    struct timer *timer;
    struct look reported, last;
    watch_fn *changed;
    void *context;
};

static bool same_look(const struct look *left, const struct look *right)
{
    return left->readable == right->readable && left->content.len == right->content.len &&
           memcmp(buf_str(&left->content), buf_str(&right->content), left->content.len) == 0;
}

/* A pipe, as from a shell's <(...), can be read only once, and opening one may never return. */
static bool is_special(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static void remember(struct look *look, bool readable, const struct buf *content)
{
    look->readable = readable;
    buf_clear(&look->content);
    buf_append(&look->content, buf_str(content), content->len);
}

static void look(struct watch *watch, bool forced)
{
    struct error error;
    struct look now = {0};
    if (is_special(watch->path))
        error_set(&error, "%s is not a regular file, so it cannot be read again", watch->path);
    else
        now.readable = config_read_file(watch->path, &now.content, &error);

    bool settled = same_look(&now, &watch->last);
    buf_done(&watch->last.content);
    watch->last = now;
    if (!forced && (!settled || same_look(&now, &watch->reported)))
        return;

    remember(&watch->reported, now.readable, &now.content);
    watch->changed(watch->context, now.readable ? &now.content : NULL, now.readable ? NULL : &error);
}

static void on_timer(void *context)
{
    struct watch *watch = context;
    look(watch, false);
    loop_timer_start(watch->timer, LOOK_PERIOD);
}

struct watch *watch_new(struct loop *loop, const char *path, const struct buf *content, watch_fn *changed,
                        void *context)
{
    struct watch *watch = NEW(struct watch);
    *watch = (struct watch){.path = path, .changed = changed, .context = context};
    remember(&watch->reported, true, content);
    remember(&watch->last, true, content);
    watch->timer = loop_timer_new(loop, on_timer, watch);
    if (!is_special(path))
        loop_timer_start(watch->timer, LOOK_PERIOD);
    return watch;
}

void watch_force(struct watch *watch)
{
    look(watch, true);
}

void watch_free(struct watch *watch)
{
    if (!watch)
        return;
    loop_timer_free(watch->timer);
    buf_done(&watch->reported.content);
    buf_done(&watch->last.content);
    free(watch);
}
