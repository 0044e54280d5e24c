/* summary.h - the JSON that a worker gives as a task's result, in words. */
#pragma once

#include <stdbool.h>

#include "common/buffer.h"
#include "common/json.h"

/* Appends the classes of its `top`, as in "tabby, tabby cat (0.71); class 4 (0.02)". Returns false
 * if it has none. Labels are the user's text, and may not be safe for a terminal. */
bool summary_describe_classes(struct tg_buffer *line, const json_t *summary);
