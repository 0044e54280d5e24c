#include "common/input_list.h"

#include <errno.h>
#include <fts.h>
#include <libgen.h>
#include <search.h>
#include <stdbool.h>
#include <stdint.h>
#include <strings.h>
#include <sys/stat.h>

#include "common/macros.h"

/* The inputs that one argument gave. */
struct source {
    char *folder; /* where their stems start: absolute, and ending in a slash */
    size_t first;
    size_t end;
};

/* A set of strings, which it owns. A zeroed set is empty. */
struct name_set {
    void *root;
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static bool set_has(const struct name_set *set, const char *name)
{
    return tfind(name, &set->root, compare_names) != NULL;
}

static void set_take(struct name_set *set, char *name)
{
    if (set_has(set, name))
        free(name);
    else if (!tsearch(name, &set->root, compare_names))
        abort();
}

static bool has_extension(const char *name, const char *extension)
{
    const char *dot = strrchr(name, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

static bool has_input_extension(const char *name)
{
    static const char *const extensions[] = {".npy", ".jpg", ".jpeg", ".png", ".bmp"};
    for (size_t i = 0; i < TG_COUNT(extensions); i++)
        if (has_extension(name, extensions[i]))
            return true;
    return false;
}

static void add_input(struct tg_input_list *list, const char *path, const char *relative_path)
{
    struct tg_input input = {tg_strdup(path), tg_strdup(relative_path)};
    if (has_extension(input.stem, ".npy") && input.stem[0] != '.')
        *strrchr(input.stem, '.') = '\0';
    TG_PUSH(&list->inputs, input);
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static int add_folder(struct tg_input_list *list, const char *folder, struct tg_error *err)
{
    char *roots[] = {(char *)folder, NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, compare_entries);
    if (!walk)
        return tg_fail(err, EINVAL, "cannot read %s: %s", folder, strerror(errno));

    int status = 0;
    for (FTSENT *entry; status == 0 && (entry = fts_read(walk));) {
        int type = entry->fts_info;
        /* A link to nothing is taken too, so that it is reported rather than missed. */
        bool is_file = type == FTS_F || type == FTS_SLNONE || type == FTS_NS;
        if (entry->fts_level > 0 && entry->fts_name[0] == '.') {
            fts_set(walk, entry, FTS_SKIP);
        } else if (type == FTS_DNR || type == FTS_ERR) {
            status = tg_fail(err, EINVAL, "cannot read %s: %s", entry->fts_path,
                             strerror(entry->fts_errno));
        } else if (is_file && has_input_extension(entry->fts_name)) {
            const char *below = entry->fts_path + strlen(folder);
            add_input(list, entry->fts_path, below + strspn(below, "/"));
        } else if (is_file) {
            list->skipped_count++;
        }
    }
    fts_close(walk);
    return status;
}

static char *absolute_folder(const char *argument, bool is_folder)
{
    char *copy = tg_strdup(argument);
    char *real = realpath(is_folder ? copy : dirname(copy), NULL);
    char *folder = tg_format("%s/", real && strcmp(real, "/") != 0 ? real : "");
    free(real);
    free(copy);
    return folder;
}

static int add_argument(struct tg_input_list *list, const char *argument, struct source *source,
                        struct tg_error *err)
{
    struct stat info;
    if (stat(argument, &info) < 0)
        return tg_fail(err, EINVAL, "cannot read %s: %s", argument, strerror(errno));

    const char *slash = strrchr(argument, '/');
    source->folder = absolute_folder(argument, S_ISDIR(info.st_mode));
    source->first = list->inputs.count;
    if (!S_ISDIR(info.st_mode))
        add_input(list, argument, slash ? slash + 1 : argument);
    else if (add_folder(list, argument, err) < 0)
        return -1;
    source->end = list->inputs.count;
    return 0;
}

/* Adds every result path of the stem to the set, or none if one is there already. */
static bool claim(struct name_set *taken, const char *stem, size_t result_count)
{
    bool is_free = true;
    for (size_t i = 0; is_free && i < result_count; i++) {
        char *name = tg_input_result_name(stem, i);
        is_free = !set_has(taken, name);
        free(name);
    }
    for (size_t i = 0; is_free && i < result_count; i++)
        set_take(taken, tg_input_result_name(stem, i));
    return is_free;
}

static void claim_with_number(struct name_set *taken, struct tg_input *input, size_t result_count)
{
    char *stem = NULL;
    for (size_t number = 2; !stem || !claim(taken, stem, result_count); number++) {
        free(stem);
        stem = tg_format("%s~%zu", input->stem, number);
    }
    free(input->stem);
    input->stem = stem;
}

/* Returns whether any stems clash; with `renumber`, those are changed so that they do not. */
static bool find_clashes(struct tg_input_list *list, bool renumber)
{
    /* The folders come first, as a result cannot have the name of one. */
    struct name_set taken = {0};
    TG_FOREACH (input, &list->inputs)
        for (const char *slash = input->stem; (slash = strchr(slash, '/')); slash++)
            set_take(&taken, tg_memdup(input->stem, (size_t)(slash - input->stem)));

    TG_ARRAY(struct tg_input *) losers = {0};
    TG_FOREACH (input, &list->inputs)
        if (!claim(&taken, input->stem, list->results_per_input))
            TG_PUSH(&losers, input);
    for (size_t i = 0; renumber && i < losers.count; i++)
        claim_with_number(&taken, losers.items[i], list->results_per_input);

    bool found = losers.count > 0;
    TG_ARRAY_FREE(&losers);
    tdestroy(taken.root, free);
    return found;
}

static void start_from_common_folder(struct tg_input_list *list, const struct source *sources,
                                     size_t count)
{
    size_t common = strlen(sources[0].folder);
    for (size_t i = 1; i < count; i++)
        while (sources[0].folder[common - 1] != '/' ||
               strncmp(sources[0].folder, sources[i].folder, common) != 0)
            common--;

    for (const struct source *source = sources; source < sources + count; source++) {
        for (size_t i = source->first; i < source->end; i++) {
            char *stem = list->inputs.items[i].stem;
            list->inputs.items[i].stem = tg_format("%s%s", source->folder + common, stem);
            free(stem);
        }
    }
}

int tg_input_list_init(struct tg_input_list *list, char *const *arguments, size_t argument_count,
                       size_t results_per_input, struct tg_error *err)
{
    *list = (struct tg_input_list){.results_per_input = TG_MAX(results_per_input, 1)};
    if (argument_count == 0)
        return tg_fail(err, EINVAL, "no input was named; give .npy files, images or folders");

    struct source *sources = tg_calloc(argument_count, sizeof *sources);
    int status = 0;
    for (size_t i = 0; status == 0 && i < argument_count; i++)
        status = add_argument(list, arguments[i], &sources[i], err);
    if (status == 0 && list->inputs.count == 0)
        status =
            tg_fail(err, EINVAL, "%s holds no .npy, .jpg, .jpeg, .png or .bmp file", arguments[0]);

    if (status < 0) {
        tg_input_list_fini(list);
    } else if (find_clashes(list, false)) {
        start_from_common_folder(list, sources, argument_count);
        find_clashes(list, true);
    }
    for (size_t i = 0; i < argument_count; i++)
        free(sources[i].folder);
    free(sources);
    return status;
}

void tg_input_list_fini(struct tg_input_list *list)
{
    TG_FOREACH (input, &list->inputs) {
        free(input->path);
        free(input->stem);
    }
    TG_ARRAY_FREE(&list->inputs);
}

/* A name that is the same for every path to one file, for the caller to free; NULL for no file. */
static char *file_identity(const char *path)
{
    struct stat info;
    if (stat(path, &info) < 0)
        return NULL;
    return tg_format("%ju:%ju", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino);
}

static int check_result(const struct name_set *inputs, const char *folder, const char *stem,
                        size_t index, struct tg_error *err)
{
    char *name = tg_input_result_name(stem, index);
    char *path = tg_format("%s/%s", folder, name);
    char *identity = file_identity(path);
    int status = 0;
    if (identity && set_has(inputs, identity))
        status = tg_fail(err, EINVAL,
                         "a result would replace the input %s; give --out another folder", path);
    free(identity);
    free(path);
    free(name);
    return status;
}

int tg_input_list_check_folder(const struct tg_input_list *list, const char *folder,
                               struct tg_error *err)
{
    struct name_set inputs = {0};
    TG_FOREACH (input, &list->inputs) {
        char *identity = file_identity(input->path);
        if (identity)
            set_take(&inputs, identity);
    }
    int status = 0;
    TG_FOREACH (input, &list->inputs)
        for (size_t i = 0; status == 0 && i < list->results_per_input; i++)
            status = check_result(&inputs, folder, input->stem, i, err);
    tdestroy(inputs.root, free);
    return status;
}

char *tg_input_result_name(const char *stem, size_t index)
{
    return index == 0 ? tg_format("%s.npy", stem) : tg_format("%s.%zu.npy", stem, index);
}
