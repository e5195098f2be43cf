/* Private to spec/: matching the keys and type names of a spec against the tables, and guessing
 * what was meant by one that is not there. */
#pragma once

#include "spec/field.h"

bool names_has_field(const Record *record, const char *name);

/* Fails at the first key of `map` that is no field. `common` is set for a component, which also
 * has a `type`. `what` names the record in the message. */
bool names_check_keys(const Tree *map, const Record *record, const Record *common, const char *what,
                      Error *error);

/* The member of `family` whose name or alias is the scalar `name`; null after an error. */
const ComponentType *names_find_type(MemoryPool *pool, const Family *family, const Tree *name,
                                     Error *error);
