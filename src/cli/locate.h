/* What a MODEL operand means: a checkpoint, a run directory, a log directory (its newest run) or a
 * spec (the newest run of its name). Left out, it is the default log directory. */
#pragma once

#include "cli/command.h"
#include "runtime/network.h"

#define MODEL_HELP                                                                              \
    "MODEL is a checkpoint, a run directory, a log directory (its newest run) or a spec (the\n" \
    "newest run of that name). By default it is logs/fit."

/* Fills a zeroed network with the trained model, and sets `checkpoint` in the result. A newest run
 * that did not finish is refused, so that no gate passes on an older one. */
bool locate_trained(Invocation *call, Overrides overrides, Network *network, Error *error);

/* Builds the network without weights. Here a spec means itself, and a run need not have finished.
 */
bool locate_untrained(Invocation *call, Overrides overrides, Network *network, Error *error);

/* A spec or a checkpoint cannot be had again, and is easily named as the output by a slip. Refuses
 * such a `path`, which `option` gave, and shows the `command` with `example` in its place. */
bool locate_spare(const char *command, const char *option, const char *path, const char *example,
                  Error *error);
