/* reader.h - one look at metrics.db, through scripts of SQL.
 *
 * A script is a list of queries, each under a line "--: HEADING". A line that ends in "-- if NAME"
 * counts only with that parameter, so that each combination of filters gets a plan of its own.
 * Values reach SQL only as bound :parameters. contains(TEXT, PART) ignores the case of A to Z, and
 * is true for a PART that is NULL.
 *
 * All of a reader's queries see the same instant. It lives for one request and gives up after 20
 * seconds, so it cannot hold the daemon's log back for long, and a rebuilt file is noticed at once.
 */
#pragma once

#include "common/error.h"
#include "common/json.h"

struct reader;

/* Fails with EINVAL for some other kind of file. */
struct reader *reader_open(const char *path, struct tg_error *err);
void reader_close(struct reader *reader); /* Accepts NULL. */

/* Adds each query's rows to `results`, under its heading, as an array of objects. */
int reader_run(struct reader *reader, const char *script, const json_t *parameters, json_t *results,
               struct tg_error *err);
