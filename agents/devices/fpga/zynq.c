#include "agents/devices/fpga/zynq.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agents/devices/fpga/board_spec.h"
#include "common/alloc.h"
#include "common/clock.h"
#include "common/macros.h"

enum {
    LOCK_LIMIT_S = 30,
    LOCK_LOOK_US = 5000,
    PATIENCE = 100, /* The ARM cores, or a display, may take most of the memory's time. */
    PAGE_BYTES = 4096,
};

#define SLOWEST_CLOCK_HZ 50e6 /* assumed where the rate cannot be read */

struct zynq {
    struct board board;
    int lock_fd;
    int uio_fd;
    volatile uint32_t *registers;
    char *buffer_folder;
    double clock_hz;
};

static struct zynq *zynq_of(struct board *board)
{
    return TG_CONTAINER(board, struct zynq, board);
}

char *zynq_manager(const char *root)
{
    return sysfs_find(root, "/sys/class/fpga_manager/*", "name", "Xilinx Zynq*");
}

struct sysfs_text zynq_model(const char *root)
{
    struct sysfs_text model = sysfs_text(root, "sys/firmware/devicetree/base/model");
    return model.text[0] ? model : (struct sysfs_text){"Zynq"};
}

static char *find_core(const char *root)
{
    return sysfs_find(root, "/sys/class/uio/*", "name", ZYNQ_UIO_NAME);
}

bool zynq_has_core(const char *root)
{
    char *folder = find_core(root);
    bool exists = folder != NULL;
    free(folder);
    return exists;
}

/* The lock is on the class's folder, and zynq_lock()'s on the manager's own. */
bool zynq_claim(const char *root)
{
    char *path = tg_format("%s/sys/class/fpga_manager", root);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (fd >= 0)
        close(fd);
    return false;
}

static double read_sensor(char *folder, const char *name)
{
    struct tg_error ignored;
    uint64_t value;
    bool is_known = folder && sysfs_number(folder, name, &value, &ignored) == 0;
    free(folder);
    return is_known ? (double)value : 0;
}

double zynq_clock_hz(const char *root)
{
    return read_sensor(sysfs_find(root, "/sys/bus/platform/devices/*triga-clock", "set_rate", "?*"),
                       "set_rate");
}

/* Boards with a sensor on each of many rails have no one figure to read. */
double zynq_watts(const char *root)
{
    return read_sensor(sysfs_find(root, "/sys/class/hwmon/*", "name", "ina260*"), "power1_input") /
           1e6;
}

int zynq_lock(const char *root, struct tg_error *err)
{
    char *manager = zynq_manager(root);
    if (!manager)
        return tg_fail(err, ENODEV,
                       "this machine is no Zynq, since %s/sys/class/fpga_manager lists none; for "
                       "the simulated board, set " BOARD_VARIABLE "=sim",
                       root);
    int fd = open(manager, O_RDONLY | O_CLOEXEC);
    free(manager);
    if (fd < 0)
        return tg_fail_errno(err, "cannot open the FPGA Manager");

    for (double until_s = tg_monotonic_s() + LOCK_LIMIT_S; tg_monotonic_s() < until_s;) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0)
            return fd;
        usleep(LOCK_LOOK_US);
    }
    close(fd);
    return tg_fail(err, EBUSY, "another process has been using the FPGA for over %d s",
                   LOCK_LIMIT_S);
}

static uint32_t read_register(struct board *board, uint32_t offset)
{
    return zynq_of(board)->registers[offset % BOARD_REGISTER_BYTES / sizeof(uint32_t)];
}

static void write_register(struct board *board, uint32_t offset, uint32_t value)
{
    atomic_thread_fence(memory_order_seq_cst);
    zynq_of(board)->registers[offset % BOARD_REGISTER_BYTES / sizeof(uint32_t)] = value;
}

/* The kernel masks the interrupt each time that it comes. It is a level, so one that rose while it
 * was masked comes as soon as it is unmasked. */
static int wait_for_interrupt(struct board *board, uint64_t cycles, struct tg_error *err)
{
    struct zynq *zynq = zynq_of(board);
    uint32_t word = 1;
    if (write(zynq->uio_fd, &word, sizeof word) < 0)
        return tg_fail_errno(err, "cannot unmask the FPGA's interrupt");

    struct pollfd interrupt = {.fd = zynq->uio_fd, .events = POLLIN};
    double until_s = tg_monotonic_s() + (double)cycles / zynq->clock_hz;
    int ready;
    do {
        double left_ms = ceil((until_s - tg_monotonic_s()) * 1000);
        ready = poll(&interrupt, 1, (int)TG_CLAMP(left_ms, 0, INT_MAX));
    } while (ready < 0 && errno == EINTR);
    if (ready < 0 || (ready > 0 && read(zynq->uio_fd, &word, sizeof word) < 0))
        return tg_fail_errno(err, "cannot wait for the FPGA's interrupt");
    return ready;
}

