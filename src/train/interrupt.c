#include "train/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

#include "base/machine.h"

static atomic_int pending;

static void on_signal(int number)
{
    /* timeout(1) and shells send one request twice, to the process and to its group. */
    static _Atomic double first;
    if (!atomic_load(&pending)) {
        atomic_store(&first, clock_seconds());
        atomic_store(&pending, number == SIGINT ? STATUS_SIGINT : STATUS_SIGTERM);
    } else if (clock_seconds() - atomic_load(&first) > 1) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void interrupt_catch(void)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

Status interrupt_pending(void)
{
    return (Status)atomic_load(&pending);
}
