/* api.h - the figures behind each page, as JSON. Only the dashboard's own pages rely on its form.
 */
#pragma once

#include "common/error.h"

/* Returns the value of an argument in the request's address, or NULL. */
typedef const char *api_argument(void *request, const char *name);

/* The caller frees the result. Fails with ENOENT for an unknown page, EINVAL for a bad argument,
 * and EIO if the file cannot be read. */
char *api_answer(const char *database, const char *page, api_argument *argument, void *request,
                 struct tg_error *err);
