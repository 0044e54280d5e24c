/* place.h - a member's place in its team, and the terms that all members speak in. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

/* The codes of errors that are not this member's own failures. */
enum {
    TEAM_FINISHED = ESHUTDOWN, /* Rank 0 has ended the job. */
    TEAM_EVICTED = ECANCELED,  /* This member, or the other, has to give way. */
    TEAM_LOST = ENOLINK,       /* The other has gone without a word. */
    TEAM_FAILED = EREMOTEIO,   /* The other has failed, and has said why. */
};

enum message_kind {
    MESSAGE_HELLO = 1,  /* to rank 0: the sender's rank and terms */
    MESSAGE_WELCOME,    /* its answer, which is empty */
    MESSAGE_FAREWELL,   /* either way: the cause, and the words of a failure */
    MESSAGE_COLLECTIVE, /* see collective.h */
    MESSAGE_LOCKSTEP,   /* see lockstep.h */
    MESSAGE_BRIEFING,   /* see errand.h */
    MESSAGE_ORDER,
    MESSAGE_DELIVERY,
    MESSAGE_INPUTS, /* see predictor.h */
    MESSAGE_OUTPUTS,
};

/* Every string is borrowed for as long as the team lasts. */
struct team_place {
    uint32_t rank;
    uint32_t size; /* Every rank is below this. */
    const char *host;
    uint16_t port;
    int listener; /* For rank 0: a socket to take over, in place of the port. Otherwise -1. */
    const char *secret;
    const char *terms; /* a short text that stands for all that members must agree on */
    double timeout_s;
    bool has_replacements;    /* Somebody may start a member in the place of one that is lost. */
    bool (*must_leave)(void); /* Unless NULL, it is asked during every wait. */
};

static inline int place_check_staying(const struct team_place *place, struct tg_error *err)
{
    if (place->must_leave && place->must_leave())
        return tg_fail(err, TEAM_EVICTED, "it was asked to give way");
    return 0;
}
