/* SIGHUP, SIGINT and SIGTERM ask training to stop after the step under way. A SIGINT or SIGTERM
 * that follows, a second or more later, ends the process at once. */
#pragma once

#include "base/error.h"

/* SIGUSR1 counts as SIGTERM. */
void interrupt_catch(void);

/* The signal's status once one has come, and STATUS_OK before. */
Status interrupt_pending(void);

/* Has `message` written to stderr a tenth of a second after a signal, unless a call with null
 * comes first. It must last until then. */
void interrupt_if_stuck(const char *message);
