/* fts32.h - fts(3) for 32-bit systems, where it takes the place of glibc's.
 *
 * Even with large files enabled, glibc's (2.36 at least) lists a folder with the 32-bit readdir(),
 * and takes an overflow for the folder's end. So it silently misses files whose inode numbers or
 * offsets need 64 bits, as on NFS and XFS, or on ext4 under qemu.
 *
 * Callers use <fts.h> as usual; these names let it be tested beside glibc's on any machine. It
 * walks one root, and always as with FTS_NOCHDIR and without FTS_NOSTAT. The only instruction
 * is FTS_SKIP. */
#pragma once

#include <fts.h>
#include <sys/stat.h>

typedef int tg_fts_order(const FTSENT **left, const FTSENT **right);

FTS *tg_fts_open(char *const *roots, int options, tg_fts_order *order);
FTSENT *tg_fts_read(FTS *handle);
FTSENT *tg_fts_children(FTS *handle, int options);
int tg_fts_set(FTS *handle, FTSENT *entry, int instruction);
int tg_fts_close(FTS *handle);
