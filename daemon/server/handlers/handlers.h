/* handlers.h - one function for each request of triga.proto. call.h says what they return. */
#pragma once

#include "daemon/server/scheduler.h"

typedef int handler(struct scheduler *scheduler, struct call *call, struct tg_error *err);

handler handle_submit;                              /* submit.c */
handler handle_submit_batch;                        /* batch.c */
handler handle_cancel, handle_change_jobs;          /* change_jobs.c */
handler handle_wait, handle_show;                   /* queries.c */
handler handle_list_jobs, handle_list_results;      /* queries.c */
handler handle_show_usage;                          /* usage.c */
handler handle_overview;                            /* overview.c */
handler handle_why;                                 /* why.c */
handler handle_join;                                /* join.c */
handler handle_list_nodes;                          /* node_list.c */
handler handle_change_node;                         /* change_node.c */
handler handle_report;                              /* report.c */
handler handle_put_files, handle_get_files;         /* files.c */
handler handle_append_log, handle_read_log;         /* logs.c */
handler handle_write_input, handle_read_input;      /* input.c */
handler handle_exec;                                /* exec.c */
handler handle_visit_put, handle_visit_get;         /* exec.c */
handler handle_change_policy, handle_show_policy;   /* policy.c */
handler handle_describe_daemon;                     /* doctor.c */
handler handle_hello, handle_invite, handle_redeem; /* access.c */
handler handle_list_tokens, handle_revoke;          /* access.c */

/* routes.c: runs the right handler, with the rules that are common to all. */
void route_call(struct scheduler *scheduler, struct call *call);
