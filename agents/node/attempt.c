#include "agents/node/attempt.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agents/node/account.h"
#include "agents/node/fpga_load.h"
#include "agents/node/journal.h"
#include "agents/node/state.h"
#include "common/fs.h"
#include "common/log.h"
#include "common/macros.h"

static struct attempt *allocate(const struct attempt_services *services, const char *name)
{
    struct attempt *attempt = TG_NEW(struct attempt);
    attempt->services = services;
    attempt->paths = layout_attempt(services->root, name, &attempt->arena);
    attempt->journal.fd = -1;
    attempt->outbox = (struct outbox){
        .paths = &attempt->paths,
        .errands = services->errands,
        .advanced = services->has_news,
        .context = services->context,
    };
    return attempt;
}

/* Tasks can do without the pipe. */
int attempt_make_files(struct attempt *attempt, struct tg_error *err)
{
    if (attempt->journal.fd >= 0)
        return 0;
    if (records_open(&attempt->journal, attempt->paths.journal, O_RDWR | O_CREAT | O_EXCL, err) < 0)
        return -1;
    mkfifo(attempt->paths.progress, 0600);
    return 0;
}

struct attempt *attempt_create(const struct attempt_services *services)
{
    char name[32];
    snprintf(name, sizeof name, "%016" PRIx64, state_random());
    struct attempt *attempt = allocate(services, name);
    struct tg_error tried_again_later;
    attempt_make_files(attempt, &tried_again_later);
    return attempt;
}

/* Staging ends by loading the board. */
bool attempt_needs_staging(const struct attempt *attempt)
{
    const Triga__Assignment *assignment = attempt->assignment;
    return staging_is_needed(assignment->start) ||
           (assignment->board[0] && fpga_design_for(assignment->start->spec));
}

void attempt_assign(struct attempt *attempt, Triga__Assignment *assignment)
{
    attempt->assignment = assignment;
    attempt->id = assignment->start->attempt;
    attempt->outbox.attempt = attempt->id;
    attempt->has_work = attempt_needs_staging(attempt) || assignment->other_account ||
                        assignment->start->spec->grace_s > 0;
}

static void free_attempt(struct errand *errand)
{
    struct attempt *attempt = TG_CONTAINER(errand, struct attempt, errand);
    records_close(&attempt->journal);
    staging_fini(&attempt->staging);
    outbox_fini(&attempt->outbox);
    tidings_fini(&attempt->tidings);
    tg_arena_fini(&attempt->arena);
    free(attempt);
}

int attempt_recover(const struct attempt_services *services, const char *name,
                    struct attempt **result, struct tg_error *err)
{
    struct attempt *attempt = allocate(services, name);
    *result = NULL;
    Triga__Assignment *assignment = NULL;
    if (records_open(&attempt->journal, attempt->paths.journal, O_RDONLY, err) == 0)
        assignment = journal_read_assignment(&attempt->journal, &attempt->arena, err);
    if (!assignment && err->code == ENODATA) {
        attempt_destroy(attempt);
        return 0;
    }
    if (!assignment) {
        tg_error_prefix(err, "%s", attempt->paths.journal);
        free_attempt(&attempt->errand);
        return -1;
    }

    attempt_assign(attempt, assignment);
    *result = attempt;
    return 0;
}

void attempt_announce(struct attempt *attempt)
{
    outbox_advance(&attempt->outbox);
    attempt->services->has_news(attempt->services->context);
}

void attempt_fill(struct attempt *attempt, Triga__Report *report, size_t *room_bytes,
                  struct tg_arena *arena)
{
    outbox_fill(&attempt->outbox, report, room_bytes, arena);
    meeting_fill(&attempt->meeting, attempt->id, attempt->services->gang_address, report, arena);
    if (!attempt->outbox.ended)
        tidings_fill(&attempt->tidings, attempt->id, report, room_bytes, arena);
}

static void clear_up(struct errand *errand)
{
    struct attempt *attempt = TG_CONTAINER(errand, struct attempt, errand);
    struct tg_error err;
    unlink(attempt->paths.log);
    if (tg_remove_tree(attempt->paths.outputs, &err) < 0 ||
        account_remove_folder(attempt->paths.work, &err) < 0)
        tg_log_warning("%s", err.message);
    cache_trim(attempt->services->cache);
}

void attempt_destroy(struct attempt *attempt)
{
    unlink(attempt->paths.progress);
    unlink(attempt->paths.journal);
    attempt->errand = (struct errand){.run = clear_up, .done = free_attempt};
    if (attempt->has_work || attempt->outbox.log_bytes > 0)
        errand_start(attempt->services->errands, &attempt->errand);
    else
        free_attempt(&attempt->errand);
}
