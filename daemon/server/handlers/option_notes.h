/* option_notes.h - the table of `why`: each place where a job could run, and what to expect there.
 */
#pragma once

#include "daemon/core/inspect.h"
#include "daemon/server/handlers/target.h"

/* For a job that waits. */
void option_notes_add_present(const struct scheduler *scheduler, struct call *call,
                              const struct target *target, const struct core_why *why,
                              Triga__Explanation *explanation);

/* As they stood when the latest attempt started. Appends to `text` why that one was chosen. */
void option_notes_add_past(const struct scheduler *scheduler, struct call *call,
                           const struct target *target, Triga__Explanation *explanation,
                           struct tg_buffer *text);
