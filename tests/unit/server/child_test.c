#include <criterion/criterion.h>
#include <stdio.h>

#include "daemon/server/child.h"

TestSuite(child, .timeout = 60);

static char heard[256];

static void listen_to(void *context, const struct child_outcome *outcome)
{
    (void)context;
    snprintf(heard, sizeof heard, "%d|%.20s|%s", outcome->status, outcome->output,
             outcome->trouble ? outcome->trouble : "fine");
}

static struct child *start(const char *script, double timeout_s)
{
    struct tg_error err;
    struct child_plan plan = {
        .argv = (const char *[]){"sh", "-c", script, NULL},
        .variables = (const char *[]){"HOME=elsewhere", NULL},
        .input = "in ",
        .timeout_s = timeout_s,
        .finished = listen_to,
    };
    struct child *child = child_start(uv_default_loop(), &plan, &err);
    cr_assert(child, "%s", err.message);
    return child;
}

static const char *finish(void)
{
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    return heard;
}

Test(child, gets_its_input_and_variables)
{
    start("cat; printf $HOME", 50);
    cr_assert_str_eq(finish(), "0|in elsewhere|fine");
}

Test(child, a_failure_is_named_by_its_last_line)
{
    start("echo first >&2; echo second >&2; exit 3", 50);
    cr_assert_str_eq(finish(), "3||sh ended with status 3: second");
}

Test(child, is_killed_at_its_deadline)
{
    start("sleep 600", 0.05);
    cr_assert_str_eq(finish(), "137||sh did not finish within 50 ms");
}

Test(child, cannot_flood_the_daemon)
{
    start("yes 2>/dev/null; exit 0", 50);
    cr_assert_str_eq(finish(), "0|y\ny\ny\ny\ny\ny\ny\ny\ny\ny\n|fine");
}

Test(child, is_silent_once_aborted)
{
    child_abort(start("sleep 600", 600));
    cr_assert_str_eq(finish(), "");
}
