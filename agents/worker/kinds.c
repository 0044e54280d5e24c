#include "agents/worker/kinds.h"

#include <strings.h>

const struct worker_kind *const worker_kinds[] = {
    &worker_infer,
    &worker_train,
    NULL,
};

const struct worker_kind *worker_kind_named(const char *name)
{
    for (const struct worker_kind *const *kind = worker_kinds; name && *kind; kind++)
        if (strcasecmp((*kind)->name, name) == 0)
            return *kind;
    return NULL;
}
