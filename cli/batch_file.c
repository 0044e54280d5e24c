/* From the entries of a job file to submissions: names become dependencies, and a gang that has a
 * sweep becomes a job for each combination. */
#include "cli/batch.h"

#include <errno.h>
#include <string.h>

#include "cli/recipe.h"
#include "common/text.h"
#include "proto/limits.h"
#include "proto/tasks.h"

/* An entry of the file, on its way into the batch. */
struct draft {
    const struct job_entry *entry;
    const char *origin;
    struct job_settings settings; /* without the parents that the file has */
    size_t n_parents;
    const struct draft **parents;
    uint32_t first_job;
    uint32_t job_count; /* 0 until it is in the batch */
};

struct drafting {
    struct batch *batch;
    struct tg_arena *arena;
    const char *path;
    const struct job_settings *overrides;
    struct draft *drafts;
    const char **names; /* the drafts'; "" for none */
    size_t count;
    size_t dependencies;
    struct tg_error *err;
};

static bool is_key(const struct tg_setting *setting, const char *name)
{
    return strcmp(setting->option->name, name) == 0;
}

static struct draft *find_draft(const struct drafting *drafting, const char *name)
{
    for (size_t i = 0; i < drafting->count && *name; i++)
        if (strcmp(drafting->names[i], name) == 0)
            return &drafting->drafts[i];
    return NULL;
}

static int take_parent(struct drafting *drafting, struct draft *draft, struct tg_setting setting)
{
    const char *name = setting.value;
    const struct draft *parent = find_draft(drafting, name);
    if (parent) {
        MESSAGE_ADD(drafting->arena, draft, parents, parent);
    } else if (name[strspn(name, "0123456789")] == '\0') {
        MESSAGE_ADD(drafting->arena, &draft->settings, items, setting);
    } else {
        const char *nearest =
            drafting->names[tg_text_nearest(name, drafting->names, drafting->count)];
        return tg_fail(drafting->err, EINVAL,
                       "%s, line %zu: no job in this file is named '%s'%s%s%s", drafting->path,
                       setting.line, name, *nearest ? "; the nearest is '" : "", nearest,
                       *nearest ? "'" : "");
    }
    return 0;
}

/* A value that is not a name may be several, with commas between. */
static int take_parents(struct drafting *drafting, struct draft *draft, struct tg_setting setting)
{
    if (find_draft(drafting, setting.value))
        return take_parent(drafting, draft, setting);
    for (char *list = tg_arena_strdup(drafting->arena, setting.value); list;) {
        list += strspn(list, " ");
        setting.value = strsep(&list, ",");
        if (take_parent(drafting, draft, setting) < 0)
            return -1;
    }
    return 0;
}

static int link_drafts(struct drafting *drafting)
{
    for (struct draft *draft = drafting->drafts; draft < drafting->drafts + drafting->count;
         draft++) {
        const struct draft *first =
            find_draft(drafting, draft->entry->name ? draft->entry->name : "");
        if (first && first != draft)
            return tg_fail(drafting->err, EINVAL, "%s: the job on line %zu is named '%s' too",
                           draft->origin, first->entry->line, draft->entry->name);
        const struct job_settings *all = &draft->entry->settings;
        for (size_t i = 0; i < all->n_items; i++) {
            if (!is_key(&all->items[i], "after"))
                MESSAGE_ADD(drafting->arena, &draft->settings, items, all->items[i]);
            else if (take_parents(drafting, draft, all->items[i]) < 0)
                return -1;
        }
    }
    return 0;
}

/* Which combination of a gang's sweep a job stands for. */
struct variant {
    const Triga__JobSpec *sweep; /* NULL for a job that keeps its own */
    uint32_t task;
    struct tg_arena *arena;
};

static const char *vary(struct variant variant, const char *text)
{
    return variant.sweep && text ? tasks_expand(variant.sweep, variant.task, text, variant.arena)
                                 : text;
}

static ProtobufCBinaryData *vary_words(struct variant variant, const ProtobufCBinaryData *words,
                                       size_t count)
{
    ProtobufCBinaryData *varied = tg_arena_calloc(variant.arena, count, sizeof *varied);
    for (size_t i = 0; i < count; i++)
        varied[i] = bytes_of(vary(variant, bytes_text(words[i])));
    return varied;
}

