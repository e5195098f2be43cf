/* An output that reads only zeros, as on the background of a digit, is *blank*: it is exactly its
 * bias. Winograd's method leaves a rounding error from the rest of the tile there instead. Biases
 * start at 0, so a ReLU would then let through half of the gradients that it should stop. */
#pragma once

#include "ops/conv/patches.h"

/* Whether some blank output would lie on a ReLU's kink. After the first step that is rare. `bias`
 * may be null. */
bool conv_blanks_meet_kink(const float *bias, size_t count, bool has_relu);

/* Of one sample, and a convolution without dilation. If `transposed`, the input is the grid and the
 * output the image. */
bool conv_is_blank_at(const ConvShape *shape, bool transposed, const float *input, size_t row,
                      size_t column);
