/* Reading back the event files that a test wrote. */
#pragma once

#include "formats/events/board.pb-c.h"
#include "sandbox.h"

/* For unpacking messages into the sandbox's pool. */
ProtobufCAllocator event_allocator(Sandbox *box);

/* Event `index` of the last file in the folder "train". */
const Board__Event *event_read(Sandbox *box, size_t index);
