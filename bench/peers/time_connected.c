/* time-connected ADDRESS COUNT PAUSE PROGRAM - has the program run again and again over one
 * connection, and prints the seconds from each submission to its result on a line. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/units.h"
#include "proto/client.h"

static int run_job(struct client *client, const char *program, struct tg_arena *arena,
                   struct tg_error *err)
{
    Triga__JobSpec spec = TRIGA__JOB_SPEC__INIT;
    MESSAGE_ADD(arena, &spec, argv, bytes_of(program));
    spec.cwd = bytes_of("/");
    Triga__Request submit = TRIGA__REQUEST__INIT;
    submit.body_case = TRIGA__REQUEST__BODY_SUBMIT;
    submit.submit = &spec;
    Triga__Reply *reply = client_call(client, &submit, arena, err);
    if (!reply)
        return -1;

    Triga__Target target = TRIGA__TARGET__INIT;
    target.job = reply->submitted->job;
    Triga__Wait until_end = TRIGA__WAIT__INIT;
    until_end.target = &target;
    Triga__Request wait = TRIGA__REQUEST__INIT;
    wait.body_case = TRIGA__REQUEST__BODY_WAIT;
    wait.wait = &until_end;
    reply = client_call(client, &wait, arena, err);
    if (!reply)
        return -1;
    if (reply->status->state != TRIGA__STATE__DONE)
        return tg_fail(err, EIO, "%s did not succeed", program);
    return 0;
}

int main(int argc, char **argv)
{
    struct tg_error err;
    int64_t count;
    double pause_s;
    if (argc != 5 || tg_parse_integer(argv[2], 1, INT32_MAX, &count, &err) < 0 ||
        tg_parse_duration(argv[3], &pause_s, &err) < 0) {
        tg_complain("usage: time-connected ADDRESS COUNT PAUSE PROGRAM");
        return 2;
    }
    struct client *client = client_create(argv[1]);
    struct tg_arena arena = {0};
    int status = 0;
    for (int64_t run = 0; run < count && status == 0; run++) {
        usleep((useconds_t)(pause_s * 1e6));
        double start_s = tg_monotonic_s();
        status = run_job(client, argv[4], &arena, &err);
        printf("%.9f\n", tg_monotonic_s() - start_s);
    }
    if (status < 0)
        tg_complain("%s", err.message);
    tg_arena_fini(&arena);
    client_destroy(client);
    return status < 0;
}
