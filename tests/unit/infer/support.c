#include "tests/unit/infer/support.h"

#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "agents/infer/backend.h"
#include "agents/infer/model.h"
#include "agents/infer/npy.h"
#include "common/fs.h"
#include "common/macros.h"
#include "common/units.h"

static struct tg_arena arena;
static struct tg_error err;

void support_fini(void)
{
    tg_arena_fini(&arena);
}

void require_shared(void)
{
    if (access(SHARED "/models", R_OK) != 0)
        cr_skip_test("needs the models and images in " SHARED);
}

void *scratch(size_t size)
{
    return tg_arena_calloc(&arena, size, 1);
}

struct blob slurp(const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list args;
    va_start(args, path_format);
    vsnprintf(path, sizeof path, path_format, args);
    va_end(args);

    struct tg_buffer file = {0};
    cr_assert_eq(tg_read_file(path, TG_GIB, &file, &err), 0, "%s", err.message);
    struct blob blob = {tg_arena_memdup(&arena, file.data, file.size), file.size};
    tg_buffer_fini(&file);
    return blob;
}

uint8_t *exact_copy(struct blob blob, size_t size)
{
    return memcpy(tg_calloc(size, 1), blob.data, size);
}

struct table table_of(struct blob file)
{
    struct table table = {.rest = (char *)file.data};
    cr_assert(table_next(&table) && *table.rest, "the table has no rows");
    return table;
}

bool table_next(struct table *table)
{
    char *line = strsep(&table->rest, "\n");
    if (!line || !*line)
        return false;
    for (size_t i = 0; i < TG_COUNT(table->fields); i++)
        table->fields[i] = strsep(&line, "\t");
    return true;
}

size_t each_fixture_model(void (*check)(const struct infer_graph *graph, const char *path))
{
    glob_t found;
    cr_assert_eq(glob(FIXTURES "/models/*.tflite", 0, NULL, &found), 0);
    size_t count = found.gl_pathc;
    for (size_t i = 0; i < count; i++) {
        struct infer_model_options options = {.path = found.gl_pathv[i]};
        struct infer_model *model = infer_model_load(&options, &err);
        cr_assert(model, "%s", err.message);
        check(&model->graph, options.path);
        infer_model_destroy(model);
    }
    globfree(&found);
    return count;
}

void **run_graph(const struct infer_graph *graph, const void *input)
{
    void **outputs = infer_graph_allocate_outputs(graph, &arena);
    void *engine = infer_reference_backend.create(graph, &(struct infer_grant){0}, &err);
    cr_assert_eq(
        infer_reference_backend.run(engine, &(struct infer_frame){input, outputs}, 1, &err), 0);
    infer_reference_backend.destroy(engine);
    return outputs;
}

void *elements_of(struct blob npy, const struct infer_tensor *tensor)
{
    void *elements = scratch(infer_tensor_bytes(tensor));
    cr_assert_eq(npy_decode(npy.data, npy.size, tensor, elements, &err), 0, "%s", err.message);
    return elements;
}
