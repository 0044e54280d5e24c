/* console.h - the user's own terminal and keys, while a program on a node has the use of them. */
#pragma once

#include "proto/job.pb-c.h"
#include "proto/message.h"

/* Describes the terminal, or a plain one of 24 by 80 if there is none, and from now on notes when
 * its size changes. Call it before any thread is started. */
Triga__Terminal *console_open(struct tg_arena *arena);

/* Every key, Ctrl-C too, becomes input. Does nothing without a terminal, in the background, or
 * after console_restore(). A signal that kills the process restores the terminal first, if it can.
 */
void console_make_raw(void);
void console_restore(void); /* for good */

/* Append framed Keys: the window's size; or what is typed or resized within the time, if anything.
 */
void console_tell_size(struct tg_buffer *frames);
void console_read(struct tg_buffer *frames, int timeout_ms);
