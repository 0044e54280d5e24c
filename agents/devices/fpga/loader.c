#include "agents/devices/fpga/loader.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agents/devices/fpga/board_spec.h"
#include "agents/devices/fpga/registers.h"
#include "agents/devices/fpga/zynq.h"
#include "agents/devices/health.h"
#include "agents/devices/sysfs.h"
#include "common/arena.h"
#include "common/fs.h"
#include "common/text.h"
#include "common/units.h"

#define OVERLAYS "/sys/kernel/config/device-tree/overlays"
#define FIRMWARE "/lib/firmware"
#define OURS "triga-"
#define LOADING "loading"
#define DISPLACED "displaced"

/* Links to a user's files while they are being loaded, in FIRMWARE. */
#define JOB_BITSTREAM "triga/job.bit.bin"
#define JOB_OVERLAY "triga/job.dtbo"

enum {
    SETTLE_LIMIT_S = 30
};

struct loader {
    const char *root;
    struct tg_arena arena;
};

static char *firmware(struct loader *loader, const char *name)
{
    return tg_arena_format(&loader->arena, "%s" FIRMWARE "/%s", loader->root, name);
}

static char *our_folder(struct loader *loader, const char *key)
{
    return tg_arena_format(&loader->arena, "%s" OVERLAYS "/" OURS "%s", loader->root, key);
}

/* A compiled overlay holds its names and strings as they are, each with its NUL. Returns 1, 0, or
 * -1 if the file cannot be read. */
static int overlay_mentions(const char *path, const char *text)
{
    struct tg_buffer blob = {0};
    struct tg_error ignored;
    int found = tg_read_file(path, TG_MIB, &blob, &ignored);
    if (found == 0)
        found = blob.size > 0 && memmem(blob.data, blob.size, text, strlen(text) + 1);
    tg_buffer_fini(&blob);
    return found;
}

/* Overlays also set up pins and cameras. Such a one is known by its file, while that lasts. */
static bool is_foreign_design(struct loader *loader, const char *folder)
{
    return !tg_text_starts_with(basename(folder), OURS) &&
           strcmp(sysfs_text(folder, "status").text, "applied") == 0 &&
           overlay_mentions(firmware(loader, sysfs_text(folder, "path").text), "firmware-name") !=
               0;
}

static bool is_programmed(const char *root)
{
    char *manager = zynq_manager(root);
    bool is_operating = manager && strcmp(sysfs_text(manager, "state").text, "operating") == 0;
    free(manager);
    return is_operating;
}

/* By its name if triga applied it, and otherwise by the bitstream that it loads. */
static const char *core_of(struct loader *loader, const char *folder)
{
    const char *overlay = firmware(loader, sysfs_text(folder, "path").text);
    bool is_ours = tg_text_starts_with(basename(folder), OURS);
    for (size_t i = 0; i < BOARD_DESIGNS; i++) {
        const char *name = board_designs[i];
        const char *bitstream = tg_arena_format(&loader->arena, "triga/%s.bit.bin", name);
        if (is_ours ? strcmp(basename(folder) + strlen(OURS), name) == 0
                    : overlay_mentions(overlay, bitstream) > 0)
            return name;
    }
    return NULL;
}

static struct loaded survey(struct loader *loader)
{
    struct loaded loaded = {0};
    glob_t folders = sysfs_folders(loader->root, OVERLAYS "/*");
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        const char *name = basename(folders.gl_pathv[i]);
        if (strcmp(name, OURS DISPLACED) == 0 || is_foreign_design(loader, folders.gl_pathv[i]))
            snprintf(loaded.foreign, sizeof loaded.foreign, "the overlay %s", name);
        else if (tg_text_starts_with(name, OURS))
            snprintf(loaded.key, sizeof loaded.key, "%s", name + strlen(OURS));
        if (!loaded.core)
            loaded.core = core_of(loader, folders.gl_pathv[i]);
    }
    globfree(&folders);

    if (!loaded.key[0] && !loaded.foreign[0] && is_programmed(loader->root))
        snprintf(loaded.foreign, sizeof loaded.foreign, "the FPGA Manager's state");
    loaded.is_empty = !loaded.key[0] && !loaded.foreign[0];
    if (loaded.foreign[0] || access(our_folder(loader, LOADING), F_OK) == 0)
        loaded.key[0] = '\0';
    if (loaded.foreign[0] && !loaded.core) /* A tool may have removed the overlay's file. */
        loaded.core = board_designs[0];
    if (!zynq_has_core(loader->root) || access(our_folder(loader, DISPLACED), F_OK) == 0 ||
        !(loaded.key[0] || loaded.foreign[0]))
        loaded.core = NULL;
    return loaded;
}

