#include "agents/node/summon.h"

#include <inttypes.h>
#include <stdbool.h>
#include <unistd.h>

#include "agents/node/layout.h"
#include "common/fs.h"
#include "proto/address.h"

enum {
    BACKLOG = 64
};

static int open_socket(const char *root, uint32_t mark, bool listening, struct tg_error *err)
{
    struct tg_arena arena = {0};
    struct address address;
    int status = address_init(&address, layout_socket(root, mark, &arena), err);
    tg_arena_fini(&arena);
    if (status < 0)
        return -1;

    const struct sockaddr *name = (const struct sockaddr *)&address.local;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        status = -1;
    else if (listening)
        status = bind(fd, name, sizeof address.local) < 0 ? -1 : listen(fd, BACKLOG);
    else
        status = connect(fd, name, sizeof address.local);
    if (status < 0)
        tg_error_set_errno(err, "cannot open a shepherd's socket in %s", root);
    if (status < 0 && fd >= 0)
        close(fd);
    address_fini(&address);
    return status < 0 ? -1 : fd;
}

static void free_process(uv_handle_t *process)
{
    free(process);
}

static void reaped(uv_process_t *process, int64_t status, int signal)
{
    (void)status;
    (void)signal;
    uv_close((uv_handle_t *)process, free_process);
}

static int spawn(uv_loop_t *loop, const char *root, uint32_t mark, int listener_fd,
                 struct tg_error *err)
{
    char *program = tg_sibling_program("triga-shepherd");
    char *number = tg_format("%" PRIu32, mark);
    uv_stdio_container_t descriptors[] = {
        [STDERR_FILENO] = {UV_INHERIT_FD, {.fd = STDERR_FILENO}},
        [SHEPHERD_LISTENER_FD] = {UV_INHERIT_FD, {.fd = listener_fd}},
    };
    uv_process_options_t options = {
        .exit_cb = reaped,
        .file = program,
        .args = (char *[]){program, (char *)root, number, NULL},
        .flags = UV_PROCESS_DETACHED,
        .stdio_count = SHEPHERD_LISTENER_FD + 1,
        .stdio = descriptors,
    };
    uv_process_t *process = TG_NEW(uv_process_t);
    int result = uv_spawn(loop, process, &options);
    if (result < 0) {
        tg_error_set(err, -result, "cannot run %s: %s", program, uv_strerror(result));
        uv_close((uv_handle_t *)process, free_process);
    }
    free(number);
    free(program);
    return result < 0 ? -1 : 0;
}

/* The connection is made first, so that a shepherd never waits for an agent that has died. */
int summon_new(uv_loop_t *loop, const char *root, uint32_t mark, struct tg_error *err)
{
    int listener_fd = summon_listener(root, mark, err);
    if (listener_fd < 0)
        return -1;
    int fd = summon_existing(root, mark, err);
    if (fd >= 0 && spawn(loop, root, mark, listener_fd, err) < 0) {
        close(fd);
        fd = -1;
    }
    close(listener_fd);
    if (fd < 0)
        summon_forget(root, mark);
    return fd;
}

int summon_listener(const char *root, uint32_t mark, struct tg_error *err)
{
    return open_socket(root, mark, true, err);
}

int summon_existing(const char *root, uint32_t mark, struct tg_error *err)
{
    return open_socket(root, mark, false, err);
}

void summon_forget(const char *root, uint32_t mark)
{
    struct tg_arena arena = {0};
    unlink(layout_socket(root, mark, &arena));
    tg_arena_fini(&arena);
}
