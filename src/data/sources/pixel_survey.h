/* A look at the first samples of a target, for how its files store their pixels. */
#pragma once

#include "data/sources/feed.h"

/* For a feed whose source is open. Of what cannot be an image it reads nothing. */
PixelTraits pixel_survey(MemoryPool *pool, const PortFeed *feed);
