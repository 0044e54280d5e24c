/* A file of labels, for a model of three classes. */
#include "tests/fuzz/fuzz.h"

#include <string.h>

#include "agents/infer/labels.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tg_error err;
    struct infer_labels labels = {0};
    if (infer_labels_parse(&labels, (const char *)data, size, 3, &err) < 0)
        FUZZ_REQUIRE(labels.count == 0);
    for (size_t i = 0; i < 4; i++)
        FUZZ_REQUIRE(!infer_label(&labels, i) || !strchr(infer_label(&labels, i), '\n'));
    infer_labels_fini(&labels);
    return 0;
}
