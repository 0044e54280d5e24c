/* journal.h - the assignment that opens an attempt's journal; shepherd.proto has the rest. */
#pragma once

#include "agents/node/records.h"
#include "agents/node/shepherd.pb-c.h"

int journal_write_assignment(struct records *journal, Triga__Assignment *assignment,
                             struct tg_error *err);

/* Reads from the start, into the arena. The error's code is ENODATA if the journal holds no whole
 * record, and EPROTO if it is from a newer version. */
Triga__Assignment *journal_read_assignment(struct records *journal, struct tg_arena *arena,
                                           struct tg_error *err);
