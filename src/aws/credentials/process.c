/* A profile's credential_process. */
#include "ekstagd/aws/credentials/sources.h"
#include "ekstagd/io/child.h"

#include <assert.h>
#include <string.h>

#define BLANK " \t"
#define OUTPUT_LIMIT ((size_t)64 * 1024)
#define TIMEOUT 60

struct process {
    struct provider base;
    struct loop *loop;
    struct strvec words; /* any but the first may be a secret */
    struct child *child;
};

/* Gives what follows the word, or NULL if a quote is left open. */
static const char *read_word(const char *text, struct buf *word)
{
    char quote = '\0';
    for (; *text && (quote || !strchr(BLANK, *text)); text++) {
        if (*text == quote)
            quote = '\0';
        else if (!quote && (*text == '"' || *text == '\''))
            quote = *text;
        else if (*text == '\\' && text[1] && (!quote || (quote == '"' && strchr("\"\\", text[1]))))
            buf_putc(word, *++text);
        else
            buf_putc(word, *text);
    }
    return quote ? NULL : text;
}

bool command_split(struct strvec *words, const char *command, struct error *error)
{
    /* A comment ends it, as it ends any other value in a profile. */
    while (!strchr("#;", *(command += strspn(command, BLANK)))) {
        CLEANUP(buf_done) struct buf word = {0};
        command = read_word(command, &word);
        if (!command)
            return error_set(error, "credential_process has a quote that is not closed");
        strvec_add(words, buf_str(&word));
    }
    return words->len > 0 || error_set(error, "credential_process names no program");
}

static void on_exited(void *context, const struct buf *output, const struct error *cause)
{
    struct process *provider = context;
    struct credentials credentials = {0};
    struct error error;
    provider->child = NULL;
    if (output && credentials_parse_process(&credentials, buf_str(output), output->len, &error)) {
        provider_finish(&provider->base, &credentials, NULL);
        return;
    }
    if (output)
        error_set(&error, "its output is wrong: %s", error.message);
    else
        error_set_coded(&error, cause->kind, cause->code, "%s; run it by hand to see why", cause->message);
    provider_finish(&provider->base, NULL, &error);
}

static void fetch(struct provider *base)
{
    struct process *provider = (struct process *)base;
    struct child_limits limits = {OUTPUT_LIMIT, TIMEOUT};
    struct error error;
    provider->child = child_start(provider->loop, &provider->words, limits, on_exited, provider, &error);
    if (!provider->child)
        provider_finish(base, NULL, &error);
}

static void done(struct provider *base)
{
    struct process *provider = (struct process *)base;
    child_cancel(provider->child);
    VEC_EACH (word, &provider->words)
        secret_free(*word);
    VEC_FREE(&provider->words);
}

struct provider *process_provider_new(struct aws_context *context, const char *command, struct error *error)
{
    struct process *provider = NEW(struct process);
    *provider = (struct process){.base = {.fetch = fetch, .done = done}, .loop = context->loop};
    if (!command_split(&provider->words, command, error)) {
        provider_free(&provider->base);
        return NULL;
    }
    assert(provider->words.len > 0);
    provider->base.name = xasprintf("credential_process %s", provider->words.items[0]);
    return &provider->base;
}
