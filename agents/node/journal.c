#include "agents/node/journal.h"

#include <errno.h>

#include "agents/node/layout.h"

int journal_write_assignment(struct records *journal, Triga__Assignment *assignment,
                             struct tg_error *err)
{
    Triga__JournalEntry entry = TRIGA__JOURNAL_ENTRY__INIT;
    entry.body_case = TRIGA__JOURNAL_ENTRY__BODY_ASSIGNMENT;
    entry.assignment = assignment;
    assignment->version = LAYOUT_VERSION;
    return records_append(journal, &entry, err);
}

static bool is_understood(const Triga__JournalEntry *entry)
{
    return entry->body_case == TRIGA__JOURNAL_ENTRY__BODY_ASSIGNMENT &&
           entry->assignment->version <= LAYOUT_VERSION && entry->assignment->start &&
           entry->assignment->start->spec;
}

Triga__Assignment *journal_read_assignment(struct records *journal, struct tg_arena *arena,
                                           struct tg_error *err)
{
    void *first = NULL;
    if (records_next(journal, arena, &triga__journal_entry__descriptor, &first, err) < 0)
        return NULL;
    const Triga__JournalEntry *entry = first;
    if (!entry)
        tg_error_set(err, ENODATA, "the journal is empty");
    else if (!is_understood(entry))
        tg_error_set(err, EPROTO, "the journal is from a newer version of triga; install that one");
    else
        return entry->assignment;
    return NULL;
}