static int sync_buffer(struct board *board, enum board_direction direction, size_t offset,
                       size_t size, struct tg_error *err)
{
    const char *folder = zynq_of(board)->buffer_folder;
    const char *trigger = direction == BOARD_TO_FABRIC ? "sync_for_device" : "sync_for_cpu";
    if (sysfs_write(folder, "sync_offset", err, "%zu", offset) < 0 ||
        sysfs_write(folder, "sync_size", err, "%zu", size) < 0 ||
        sysfs_write(folder, "sync_direction", err, "%d", (int)direction) < 0)
        return -1;
    return sysfs_write(folder, trigger, err, "1");
}

static void close_board(struct board *board)
{
    struct zynq *zynq = zynq_of(board);
    if (board->memory)
        munmap(board->memory, board->memory_bytes);
    if (zynq->registers)
        munmap((void *)zynq->registers, BOARD_REGISTER_BYTES);
    if (zynq->uio_fd >= 0)
        close(zynq->uio_fd);
    if (zynq->lock_fd >= 0)
        close(zynq->lock_fd);
    free(zynq->buffer_folder);
    free(zynq);
}

static const struct board_ops ops = {
    .read = read_register,
    .write = write_register,
    .wait = wait_for_interrupt,
    .sync = sync_buffer,
    .close = close_board,
};

/* The file in /dev has the name of the device's folder in /sys. Leaves it open in *fd. */
static void *map_device(const char *root, char *folder, size_t size, int *fd, struct tg_error *err)
{
    char *path = tg_format("%s/dev/%s", root, basename(folder));
    *fd = open(path, O_RDWR | O_CLOEXEC);
    void *map = *fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
    if (map == MAP_FAILED)
        tg_error_set_errno(err, "cannot map %s", path);
    free(path);
    return map == MAP_FAILED ? NULL : map;
}

static int map_registers(struct zynq *zynq, const char *root, struct tg_error *err)
{
    char *folder = find_core(root);
    if (!folder)
        return tg_fail(err, ENODEV,
                       "no UIO device is named " ZYNQ_UIO_NAME ": load triga's design, and "
                       "uio_pdrv_genirq with of_id=generic-uio");
    zynq->registers = map_device(root, folder, BOARD_REGISTER_BYTES, &zynq->uio_fd, err);
    free(folder);
    return zynq->registers ? 0 : -1;
}

/* Old versions of the module call its class udmabuf. Without O_SYNC, the mapping is cached. */
static int map_buffer(struct zynq *zynq, const char *root, struct tg_error *err)
{
    struct board *board = &zynq->board;
    zynq->buffer_folder = sysfs_find(root, "/sys/class/u*dma*buf/" ZYNQ_BUFFER_NAME, "size", "?*");
    if (!zynq->buffer_folder)
        return tg_fail(err, ENODEV,
                       "there is no DMA buffer named " ZYNQ_BUFFER_NAME ": load the module "
                       "u-dma-buf, and give the kernel room for it with cma=");
    uint64_t size;
    if (sysfs_number(zynq->buffer_folder, "size", &size, err) < 0 ||
        sysfs_number(zynq->buffer_folder, "phys_addr", &board->memory_address, err) < 0)
        return -1;
    if (board->memory_address % PAGE_BYTES != 0)
        return tg_fail(err, ENODEV, "the DMA buffer does not start on a 4 KiB boundary");

    int fd;
    board->memory_bytes = (size_t)size;
    board->memory = map_device(root, zynq->buffer_folder, board->memory_bytes, &fd, err);
    if (fd >= 0)
        close(fd);
    return board->memory ? 0 : -1;
}

struct board *zynq_open(const char *root, struct tg_error *err)
{
    struct zynq *zynq = TG_NEW(struct zynq);
    zynq->board = (struct board){.ops = &ops, .patience = PATIENCE};
    zynq->uio_fd = -1;
    zynq->lock_fd = zynq_lock(root, err);
    if (zynq->lock_fd < 0 || map_registers(zynq, root, err) < 0 ||
        map_buffer(zynq, root, err) < 0) {
        close_board(&zynq->board);
        return NULL;
    }
    double clock_hz = zynq_clock_hz(root);
    zynq->clock_hz = clock_hz > 0 ? clock_hz : SLOWEST_CLOCK_HZ;
    return &zynq->board;
}
