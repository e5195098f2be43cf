#include "base/os/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/os/machine.h"

enum {
    STUCK_MICROSECONDS = 100000, /* Open MPI 5 allows 0.25 s from SIGTERM to SIGKILL */
    REPEAT_SECONDS = 1,          /* a second signal within this time is the same request */
};

static atomic_int pending;
static const char *_Atomic stuck_message;

static void on_alarm(int number)
{
    (void)number;
    const char *message = atomic_exchange(&stuck_message, NULL);
    if (message)
        (void)!write(STDERR_FILENO, message, strlen(message));
}

static Status status_for(int number)
{
    if (number == SIGHUP)
        return STATUS_SIGHUP;
    return number == SIGINT ? STATUS_SIGINT : STATUS_SIGTERM;
}

static void on_signal(int number)
{
    /* timeout(1) and shells send one request twice, to the process and to its group. */
    static _Atomic double first;
    if (!atomic_load(&pending)) {
        atomic_store(&first, clock_seconds());
        atomic_store(&pending, status_for(number));
        /* The signal may have ended the reader of our messages, as in `cnet train 2>&1 | tee`. */
        signal(SIGPIPE, SIG_IGN);
        if (number != SIGUSR1 && atomic_load(&stuck_message))
            setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = STUCK_MICROSECONDS},
                      NULL);
    } else if (number != SIGHUP && clock_seconds() - atomic_load(&first) > REPEAT_SECONDS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void interrupt_catch(void)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL); /* which mpirun passes on, with no SIGKILL to follow */
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    struct sigaction inherited; /* nohup(1) has it ignored, and training then goes on */
    if (sigaction(SIGHUP, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
}

void interrupt_if_stuck(const char *message)
{
    if (message)
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART},
                  NULL);
    atomic_store(&stuck_message, message);
}

Status interrupt_pending(void)
{
    return (Status)atomic_load(&pending);
}
