#include "tests/unit/core/gang_rig.h"

uint64_t rig_gang(struct rig *rig, struct ledger *ledger, const char *roles, struct core_job spec)
{
    struct core_role parsed[CORE_MAX_OPTIONS] = {0};
    struct tg_buffer options = {0};
    char *copy = tg_strdup(roles);
    spec.task_count = 0;
    for (char *rest = copy; rest; spec.role_count++) {
        struct core_role *role = &parsed[spec.role_count];
        char *text = strsep(&rest, ";");
        role->least = (uint32_t)strtoul(text, &text, 10);
        role->most = *text == '.' ? (uint32_t)strtoul(text + 2, &text, 10) : role->least;
        role->spread = *text == '*';
        text = strchr(text, ':') + 1;
        struct shape shapes[CORE_MAX_OPTIONS];
        role->option_count = (uint32_t)rig_parse_options(text, shapes);
        tg_buffer_printf(&options, "%s%s", options.size ? "|" : "", text);
        spec.task_count += role->most;
    }
    spec.roles = ledger ? tg_arena_memdup(&ledger->arena, parsed, sizeof parsed) : parsed;
    if (ledger)
        ledger_submit(ledger, rig, tg_buffer_text(&options), spec);
    else
        rig_submit(rig, tg_buffer_text(&options), spec);
    tg_buffer_fini(&options);
    free(copy);
    return rig->jobs;
}

static const struct core_attempt *find_open(const struct ledger *ledger, uint64_t id)
{
    const struct core_attempt *attempt = ledger->open.items;
    while (attempt->id != id)
        HOLDS(++attempt < ledger->open.items + ledger->open.count);
    return attempt;
}

static void check_role(const struct ledger *ledger, const struct core_role *role,
                       const struct ledger_task *tasks, uint32_t first_option)
{
    uint32_t members = 0;
    uint64_t nodes = 0; /* a bit for each */
    for (const struct ledger_task *task = tasks; task < tasks + role->most; task++) {
        members += task->state == CORE_RUNNING || task->state == CORE_DONE;
        if (task->state != CORE_RUNNING)
            continue;
        const struct core_attempt *attempt = find_open(ledger, task->attempt);
        uint64_t node = UINT64_C(1) << attempt->shares->node;
        HOLDS(attempt->option - first_option < role->option_count);
        HOLDS(!role->spread || !(nodes & node));
        nodes |= node;
    }
    HOLDS(members >= role->least);
}

void ledger_check_gang(const struct ledger *ledger, const struct ledger_job *job)
{
    if (job->spec.role_count == 0)
        return;
    bool runs = false;
    for (uint32_t i = 0; i < job->spec.task_count; i++)
        runs |= job->tasks[i].state == CORE_RUNNING &&
                !find_open(ledger, job->tasks[i].attempt)->eviction.reason[0];
    if (!runs)
        return;
    HOLDS(job->tasks->state == CORE_RUNNING || job->tasks->state == CORE_DONE);

    const struct ledger_task *tasks = job->tasks;
    uint32_t first_option = 0;
    for (size_t i = 0; i < job->spec.role_count; i++) {
        check_role(ledger, &job->spec.roles[i], tasks, first_option);
        tasks += job->spec.roles[i].most;
        first_option += job->spec.roles[i].option_count;
    }
}
