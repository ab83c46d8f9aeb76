#include "ekstagd/aws/session.h"

#include "ekstagd/aws/credentials/caller.h"
#include "ekstagd/aws/credentials/sources.h"
#include "ekstagd/aws/sigv4.h"

struct aws_session {
    struct aws_context *context; /* `own`, or that of the session which assumes this role */
    struct aws_context own;
    struct caller *caller;
};

struct aws_session *aws_session_new(struct loop *loop, struct transport *transport, const char *profile,
                                    struct error *error)
{
    struct aws_session *session = NEW(struct aws_session);
    struct aws_context *context = session->context = &session->own;
    *context = (struct aws_context){.loop = loop, .transport = transport};
    if (!aws_settings_load(&context->settings, profile, error)) {
        aws_session_free(session);
        return NULL;
    }
    session->caller = caller_new(context, chain_provider_new(context));
    return session;
}

struct aws_session *aws_session_assume(struct aws_session *source, const char *role_arn, const char *external_id)
{
    struct aws_session *session = NEW(struct aws_session);
    struct sts_role role = {.arn = role_arn, .external_id = external_id};
    session->context = source->context;
    session->caller = caller_new(source->context, role_provider_new(source->caller, &role));
    return session;
}

void aws_session_free(struct aws_session *session)
{
    if (!session)
        return;
    caller_free(session->caller);
    aws_settings_done(&session->own.settings);
    free(session->own.sts_region);
    free(session->own.default_on_region);
    sigv4_free(session->own.signer);
    free(session);
}

struct aws_context *aws_session_context(struct aws_session *session)
{
    return session->context;
}

struct credential_cache *aws_session_credentials(struct aws_session *session)
{
    return session->caller->credentials;
}
