/* input.h - this process's standard input, sent on to a job. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* False for /dev/null, which a job gets anyway. */
bool input_is_worth_forwarding(void);

/* Starts a thread with a connection of its own, which ends with the input or with the process.
 * If the job can no longer get its input, the thread says why and cancels it. */
void input_forward(const char *address, uint64_t job);
