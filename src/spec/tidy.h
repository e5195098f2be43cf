/* Private to spec/: what people and JSON write in a spec, and libyaml would not read as meant. */
#pragma once

#include "base/os/file.h"

/* A copy of `yaml` with the same lines, in which
 *  - a no-break space, as a web page leaves it in pasted text, is a space, unless it is in quotes
 * or within a word;
 *  - a surrogate pair, which is how JSON escapes an emoji, is YAML's one long escape. */
Bytes tidy_yaml(MemoryPool *pool, Bytes yaml);
