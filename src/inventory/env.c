#include "ekstagd/inventory/env.h"

void env_changed(struct env *env)
{
    loop_timer_start(env->changed, 0);
}

void env_mark(struct env *env, struct mark *mark, double since)
{
    mark->queued_at = earliest(mark->queued_at, env->queued_at);
    if (mark->since > 0)
        return;
    mark->since = since;
    TAILQ_INSERT_TAIL(&env->marks, mark, link);
    env_changed(env);
}

void env_note_cause(struct env *env, double queued_at)
{
    env->queued_at = earliest(env->queued_at, queued_at);
}

double env_unmark(struct env *env, struct mark *mark)
{
    if (mark->since > 0)
        TAILQ_REMOVE(&env->marks, mark, link);
    return TAKE(mark->since);
}

double env_now(const struct env *env)
{
    return loop_now(env->loop);
}

struct timing env_timing(const struct env *env)
{
    return (struct timing){env_now(env), env->config->interval, env->config->refresh, env->options->once};
}

void env_learn_account(struct env *env, const char *account)
{
    if (!env->account)
        env->account = xstrdup(account);
}

struct placeholders env_placeholders(const struct env *env, const char *cluster, const char *group)
{
    return (struct placeholders){cluster, group, env->region, env->account};
}

struct finding env_place(const struct env *env)
{
    return (struct finding){.fields = {[FIELD_ACCOUNT] = env->account, [FIELD_REGION] = env->region}};
}

bool env_selects(const struct env *env, const char *cluster, const char *group)
{
    return selection_admits(&env->options->mode.only, env->account, env->region, cluster, group);
}
