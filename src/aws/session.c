#include "ekstagd/aws/session.h"

#include "ekstagd/aws/credentials/cache.h"

struct aws_session {
    struct aws_context context;
    struct credential_cache *credentials;
    struct timer *region_timer;
    aws_region_fn *region_done;
    void *region_context;
};

static void search_region(void *context)
{
    struct aws_session *session = context;
    const char *region = session->context.settings.region;
    struct error error;
    error_set(&error, "no region: give --region, or set region in the configuration, or AWS_REGION");
    session->region_done(session->region_context, region, region ? NULL : &error);
}

struct aws_session *aws_session_new(struct loop *loop, struct transport *transport, const struct aws_identity *identity,
                                    struct error *error)
{
    if (identity->profile || identity->role_arn) {
        error_set(error, "profiles and roles are not supported");
        return NULL;
    }
    struct aws_session *session = NEW(struct aws_session);
    session->context = (struct aws_context){.loop = loop, .transport = transport};
    session->region_timer = loop_timer_new(loop, search_region, session);
    session->credentials = credential_cache_new(&session->context, environment_provider_new());
    if (!aws_settings_load(&session->context.settings, error)) {
        aws_session_free(session);
        return NULL;
    }
    return session;
}

void aws_session_free(struct aws_session *session)
{
    if (!session)
        return;
    loop_timer_free(session->region_timer);
    credential_cache_free(session->credentials);
    aws_settings_done(&session->context.settings);
    free(session->context.sts_region);
    free(session);
}

void aws_session_find_region(struct aws_session *session, aws_region_fn *done, void *context)
{
    session->region_done = done;
    session->region_context = context;
    loop_timer_start(session->region_timer, 0);
}

struct aws_context *aws_session_context(struct aws_session *session)
{
    return &session->context;
}

struct credential_cache *aws_session_credentials(struct aws_session *session)
{
    return session->credentials;
}
