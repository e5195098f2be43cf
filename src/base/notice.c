/* Notes and warnings, which error.h declares. */
#include <pthread.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/os/console.h"
#include "base/text/text.h"

enum { MAX_NOTICE_BYTES = 2047 }; /* as for an error: a name from a file may be of any length */

/* Any thread may warn. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* Counts the warning if it is new, and returns whether it is. */
static bool remember(Notices *notices, const char *warning)
{
    uint64_t hash = hash_text(warning, 0);
    pthread_mutex_lock(&mutex);
    size_t count = (size_t)notices->warnings;
    bool is_new = true;
    for (size_t i = 0; i < size_min(count, NOTICES_REMEMBERED); i++)
        is_new &= notices->said[i] != hash;
    if (is_new) {
        notices->said[count % NOTICES_REMEMBERED] = hash;
        notices->warnings++;
    }
    pthread_mutex_unlock(&mutex);
    return is_new;
}

void notice_warn(Notices *notices, const char *format, ...)
{
    if (!notices)
        return;
    Text warning = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&warning, format, arguments);
    va_end(arguments);
    if (remember(notices, text_get(&warning)))
        console_say("cnet: warning: %.*s", MAX_NOTICE_BYTES, text_get(&warning));
    text_free(&warning);
}

void notice_note(Notices *notices, const char *format, ...)
{
    if (!notices || notices->quiet)
        return;
    Text note = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&note, format, arguments);
    va_end(arguments);
    console_say("cnet: note: %.*s", MAX_NOTICE_BYTES, text_get(&note));
    text_free(&note);
}
