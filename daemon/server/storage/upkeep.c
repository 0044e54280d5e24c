#include "daemon/server/storage/upkeep.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fs.h"
#include "common/json.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/pidfile.h"
#include "daemon/server/storage/backup.h"
#include "daemon/server/storage/copy_tree.h"
#include "db/soundness.h"
#include "db/store.h"

static const char pid_file[] = "trigad.pid";

static int enter(const char *folder, struct tg_error *err)
{
    if (chdir(folder) == 0 && access(STORE_FILE_NAME, R_OK) == 0)
        return 0;
    if (errno == EACCES)
        return tg_fail(err, EACCES, "only root and the daemon's account may read %s", folder);
    return tg_fail(err, EINVAL, "there is no cluster in %s; --dir names the daemon's folder",
                   folder);
}

static json_t *describe(const struct backup_summary *summary)
{
    return json_pack("{s:I, s:I, s:I, s:I}", "last_job", (json_int_t)summary->last_job,
                     "unfinished_jobs", (json_int_t)summary->unfinished_jobs, "files",
                     (json_int_t)summary->files, "bytes", (json_int_t)summary->bytes);
}

static json_t *back_up(char **operands, struct tg_error *err)
{
    struct backup_summary summary = {0};
    if (enter(operands[0], err) < 0 || backup_take(operands[1], &summary, err) < 0)
        return NULL;
    return describe(&summary);
}

static int claim(const char *folder, struct tg_error *err)
{
    if (tg_make_folders(folder, 0700, err) < 0)
        return -1;
    if (chdir(folder) < 0)
        return tg_fail_errno(err, "cannot enter %s", folder);
    if (tg_pidfile_claim(pid_file, err) == 0)
        return copy_tree_give(pid_file, ".", err);
    if (err->code == EEXIST)
        tg_error_set(err, EEXIST,
                     "the daemon is running in %s; stop it first, with `triga down` or "
                     "`systemctl stop trigad`",
                     folder);
    return -1;
}

static json_t *restore(char **operands, struct tg_error *err)
{
    struct backup_summary summary = {0};
    if (claim(operands[0], err) < 0 || backup_restore(operands[1], &summary, err) < 0)
        return NULL;
    json_t *answer = describe(&summary);
    json_object_set_new(answer, "replaced", tg_json_text(summary.replaced));
    return answer;
}

static json_t *examine(char **operands, struct tg_error *err)
{
    struct sql *db = enter(operands[0], err) == 0 ? store_open_to_read(STORE_FILE_NAME, err) : NULL;
    json_t *answer = NULL;
    if (db && store_check(db, err) == 0)
        answer = json_pack("{s:I}", "last_job", (json_int_t)store_read_marks(db).last_job);
    sql_close(db);
    return answer;
}

static const struct chore {
    const char *name;
    int operand_count;
    json_t *(*run)(char **operands, struct tg_error *err);
} chores[] = {
    {"backup", 2, back_up},
    {"restore", 2, restore},
    {"examine", 1, examine},
};

static const struct chore *chore_named(const char *name)
{
    for (size_t i = 0; i < TG_COUNT(chores); i++)
        if (strcmp(chores[i].name, name) == 0)
            return &chores[i];
    return NULL;
}

bool upkeep_is_asked_for(int argc, char **argv)
{
    const struct chore *chore = argc > 1 ? chore_named(argv[1]) : NULL;
    return chore && argc == 2 + chore->operand_count;
}

int upkeep_main(char **argv)
{
    struct tg_error err;
    umask(077);
    json_t *answer = chore_named(argv[1])->run(argv + 2, &err);
    if (!answer) {
        tg_complain("%s", err.message);
        return err.code == EINVAL ? 2 : 1;
    }
    tg_json_print(answer);
    return 0;
}
