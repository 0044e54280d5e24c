/* joining.h - `triga-agent join`, which leaves credentials for seek.h to find. */
#pragma once

/* argv[0] is "join". Returns the exit status. */
int joining_main(int argc, char **argv);
