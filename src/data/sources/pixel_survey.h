/* A look at the first samples of a target, for how its files store their pixels. */
#pragma once

#include "data/sources/feed.h"

/* For a feed whose samples have been checked. Of what cannot be an image it reads nothing. */
PixelTraits pixel_survey(MemoryPool *pool, const PortFeed *feed);
