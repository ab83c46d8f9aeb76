#include "support/tag_text.h"

#include <string.h>

struct tagset tags_from_text(const char *text)
{
    struct tagset tags = {0};
    AUTO_FREE char *copy = xstrdup(text);
    for (char *rest = copy, *value; (value = strtok_r(rest, " ", &rest));) {
        const char *key = strsep(&value, "=");
        bool launch = strchr(value, '!'), remembered = strchr(value, '*');
        value[strcspn(value, "!*")] = '\0';
        tagset_put(&tags, key, value, launch)->remembered = remembered;
    }
    return tags;
}

void tag_to_text(struct buf *out, const char *key, const char *value, bool launch)
{
    buf_printf(out, "%s%s%s%s%s", out->len ? " " : "", key, value ? "=" : "", value ? value : "", launch ? "!" : "");
}

void tags_add_numbered(struct tagset *tags, const char *prefix, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        AUTO_FREE char *key = xasprintf("%s%02u", prefix, i);
        tagset_put(tags, key, "v", false);
    }
}
