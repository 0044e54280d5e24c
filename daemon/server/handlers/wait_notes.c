#include "daemon/server/handlers/wait_notes.h"

#include <inttypes.h>

#include "common/macros.h"

static const struct {
    const char *reason;
    const char *sentence;
} waits[] = {
    {"held", "It is held, and starts nothing until `triga release` names it."},
    {"dependency", "It waits for other jobs to be done."},
    {"retry_backoff", "It failed a moment ago, and will be tried again shortly."},
    {"gang_restart", "Its gang was broken up, and starts again once every member has stopped."},
    {"elastic", "Its gang runs, and gains members when there is room that no queued job wants."},
    {"never_fits", "No node of this cluster could ever run it, so it waits for one to join."},
    {"unavailable", "The nodes that could run it take no work now, or end too soon."},
    {"preempting", "Other work is being evicted to make room for it."},
    {"promised", "There is room, but it is kept for a job that is moving in."},
    {"quarantine", "What could run it keeps failing jobs, and is in quarantine for a while."},
    {"node_reserved", "What could run it is reserved for somebody else."},
    {"limit", "It would pass a limit of its user's or their group's; `triga usage` lists them."},
    {"array_limit", "As many of its tasks are running as its --array allows at once."},
    {"fair_share", "There is room, but it is held for a user who has had less than their share."},
    {"deadline", "There is room, but it is more likely to meet its deadline by waiting."},
    {"headroom", "There is room, but it is kept for jobs whose deadlines are near."},
    {"energy", "There is room, but it waits for a device that takes less energy."},
    {"setup", "There is room, but it should end sooner where its files or model are already."},
    {"resources", "What it needs is in use."},
    {"reserved", "There is room, but it is held for a job that has waited too long."},
    {"priority", "A job of higher priority wants the same devices."},
    {"policy", "There is room, but it should end sooner by waiting, or other jobs go first."},
};

const char *wait_notes_sentence(const char *reason)
{
    for (size_t i = 0; i < TG_COUNT(waits); i++)
        if (strcmp(waits[i].reason, reason) == 0)
            return waits[i].sentence;
    return "";
}

void wait_notes_add(const struct scheduler *scheduler, const struct core_why *why,
                    struct tg_buffer *text)
{
    tg_buffer_printf(text, "%s", wait_notes_sentence(why->reason));
    if (why->parent_count > 0)
        text->data[text->size - 1] = ':';
    for (size_t i = 0; i < why->parent_count; i++)
        tg_buffer_printf(text, " %" PRIu64 "%s", why->parents[i],
                         i + 1 < why->parent_count ? "," : ".");

    const struct node *reserved = node_by_id(&scheduler->nodes, why->reserved_node);
    if (reserved)
        tg_buffer_printf(text, " %s, so node %s is held for it.",
                         why->overdue ? "It has waited past the bound"
                                      : "Its user has had less than their share",
                         reserved->name);
    else if (why->users_ahead > 0)
        tg_buffer_printf(text, " By fair share, %zu other user%s first.", why->users_ahead,
                         why->users_ahead == 1 ? " goes" : "s go");
}