static struct job_settings vary_settings(struct variant variant,
                                         const struct job_settings *settings)
{
    struct job_settings varied = {0};
    for (size_t i = 0; i < settings->n_items; i++) {
        struct tg_setting setting = settings->items[i];
        if (variant.sweep && (is_key(&setting, "sweep") || is_key(&setting, "array")))
            continue;
        setting.value = vary(variant, setting.value);
        if (variant.sweep && is_key(&setting, "out") &&
            strcmp(setting.value, settings->items[i].value) == 0)
            setting.value = tg_arena_format(variant.arena, "%s/%u", setting.value, variant.task);
        MESSAGE_ADD(variant.arena, &varied, items, setting);
    }
    return varied;
}

static void add_commands(Triga__JobSpec *spec, const struct job_entry *entry,
                         struct variant variant)
{
    spec->n_argv = entry->n_argv;
    spec->argv = vary_words(variant, entry->argv, entry->n_argv);
    for (size_t i = 0; i < entry->n_roles; i++) {
        Triga__Role *role = message_copy(variant.arena, entry->roles[i]);
        role->argv = vary_words(variant, role->argv, role->n_argv);
        for (size_t k = 0; k < role->n_on; k++)
            role->on[k] = (char *)vary(variant, role->on[k]);
        MESSAGE_ADD(variant.arena, spec, roles, role);
    }
    if (spec->n_argv == 0) { /* Every role has its own, and listings show the first. */
        spec->n_argv = spec->roles[0]->n_argv;
        spec->argv = spec->roles[0]->argv;
    }
}

static int add_parents(struct drafting *drafting, const struct draft *draft, struct batch_job *job)
{
    for (size_t i = 0; i < draft->n_parents; i++) {
        drafting->dependencies += draft->parents[i]->job_count;
        if (drafting->dependencies > MAX_SPEC_BYTES)
            return tg_fail(drafting->err, EINVAL, "%s: the file has too many dependencies",
                           draft->origin);
        for (uint32_t k = 0; k < draft->parents[i]->job_count; k++)
            MESSAGE_ADD(drafting->arena, &job->sent, after, draft->parents[i]->first_job + k);
    }
    return 0;
}

static struct submission *make_command(struct drafting *drafting, const struct draft *draft,
                                       struct variant variant)
{
    struct tg_error *err = drafting->err;
    struct submission *submission = tg_arena_calloc(drafting->arena, 1, sizeof *submission);
    submission_init(submission, drafting->batch->cli, TRIGA__JOB_SPEC__KIND__COMMAND);
    struct job_settings settings = vary_settings(variant, &draft->settings);
    struct job_settings overrides = vary_settings(variant, drafting->overrides);
    if (submission_apply(submission, drafting->path, &settings, &overrides, err) < 0)
        return NULL;
    if (submission->spec.n_roles > 0 && draft->entry->n_roles > 0) {
        tg_error_set(err, EINVAL, "%s: give either gang or roles", draft->origin);
        return NULL;
    }
    add_commands(&submission->spec, draft->entry, variant);
    if (submission_check(submission, err) < 0) {
        tg_error_prefix(err, "%s", draft->origin);
        return NULL;
    }
    return submission;
}

static struct submission *make_submission(struct drafting *drafting, const struct draft *draft,
                                          struct variant variant)
{
    struct recipe recipe = {
        .cli = drafting->batch->cli,
        .path = drafting->path,
        .origin = draft->origin,
        .entry = draft->entry,
        .settings = &draft->settings,
        .overrides = drafting->overrides,
        .is_dry_run = drafting->batch->is_dry_run,
    };
    switch (draft->entry->kind) {
    case TRIGA__JOB_SPEC__KIND__INFER:
        return infer_from_recipe(&recipe, drafting->err);
    case TRIGA__JOB_SPEC__KIND__TRAIN:
        return train_from_recipe(&recipe, drafting->err);
    default:
        return make_command(drafting, draft, variant);
    }
}

static int add_job(struct drafting *drafting, struct draft *draft, struct variant variant)
{
    struct submission *submission = make_submission(drafting, draft, variant);
    if (!submission)
        return -1;
    struct batch_job *job = batch_add(drafting->batch, submission, draft->origin);
    job->entry = (size_t)(draft - drafting->drafts);
    draft->job_count++;
    return add_parents(drafting, draft, job);
}

static struct job_settings only_sweeps(const struct job_settings *settings, bool *has_gang,
                                       struct tg_arena *arena)
{
    struct job_settings kept = {0};
    for (size_t i = 0; i < settings->n_items; i++) {
        *has_gang |= is_key(&settings->items[i], "gang");
        if (is_key(&settings->items[i], "sweep") || is_key(&settings->items[i], "array"))
            MESSAGE_ADD(arena, &kept, items, settings->items[i]);
    }
    return kept;
}

