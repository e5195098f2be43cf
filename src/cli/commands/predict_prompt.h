/* cnet predict --prompt */
#pragma once

#include "cli/command.h"

typedef struct PromptArguments {
    const char *text, *temperature;
    long length, seed;
} PromptArguments;

/* Writes the prompt and what the model makes of it to `output`, or if that is null prints it. */
bool predict_from_prompt(Invocation *call, const PromptArguments *given, const char *output,
                         Error *error);
