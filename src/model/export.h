/* A trained model in other tools' formats. */
#pragma once

#include "formats/onnx/builder.h"
#include "model/model.h"

/* What the model computes at inference, as the content of an ONNX file. Its inputs and outputs
 * are float32, with the model's names and shapes behind a free batch axis. */
bool model_to_onnx(MemoryPool *pool, const Model *model, const char *name, OnnxMetadata metadata,
                   Bytes *file, Error *error);