static int add_draft(struct drafting *drafting, struct draft *draft)
{
    struct batch *batch = drafting->batch;
    bool is_gang = draft->entry->n_roles > 0;
    struct job_settings own = only_sweeps(&draft->settings, &is_gang, drafting->arena);
    struct job_settings overrides = only_sweeps(drafting->overrides, &is_gang, drafting->arena);
    struct submission sweep = {.cli = batch->cli, .spec = TRIGA__JOB_SPEC__INIT};
    struct variant variant = {.arena = drafting->arena};
    uint32_t count = 1;
    bool is_command = draft->entry->kind == TRIGA__JOB_SPEC__KIND__COMMAND;
    if (is_command && is_gang && own.n_items + overrides.n_items > 0) {
        variant.sweep = &sweep.spec;
        if (submission_apply(&sweep, drafting->path, &own, &overrides, drafting->err) < 0)
            return -1;
        if (tasks_count(&sweep.spec, &count, drafting->err) < 0)
            return tg_fail_within(drafting->err, "%s", draft->origin);
        if (sweep.spec.most_running > 0)
            return tg_fail(drafting->err, EINVAL,
                           "%s: each gang of an array is a job of its own, so %%%u cannot limit "
                           "them; leave it out",
                           draft->origin, sweep.spec.most_running);
    }
    if (batch->n_jobs + count > MAX_BATCH_JOBS)
        return tg_fail(drafting->err, EINVAL,
                       "%s: a file may have at most %d jobs, and each gang of a sweep is one",
                       draft->origin, MAX_BATCH_JOBS);
    draft->first_job = (uint32_t)batch->n_jobs;
    for (; variant.task < count; variant.task++)
        if (add_job(drafting, draft, variant) < 0)
            return -1;
    return 0;
}

static const struct draft *missing_parent(const struct draft *draft)
{
    for (size_t i = 0; i < draft->n_parents; i++)
        if (draft->parents[i]->job_count == 0)
            return draft->parents[i];
    return NULL;
}

/* Every draft that is left has a parent that is left, so following them leads into a circle. */
static int refuse_circle(const struct drafting *drafting, const struct draft *draft)
{
    for (size_t i = 0; i < drafting->count; i++)
        draft = missing_parent(draft);
    const char *circle = draft->entry->name;
    const struct draft *next = draft;
    do {
        next = missing_parent(next);
        circle = tg_arena_format(drafting->arena, "%.500s after %s", circle, next->entry->name);
    } while (next != draft);
    return tg_fail(drafting->err, EINVAL, "%s: jobs wait for each other: %s", draft->origin,
                   circle);
}

static int add_in_order(struct drafting *drafting)
{
    for (;;) {
        const struct draft *stuck = NULL;
        size_t before = drafting->batch->n_jobs;
        for (struct draft *draft = drafting->drafts; draft < drafting->drafts + drafting->count;
             draft++) {
            if (draft->job_count > 0)
                continue;
            if (missing_parent(draft))
                stuck = draft;
            else if (add_draft(drafting, draft) < 0)
                return -1;
        }
        if (!stuck)
            return 0;
        if (drafting->batch->n_jobs == before)
            return refuse_circle(drafting, stuck);
    }
}

int batch_add_file(struct batch *batch, const char *path, const struct job_settings *overrides,
                   struct tg_error *err)
{
    struct tg_arena *arena = &batch->cli->arena;
    struct job_file file;
    if (job_file_read(&file, path, submission_options, arena, err) < 0)
        return -1;
    struct drafting drafting = {
        .batch = batch,
        .arena = arena,
        .path = path,
        .overrides = overrides,
        .drafts = tg_arena_calloc(arena, file.n_jobs, sizeof *drafting.drafts),
        .names = tg_arena_calloc(arena, file.n_jobs, sizeof *drafting.names),
        .count = file.n_jobs,
        .err = err,
    };
    for (size_t i = 0; i < file.n_jobs; i++) {
        drafting.drafts[i].entry = &file.jobs[i];
        drafting.drafts[i].origin = tg_arena_format(arena, "%s, line %zu", path, file.jobs[i].line);
        drafting.names[i] = file.jobs[i].name ? file.jobs[i].name : "";
    }
    return link_drafts(&drafting) < 0 ? -1 : add_in_order(&drafting);
}
