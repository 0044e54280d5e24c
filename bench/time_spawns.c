/* time-spawns COUNT PROGRAM [ARGUMENT...] - runs the program again and again, and prints each run's
 * seconds on a line. It is C because a script's own overhead would be much of what is measured. */
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/units.h"

int main(int argc, char **argv)
{
    struct tg_error err;
    int64_t count;
    if (argc < 3 || tg_parse_integer(argv[1], 1, INT32_MAX, &count, &err) < 0) {
        tg_complain("usage: time-spawns COUNT PROGRAM [ARGUMENT...]");
        return 2;
    }
    for (int64_t run = 0; run < count; run++) {
        double start_s = tg_monotonic_s();
        pid_t pid;
        int status = -1;
        if (posix_spawn(&pid, argv[2], NULL, NULL, argv + 2, environ) == 0)
            waitpid(pid, &status, 0);
        if (status != 0) {
            tg_complain("%s failed", argv[2]);
            return 1;
        }
        printf("%.9f\n", tg_monotonic_s() - start_s);
    }
    return 0;
}
