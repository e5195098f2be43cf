/* Weights as PyTorch's state_dict names them and lays them out.
 *
 * PyTorch puts a kernel's outputs first, and an image's channels before its positions. Keras does
 * the opposite of both. So a weight is a matrix with a row for each output, which is transposed,
 * and whose inputs may come in another order:
 *
 *                    PyTorch                  Keras
 *   Linear           [out, in]                [in, out]
 *     after Flatten  [out, C * H * W]         [H * W * C, out]
 *   Conv2d           [out, in, H, W]          [H, W, in, out]
 *     transposed     [in, out, H, W]          [H, W, out, in]
 *     depthwise      [C * multiple, 1, H, W]  [H, W, C, multiple]
 */
#pragma once

#include "formats/safetensors/safetensors.h"
#include "model/model.h"

/* Goes by the names, since a square kernel has the same shape in both layouts. */
bool pytorch_wrote(const Safetensors *file);

/* What the file would call each of the model's weights, by its index; null for one that has no
 * counterpart. A block that holds most of the file stands for PyTorch's whole module, so that
 * `conv1.weight` also goes to `trunk.conv1`. */
const char **pytorch_names(MemoryPool *pool, const Safetensors *file, const Model *model);

/* Whether a tensor only counts steps, and so is no loss if it is left over. */
bool pytorch_is_counter(const char *name);

Shape pytorch_shape(const Weight *weight);

/* Whether the elements are in another order than Keras's. */
bool pytorch_reorders(const Weight *weight);

/* Sets a weight that pytorch_reorders from a tensor of its pytorch_shape. */
bool pytorch_import(const Weight *weight, const float *tensor, Error *error);

/* Points out where the model has Keras's habits, though the weights expect PyTorch's. */
void pytorch_compare_model(const Model *model, const char *path, Notices *notices);
