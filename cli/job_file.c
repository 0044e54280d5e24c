#include "cli/job_file.h"

#include <strings.h>

#include "cli/job_values.h"
#include "cli/ranges.h"
#include "common/macros.h"
#include "proto/limits.h"
#include "proto/message.h"

enum {
    MAX_FILE_BYTES = 1 << 20,
    MAX_MERGED_MAPS = 32,
};

enum {
    JOB_COMMAND,
    JOB_ROLES,
    JOB_INFER,
    JOB_TRAIN,
    JOB_OPTIONS, /* and up */
};

enum {
    ROLE_NAME,
    ROLE_COMMAND,
    ROLE_ON,
    ROLE_COUNT,
    ROLE_SPREAD,
};

static const char *const work_keys[] = {"command", "roles", "infer", "train"};
static const char *const role_keys[] = {"name", "command", "on", "count", "spread"};
static const char *const file_keys[] = {"jobs", "defaults"};

struct keys {
    const char *const *names;
    size_t count;
};

struct reader {
    struct job_reader base;
    const struct tg_option *options;
    struct keys job_keys;
    const yaml_node_t **defaults; /* by key; NULL if this document has none */
    struct job_file *file;
};

#define refuse(reader, ...) tg_yaml_refuse(&(reader)->base.yaml, __VA_ARGS__)

static const yaml_node_t *node_at(struct reader *reader, int index)
{
    return tg_yaml_node(&reader->base.yaml, index);
}

/* A map, and those that it takes keys from with `<<`, the strongest first. */
struct merged {
    const yaml_node_t *maps[MAX_MERGED_MAPS];
    size_t count;
};

static int merge_map(struct reader *reader, struct merged *merged, const yaml_node_t *map)
{
    if (map->type != YAML_MAPPING_NODE)
        return refuse(reader, map, "expected 'key: value', with a space after the colon");
    if (merged->count == MAX_MERGED_MAPS)
        return refuse(reader, map, "at most %d maps may be merged with <<", MAX_MERGED_MAPS);
    merged->maps[merged->count++] = map;
    return 0;
}

static int merge(struct reader *reader, struct merged *merged, const yaml_node_t *value)
{
    if (value->type != YAML_SEQUENCE_NODE)
        return merge_map(reader, merged, value);
    EACH_ITEM (item, value)
        if (merge_map(reader, merged, node_at(reader, *item)) < 0)
            return -1;
    return 0;
}

static int take_pairs(struct reader *reader, struct merged *merged, size_t which, struct keys keys,
                      const yaml_node_t **values)
{
    size_t *lines = tg_arena_calloc(reader->base.arena, keys.count, sizeof *lines);
    EACH_PAIR (pair, merged->maps[which]) {
        const yaml_node_t *key = node_at(reader, pair->key);
        const yaml_node_t *value = node_at(reader, pair->value);
        if (job_values_spend(&reader->base, key, 0) < 0)
            return -1;
        if (tg_yaml_text(key) && strcmp(tg_yaml_text(key), "<<") == 0) {
            if (merge(reader, merged, value) < 0)
                return -1;
            continue;
        }
        int index = tg_yaml_find_key(&reader->base.yaml, key, keys.names, keys.count);
        if (index < 0)
            return -1;
        if (lines[index])
            return refuse(reader, key, "%s was already given on line %zu", keys.names[index],
                          lines[index]);
        lines[index] = tg_yaml_line(key);
        values[index] = values[index] ? values[index] : value;
    }
    return 0;
}

/* The value of each key, or NULL where it has none. NULL on failure. */
static const yaml_node_t **read_map(struct reader *reader, const yaml_node_t *map, struct keys keys)
{
    const yaml_node_t **values = tg_arena_calloc(reader->base.arena, keys.count, sizeof *values);
    struct merged merged = {0};
    if (merge_map(reader, &merged, map) < 0)
        return NULL;
    for (size_t i = 0; i < merged.count; i++)
        if (take_pairs(reader, &merged, i, keys, values) < 0)
            return NULL;
    return values;
}

/* Jobs and roles come as a list, or as a map from their names. `name` is NULL in a list. */
typedef int entry_reader(struct reader *reader, const yaml_node_t *name, const yaml_node_t *map,
                         void *into);