struct loaded loader_survey(const char *root)
{
    struct loader loader = {.root = root};
    struct loaded loaded = survey(&loader);
    tg_arena_fini(&loader.arena);
    return loaded;
}

bool loader_has_design(const char *root, const char *name)
{
    char *path = tg_format("%s" FIRMWARE "/triga/%s.dtbo", root, name);
    bool exists = access(path, R_OK) == 0;
    free(path);
    return exists;
}

static int make_folder(const char *path, struct tg_error *err)
{
    if (mkdir(path, 0755) < 0 && errno != EEXIST)
        return tg_fail_errno(err,
                             "loading a design needs root, and overlays in configfs: cannot "
                             "create %s",
                             path);
    return 0;
}

/* To remove a folder is to take its overlay back. */
static int unload(struct loader *loader, struct tg_error *err)
{
    int status = make_folder(our_folder(loader, LOADING), err);
    glob_t folders = sysfs_folders(loader->root, OVERLAYS "/*");
    for (size_t i = 0; status == 0 && i < folders.gl_pathc; i++) {
        const char *folder = folders.gl_pathv[i];
        bool is_design =
            tg_text_starts_with(basename(folder), OURS) || is_foreign_design(loader, folder);
        if (is_design && strcmp(basename(folder), OURS LOADING) != 0 && rmdir(folder) < 0)
            status = tg_fail_errno(err, "cannot remove the overlay %s", folder);
    }
    globfree(&folders);
    return status;
}

/* Some kernels report a failure only by clearing the path. */
static int apply(const char *folder, const char *overlay, struct tg_error *err)
{
    if (sysfs_write(folder, "path", err, "%s", overlay) < 0)
        return -1;
    if (strcmp(sysfs_text(folder, "path").text, overlay) != 0 ||
        strcmp(sysfs_text(folder, "status").text, "applied") != 0)
        return tg_fail(err, EIO, "the kernel did not apply the overlay");
    return 0;
}

static int program(const char *root, const char *bitstream, struct tg_error *err)
{
    char *manager = zynq_manager(root);
    int status = sysfs_write(manager, "flags", err, "0"); /* the whole fabric, unencrypted */
    if (status == 0)
        status = sysfs_write(manager, "firmware", err, "%s", bitstream);
    free(manager);
    return status;
}

/* An overlay that names no bitstream, or no overlay at all, leaves the programming to us. */
static int put_in(struct loader *loader, const struct load *load, struct tg_error *err)
{
    const char *overlay = load->overlay ? JOB_OVERLAY : NULL;
    if (!load->bitstream)
        overlay = tg_arena_format(&loader->arena, "triga/%s.dtbo", load->key);
    bool programs = overlay && overlay_mentions(firmware(loader, overlay), "firmware-name") > 0;
    const char *folder = our_folder(loader, load->key);

    if (make_folder(folder, err) < 0 ||
        (load->bitstream && !programs && program(loader->root, JOB_BITSTREAM, err) < 0) ||
        (overlay && apply(folder, overlay, err) < 0))
        return -1;
    if (!is_programmed(loader->root))
        return tg_fail(err, EIO, "the FPGA Manager did not take the bitstream");
    return 0;
}

static int replace_link(const char *target, const char *path, struct tg_error *err)
{
    unlink(path);
    if (tg_make_parent_folders(path, 0755, err) < 0)
        return -1;
    return symlink(target, path) < 0 ? tg_fail_errno(err, "cannot create %s", path) : 0;
}

static bool is_our_link(const char *path)
{
    char target[sizeof JOB_BITSTREAM + 1] = "";
    return readlink(path, target, sizeof target - 1) > 0 && strcmp(target, JOB_BITSTREAM) == 0;
}

