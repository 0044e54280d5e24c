/* The simulator's --nodes: COUNT:SHAPE, or a file that lists nodes. */
#include "tests/fuzz/fuzz.h"

#include "sim/readers/node_list.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tg_error err;
    struct sim_cluster cluster = {0};
    char *text = FUZZ_TEXT(data, size);
    sim_cluster_add_text(&cluster, text, &err);
    node_list_read(fuzz_file(data, size), &cluster, &err);
    FUZZ_REQUIRE(cluster.nodes.count <= SIM_MAX_NODES);
    sim_cluster_fini(&cluster);
    free(text);
    return 0;
}
