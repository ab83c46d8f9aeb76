#include "ekstagd/aws/form.h"

#include <stdbool.h>
#include <string.h>

static bool is_unreserved(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-' || c == '_' ||
           c == '.' || c == '~';
}

void uri_encode(struct buf *out, const char *bytes, size_t length)
{
    static const char digits[] = "0123456789ABCDEF";
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (is_unreserved(bytes[i]))
            buf_putc(out, bytes[i]);
        else
            buf_append(out, (char[]){'%', digits[byte >> 4], digits[byte & 15]}, 3);
    }
}

void form_begin(struct buf *form, const char *action, const char *version)
{
    form_add(form, "Action", action);
    form_add(form, "Version", version);
}

void form_add(struct buf *form, const char *name, const char *value)
{
    if (!value)
        return;
    if (form->len)
        buf_putc(form, '&');
    buf_puts(form, name);
    buf_putc(form, '=');
    uri_encode(form, value, strlen(value));
}

void form_add_item(struct buf *form, const char *list, size_t index, const char *member, const char *value)
{
    AUTO_FREE char *name = xasprintf("%s.%zu%s%s", list, index + 1, member ? "." : "", member ? member : "");
    form_add(form, name, value);
}
