/* upkeep.h - trigad as the helper of `triga backup`, `triga restore` and `triga doctor`, which have
 * no SQLite of their own. It serves nobody, does one job on a folder and prints a JSON object:
 *
 *     trigad backup FOLDER BACKUP
 *     trigad restore FOLDER BACKUP
 *     trigad examine FOLDER */
#pragma once

#include <stdbool.h>

bool upkeep_is_asked_for(int argc, char **argv);

/* Returns the exit status: 2 for refused input, 1 for any other failure. */
int upkeep_main(char **argv);