static int read_entries(struct reader *reader, const yaml_node_t *node, entry_reader *read_entry,
                        void *into)
{
    if (node->type == YAML_SEQUENCE_NODE) {
        EACH_ITEM (item, node)
            if (read_entry(reader, NULL, node_at(reader, *item), into) < 0)
                return -1;
    } else if (node->type == YAML_MAPPING_NODE) {
        EACH_PAIR (pair, node)
            if (read_entry(reader, node_at(reader, pair->key), node_at(reader, pair->value), into) <
                0)
                return -1;
    } else if (!tg_yaml_is_null(node)) {
        return refuse(reader, node, "expected a list, or a map from names");
    }
    return 0;
}

static const struct tg_option *option_named(const struct reader *reader, const char *name)
{
    const struct tg_option *option = reader->options;
    while (strcmp(option->name, name) != 0)
        option++;
    return option;
}

static int read_role_size(struct reader *reader, const yaml_node_t **values, Triga__Role *role)
{
    const yaml_node_t *count = values[ROLE_COUNT];
    const char *text = count ? job_values_text(&reader->base, count, "count") : "1";
    if (!text)
        return -1;
    if (ranges_set_members(role, text, reader->base.arena, reader->base.yaml.err) < 0) {
        tg_yaml_locate(&reader->base.yaml, count);
        return -1;
    }
    role->spread =
        values[ROLE_SPREAD] ? job_values_flag(&reader->base, values[ROLE_SPREAD], "spread") : 0;
    return role->spread < 0 ? -1 : 0;
}

static void add_role(struct job_entry *job, Triga__Role *role, struct tg_arena *arena)
{
    MESSAGE_ADD(arena, job, roles, role);
    Triga__Role **place = &job->roles[job->n_roles - 1];
    for (; place > job->roles && role->least == role->most && place[-1]->least < place[-1]->most;
         place--)
        place[0] = place[-1];
    *place = role;
}

static int read_role(struct reader *reader, const yaml_node_t *name, const yaml_node_t *map,
                     void *into)
{
    struct job_entry *job = into;
    struct job_reader *base = &reader->base;
    const yaml_node_t **values =
        read_map(reader, map, (struct keys){role_keys, TG_COUNT(role_keys)});
    if (!values)
        return -1;
    name = name ? name : values[ROLE_NAME];
    if (!name)
        return refuse(reader, map, "the role needs a name");
    if (job->n_roles == MAX_OPTIONS)
        return refuse(reader, name, "a gang may have at most %d roles", MAX_OPTIONS);
    if (!values[ROLE_COMMAND] && job->n_argv == 0)
        return refuse(reader, name, "the role needs a command, since the job has none");

    Triga__Role *role = message_new(base->arena, &triga__role__descriptor);
    struct job_settings shapes = {0};
    role->name = job_values_text(base, name, "name");
    if (!role->name || read_role_size(reader, values, role) < 0 ||
        (values[ROLE_COMMAND] &&
         job_values_command(base, values[ROLE_COMMAND], &role->n_argv, &role->argv) < 0) ||
        (values[ROLE_ON] &&
         job_values_add(base, option_named(reader, "on"), values[ROLE_ON], &shapes) < 0))
        return -1;
    for (size_t i = 0; i < shapes.n_items; i++)
        MESSAGE_ADD(base->arena, role, on, (char *)shapes.items[i].value);
    add_role(job, role, base->arena);
    return 0;
}

/* A job's own value replaces the default, except that variables add up. */
static int read_options(struct reader *reader, const yaml_node_t **values, struct job_entry *job)
{
    for (size_t key = JOB_OPTIONS; key < reader->job_keys.count; key++) {
        const struct tg_option *option = &reader->options[key - JOB_OPTIONS];
        const yaml_node_t *fallback = reader->defaults ? reader->defaults[key] : NULL;
        if (fallback && (!values[key] || strcmp(option->name, "env") == 0) &&
            job_values_add(&reader->base, option, fallback, &job->settings) < 0)
            return -1;
        if (values[key] && job_values_add(&reader->base, option, values[key], &job->settings) < 0)
            return -1;
    }
    return 0;
}

/* A job that states one kind of work takes no other from the defaults. */
static void inherit_work(const struct reader *reader, const yaml_node_t **values)
{
    if (!reader->defaults || values[JOB_INFER] || values[JOB_TRAIN])
        return;
    size_t end = values[JOB_COMMAND] || values[JOB_ROLES] ? JOB_INFER : JOB_OPTIONS;
    for (size_t key = 0; key < end; key++)
        values[key] = values[key] ? values[key] : reader->defaults[key];
}

