/* observer.h - whom the watchers of a node's devices tell of what they see, on the loop's thread.
 */
#pragma once

struct observer {
    void (*changed)(void *context);  /* The node's description has. */
    void (*measured)(void *context); /* There is a reading to report. */
    void *context;
};
