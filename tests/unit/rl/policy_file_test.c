#include <criterion/criterion.h>
#include <errno.h>
#include <float.h>
#include <string.h>
#include <unistd.h>

#include "agents/rl/policy_file.h"
#include "common/digest.h"
#include "common/fs.h"
#include "common/macros.h"

/* Stands for the files that users have stored: never change it. */
#define VERSION_1 "tests/unit/rl/data/version-1.triga"

static char path[] = "/tmp/triga-policy-XXXXXX";
static struct tg_buffer sample;
static struct tg_error err;

static void set_up(void)
{
    cr_assert_eq(close(mkstemp(path)), 0);
    cr_assert_eq(tg_read_file(VERSION_1, 1000, &sample, &err), 0);
}

static void tear_down(void)
{
    unlink(path);
    tg_buffer_fini(&sample);
}

TestSuite(policy_file, .init = set_up, .fini = tear_down, .timeout = 120);

static void expect_refusal(const char *text, size_t size, const char *cause)
{
    cr_assert_eq(tg_replace_file(path, text, size, 0600, &err), 0);
    cr_assert_null(policy_load(path, &err), "accepted %.*s", (int)size, text);
    cr_assert_eq(err.code, EINVAL);
    cr_assert(strstr(err.message, path) && strstr(err.message, cause), "%s", err.message);
}

Test(policy_file, version_1_loads)
{
    struct policy *policy = policy_load(VERSION_1, &err);
    cr_assert(policy, "%s", err.message);
    const struct env_spec *spec = &policy->spec;
    cr_assert_str_eq(spec->name, "Toy-v0");
    cr_assert(spec->observation_size == 1 && spec->observation_scales[0] == 2);
    cr_assert(spec->actions.kind == ACTION_CONTINUOUS && spec->actions.size == 1);
    cr_assert(spec->actions.low[0] == -1 && spec->actions.high[0] == 3);

    float outputs[2];
    struct network_pass *pass = network_pass_create(&policy->network, 1);
    network_forward(pass, (float[]){4}, 1, outputs);
    cr_assert(outputs[0] == 1.75F && outputs[1] == 1.5F);
    network_pass_destroy(pass);
    policy_destroy(policy);
}

Test(policy_file, every_bit_comes_back)
{
    const char *names[] = {"CartPole-v1", "Pendulum-v1"};
    for (size_t i = 0; i < TG_COUNT(names); i++) {
        const struct env_spec *spec = &env_find(names[i])->spec;
        struct network_shape shape = {2, {spec->observation_size, 30, 2}, NETWORK_RELU};
        struct policy *saved = policy_create(spec, &shape);
        network_randomise(&saved->network, 1, &(struct tg_rng){i});
        memcpy(saved->network.parameters, (float[]){-0.0F, FLT_MAX, FLT_TRUE_MIN}, 12);
        cr_assert_eq(policy_save(saved, path, &err), 0);

        struct policy *loaded = policy_load(path, &err);
        cr_assert(loaded, "%s", err.message);
        cr_assert_arr_eq(&loaded->network.shape, &shape, sizeof shape);
        cr_assert_arr_eq(loaded->network.parameters, saved->network.parameters,
                         saved->network.parameter_count * sizeof(float));
        cr_assert_eq(loaded->spec.actions.kind, spec->actions.kind);
        policy_destroy(loaded);

        saved->network.parameters[7] = NAN;
        cr_assert_eq(policy_save(saved, path, &err), -1);
        cr_assert(strstr(err.message, "diverged"));
        policy_destroy(saved);
    }
}

Test(policy_file, any_cut_or_flipped_bit_is_noticed)
{
    for (size_t i = 0; i < sample.size; i++) {
        const char *cause = i < strlen("triga-policy 1 ") ? "policy" : "checksum";
        expect_refusal(sample.data, i, cause);
        sample.data[i] ^= 1;
        expect_refusal(sample.data, sample.size, cause);
        sample.data[i] ^= 1;
    }
    expect_refusal("triga-policy 2 x\n", 17, "upgrade triga");
}

Test(policy_file, a_right_checksum_excuses_nothing)
{
    static const struct {
        const char *from, *to, *cause;
    } edits[] = {
        {"\"Toy-v0\"", "3", "environment"},
        {"[2.0]", "[0]", "observation_scales"},
        {"[2.0]", "[2,2]", "observation_scales"},
        {"[3.0]", "[]", "high"},
        {"\"low\"", "\"choices\":3,\"low\"", "actions"},
        {"[1,2]", "[1]", "widths"},
        {"[1,2]", "[1,-1,2]", "widths"},
        {"[1,2]", "[1,4000000000,2]", "widths"},
        {"[1,2]", "[1,1,1,1,1,1,1,1,1,2]", "widths"},
        {"[1,2]", "[1,16384,16384,2]", "parameters"},
        {"0.5", "1e99", "parameters"},
        {"0.5", "null", "parameters"},
        {"}}", "}", "expected"},
    };
    const char *body = strchr(sample.data, '\n') + 1;
    for (size_t i = 0; i < TG_COUNT(edits); i++) {
        const char *at = strstr(body, edits[i].from);
        char *edited =
            tg_format("%.*s%s%s", (int)(at - body), body, edits[i].to, at + strlen(edits[i].from));
        char *text =
            tg_format("triga-policy 1 %s\n%s", tg_digest_of(edited, strlen(edited)).hex, edited);
        expect_refusal(text, strlen(text), edits[i].cause);
        free(text);
        free(edited);
    }
}
