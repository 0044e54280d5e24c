#include "agents/infer/onnx/api.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "agents/devices/onnx_runtime.h"

enum {
    API_VERSION = 10 /* of ONNX Runtime 1.10 */
};

typedef void any_function(void);

struct api_base {
    any_function *const *(*get_table)(uint32_t version);
    const char *(*get_version)(void);
};

static any_function *const *open_table(const char *path, struct tg_error *err)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *symbol = library ? dlsym(library, "OrtGetApiBase") : NULL;
    if (!symbol) {
        tg_error_set(err, EINVAL, "cannot load ONNX Runtime: %s", dlerror());
        return NULL;
    }
    const struct api_base *(*get_base)(void);
    memcpy(&get_base, &symbol, sizeof get_base);
    any_function *const *table = get_base()->get_table(API_VERSION);
    if (!table)
        tg_error_set(err, EINVAL, "%s is ONNX Runtime %s; install 1.%d or later", path,
                     get_base()->get_version(), API_VERSION);
    return table;
}

int ort_load(struct ort_api *api, struct tg_error *err)
{
    char *path = onnx_runtime_find(NULL, err);
    any_function *const *table = path ? open_table(path, err) : NULL;
    free(path);
    if (!table)
        return -1;
#define TAKE(place, result, name, parameters) api->name = (__typeof__(api->name))table[place];
    ORT_FUNCTIONS(TAKE)
#undef TAKE
    return 0;
}

int ort_check(const struct ort_api *api, struct ort_status *status, struct tg_error *err)
{
    if (!status)
        return 0;
    const char *message = api->GetErrorMessage(status);
    tg_error_set(err, EINVAL, "ONNX Runtime says: %.*s", (int)strcspn(message, "\n"), message);
    api->ReleaseStatus(status);
    return -1;
}
