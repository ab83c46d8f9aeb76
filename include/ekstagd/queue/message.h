/* What an EventBridge event says to look at. Pure. Anyone may have sent it, so all of it is only a hint. */
#pragma once

#include "ekstagd/core/tagset.h"
#include "ekstagd/queue/subject.h"

#define MESSAGE_SIZE_LIMIT ((size_t)256 * 1024)
#define MESSAGE_SUBJECT_LIMIT 1000 /* as many as one EC2 call can tag */
#define MESSAGE_TAG_LIMIT 200      /* the rest are not read */

/* What became of a message. Of one with several subjects, the first of these that applies to any. */
enum message_outcome {
    MESSAGE_ACCEPTED,
    MESSAGE_MERGED,  /* with another that is waiting */
    MESSAGE_DROPPED, /* too many things are waiting */
    MESSAGE_OUT_OF_SCOPE,
    MESSAGE_OWN,     /* of a write by ekstagd */
    MESSAGE_IGNORED, /* an event of another sort, or of a call that failed */
    MESSAGE_INVALID, /* no event, past a limit, or without the names that its sort has */
    MESSAGE_OUTCOME_COUNT,
};

enum message_verb {
    VERB_MADE,
    VERB_CHANGED,
    VERB_TAGGED,
    VERB_DELETED,
};

/* It owns what it holds. */
struct message {
    char *account, *region;
    enum message_verb verb;
    VEC(struct subject) subjects;
    struct tagset tags; /* those that it mentions, which may tell whose a subject is */
    bool has_all_tags;  /* it claims that these are all that its subject now has */
};

/*
 * Fills a zeroed message, which needs message_done whatever the outcome. An event that names no account is taken to be
 * of `home_account`. The outcome is MESSAGE_ACCEPTED if there is a subject, and otherwise one of the last three.
 */
enum message_outcome message_parse(struct message *message, const char *body, const char *home_account);
void message_done(struct message *message);

const char *message_outcome_name(enum message_outcome outcome);
