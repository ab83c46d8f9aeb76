#include "ekstagd/config/queue_url.h"

#include "ekstagd/base/text.h"

#include <string.h>

#define DIGITS "0123456789"
#define ALPHANUMERIC DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define ACCOUNT_LENGTH 12
#define NAME_LIMIT 80
#define HOST_LIMIT 260
#define EXAMPLE "https://sqs.eu-west-1.amazonaws.com/111122223333/ekstagd"

/* As in sqs.REGION.amazonaws.com, the older REGION.queue.amazonaws.com, and the names of VPC endpoints. */
static char *region_in(const char *authority, size_t length)
{
    AUTO_FREE char *host = xstrndup(authority, length);
    struct error ignored;
    if (str_eq(host, "queue.amazonaws.com"))
        return xstrdup("us-east-1");
    for (char *rest = host, *label; (label = strsep(&rest, ".")) && rest;)
        if (value_check_region(label, &ignored))
            return xstrdup(label);
    return NULL;
}

static bool is_queue_name(const char *name)
{
    size_t length = strspn(name, ALPHANUMERIC "-_");
    return length > 0 && strlen(name) <= NAME_LIMIT && (!name[length] || str_eq(name + length, ".fifo"));
}

bool queue_url_parse(struct queue_url *url, const char *text, struct error *error)
{
    queue_url_done(url);
    if (!*text)
        return true;
    if (str_after(text, "arn:"))
        return error_set(error, "this is an ARN; give the queue's URL, such as " EXAMPLE);

    const char *host = str_after(text, "https://") ? str_after(text, "https://") : str_after(text, "http://");
    size_t host_length = host ? strspn(host, ALPHANUMERIC "-._:[]") : 0;
    const char *account = host_length && host_length <= HOST_LIMIT ? str_after(host + host_length, "/") : NULL;
    const char *name =
        account && strspn(account, DIGITS) == ACCOUNT_LENGTH ? str_after(account + ACCOUNT_LENGTH, "/") : NULL;
    if (!name || !is_queue_name(name))
        return error_set(error, "a queue's URL is https://HOST/ACCOUNT/NAME, such as " EXAMPLE);

    *url = (struct queue_url){.text = xstrdup(text),
                              .account = xstrndup(account, ACCOUNT_LENGTH),
                              .name = xstrdup(name),
                              .region = region_in(host, host_length)};
    return true;
}

void queue_url_done(struct queue_url *url)
{
    free(url->text);
    free(url->account);
    free(url->name);
    free(url->region);
    *url = (struct queue_url){0};
}

bool queue_url_check(const char *text, struct error *error)
{
    CLEANUP(queue_url_done) struct queue_url url = {0};
    return queue_url_parse(&url, text, error);
}
