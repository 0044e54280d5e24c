#include <criterion/criterion.h>

#include "proto/message.h"
#include "proto/tasks.h"

static struct tg_arena arena;
static Triga__JobSpec spec = TRIGA__JOB_SPEC__INIT;
static struct tg_error err;

static void release(void)
{
    tg_arena_fini(&arena);
}

TestSuite(tasks, .fini = release, .timeout = 30);

static Triga__IndexRange *range(int64_t first, int64_t last, uint32_t step)
{
    Triga__IndexRange *made = message_new(&arena, &triga__index_range__descriptor);
    made->first = first;
    made->last = last;
    made->step = step;
    return made;
}

static Triga__Sweep *add_sweep(char *name)
{
    Triga__Sweep *sweep = message_new(&arena, &triga__sweep__descriptor);
    sweep->name = name;
    MESSAGE_ADD(&arena, &spec, sweeps, sweep);
    return sweep;
}

static Triga__Sweep__Values *add_values(Triga__Sweep *sweep, const char *text)
{
    Triga__Sweep__Values *values = message_new(&arena, &triga__sweep__values__descriptor);
    values->form_case = text ? TRIGA__SWEEP__VALUES__FORM_TEXT : TRIGA__SWEEP__VALUES__FORM_RANGE;
    values->text = bytes_of(text);
    MESSAGE_ADD(&arena, sweep, values, values);
    return values;
}

Test(tasks, an_array_is_labelled_by_its_indices)
{
    MESSAGE_ADD(&arena, &spec, array, range(1, 3, 0));
    MESSAGE_ADD(&arena, &spec, array, range(10, 21, 5));
    const int64_t labels[] = {1, 2, 3, 10, 15, 20};
    uint32_t count;
    uint32_t found;
    cr_assert_eq(tasks_count(&spec, &count, &err), 0);
    cr_assert_eq(count, 6);
    for (uint32_t task = 0; task < 6; task++) {
        cr_assert_eq(tasks_label(&spec, task), labels[task]);
        cr_assert(tasks_find_label(&spec, labels[task], &found));
        cr_assert_eq(found, task);
    }
    cr_assert_not(tasks_find_label(&spec, 11, &found));
}

Test(tasks, sweeps_multiply_and_only_declared_names_are_replaced)
{
    Triga__Sweep *rate = add_sweep("lr");
    add_values(rate, "1e-3");
    add_values(rate, "{seed}");
    add_values(add_sweep("seed"), NULL)->range = range(7, 9, 0);
    uint32_t count;
    cr_assert_eq(tasks_count(&spec, &count, &err), 0);
    cr_assert_eq(count, 6);
    cr_assert_str_eq(tasks_expand(&spec, 1, "{lr}/{seed} {x} {{index}} {", &arena),
                     "1e-3/8 {x} {1} {");
    cr_assert_str_eq(tasks_expand(&spec, 5, "{lr}/{seed}", &arena), "{seed}/9");
}

Test(tasks, a_plain_job_keeps_its_braces)
{
    cr_assert_str_eq(tasks_expand(&spec, 0, "f'{index}'", &arena), "f'{index}'");
}

Test(tasks, too_many_are_refused_without_overflow)
{
    uint32_t count;
    add_values(add_sweep("a"), NULL)->range = range(1, INT64_C(1) << 32, 0);
    add_values(add_sweep("b"), NULL)->range = range(1, INT64_C(1) << 32, 0);
    cr_assert_eq(tasks_count(&spec, &count, &err), -1);
    cr_assert(strstr(err.message, "limit"));
}
