#include "cli/console.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "cli/input.h"
#include "common/macros.h"
#include "proto/frame.h"

enum {
    BLOCK_BYTES = 60 * 1024,
    BACKGROUND_NAP_MS = 200,
    PLAIN_ROWS = 24,
    PLAIN_COLUMNS = 80,
};

/* A process has one terminal, and signal handlers must find it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct termios usual;
static volatile sig_atomic_t is_raw;
static bool is_finished;

static int resize_fd = -1;
static bool input_has_ended;

static void measure(Triga__Terminal *terminal)
{
    struct winsize size = {0};
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && size.ws_row == 0; fd++)
        ioctl(fd, TIOCGWINSZ, &size);
    terminal->rows = size.ws_row ? size.ws_row : PLAIN_ROWS;
    terminal->columns = size.ws_col ? size.ws_col : PLAIN_COLUMNS;
}

Triga__Terminal *console_open(struct tg_arena *arena)
{
    sigset_t resized;
    sigemptyset(&resized);
    sigaddset(&resized, SIGWINCH);
    sigprocmask(SIG_BLOCK, &resized, NULL);
    resize_fd = signalfd(-1, &resized, SFD_CLOEXEC | SFD_NONBLOCK);

    Triga__Terminal *terminal = message_new(arena, &triga__terminal__descriptor);
    terminal->type = bytes_of(getenv("TERM"));
    measure(terminal);
    return terminal;
}

static void put_back(void)
{
    if (is_raw)
        tcsetattr(STDIN_FILENO, TCSANOW, &usual);
    is_raw = false;
}

static void die_tidily(int number)
{
    put_back();
    raise(number);
}

/* Signals that are caught or ignored already lead to console_restore(), or to nothing. */
static void guard_against_death(void)
{
    static const int fatal[] = {SIGHUP,  SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGUSR1,
                                SIGUSR2, SIGBUS, SIGABRT, SIGSEGV, SIGALRM};
    struct sigaction tidy = {.sa_handler = die_tidily, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < TG_COUNT(fatal); i++) {
        struct sigaction present;
        if (sigaction(fatal[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaction(fatal[i], &tidy, NULL);
    }
}

void console_make_raw(void)
{
    pthread_mutex_lock(&lock);
    if (!is_raw && !is_finished && !input_is_in_background() &&
        tcgetattr(STDIN_FILENO, &usual) == 0) {
        struct termios raw = usual;
        cfmakeraw(&raw);
        guard_against_death();
        is_raw = true;
        tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    }
    pthread_mutex_unlock(&lock);
}

void console_restore(void)
{
    pthread_mutex_lock(&lock);
    put_back();
    is_finished = true;
    pthread_mutex_unlock(&lock);
}

void console_tell_size(struct tg_buffer *frames)
{
    Triga__Terminal terminal = TRIGA__TERMINAL__INIT;
    measure(&terminal);
    Triga__Keys keys = TRIGA__KEYS__INIT;
    keys.resized = &terminal;
    frame_append(frames, &keys);
}

/* An input that cannot be read, as under nohup, has ended. */
static void read_keys(struct tg_buffer *frames)
{
    static uint8_t typed[BLOCK_BYTES];
    ssize_t got = read(STDIN_FILENO, typed, sizeof typed);
    if (got < 0 && (errno == EAGAIN || (errno == EIO && input_is_in_background()))) {
        poll(NULL, 0, BACKGROUND_NAP_MS);
        return;
    }
    Triga__Keys keys = TRIGA__KEYS__INIT;
    keys.data = (ProtobufCBinaryData){got > 0 ? (size_t)got : 0, typed};
    keys.end = input_has_ended = got <= 0;
    frame_append(frames, &keys);
}

void console_read(struct tg_buffer *frames, int timeout_ms)
{
    struct pollfd fds[] = {{resize_fd, POLLIN, 0},
                           {input_has_ended ? -1 : STDIN_FILENO, POLLIN, 0}};
    struct signalfd_siginfo unused;
    poll(fds, TG_COUNT(fds), timeout_ms);
    if (fds[0].revents && read(resize_fd, &unused, sizeof unused) > 0)
        console_tell_size(frames);
    if (fds[1].revents)
        read_keys(frames);
}
