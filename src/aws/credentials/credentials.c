#include "ekstagd/aws/credentials/credentials.h"

#include "ekstagd/aws/json.h"
#include "ekstagd/aws/timestamp.h"

#include <math.h>
#include <string.h>

bool is_header_value(const char *text)
{
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        if (*byte < ' ' || *byte == 0x7f)
            return false;
    return text[0] != '\0';
}

static bool check_part(const char *text, const char *name, struct error *error)
{
    if (!text || !text[0])
        return error_set(error, "the %s is missing", name);
    if (!is_header_value(text) || strchr(text, ' '))
        return error_set(error, "the %s holds a space, a line end or a control character", name);
    return true;
}

bool credentials_set(struct credentials *credentials, const char *access_key, const char *secret_key, const char *token,
                     const char *expiration, struct error *error)
{
    bool has_token = token && token[0], expires = expiration && expiration[0];
    double expiry = 0;
    if (!check_part(access_key, "access key id", error) || !check_part(secret_key, "secret access key", error) ||
        (has_token && !check_part(token, "session token", error)))
        return false;
    if (expires && !timestamp_parse_iso(expiration, &expiry))
        return error_set(error, "the expiration is not a time such as 2030-01-31T12:00:00Z");

    credentials_done(credentials);
    *credentials = (struct credentials){.access_key = xstrdup(access_key),
                                        .secret_key = xstrdup(secret_key),
                                        .token = has_token ? xstrdup(token) : NULL,
                                        .expiry = expires ? fmax(expiry, 1) : 0};
    return true;
}

void credentials_done(struct credentials *credentials)
{
    secret_free(credentials->access_key);
    secret_free(credentials->secret_key);
    secret_free(credentials->token);
    *credentials = (struct credentials){0};
}

void credentials_result_done(void *result)
{
    credentials_done(result);
}

static bool read_members(struct credentials *credentials, const json_t *root, const char *token_member,
                         struct error *error)
{
    const char *access_key, *secret_key, *token, *expiration;
    return json_text(root, "AccessKeyId", &access_key, error) &&
           json_text(root, "SecretAccessKey", &secret_key, error) && json_text(root, token_member, &token, error) &&
           json_text(root, "Expiration", &expiration, error) &&
           credentials_set(credentials, access_key, secret_key, token, expiration, error);
}

bool credentials_parse_endpoint(struct credentials *credentials, const char *text, size_t length, struct error *error)
{
    json_auto_t *root = json_read_object(text, length, error);
    const char *code = json_string_value(json_object_get(root, "Code"));
    if (code && strcmp(code, "Success") != 0)
        return error_set(error, "it has the code %s in place of credentials", code);
    return root && read_members(credentials, root, "Token", error);
}

bool credentials_parse_process(struct credentials *credentials, const char *text, size_t length, struct error *error)
{
    json_auto_t *root = json_read_object(text, length, error);
    if (root && json_integer_value(json_object_get(root, "Version")) != 1)
        return error_set(error, "\"Version\" must be 1");
    return root && read_members(credentials, root, "SessionToken", error);
}
