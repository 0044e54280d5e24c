#include "proto/local_stream.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/log.h"
#include "common/macros.h"
#include "proto/address.h"

struct local_stream {
    struct stream base;
    uv_pipe_t pipe;
    uv_write_t writing; /* in use while `sending` is not empty */
};

struct local_listener {
    uv_pipe_t pipe;
    struct address address;
    stream_acceptor *accepted;
    void *context;
};

static uv_stream_t *pipe_of(struct stream *stream)
{
    return (uv_stream_t *)&TG_CONTAINER(stream, struct local_stream, base)->pipe;
}

static void make_room(uv_handle_t *pipe, TG_UNUSED size_t suggested, uv_buf_t *room)
{
    room->base = stream_make_room(pipe->data, &room->len);
}

static void finish_reading(uv_stream_t *pipe, ssize_t got, const uv_buf_t *room)
{
    struct stream *stream = pipe->data;
    if (got < 0) {
        struct tg_error why;
        tg_error_set(&why, ECONNRESET, "it closed the connection");
        stream->failed(stream->owner, &why);
        return;
    }
    tg_buffer_truncate(&stream->in, stream->in.size - room->len + (size_t)got);
    stream->is_reading = false;
    stream->advanced(stream->owner);
    /* Only now, since the owner has usually asked for more, and stopping costs system calls. */
    if (!stream->is_reading)
        uv_read_stop(pipe);
}

static void read_more(struct stream *stream)
{
    stream->is_reading = true;
    uv_read_start(pipe_of(stream), make_room, finish_reading);
}

static void write_more(struct stream *stream);

/* A failed write only loses its bytes. The reads deliver what the peer sent before it left. */
static void finish_writing(uv_write_t *writing, TG_UNUSED int status)
{
    struct stream *stream = writing->handle->data;
    tg_buffer_fini(&stream->sending);
    if (uv_is_closing((uv_handle_t *)writing->handle))
        return;
    write_more(stream);
    stream->advanced(stream->owner);
}

/* Trying first spares the usual write a callback, and with it a turn of the loop. */
static void write_more(struct stream *stream)
{
    if (stream->sending.size > 0 || stream->out.size == 0)
        return;
    stream_start_sending(stream);
    uv_buf_t rest = {.base = stream->sending.data, .len = stream->sending.size};
    int sent = uv_try_write(pipe_of(stream), &rest, 1);
    if (sent > 0) {
        rest.base += sent;
        rest.len -= (size_t)sent;
    }
    uv_write_t *writing = &TG_CONTAINER(stream, struct local_stream, base)->writing;
    if (rest.len == 0 || uv_write(writing, pipe_of(stream), &rest, 1, finish_writing) < 0)
        tg_buffer_fini(&stream->sending);
}

static void free_stream(uv_handle_t *pipe)
{
    stream_fini(pipe->data);
    free(TG_CONTAINER(pipe, struct local_stream, pipe));
}

static void close_stream(struct stream *stream)
{
    uv_close((uv_handle_t *)pipe_of(stream), free_stream);
}

static struct local_stream *create_stream(uv_loop_t *loop)
{
    static const struct stream_kind kind = {read_more, write_more, close_stream};
    struct local_stream *stream = TG_NEW(struct local_stream);
    stream->base.kind = &kind;
    uv_pipe_init(loop, &stream->pipe, false);
    stream->pipe.data = &stream->base;
    return stream;
}

struct stream *local_stream_dial(uv_loop_t *loop, const char *address, struct tg_error *err)
{
    int fd = address_connect(address, err);
    if (fd < 0)
        return NULL;
    struct local_stream *stream = create_stream(loop);
    uv_pipe_open(&stream->pipe, fd);
    return &stream->base;
}

uid_t local_stream_peer(const struct stream *stream)
{
    uv_os_fd_t fd;
    struct ucred peer;
    bool is_known = uv_fileno((uv_handle_t *)pipe_of((struct stream *)stream), &fd) == 0 &&
                    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0;
    return is_known ? peer.uid : (uid_t)-1;
}

static void accept_stream(uv_stream_t *pipe, int status)
{
    struct local_listener *listener = pipe->data;
    struct local_stream *stream = create_stream(pipe->loop);
    if (status == 0)
        status = uv_accept(pipe, pipe_of(&stream->base));
    if (status == 0) {
        listener->accepted(listener->context, &stream->base);
    } else {
        tg_log_warning("cannot accept a connection: %s", uv_strerror(status));
        close_stream(&stream->base);
    }
}

static void remove_if_abandoned(const char *path)
{
    struct stat info;
    if (lstat(path, &info) < 0 || !S_ISSOCK(info.st_mode))
        return;
    struct tg_error why;
    int fd = address_connect(path, &why);
    if (fd >= 0)
        close(fd);
    else if (why.code == ECONNREFUSED)
        unlink(path);
}

static int start_listening(struct local_listener *listener, struct tg_error *err)
{
    const char *path = listener->address.local.sun_path;
    remove_if_abandoned(path);
    int result = uv_pipe_bind(&listener->pipe, path);
    /* Anyone who can enter the folder may connect; the daemon goes by the peer's uid. */
    if (result == 0 && chmod(path, 0666) < 0)
        result = uv_translate_sys_error(errno);
    if (result == 0)
        result = uv_listen((uv_stream_t *)&listener->pipe, SOMAXCONN, accept_stream);
    if (result == UV_EADDRINUSE)
        return tg_fail(err, EEXIST, "another daemon listens there, or it is not a socket");
    return result < 0 ? tg_fail(err, EIO, "%s", uv_strerror(result)) : 0;
}

struct local_listener *local_listen(uv_loop_t *loop, const char *address, stream_acceptor *accepted,
                                    void *context, struct tg_error *err)
{
    struct local_listener *listener = TG_NEW(struct local_listener);
    listener->accepted = accepted;
    listener->context = context;
    uv_pipe_init(loop, &listener->pipe, false);
    listener->pipe.data = listener;
    if (address_init(&listener->address, address, err) == 0 && start_listening(listener, err) == 0)
        return listener;
    local_listener_close(listener);
    return NULL;
}

static void free_listener(uv_handle_t *pipe)
{
    struct local_listener *listener = pipe->data;
    address_fini(&listener->address);
    free(listener);
}

void local_listener_close(struct local_listener *listener)
{
    if (listener)
        uv_close((uv_handle_t *)&listener->pipe, free_listener);
}
