/* The reference set: each kernel as its plain formula, with long sums in double precision. The
 * other sets are tested against it. */
#include "kernels/reference/activations.h"
#include "kernels/reference/attention.h"
#include "kernels/reference/cells.h"
#include "kernels/reference/columns.h"
#include "kernels/reference/depthwise.h"
#include "kernels/reference/elementwise.h"
#include "kernels/reference/pooling.h"
#include "kernels/reference/products.h"
#include "kernels/reference/rows.h"
#include "kernels/reference/weights.h"
#include "kernels/reference/winograd.h"
#include "kernels/sets.h"

const Kernels kernels_reference = {.name = "reference", KERNEL_FUNCTIONS};
