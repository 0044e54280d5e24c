#include "policies/cost.h"

#include <string.h>

void cost_model_destroy(struct cost_model *model)
{
    if (model)
        model->destroy(model);
}

uint64_t cost_device_key(const char *type, const char *model, bool simulated)
{
    return signature_hash(signature_hash(simulated, type, strlen(type)), model, strlen(model));
}

const char *cost_basis_name(enum cost_basis basis)
{
    static const char *const names[] = {"exact", "pattern", "name", "user", "everyone", "none"};
    return names[basis];
}

const char *cost_end_name(enum cost_end end)
{
    static const char *const names[] = {"done", "failed", "cut", "lost"};
    return names[end];
}
