#include "library/call.h"

#include <fenv.h>
#include <locale.h>
#include <pthread.h>

#include "base/text/unicode.h"
#include "base/version.h"

_Static_assert((int)CNET_ERROR_USAGE == STATUS_USAGE && (int)CNET_ERROR_DATA == STATUS_DATA &&
                   (int)CNET_ERROR_RESOURCE == STATUS_RESOURCE,
               "a status means the same to the library's users");

const char *cnet_version(void)
{
    return CNET_VERSION;
}

static bool work_as_at_home(MemoryWork *work, void *context, Error *error)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* a constant of the C library's */
    if (!plain)
        return fail(error, STATUS_RESOURCE, "out of memory");
    locale_t host_locale = uselocale(plain);
    fenv_t host_mode;
    fegetenv(&host_mode);
    fesetenv(FE_DFL_ENV);
    int host_cancels;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &host_cancels);

    bool ok = memory_try(work, context, error);

    pthread_setcancelstate(host_cancels, NULL);
    fesetenv(&host_mode);
    uselocale(host_locale);
    freelocale(plain);
    return ok;
}

CnetStatus library_call(MemoryWork *work, void *context, CnetError *error)
{
    Error failure;
    if (work_as_at_home(work, context, &failure))
        return CNET_OK;
    if (error) {
        error->status = (CnetStatus)failure.status;
        unicode_copy_visible(error->message, sizeof error->message, failure.message);
    }
    return (CnetStatus)failure.status;
}
