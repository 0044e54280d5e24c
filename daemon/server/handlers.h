/* handlers.h - one function for each request of triga.proto. call.h says what they return. */
#pragma once

#include "daemon/server/scheduler.h"

typedef int handler(struct scheduler *scheduler, struct call *call, struct tg_error *err);

handler handle_submit, handle_cancel;             /* handle_jobs.c */
handler handle_wait, handle_show;                 /* handle_queries.c */
handler handle_list_jobs, handle_list_results;    /* handle_queries.c */
handler handle_why;                               /* handle_why.c */
handler handle_join, handle_list_nodes;           /* handle_nodes.c */
handler handle_change_node;                       /* handle_change_node.c */
handler handle_report;                            /* handle_report.c */
handler handle_put_files, handle_get_files;       /* handle_files.c */
handler handle_append_log, handle_read_log;       /* handle_logs.c */
handler handle_write_input, handle_read_input;    /* handle_input.c */
handler handle_exec;                              /* handle_exec.c */
handler handle_visit_put, handle_visit_get;       /* handle_exec.c */
handler handle_change_policy, handle_show_policy; /* handle_policy.c */

/* handle_upkeep.c */
handler handle_release, handle_describe_daemon;

/* handle_access.c */
handler handle_hello, handle_invite, handle_redeem, handle_list_tokens, handle_revoke;

/* routes.c: runs the right handler, with the rules that are common to all. */
void route_call(struct scheduler *scheduler, struct call *call);

/* handle_nodes.c */
int handle_check_node_name(const char *name, struct tg_error *err);
void handle_node_left(struct scheduler *scheduler, struct node *node);
int handle_node_info(struct scheduler *scheduler, struct node *node, Triga__NodeInfo *info,
                     struct tg_error *err);
