/* Invented workloads, for the clusters that most labs have and no public trace covers. Every device
 * declares the same nominal speed, so which one suits a program has to be learned. */
#include "sim/train/episode.h"

#include "common/macros.h"

enum {
    JOBS = 200,
    MOST_PROGRAMS = 12,
    MOST_CLASSES = 4,
    USERS = 3,
};

static const double range_s = 0.1;

struct device_class {
    const char *type;
    const char *model;
    uint32_t per_node;
    uint32_t nodes;
    double speedup; /* over one CPU, for a typical program */
};

struct lab {
    struct device_class classes[MOST_CLASSES];
    size_t class_count;
};

struct program {
    struct trace_job job; /* a typical one */
    double spread;        /* of the logarithm of the time, which nothing foretells */
    bool states_size;
    bool is_array;
};

static bool chance(struct tg_rng *rng, double probability)
{
    return tg_rng_uniform(rng, 0, 1) < probability;
}

static double log_uniform(struct tg_rng *rng, double low, double high)
{
    return exp(tg_rng_uniform(rng, log(low), log(high)));
}

static double scatter(struct tg_rng *rng, double spread)
{
    return exp(spread * tg_rng_normal(rng));
}

static uint32_t power_of_two(struct tg_rng *rng, uint32_t most)
{
    return 1U << tg_rng_below(rng, 32 - __builtin_clz(most));
}

static bool is_cpu(const struct device_class *class)
{
    return strcmp(class->type, "cpu") == 0;
}

static struct shape shape_on(const struct device_class *class, uint32_t units)
{
    struct shape shape = {.cpu_milli = is_cpu(class) ? units * SHAPE_WHOLE : 0};
    if (!is_cpu(class)) {
        shape.device_milli = units * SHAPE_WHOLE;
        snprintf(shape.device_type, sizeof shape.device_type, "%s", class->type);
    }
    return shape;
}

/* Machines with devices have these CPUs too, and they count among the lab's. */
static void add_class(struct episode *episode, struct lab *lab, struct device_class class,
                      uint32_t cpus)
{
    lab->classes[lab->class_count++] = class;
    struct sim_nodes nodes = {class.nodes, shape_on(&class, class.per_node), .speed = 1};
    nodes.shape.cpu_milli = cpus * SHAPE_WHOLE;
    snprintf(nodes.shape.model, sizeof nodes.shape.model, "%s", class.model);
    episode_add_nodes(episode, &nodes);
}

/* It accepts one type of device, or several. */
static void draw_options(struct episode *episode, const struct lab *lab, struct tg_rng *rng,
                         struct trace_job *job)
{
    struct shape *options = tg_arena_calloc(&episode->arena, MOST_CLASSES, sizeof *options);
    struct trace_run *runs = tg_arena_calloc(&episode->arena, MOST_CLASSES, sizeof *runs);
    const char *sure_type = lab->classes[tg_rng_below(rng, (uint32_t)lab->class_count)].type;
    double flexibility = chance(rng, 0.6) ? 0.8 : 0;
    bool accepted = false;
    for (size_t i = 0; i < lab->class_count; i++) {
        const struct device_class *class = &lab->classes[i];
        if (i == 0 || strcmp(class->type, class[-1].type) != 0) {
            accepted = strcmp(class->type, sure_type) == 0 || chance(rng, flexibility);
            uint32_t units = chance(rng, 0.3) ? power_of_two(rng, class->per_node) : 1;
            if (accepted)
                options[job->option_count++] = shape_on(class, units);
        }
        double run_s = job->truth.run_s / class->speedup * scatter(rng, 0.6);
        if (accepted)
            runs[job->truth.run_count++] =
                (struct trace_run){class->type, class->model, 1, run_s, 0};
    }
    job->options = options;
    job->truth.runs = runs;
}

static struct program draw_program(struct episode *episode, const struct lab *lab,
                                   struct tg_rng *rng, uint32_t index, double typical_s)
{
    struct program program = {.job = {.user = index % USERS, .task_count = 1, .range_s = range_s}};
    program.spread = log_uniform(rng, 0.05, 1.2);
    program.states_size = chance(rng, 0.4);
    program.is_array = chance(rng, 0.15);
    program.job.truth.run_s = typical_s * scatter(rng, 1.5) / (program.is_array ? 5 : 1);

    const char *name = tg_arena_format(&episode->arena, "program-%c", 'a' + index);
    program.job.signature = signature_make(
        &(struct signature_source){.user = program.job.user, .argv = &name, .argc = 1});
    draw_options(episode, lab, rng, &program.job);
    return program;
}

static void add_job(struct episode *episode, const struct program *program, struct tg_rng *rng,
                    double now)
{
    struct trace_job job = program->job;
    job.submitted_at = now;
    job.size = program->states_size ? scatter(rng, 1) : 0;
    job.task_count = program->is_array ? 2 + tg_rng_below(rng, 14) : 1;

    double scale = (program->states_size ? job.size : 1) * scatter(rng, program->spread);
    trace_truth_scale(&job.truth, scale, &episode->arena);
    TG_PUSH(&episode->jobs, job);
}

