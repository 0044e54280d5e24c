/* remote.h - the daemon's verbs as functions. Errors are those of client_call(). Answers live in
 * the cli's arena, except where a call is made in a loop and takes an arena of its own. */
#pragma once

#include "cli/cli.h"
#include "cli/target.h"

/* A request with one member of the `body` set. */
#define REMOTE_REQUEST(verb, ...)                                            \
    (&(Triga__Request){PROTOBUF_C_MESSAGE_INIT(&triga__request__descriptor), \
                       .body_case = TRIGA__REQUEST__BODY_##verb, __VA_ARGS__})

/* If the error is that there is no daemon, adds what to do about it. */
void remote_advise(const struct cli *cli, struct tg_error *err);

/* For `wait` and `logs -f`: patient from the first call on, unless there is no sign of a daemon
 * to wait for. */
Triga__JobDetails *remote_show_patiently(struct cli *cli, Triga__Target target,
                                         struct tg_error *err);

/* For verbs that only one command uses. */
Triga__Reply *remote_call(struct cli *cli, Triga__Request *request, struct tg_error *err);

Triga__Submitted *remote_submit(struct cli *cli, Triga__JobSpec *spec, struct tg_error *err);
Triga__JobDetails *remote_show(struct cli *cli, Triga__Target target, struct tg_error *err);
Triga__Explanation *remote_why(struct cli *cli, Triga__Target target, struct tg_error *err);
Triga__NodeList *remote_nodes(struct cli *cli, struct tg_error *err);
Triga__Cancelled *remote_cancel(struct cli *cli, Triga__Target target, struct tg_error *err);
Triga__LogPage *remote_read_log(struct cli *cli, Triga__Target target, uint64_t offset, bool follow,
                                struct tg_arena *arena, struct tg_error *err);

/* The status once the target has settled, or after the time-out, which may be INFINITY. */
Triga__JobStatus *remote_wait(struct cli *cli, Triga__Target target, double timeout_s,
                              struct tg_arena *arena, struct tg_error *err);

/* Visits the jobs by id: those that have not ended, or all. A status is borrowed. */
int remote_each_job(struct cli *cli, bool all,
                    void (*visit)(void *context, const Triga__JobStatus *status), void *context,
                    struct tg_error *err);

/* Visits the results that touch the span, by task number. A result is borrowed. `visit` returns 0
 * to go on, 1 to stop, or -1 to fail. */
typedef int remote_result_visitor(void *context, const Triga__ResultList__Result *result,
                                  struct tg_error *err);
int remote_each_result(struct cli *cli, uint64_t job, struct task_span span,
                       remote_result_visitor *visit, void *context, struct tg_error *err);
