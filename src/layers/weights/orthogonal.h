/* Random orthogonal matrices. */
#pragma once

#include "base/random.h"
#include "graph/layout.h"

/* Fills a matrix with `gain` times one whose rows are orthonormal, or whose columns are if those
 * are fewer. Every such matrix is as likely as any other. */
void draw_orthogonal(const Layout *layout, float *data, float gain, Random *random);
