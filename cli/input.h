/* input.h - this process's standard input, sent on to a job. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* False for /dev/null, which a job gets anyway. */
bool input_is_worth_forwarding(void);

/* Starts a thread with a connection of its own, which ends with the input or with the process.
 * If the job can no longer get its input, the thread says why and cancels it. For a job with a
 * terminal, it makes the console raw once the job has started; until then Ctrl-C cancels. */
void input_forward(const char *address, uint64_t job, bool has_terminal);

/* With SIGTTIN blocked, as it is on such a thread, reading a terminal from the background fails
 * instead of stopping the process, and can be tried again once `fg` has brought it forward. */
bool input_is_in_background(void);
