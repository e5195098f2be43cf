/* Measures how near a computation comes to a kink: a point where the gradient jumps, so that two
 * correct programs that round differently may take different steps. The kinks are a ReLU's input at
 * zero, a tie for a pooling window's maximum, and a weight at zero under an L1 penalty.
 *
 * A distance is relative to the root mean square of the values around it, which sets the size of
 * their rounding errors. Exact zeros and ties do not count: they come from an earlier ReLU, from
 * dropout or from copies of one value, and so are exact in every kernel set.
 */
#pragma once

#include "kernels/kernels.h"

/* Starts a measurement, and returns the reference kernels with probes in them. They must run on one
 * thread, and without fusion, which hides the input of a ReLU. */
const Kernels *kinks_watch(void);

/* Adds values that meet a kink at zero outside the kernels. */
void kinks_note(Matrix values);

/* The least distance since kinks_watch; infinity if there has been no kink. */
double kinks_nearest(void);
