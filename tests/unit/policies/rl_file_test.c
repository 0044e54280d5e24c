#include <criterion/criterion.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/fs.h"
#include "policies/rl/file.h"
#include "policies/rl/rl.h"

static char path[] = "/tmp/triga-policy-XXXXXX";
static union rl_weights saved;
static struct tg_buffer text;
static struct tg_error err;

static void save(void)
{
    close(mkstemp(path));
    saved = rl_weights_untrained(7);
    saved.input[RL_SPREAD][0] = 0.5F;
    saved.input[RL_QUEUED][1] = -0.125F;
    cr_assert_eq(rl_file_write(path, &saved, &err), 0, "%s", err.message);
    cr_assert_eq(tg_read_file(path, 1 << 20, &text, &err), 0);
}

static void clean(void)
{
    unlink(path);
    tg_buffer_fini(&text);
}

TestSuite(rl_file, .timeout = 60, .init = save, .fini = clean);

static void expect_refusal(const char *old, const char *new, const char *cause)
{
    const char *at = strstr(text.data, old);
    char *changed = tg_format("%.*s%s%s", (int)(at - text.data), text.data, new, at + strlen(old));
    cr_assert_eq(tg_replace_file(path, changed, strlen(changed), 0600, &err), 0);
    cr_assert_null(policy_create(path, &err));
    cr_assert_eq(err.code, EINVAL);
    cr_assert(strstr(err.message, cause) && strstr(err.message, path), "%s", err.message);
    free(changed);
}

static bool are_saved(const union rl_weights *weights)
{
    for (size_t i = 0; i < RL_WEIGHTS; i++)
        if (weights->all[i] != saved.all[i])
            return false;
    return true;
}

Test(rl_file, a_path_gives_the_weights_that_were_saved)
{
    struct policy *policy = policy_create(path, &err);
    cr_assert(are_saved(rl_weights_of(policy)));
    policy_destroy(policy);

    policy = policy_create("EASY", &err);
    cr_assert_null(rl_weights_of(policy));
    policy_destroy(policy);
    cr_assert_null(policy_create("/no/such.policy", &err));
    cr_assert_eq(err.code, ENOENT);
}

Test(rl_file, saving_it_on_windows_changes_nothing)
{
    struct tg_buffer windows = {0};
    tg_buffer_printf(&windows, "\xef\xbb\xbf");
    for (const char *c = text.data; *c; c++)
        tg_buffer_printf(&windows, "%s%c", *c == '\n' ? "\r" : "", *c);
    union rl_weights weights;
    cr_assert_eq(rl_file_parse(windows.data, &weights, &err), 0, "%s", err.message);
    cr_assert(are_saved(&weights));
    tg_buffer_fini(&windows);
}

Test(rl_file, damage_is_refused_with_its_cause)
{
    expect_refusal("triga-", "other-", "not a dispatch policy");
    expect_refusal("policy 1", "policy 2", "version 2");
    expect_refusal("spread 0.5", "spread 0.6", "do not match the checksum");
    expect_refusal("spread 0.5", "spread nan", "row 'spread'");
    expect_refusal("\ngate", "\n", "row 'gate' is missing");
    expect_refusal("sha256", "", "checksum is missing");
}

Test(rl_file, a_file_that_is_cut_short_is_refused)
{
    union rl_weights weights;
    for (size_t size = text.size - 2; size > 40; size -= 37) {
        tg_buffer_truncate(&text, size);
        cr_assert_eq(rl_file_parse(text.data, &weights, &err), -1);
    }
}

Test(rl_file, the_inputs_that_matter_are_those_that_reach_a_score)
{
    struct rl_importance list[RL_IMPORTANCES];
    rl_importances(&saved, list);
    cr_assert_str_eq(list[0].name, "spread");
    cr_assert_str_eq(list[1].name, "queued");
    cr_assert_float_eq(list[0].share, 0.8, 0.05);
    cr_assert_eq(list[2].share, 0);
}
