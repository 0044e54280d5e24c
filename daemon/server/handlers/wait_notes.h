/* wait_notes.h - the core's reasons for waiting, as sentences. */
#pragma once

#include "daemon/core/inspect.h"
#include "daemon/server/scheduler.h"

/* "" for a word that is not one of them. */
const char *wait_notes_sentence(const char *reason);

/* Appends the job's reason, with the jobs or users that it waits behind. */
void wait_notes_add(const struct scheduler *scheduler, const struct core_why *why,
                    struct tg_buffer *text);
