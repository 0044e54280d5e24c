#include "cli/shapes.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "common/log.h"
#include "common/macros.h"
#include "common/text.h"
#include "proto/message.h"

/* Cuts the next field off the shape, in place, and returns its key in lower case. */
static char *next_key(char **shape)
{
    char *key = strsep(shape, ",");
    key += strspn(key, " \t");
    key[strcspn(key, " \t=")] = '\0';
    for (char *letter = key; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return key;
}

static bool names_device(const char *key)
{
    static const char *const other_keys[] = {"",      "cpu", "mem",  "model", "node",
                                             "label", "sim", "span", "expect"};
    for (size_t i = 0; i < TG_COUNT(other_keys); i++)
        if (strcmp(key, other_keys[i]) == 0)
            return false;
    return true;
}

/* It must agree with shape_parse() in policies/, to which a model alone means a GPU. */
const char *shapes_device_type(const char *shape, struct tg_arena *arena)
{
    bool names_cpu = false;
    bool names_model = false;
    for (char *rest = tg_arena_strdup(arena, shape); rest;) {
        char *key = next_key(&rest);
        names_cpu |= strcmp(key, "cpu") == 0;
        names_model |= strcmp(key, "model") == 0;
        if (!names_device(key))
            continue;
        if (tg_text_ends_with(key, "mem")) /* as in gpumem */
            key[strlen(key) - strlen("mem")] = '\0';
        return key;
    }
    return names_model && !names_cpu ? "gpu" : "cpu";
}

/* The offers are the shapes that can run the job. */
struct offers {
    size_t n_shapes;
    char **shapes;
    const char *types; /* "cpu or gpu" */
};

static struct offers read_offers(const json_t *devices, struct tg_arena *arena)
{
    struct offers offers = {.types = ""};
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const char *shape = json_string_value(json_array_get(devices, i));
        MESSAGE_ADD(arena, &offers, shapes, tg_arena_strdup(arena, shape ? shape : ""));
        offers.types = tg_arena_format(arena, "%s%s%s", offers.types, i ? " or " : "",
                                       shapes_device_type(offers.shapes[i], arena));
    }
    return offers;
}

/* The user's shape with what the offer for its type of device demands or predicts; NULL if there is
 * no such offer. Whether a simulated device will do is the user's to say. */
static char *complete(const struct offers *offers, char *shape, struct tg_arena *arena)
{
    const char *type = shapes_device_type(shape, arena);
    for (size_t i = 0; i < offers->n_shapes; i++) {
        if (strcmp(shapes_device_type(offers->shapes[i], arena), type) != 0)
            continue;
        for (char *rest = tg_arena_strdup(arena, offers->shapes[i]), *key;
             (key = strsep(&rest, ","));)
            if ((tg_text_starts_with(key, "label=") && !strstr(shape, key)) ||
                (tg_text_starts_with(key, "expect=") && !strcasestr(shape, "expect")))
                shape = tg_arena_format(arena, "%s,%s", shape, key);
        return shape;
    }
    return NULL;
}

/* The end of a message about a shape that has no offer: why not, if the worker said. */
static const char *explain(const json_t *answer, const char *shape, struct tg_arena *arena)
{
    const json_t *refusals = json_object_get(answer, "refusals");
    const char *why =
        json_string_value(json_object_get(refusals, shapes_device_type(shape, arena)));
    return why ? tg_arena_format(arena, "; %s", why) : "";
}

int shapes_choose(Triga__JobSpec *spec, const json_t *answer, struct tg_arena *arena,
                  struct tg_error *err)
{
    struct offers offers = read_offers(json_object_get(answer, "devices"), arena);
    if (spec->n_on == 0) {
        spec->on = offers.shapes;
        spec->n_on = offers.n_shapes;
        return 0;
    }
    size_t kept = 0;
    for (size_t i = 0; i < spec->n_on; i++) {
        char *shape = complete(&offers, spec->on[i], arena);
        if (shape)
            spec->on[kept++] = shape;
        else if (kept == 0 && i + 1 == spec->n_on)
            return tg_fail(err, EINVAL, "--on %s cannot run this job, which runs on %s%s",
                           spec->on[i], offers.types, explain(answer, spec->on[i], arena));
        else
            tg_complain("leaving out --on %s: this job runs on %s%s", spec->on[i], offers.types,
                        explain(answer, spec->on[i], arena));
    }
    spec->n_on = kept;
    return 0;
}
