/* checker.h - holds one of the design's ports to the rules of AXI4, and to the one kind of burst
 * that the memory serves: incrementing, of whole aligned beats. */
#pragma once

#include "sim/board/fabric.h"

/* What was offered and not taken in the last cycle. Zeroed, nothing was. */
struct checker {
    struct axi_command ar;
    struct axi_command aw;
    struct axi_write_beat w;
};

/* Looks at one cycle. Returns the rule that the design has broken, or NULL. */
const char *checker_watch(struct checker *checker, const struct axi_master *master,
                          const struct axi_slave *slave);
