/* Stores that stay open for the next dataset that asks for the same samples. data.h has the rest of
 * the interface. */
#pragma once

#include "data/pipeline/open.h"

/* As store_open, but through the request's DatasetCache if it has one. */
SampleStore *dataset_cache_open(const StoreRequest *request, Error *error);
