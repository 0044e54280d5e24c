#include "agents/devices/onnx_runtime.h"

#include <errno.h>
#include <glob.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include "common/alloc.h"
#include "common/macros.h"

#define LIBRARY_PATTERN                                                              \
    "{.,lib,lib64,lib/*-linux-*,capi,{lib/python3*/*-packages,.}/onnxruntime/capi}/" \
    "libonnxruntime.so*"

static char *find_under(const char *folder, const char *inner)
{
    if (!folder || !*folder)
        return NULL;
    char *pattern = tg_format("%s/%s/" LIBRARY_PATTERN, folder, inner);
    glob_t found = {0};
    char *path = NULL;
    if (glob(pattern, GLOB_BRACE, NULL, &found) == 0)
        path = realpath(found.gl_pathv[0], NULL);
    globfree(&found);
    free(pattern);
    return path;
}

static char *find_installed(void)
{
    const char *const places[][2] = {
        {getenv("VIRTUAL_ENV"), "."},
        {getenv("CONDA_PREFIX"), "."},
        {getenv("HOME"), ".local"},
        {"/usr", "local"},
        {"/usr", "."},
    };
    char *path = NULL;
    for (size_t i = 0; !path && i < TG_COUNT(places); i++)
        path = find_under(places[i][0], places[i][1]);
    return path;
}

static char *find_at(const char *place, struct tg_error *err)
{
    struct stat status;
    bool is_file = stat(place, &status) == 0 && S_ISREG(status.st_mode);
    char *path = is_file ? realpath(place, NULL) : find_under(place, ".");
    if (!path)
        tg_error_set(err, EINVAL,
                     "there is no libonnxruntime.so in %s; name the library, a Python "
                     "environment that has onnxruntime, or none",
                     place);
    return path;
}

char *onnx_runtime_find(const char *place, struct tg_error *err)
{
    if (!place)
        place = getenv(ONNX_RUNTIME_VARIABLE);
    bool is_named = place && *place;
    if (is_named && strcmp(place, "none") != 0)
        return find_at(place, err);
    char *path = is_named ? NULL : find_installed();
    if (!path)
        tg_error_set(err, ENOENT,
                     "ONNX Runtime is not installed here; run `pip install "
                     "onnxruntime`, or set " ONNX_RUNTIME_VARIABLE " to its library");
    return path;
}
