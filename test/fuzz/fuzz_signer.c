/* The lines of the input are a secret key, a path, a query, a body, and then headers. */
#include "checks.h"

#include "ekstagd/aws/form.h"
#include "ekstagd/aws/sigv4.h"
#include "ekstagd/base/text.h"

#include <ctype.h>
#include <string.h>

#define UNRESERVED "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_.~"

static char *sign(struct sigv4 *signer, const char *secret, struct sigv4_request request)
{
    struct buf out = {0};
    sigv4_authorization(signer, &out, &(struct sigv4_scope){"20300131T120000Z", "eu-west-1", "eks", "id", secret},
                        &request);
    return buf_take(&out);
}

static bool signs_as(const char *expected, struct sigv4 *signer, const char *secret, struct sigv4_request request)
{
    AUTO_FREE char *authorization = sign(signer, secret, request);
    return str_eq(authorization, expected);
}

/* Spelling that the canonical form removes: letter case of names, and space around values. */
static void respell_headers(const struct strvec *headers, struct strvec *respelled)
{
    VEC_EACH (header, headers) {
        int colon = (int)strcspn(*header, ":");
        char *line = xasprintf("%.*s: \t%s ", colon, *header, *header + colon + 1);
        for (int i = 0; i < colon; i++)
            line[i] = (char)toupper((unsigned char)line[i]);
        *VEC_PUSH(respelled) = line;
    }
}

/* The canonical path and query hold nothing unencoded, and the query is its own canonical form. */
static void check_canonical(struct sigv4 *signer, const char *secret, struct sigv4_request request,
                            const char *authorization)
{
    CLEANUP(buf_done) struct buf canonical = {0}, names = {0};
    sigv4_canonical_request(signer, &canonical, &names, &request);
    char *rest = canonical.data;
    CHECK(str_eq(take_line(&rest), request.method));
    const char *path = take_line(&rest);
    CHECK(path[0] == '/' && !path[strspn(path, UNRESERVED "%/")] && !strstr(path, "/../") && !strstr(path, "//"));
    request.query = take_line(&rest);
    CHECK(!request.query[strspn(request.query, UNRESERVED "%=&")]);
    CHECK(signs_as(authorization, signer, secret, request));
}

/* Whatever a value holds, the form keeps it as one parameter that the signer leaves as it is. */
static void check_form(struct sigv4 *signer, const char *value)
{
    CLEANUP(buf_done) struct buf form = {0}, canonical = {0}, names = {0};
    form_add(&form, "Key", value);
    sigv4_canonical_request(signer, &canonical, &names,
                            &(struct sigv4_request){"GET", "/", form.data, &(struct strvec){0}, ""});
    char *query = canonical.data + strlen("GET\n/\n");
    CHECK(!strchr(form.data, '&') && str_eq(take_line(&query), form.data));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *input = xstrndup((const char *)data, size);
    CLEANUP(strvec_done) struct strvec headers = {0}, respelled = {0};
    struct sigv4_request request = {.method = "POST", .headers = &headers};
    char *rest = input;
    const char *secret = take_line(&rest);
    request.path = take_line(&rest);
    request.query = take_line(&rest);
    request.body = take_line(&rest);
    while (*rest) {
        const char *line = take_line(&rest);
        if (strchr(line, ':'))
            strvec_add(&headers, line);
    }

    struct sigv4 *signer = sigv4_new();
    AUTO_FREE char *authorization = sign(signer, secret, request);
    AUTO_FREE char *other_secret = xasprintf("%s.", secret), *other_body = xasprintf("%s.", request.body);
    CHECK(!signs_as(authorization, signer, other_secret, request));
    check_canonical(signer, secret, request, authorization);
    check_form(signer, request.body);

    respell_headers(&headers, &respelled);
    request.headers = &respelled;
    CHECK(signs_as(authorization, signer, secret, request));
    request.body = other_body;
    CHECK(!signs_as(authorization, signer, secret, request));
    sigv4_free(signer);
    return 0;
}
