/* commands.h - the commands that main.c's table names. argv[0] is the command's name. */
#pragma once

#include "cli/cli.h"

cli_command command_up;
cli_command command_down;
cli_command command_nodes;
cli_command command_policy;
cli_command command_drain;
cli_command command_resume;
cli_command command_reserve;
cli_command command_remove;
cli_command command_usage;
cli_command command_dashboard;
cli_command command_doctor;
cli_command command_backup;
cli_command command_restore;

cli_command command_invite;
cli_command command_login;
cli_command command_logout;
cli_command command_tokens;
cli_command command_revoke;

cli_command command_run;
cli_command command_submit;
cli_command command_exec;
cli_command command_infer;
cli_command command_train;

cli_command command_jobs;
cli_command command_top;
cli_command command_show;
cli_command command_why;
cli_command command_logs;
cli_command command_wait;
cli_command command_cancel;
cli_command command_hold;
cli_command command_release;
cli_command command_retry;
cli_command command_update;
cli_command command_fetch;
