#include "sim/hardware.h"

#include "common/macros.h"
#include "policies/shape.h"

/* A K80 board holds two GPUs; this is one of them. */
static const struct {
    const char *model;
    struct hardware hardware;
} known[] = {
    {"k80", {0.25, 150}},  {"p100", {0.8, 250}}, {"v100", {1, 300}}, {"v100m16", {1, 300}},
    {"v100m32", {1, 300}}, {"t4", {0.45, 70}},   {"a10", {1, 150}},  {"a30", {1.2, 165}},
    {"a40", {1.3, 300}},   {"a100", {2.2, 400}}, {"l4", {0.8, 72}},  {"l40s", {2.2, 350}},
    {"h100", {4.5, 700}},  {"h200", {5, 700}},
};

struct hardware hardware_nominal(const char *model)
{
    for (size_t i = 0; i < TG_COUNT(known); i++)
        if (shape_model_matches(known[i].model, model))
            return known[i].hardware;
    return (struct hardware){.speed = 1};
}
