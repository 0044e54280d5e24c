/* handlers.h - one function for each request of triga.proto. call.h says what they return. */
#pragma once

#include "daemon/server/scheduler.h"

typedef int handler(struct scheduler *scheduler, struct call *call, struct tg_error *err);

handler handle_submit, handle_cancel;             /* jobs.c */
handler handle_submit_batch;                      /* batch.c */
handler handle_wait, handle_show;                 /* queries.c */
handler handle_list_jobs, handle_list_results;    /* queries.c */
handler handle_change_jobs;                       /* change_jobs.c */
handler handle_show_usage;                        /* usage.c */
handler handle_overview;                          /* overview.c */
handler handle_why;                               /* why.c */
handler handle_join, handle_list_nodes;           /* nodes.c */
handler handle_change_node;                       /* change_node.c */
handler handle_report;                            /* report.c */
handler handle_put_files, handle_get_files;       /* files.c */
handler handle_append_log, handle_read_log;       /* logs.c */
handler handle_write_input, handle_read_input;    /* input.c */
handler handle_exec;                              /* exec.c */
handler handle_visit_put, handle_visit_get;       /* exec.c */
handler handle_change_policy, handle_show_policy; /* policy.c */

/* upkeep.c */
handler handle_describe_daemon;

/* access.c */
handler handle_hello, handle_invite, handle_redeem, handle_list_tokens, handle_revoke;

/* routes.c: runs the right handler, with the rules that are common to all. */
void route_call(struct scheduler *scheduler, struct call *call);

/* nodes.c. The description borrows from the node, and lacks its user. */
Triga__NodeList__Node *handle_describe_node(struct scheduler *scheduler, const struct node *node,
                                            struct tg_arena *arena);
int handle_check_node_name(const char *name, struct tg_error *err);
void handle_node_left(struct scheduler *scheduler, struct node *node);
int handle_node_info(struct scheduler *scheduler, struct node *node, Triga__NodeInfo *info,
                     struct tg_error *err);