/* Tasks a second, if the job had the whole class; 0 if it cannot use it. */
static double rate_on(const struct trace_job *job, const struct device_class *class)
{
    uint32_t milli = 0;
    for (const struct shape *shape = job->options; shape < job->options + job->option_count;
         shape++)
        if (strcmp(shape->device_type, is_cpu(class) ? "" : class->type) == 0)
            milli = shape->cpu_milli + shape->device_milli;
    for (size_t i = 0; i < job->truth.run_count; i++)
        if (milli && strcmp(job->truth.runs[i].model, class->model) == 0)
            return (double)class->nodes * class->per_node * SHAPE_WHOLE / milli /
                   job->truth.runs[i].run_s;
    return 0;
}

/* How long the busiest class would work, if each job were spread over all that it can use. */
static double busiest_s(const struct episode *episode, const struct lab *lab)
{
    double busy_s[MOST_CLASSES] = {0};
    double most_s = 0;
    TG_FOREACH (job, &episode->jobs) {
        double rate = 0;
        for (size_t i = 0; i < lab->class_count; i++)
            rate += rate_on(job, &lab->classes[i]);
        for (size_t i = 0; i < lab->class_count; i++) {
            busy_s[i] += rate_on(job, &lab->classes[i]) > 0 ? job->task_count / rate : 0;
            most_s = fmax(most_s, busy_s[i]);
        }
    }
    return most_s;
}

static void draw_jobs(struct episode *episode, const struct lab *lab, struct tg_rng *rng)
{
    struct program programs[MOST_PROGRAMS] = {0};
    uint32_t program_count = 3 + tg_rng_below(rng, MOST_PROGRAMS - 2);
    double typical_s = log_uniform(rng, 1, 300);
    for (uint32_t i = 0; i < program_count; i++)
        programs[i] = draw_program(episode, lab, rng, i, typical_s);

    double burstiness = tg_rng_uniform(rng, 0, 0.85);
    const struct program *program = programs;
    double now = 0;
    for (size_t i = 0; i < JOBS; i++) {
        bool in_burst = chance(rng, burstiness);
        now -= log(1 - tg_rng_uniform(rng, 0, 1)) * (in_burst ? 0.01 : 1);
        if (!in_burst || chance(rng, 0.3))
            program = &programs[tg_rng_below(rng, program_count)];
        add_job(episode, program, rng, now);
    }
    episode_scale_arrivals(episode, busiest_s(episode, lab) / tg_rng_uniform(rng, 0.6, 1.5) / now);
}

static void draw_one_node(const struct source *source TG_UNUSED, struct tg_rng *rng,
                          struct episode *episode)
{
    struct lab lab = {0};
    uint32_t cpus = 2 * power_of_two(rng, 16);
    struct device_class cpu = {"cpu", "", cpus, 1, 1};
    if (chance(rng, 0.4)) {
        add_class(episode, &lab, cpu, cpus);
    } else {
        struct device_class gpu = {"gpu", "g1", power_of_two(rng, 4), 1, 1};
        gpu.speedup = log_uniform(rng, 1, 20);
        lab.classes[lab.class_count++] = cpu;
        add_class(episode, &lab, gpu, cpus);
    }
    draw_jobs(episode, &lab, rng);
}

static void draw_mixed_lab(const struct source *source TG_UNUSED, struct tg_rng *rng,
                           struct episode *episode)
{
    static const struct {
        struct device_class most;
        uint32_t cpus;
    } machines[MOST_CLASSES] = {
        {{"cpu", "", 16, 3, 1}, 0},
        {{"gpu", "g1", 4, 2, 30}, 4},
        {{"gpu", "g2", 4, 2, 8}, 4},
        {{"fpga", "f1", 1, 4, 8}, 1},
    };
    struct lab lab = {0};
    for (size_t i = 0; i < MOST_CLASSES; i++) {
        struct device_class class = machines[i].most;
        class.per_node = power_of_two(rng, class.per_node);
        class.nodes = 1 + tg_rng_below(rng, class.nodes);
        class.speedup *= is_cpu(&class) ? 1 : log_uniform(rng, 0.15, 1);
        if (i < 2 || chance(rng, 0.7))
            add_class(episode, &lab, class, is_cpu(&class) ? class.per_node : machines[i].cpus);
    }
    draw_jobs(episode, &lab, rng);
}

struct source source_of_one_node(void)
{
    return (struct source){"one node", 4, draw_one_node, {.core = core_default_config()}};
}

struct source source_of_mixed_lab(void)
{
    return (struct source){"CPU, GPU and FPGA", 4, draw_mixed_lab, {.core = core_default_config()}};
}
