/* What stands between a host program and the rest of cnet, which is written for a process of its
 * own: one with the C locale and the default floating-point mode, that may end if memory runs out.
 */
#pragma once

#include "base/memory.h"
#include "library/cnet.h"

/* Gives the calling thread that locale and mode, does `work` under memory_try, and puts back what
 * the thread had. The thread cannot be cancelled meanwhile. `error` may be null. */
CnetStatus library_call(MemoryWork *work, void *context, CnetError *error);