static int read_work(struct reader *reader, const yaml_node_t **values, struct job_entry *job)
{
    size_t key = values[JOB_TRAIN] ? JOB_TRAIN : JOB_INFER;
    if (values[key]) {
        for (size_t other = 0; other < key; other++)
            if (values[other])
                return refuse(reader, values[key], "give either %s or %s", work_keys[other],
                              work_keys[key]);
        job->kind = key == JOB_TRAIN ? TRIGA__JOB_SPEC__KIND__TRAIN : TRIGA__JOB_SPEC__KIND__INFER;
        return job_values_words(&reader->base, values[key], work_keys[key], &job->n_argv,
                                &job->argv);
    }
    job->kind = TRIGA__JOB_SPEC__KIND__COMMAND;
    if (values[JOB_COMMAND] &&
        job_values_command(&reader->base, values[JOB_COMMAND], &job->n_argv, &job->argv) < 0)
        return -1;
    return values[JOB_ROLES] ? read_entries(reader, values[JOB_ROLES], read_role, job) : 0;
}

static int read_job(struct reader *reader, const yaml_node_t *name, const yaml_node_t *map,
                    void *into)
{
    struct job_file *file = into;
    struct job_entry job = {.line = tg_yaml_line(name ? name : map)};
    const yaml_node_t **values = read_map(reader, map, reader->job_keys);
    if (!values)
        return -1;
    if (file->n_jobs == MAX_BATCH_JOBS)
        return refuse(reader, map, "a file may have at most %d jobs; use an array or a sweep",
                      MAX_BATCH_JOBS);
    const yaml_node_t **stated_name =
        &values[JOB_OPTIONS + (option_named(reader, "name") - reader->options)];
    *stated_name = *stated_name ? *stated_name : name;
    name = name ? name : *stated_name;
    if (name && !(job.name = job_values_text(&reader->base, name, "name")))
        return -1;

    inherit_work(reader, values);
    if (read_options(reader, values, &job) < 0 || read_work(reader, values, &job) < 0)
        return -1;
    if (job.n_argv == 0 && job.n_roles == 0)
        return refuse(reader, name ? name : map,
                      "the job needs a command, or roles, infer or train");
    MESSAGE_ADD(reader->base.arena, file, jobs, job);
    return 0;
}

static bool is_one_job(struct reader *reader, const yaml_node_t *root)
{
    EACH_PAIR (pair, root) {
        const char *key = tg_yaml_text(node_at(reader, pair->key));
        /* With a map, `train` is more likely a job's name, in a file that lacks `jobs`. */
        bool is_map = node_at(reader, pair->value)->type == YAML_MAPPING_NODE;
        for (size_t i = 0; key && i < (is_map ? JOB_INFER : JOB_OPTIONS); i++)
            if (strcasecmp(key, work_keys[i]) == 0)
                return true;
    }
    return false;
}

static int read_root(void *context, const yaml_node_t *root)
{
    struct reader *reader = context;
    reader->defaults = NULL;
    if (root->type == YAML_SEQUENCE_NODE)
        return read_entries(reader, root, read_job, reader->file);
    if (root->type == YAML_MAPPING_NODE && is_one_job(reader, root))
        return read_job(reader, NULL, root, reader->file);

    const yaml_node_t **values =
        read_map(reader, root, (struct keys){file_keys, TG_COUNT(file_keys)});
    if (!values)
        return -1;
    if (!values[0])
        return refuse(reader, root, "the key 'jobs' is missing");
    if (values[1] && !tg_yaml_is_null(values[1]) &&
        !(reader->defaults = read_map(reader, values[1], reader->job_keys)))
        return -1;
    return read_entries(reader, values[0], read_job, reader->file);
}

static struct keys list_job_keys(const struct tg_option *options, struct tg_arena *arena)
{
    size_t count = JOB_OPTIONS;
    while (options[count - JOB_OPTIONS].id)
        count++;
    const char **names = tg_arena_calloc(arena, count, sizeof *names);
    memcpy(names, work_keys, sizeof work_keys);
    for (size_t key = JOB_OPTIONS; key < count; key++)
        names[key] = options[key - JOB_OPTIONS].name;
    return (struct keys){names, count};
}

int job_file_read(struct job_file *file, const char *path, const struct tg_option *options,
                  struct tg_arena *arena, struct tg_error *err)
{
    *file = (struct job_file){0};
    struct reader reader = {
        .base = {.yaml = {.path = path, .err = err}, .arena = arena},
        .options = options,
        .job_keys = list_job_keys(options, arena),
        .file = file,
    };
    if (tg_yaml_read(&reader.base.yaml, MAX_FILE_BYTES, read_root, &reader) < 0) {
        err->code = EINVAL;
        return -1;
    }
    return file->n_jobs > 0 ? 0 : tg_fail(err, EINVAL, "%s has no jobs", path);
}
