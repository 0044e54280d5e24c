#include "cli/sbatch.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "cli/sbatch_values.h"
#include "common/macros.h"
#include "common/text.h"
#include "common/units.h"
#include "proto/message.h"

static const char marker[] = "#SBATCH";
static const char blanks[] = " \t\r";

struct reader {
    struct sbatch *sbatch;
    struct tg_arena *arena;
    struct tg_error *err;
    size_t line;
    struct sbatch_resources resources;
    size_t resources_line; /* the last that stated any */
    const char *exported;
};

/* What a directive's handler returns, besides 0 and -1. */
enum {
    IGNORED = 1
};

static void add_option(struct reader *reader, const char *name, const char *value)
{
    struct sbatch_option option = {name, value, reader->line};
    MESSAGE_ADD(reader->arena, reader->sbatch, options, option);
}

/* As in sbatch, the last use counts. */
static void drop_option(struct reader *reader, const char *name)
{
    struct sbatch *sbatch = reader->sbatch;
    size_t kept = 0;
    for (size_t i = 0; i < sbatch->n_options; i++)
        if (strcmp(sbatch->options[i].name, name) != 0)
            sbatch->options[kept++] = sbatch->options[i];
    sbatch->n_options = kept;
}

static int set_option(struct reader *reader, const char *name, const char *value)
{
    drop_option(reader, name);
    add_option(reader, name, value);
    return 0;
}

static void advise(struct reader *reader, const char *sentence)
{
    struct sbatch *sbatch = reader->sbatch;
    for (size_t i = 0; i < sbatch->n_advice; i++)
        if (sbatch->advice[i] == sentence)
            return;
    MESSAGE_ADD(reader->arena, sbatch, advice, sentence);
}

static void ignore(struct reader *reader, const char *what)
{
    MESSAGE_ADD(reader->arena, reader->sbatch, ignored,
                tg_arena_format(reader->arena, "%.100s (line %zu)", what, reader->line));
}

static int take_time(struct reader *reader, char *value)
{
    int64_t seconds;
    if (sbatch_parse_time(value, &seconds, reader->err) < 0)
        return -1;
    drop_option(reader, "time");
    if (seconds > 0)
        add_option(reader, "time", tg_arena_format(reader->arena, "%" PRId64 "s", seconds));
    return 0;
}

/* Ignoring another kind would run the job at the wrong time, so it is refused. */
static int take_dependency(struct reader *reader, char *value)
{
    drop_option(reader, "after");
    while (value) {
        char *ids = strsep(&value, ",");
        if (strcasecmp(strsep(&ids, ":"), "afterok") != 0 || !ids || strchr(ids, '?'))
            return tg_fail(reader->err, EINVAL,
                           "a job can wait only for others to succeed; write afterok:ID");
        while (ids)
            add_option(reader, "after", strsep(&ids, ":"));
    }
    return 0;
}

static int take_gres(struct reader *reader, char *value)
{
    while (value) {
        char *rest = strsep(&value, ",");
        const char *whole = tg_arena_format(reader->arena, "--gres=%s", rest);
        const char *kind = strsep(&rest, ":");
        if (strcasecmp(kind, "gpu") != 0 && strcasecmp(kind, "gres/gpu") != 0)
            ignore(reader, whole);
        else if (sbatch_take_amount(&reader->resources, SBATCH_GPUS_PER_NODE, rest ? rest : "1",
                                    reader->arena, reader->err) < 0)
            return -1;
    }
    return 0;
}

static int take_node(struct reader *reader, char *value)
{
    if (strpbrk(value, ",[/"))
        return IGNORED;
    reader->resources.node = value;
    return 0;
}

static int take_constraint(struct reader *reader, char *value)
{
    if (strpbrk(value, "|[(*"))
        return IGNORED;
    const char *labels = "";
    while (value)
        labels = tg_arena_format(reader->arena, "%.200s,label=%s", labels, strsep(&value, "&,"));
    reader->resources.labels = labels;
    return 0;
}

static int take_export(struct reader *reader, char *value)
{
    reader->exported = value;
    return 0;
}

