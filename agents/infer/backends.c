#include "agents/infer/backends.h"

#include <errno.h>
#include <strings.h>

#include "common/buffer.h"

const struct infer_backend *const infer_backends[] = {
    &infer_cpu_backend,       &infer_cuda_backend, &infer_peakshift_backend,
    &infer_reference_backend, &infer_onnx_backend, NULL,
};

static bool matches(const struct infer_backend *backend, const char *device, const char *name)
{
    return (!device || strcasecmp(backend->device, device) == 0) &&
           (!name || strcasecmp(backend->name, name) == 0);
}

static void say_there_is_none(const char *device, const char *name, struct tg_error *err)
{
    struct tg_buffer known = {0};
    for (const struct infer_backend *const *at = infer_backends; *at; at++)
        tg_buffer_printf(&known, "%s%s (%s)", known.size ? ", " : "", (*at)->name, (*at)->device);
    tg_error_set(err, EINVAL, "there is no back end%s%s%s%s; the back ends are %s", name ? " " : "",
                 name ? name : "", device ? " for " : "", device ? device : "", known.data);
    tg_buffer_fini(&known);
}

static int check_graph(const struct infer_backend *backend, const struct infer_graph *graph,
                       struct tg_error *err)
{
    if ((graph->onnx != NULL) != (backend == &infer_onnx_backend))
        return tg_fail(err, EINVAL, "it is %s",
                       graph->onnx ? "in ONNX format, which runs only on CPUs, through ONNX Runtime"
                                   : "not in ONNX format");
    return backend->accepts ? backend->accepts(graph, err) : 0;
}

const struct infer_backend *infer_backend_choose(const struct infer_graph *graph,
                                                 const char *device, const char *name,
                                                 struct tg_error *err)
{
    if (!device && !name)
        device = "cpu";
    say_there_is_none(device, name, err);
    for (const struct infer_backend *const *at = infer_backends; *at; at++) {
        if (!matches(*at, device, name))
            continue;
        if (check_graph(*at, graph, err) == 0)
            return *at;
        tg_error_prefix(err, "the %s back end cannot run this model", (*at)->name);
    }
    err->code = EINVAL;
    return NULL;
}

bool infer_blames_device(const struct tg_error *err)
{
    return err->code == ENODEV || err->code == EIO;
}
