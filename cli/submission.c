#include "cli/submission.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "cli/describe.h"
#include "cli/design.h"
#include "cli/environment.h"
#include "cli/remote.h"
#include "cli/snapshot.h"
#include "common/log.h"
#include "proto/folder.h"
#include "proto/tasks.h"

void submission_init(struct submission *submission, struct cli *cli, Triga__JobSpec__Kind kind)
{
    *submission = (struct submission){.cli = cli, .spec = TRIGA__JOB_SPEC__INIT};
    submission->spec.kind = kind;
    upload_init(&submission->inputs, cli);
    environment_pass_defaults(&submission->spec, &cli->arena);
}

void submission_add_argument(struct submission *submission, const char *argument)
{
    MESSAGE_ADD(&submission->cli->arena, &submission->spec, argv, bytes_of(argument));
}

void submission_add_option(struct submission *submission, const char *name, const char *value)
{
    submission_add_argument(submission, tg_arena_format(&submission->cli->arena, "--%s%s%s", name,
                                                        value ? "=" : "", value ? value : ""));
}

int submission_check(struct submission *submission, struct tg_error *err)
{
    Triga__JobSpec *spec = &submission->spec;
    if (submission->n_input_paths > 0 && bytes_text(spec->cwd)[0] == '/')
        return tg_fail(err, EINVAL,
                       "a job with --input runs in a scratch folder, so --cwd must be relative");
    if (spec->n_roles == 0 && (submission->spread || spec->cpus_per_sm > 0))
        return tg_fail(err, EINVAL,
                       "--spread and --cpus-per-sm are for gangs; add --gang or roles");
    for (size_t i = 0; i < spec->n_roles; i++)
        spec->roles[i]->spread |= submission->spread;
    struct stat info;
    if (spec->out.len > 0 && stat(bytes_text(spec->out), &info) == 0 && !S_ISDIR(info.st_mode))
        return tg_fail(err, EINVAL, "--out: %s is not a folder", bytes_text(spec->out));
    if (design_check(submission, err) < 0)
        return -1;
    spec->file_mask_case = TRIGA__JOB_SPEC__FILE_MASK_UMASK;
    spec->umask = umask(0);
    umask(spec->umask);
    spec->submitted_from = folder_current(&submission->cli->arena, err);
    return spec->submitted_from ? tasks_count(spec, &submission->task_count, err) : -1;
}

int submission_stage(struct submission *submission, struct tg_error *err)
{
    if (design_stage(submission, err) < 0)
        return -1;
    if (submission->n_input_paths == 0 && submission->inputs.manifest.n_files == 0)
        return 0;
    if (snapshot_take(&submission->inputs, &submission->spec, submission->input_paths,
                      submission->n_input_paths, err) < 0)
        return -1;
    submission->spec.inputs = upload_store(&submission->inputs, err);
    return submission->spec.inputs ? 0 : -1;
}

uint64_t submission_send(struct submission *submission, struct tg_error *err)
{
    struct cli *cli = submission->cli;
    const Triga__Submitted *submitted = remote_submit(cli, &submission->spec, err);
    if (!submitted)
        return 0;
    for (size_t i = 0; i < submitted->n_warnings; i++)
        tg_complain("warning: %s", submitted->warnings[i]);
    if (cli->json)
        cli->result = json_pack("{s:I, s:o}", "id", (json_int_t)submitted->job, "warnings",
                                describe_words_json(submitted->warnings, submitted->n_warnings));
    return submitted->job;
}

int submission_detach(struct submission *submission, struct tg_error *err)
{
    uint64_t job = submission_stage(submission, err) < 0 ? 0 : submission_send(submission, err);
    if (job && !submission->cli->json)
        printf("%" PRIu64 "\n", job);
    return job ? 0 : -1;
}
