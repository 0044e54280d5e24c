#include "cli/interrupt.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "cli/progress.h"
#include "cli/remote.h"
#include "common/clock.h"
#include "common/log.h"

/* One Ctrl-C can arrive twice, from the terminal and from a wrapper such as timeout(1). */
static const double echo_s = 0.5;

static int wake_fd = -1;
static bool has_alarm;
static volatile sig_atomic_t first_signal;
static double first_signal_s; /* Only the handler uses it. */

/* Everything that this calls comes down to system calls that are safe in a handler. */
static void on_signal(int number)
{
    int saved_errno = errno;
    if (number == SIGALRM) {
        eventfd_write(wake_fd, 1);
    } else if (!first_signal) {
        first_signal = number;
        first_signal_s = tg_monotonic_s();
        eventfd_write(wake_fd, 1);
    } else if (number != SIGPIPE && tg_monotonic_s() - first_signal_s > echo_s) {
        _exit(EXIT_SIGNAL + number);
    }
    errno = saved_errno;
}

/* Without SA_RESTART, so that a write to a full pipe ends too. */
static void catch_signal(int number)
{
    if (wake_fd < 0)
        wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct sigaction action = {.sa_handler = on_signal};
    sigfillset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

void interrupt_catch(void)
{
    catch_signal(SIGINT);
    catch_signal(SIGTERM);
    catch_signal(SIGPIPE);
}

void interrupt_arm(struct cli *cli)
{
    client_set_interrupt(cli->client, wake_fd);
}

int interrupt_signal(void)
{
    return first_signal;
}

void interrupt_after(struct cli *cli, unsigned seconds)
{
    catch_signal(SIGALRM);
    interrupt_arm(cli);
    has_alarm = true;
    alarm(seconds);
}

void interrupt_clear(void)
{
    eventfd_t count;
    if (has_alarm)
        alarm(0);
    if (has_alarm || first_signal)
        eventfd_read(wake_fd, &count);
}

pthread_t interrupt_start_thread(void *(*run)(void *context), void *context)
{
    sigset_t all;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, run, context) != 0)
        abort(); /* out of memory */
    pthread_attr_destroy(&attributes);
    return thread;
}

Triga__JobStatus *interrupt_cancel(struct cli *cli, uint64_t job)
{
    progress_clear();
    interrupt_clear();
    cli->patient = false;
    client_set_patience(cli->client, CANCEL_PATIENCE_S);

    struct tg_error err;
    Triga__Target target = target_of_job(job);
    Triga__Cancelled *cancelled = remote_cancel(cli, target, &err);
    if (!cancelled) {
        tg_complain("job %" PRIu64 " is not cancelled: %s", job, err.message);
        return NULL;
    }
    if (cancelled->tasks > 0 && interrupt_signal() != SIGPIPE) /* `| head` expects silence. */
        tg_complain("cancelled job %" PRIu64, job);
    Triga__JobStatus *status = remote_wait(cli, target, CANCEL_PATIENCE_S, &cli->arena, &err);
    if (!status)
        tg_complain("%s", err.message);
    return status;
}