/* The kernel reads only from FIRMWARE, and looks for the bitstream under the overlay's name for it,
 * which by custom is the file's own. */
static int link_files(struct loader *loader, const struct load *load, struct tg_error *err)
{
    if (replace_link(load->bitstream, firmware(loader, JOB_BITSTREAM), err) < 0 ||
        (load->overlay && replace_link(load->overlay, firmware(loader, JOB_OVERLAY), err) < 0))
        return -1;
    if (!load->overlay || overlay_mentions(load->overlay, "firmware-name") <= 0)
        return 0;

    const char *name = basename(load->bitstream);
    const char *path = firmware(loader, name);
    struct stat info;
    if (overlay_mentions(load->overlay, name) <= 0)
        return tg_fail(err, EINVAL, "the overlay's firmware-name is not %s; make the two agree",
                       name);
    if (lstat(path, &info) == 0 && !is_our_link(path))
        return tg_fail(err, EINVAL,
                       "the node has its own " FIRMWARE "/%s; rename the bitstream, in the overlay "
                       "too",
                       name);
    return replace_link(JOB_BITSTREAM, path, err);
}

static void unlink_files(struct loader *loader, const struct load *load)
{
    const char *path = firmware(loader, basename(load->bitstream));
    if (is_our_link(path))
        unlink(path);
    unlink(firmware(loader, JOB_BITSTREAM));
    unlink(firmware(loader, JOB_OVERLAY));
}

/* A job can open the new devices only once udev has set their permissions. */
static void await_udev(struct loader *loader)
{
    struct tg_error ignored;
    char *arguments[] = {tg_arena_format(&loader->arena, "%s/bin/udevadm", loader->root), "settle",
                         NULL};
    health_run(arguments, SETTLE_LIMIT_S, &ignored);
}

static int replace(struct loader *loader, const struct load *load, struct tg_error *err)
{
    if ((load->bitstream && link_files(loader, load, err) < 0) || unload(loader, err) < 0)
        return -1;
    if (put_in(loader, load, err) < 0) {
        rmdir(our_folder(loader, load->key));
        err->code = load->bitstream ? EINVAL : EIO;
        return tg_fail_within(err, "the board refused the design, and its `dmesg` may say why");
    }
    rmdir(our_folder(loader, LOADING));
    await_udev(loader);
    return 1;
}

static int load_if_needed(struct loader *loader, const struct load *load, struct tg_error *err)
{
    struct loaded loaded = survey(loader);
    bool is_there = strcmp(loaded.key, load->key) == 0 ||
                    (loaded.core && strcmp(loaded.core, load->key) == 0 && !load->overwrite);
    if (is_there && !load->again)
        return 0;
    if (loaded.foreign[0] && !load->overwrite)
        return tg_fail(
            err, EBUSY,
            "the FPGA holds a design that triga did not load, as %s shows; give its agent "
            "--fpga-overwrite to replace that",
            loaded.foreign);
    int status = replace(loader, load, err);
    if (load->bitstream)
        unlink_files(loader, load);
    return status;
}

/* A bitstream that is loaded by hand, with no overlay, leaves no trace but in the registers. */
static void notice_displacement(struct loader *loader)
{
    struct tg_error ignored;
    struct loaded loaded = survey(loader);
    bool is_installed = loaded.core && loaded.key[0];
    struct board *board = is_installed ? zynq_open(loader->root, &ignored) : NULL;
    if (!board)
        return;
    if (board->ops->read(board, REG_MAGIC) != MAGIC_OF_TRIGA)
        make_folder(our_folder(loader, DISPLACED), &ignored);
    board->ops->close(board);
}

int loader_load(const char *root, const struct load *load, struct tg_error *err)
{
    struct loader loader = {.root = root};
    if (!load->overwrite || !load->bitstream)
        notice_displacement(&loader);
    int lock_fd = zynq_lock(root, err);
    int status = lock_fd < 0 ? -1 : load_if_needed(&loader, load, err);
    if (lock_fd >= 0)
        close(lock_fd);
    tg_arena_fini(&loader.arena);
    return status;
}
