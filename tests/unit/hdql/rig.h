/* rig.h - what the tests of the HDQL core share. */
#pragma once

#include <criterion/criterion.h>

#include "agents/rl/hd/command.h"
#include "agents/rl/hd/self_test.h"

#define TIMEOUT_S 3000 /* enough for `make test-core-long` */

static inline struct board_spec board_named(const char *text)
{
    struct board_spec spec;
    struct tg_error err;
    cr_assert_eq(board_spec_parse(text, &spec, &err), 0, "%s", err.message);
    return spec;
}
