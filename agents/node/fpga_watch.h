/* fpga_watch.h - keeps track of the node's FPGA board: its health, and what it can be asked to run.
 *
 *     in service --a task blames the board--> out of service --its self-test passes--> in service
 *
 * The self-test runs only while no attempt has the board, and in a process of its own. If it fails
 * on a real board, the design is loaded again. Until it passes it is repeated, ever less often.
 *
 * The node has the name of each of triga's designs as a label while the board holds it or may be
 * given it, and `bitstreams` while it may be given a user's. What it holds is a warm key. */
#pragma once

#include "agents/node/errand.h"
#include "agents/node/fpga_settings.h"
#include "agents/node/observer.h"

struct fpga_watch;

/* Borrows the settings. Returns NULL if there is no board; the functions below accept that. */
struct fpga_watch *fpga_watch_create(const struct fpga_settings *settings, struct errands *errands,
                                     struct observer observer);

/* Blocks while it takes a first look, so that a broken board is never offered as healthy. */
void fpga_watch_begin(struct fpga_watch *watch, bool is_in_use);
void fpga_watch_tend(struct fpga_watch *watch, bool is_in_use);

/* Takes the board out of service at once. */
void fpga_watch_blame(struct fpga_watch *watch, const char *cause);
bool fpga_watch_is_in_service(const struct fpga_watch *watch);

/* An attempt may have loaded another design. A real board is asked which. A simulated one is taken
 * to hold `design` from now on, unless that is NULL. */
void fpga_watch_notice_load(struct fpga_watch *watch, const char *design);

/* Both lend the message their strings, so send it at once. The description has its devices. */
void fpga_watch_describe(struct fpga_watch *watch, Triga__NodeInfo *info, struct tg_arena *arena);
void fpga_watch_report(struct fpga_watch *watch, Triga__Report *report, struct tg_arena *arena);