static int take_nice(struct reader *reader, char *value)
{
    int64_t nice = 100;
    if (value && tg_parse_integer(value, -INT32_MAX, INT32_MAX, &nice, reader->err) < 0)
        return -1;
    return set_option(reader, "priority", tg_arena_format(reader->arena, "%" PRId64, -nice));
}

static int take_requeue(struct reader *reader, char *value TG_UNUSED)
{
    drop_option(reader, "no-rerun");
    return 0;
}

static int take_output(struct reader *reader, char *value TG_UNUSED)
{
    advise(reader, "the daemon keeps a job's output; read it with 'triga logs ID'");
    return IGNORED;
}

/* It is one of triga's options by another name, or has a handler, or else states an amount. */
static const struct directive {
    const char *name;
    char letter;
    bool may_lack_value;
    const char *option;
    int (*take)(struct reader *reader, char *value);
    enum sbatch_amount amount;
} directives[] = {
    {"job-name", 'J', .option = "name"},
    {"chdir", 'D', .option = "cwd"},
    {"no-requeue", 0, true, .option = "no-rerun"},
    {"requeue", 0, true, .take = take_requeue},
    {"time", 't', .take = take_time},
    {"array", 'a', .option = "array"},
    {"dependency", 'd', .take = take_dependency},
    {"export", .take = take_export},
    {"nice", 0, true, .take = take_nice},
    {"output", 'o', .take = take_output},
    {"error", 'e', .take = take_output},
    {"gres", .take = take_gres},
    {"nodelist", 'w', .take = take_node},
    {"constraint", 'C', .take = take_constraint},
    {"nodes", 'N', .amount = SBATCH_NODES},
    {"ntasks", 'n', .amount = SBATCH_TASKS},
    {"ntasks-per-node", .amount = SBATCH_TASKS_PER_NODE},
    {"tasks-per-node", .amount = SBATCH_TASKS_PER_NODE},
    {"cpus-per-task", 'c', .amount = SBATCH_CPUS_PER_TASK},
    {"cpus-per-gpu", .amount = SBATCH_CPUS_PER_GPU},
    {"gpus", 'G', .amount = SBATCH_GPUS},
    {"gpus-per-node", .amount = SBATCH_GPUS_PER_NODE},
    {"gpus-per-task", .amount = SBATCH_GPUS_PER_TASK},
    {"mem", .amount = SBATCH_MEMORY},
    {"mem-per-cpu", .amount = SBATCH_MEMORY_PER_CPU},
    {"mem-per-gpu", .amount = SBATCH_MEMORY_PER_GPU},
};

static const struct directive *find_directive(const char *flag)
{
    for (const struct directive *each = directives; each < directives + TG_COUNT(directives);
         each++)
        if (flag[1] == '-' ? strcasecmp(flag + 2, each->name) == 0 : flag[1] == each->letter)
            return each;
    return NULL;
}

static int apply(struct reader *reader, const struct directive *directive, char *value)
{
    if (!directive->may_lack_value && (!value || !*value))
        return tg_fail(reader->err, EINVAL, "it needs a value, with no space around the =");
    if (directive->option)
        return set_option(reader, directive->option, directive->may_lack_value ? NULL : value);
    if (directive->take)
        return directive->take(reader, value);
    reader->resources_line = reader->line;
    if (sbatch_take_amount(&reader->resources, directive->amount, value, reader->arena,
                           reader->err) < 0)
        return -1;
    int64_t amount = reader->resources.amounts[directive->amount];
    if (directive->amount != SBATCH_NODES || amount == 1)
        return directive->amount == SBATCH_MEMORY && amount == 0 ? IGNORED : 0;
    advise(reader, "the script runs once, with one node's share of what it asks for; to run it on "
                   "each of N nodes, add --gang N --spread");
    return IGNORED;
}

/* Cuts the next word off the line, in place and without its quotes. NULL at the end or a comment.
 */
static char *next_word(char **line)
{
    char *word = *line + strspn(*line, blanks);
    if (!*word || *word == '#')
        return NULL;
    char *from = word;
    char *to = word;
    for (char quote = 0; *from && (quote || !strchr(" \t\r#", *from)); from++) {
        if (quote ? *from == quote : *from == '"' || *from == '\'')
            quote = (char)(quote ? 0 : *from);
        else
            *to++ = *from;
    }
    *line = *from && *from != '#' ? from + 1 : from;
    *from = '\0';
    *to = '\0';
    return word;
}

static int read_option(struct reader *reader, char *word, char **rest)
{
    if (word[0] != '-' || !word[1])
        return tg_fail(reader->err, EINVAL,
                       "'%s' is not an option; start one with - or --, and quote a value that has "
                       "a space",
                       word);
    size_t length = word[1] == '-' ? strcspn(word, "=") : 2;
    const char *flag = tg_arena_memdup(reader->arena, word, length);
    char *value = word[length] ? word + length + (word[length] == '=') : NULL;
    if (!value && (*rest)[strspn(*rest, blanks)] != '-')
        value = next_word(rest);

    const struct directive *directive = find_directive(flag);
    int status = directive ? apply(reader, directive, value) : IGNORED;
    if (status == IGNORED)
        ignore(reader, flag);
    return status < 0 ? tg_fail_within(reader->err, "%s", flag) : 0;
}

static int read_directives(struct reader *reader, char *line)
{
    for (char *word = next_word(&line); word; word = next_word(&line))
        if (read_option(reader, word, &line) < 0)
            return tg_fail_within(reader->err, "line %zu", reader->line);
    return 0;
}

/* sbatch passes the whole environment unless it is told otherwise. */
static void add_environment(struct reader *reader)
{
    for (char *list = tg_arena_strdup(reader->arena, reader->exported); list;) {
        const char *item = strsep(&list, ",");
        if (strcasecmp(item, "all") == 0)
            add_option(reader, "env-all", NULL);
        else if (strcasecmp(item, "none") != 0 && strcasecmp(item, "nil") != 0)
            add_option(reader, "env", item);
    }
    static const struct {
        const char *name;
        enum sbatch_amount amount;
    } variables[] = {
        {"SLURM_NTASKS", SBATCH_TASKS},
        {"SLURM_NTASKS_PER_NODE", SBATCH_TASKS_PER_NODE},
        {"SLURM_CPUS_PER_TASK", SBATCH_CPUS_PER_TASK},
        {"SLURM_GPUS", SBATCH_GPUS},
        {"SLURM_MEM_PER_NODE", SBATCH_MEMORY},
        {"SLURM_MEM_PER_CPU", SBATCH_MEMORY_PER_CPU},
    };
    for (size_t i = 0; i < TG_COUNT(variables); i++)
        if (reader->resources.amounts[variables[i].amount] > 0)
            add_option(reader, "env",
                       tg_arena_format(reader->arena, "%s=%" PRId64, variables[i].name,
                                       reader->resources.amounts[variables[i].amount]));
}

static bool is_command(const char *line)
{
    line += strspn(line, blanks);
    return *line && *line != '\n' && *line != '#';
}

static bool is_directive(const char *line)
{
    return strncasecmp(line + strspn(line, blanks), marker, strlen(marker)) == 0;
}

bool sbatch_is_script(const char *text)
{
    while (!is_directive(text) && !is_command(text) && strchr(text, '\n'))
        text = strchr(text, '\n') + 1;
    return is_directive(text);
}

int sbatch_read(struct sbatch *sbatch, const char *text, struct tg_arena *arena,
                struct tg_error *err)
{
    *sbatch = (struct sbatch){0};
    struct reader reader = {.sbatch = sbatch, .arena = arena, .err = err, .exported = "ALL"};
    bool in_heading = true;
    for (char *rest = tg_arena_strdup(arena, text); rest;) {
        char *line = strsep(&rest, "\n");
        reader.line++;
        in_heading &= !is_command(line);
        if (!is_directive(line))
            continue;
        if (!in_heading || !tg_text_starts_with(line, marker)) {
            ignore(&reader, line + strspn(line, blanks));
            advise(&reader, "as in Slurm, #SBATCH counts only in capitals, at the start of a line "
                            "and before the first command");
        } else if (read_directives(&reader, line + strlen(marker)) < 0) {
            return -1;
        }
    }
    reader.line = TG_MAX(reader.resources_line, 1U);
    add_option(&reader, "on", sbatch_shape(&reader.resources, arena));
    add_environment(&reader);
    return 0;
}
