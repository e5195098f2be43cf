#include "cli/commands/predict_prompt.h"

#include "base/os/atomic_file.h"
#include "base/os/console.h"
#include "base/os/inputs.h"
#include "base/text/unicode.h"
#include "cli/locate.h"
#include "predict/sampler.h"

enum { DEFAULT_LENGTH = 200 };

static bool read_request(Invocation *call, const PromptArguments *given, SamplerRequest *request,
                         Error *error)
{
    *request = (SamplerRequest){
        .prompt = given->text,
        .length = given->length == OPTION_NO_COUNT ? DEFAULT_LENGTH : (size_t)given->length,
        .temperature = 1,
        .seed = given->seed == OPTION_NO_COUNT ? 0 : (uint64_t)given->seed,
        .notices = &call->notices,
    };
    if (!unicode_is_valid(given->text, strlen(given->text)))
        return fail(error, STATUS_USAGE, "--prompt must be in UTF-8");
    if (given->temperature && !(number_parse(given->temperature, &request->temperature) &&
                                isfinite(request->temperature) && request->temperature >= 0))
        return fail(error, STATUS_USAGE,
                    "--temperature %s: expected a number from 0 up, such as 0.8",
                    given->temperature);
    return true;
}

/* Lines and tabs stay, since they are the text's own form. */
static const char *make_safe(MemoryPool *pool, const char *text)
{
    Text safe = {0};
    while (*text) {
        int length = (int)strcspn(text, "\n\t");
        unicode_add_visible(&safe, pool_printf(pool, "%.*s", length, text));
        text += length;
        if (*text)
            text_printf(&safe, "%c", *text++);
    }
    return text_finish(&safe, pool);
}

static bool deliver(Invocation *call, const char *prompt, const char *continuation,
                    const char *output, Error *error)
{
    const char *whole = pool_printf(call->pool, "%s%s", prompt, continuation);
    json_object_set_new(call->result, "text", json_text(whole));
    json_object_set_new(call->result, "continuation", json_text(continuation));
    if (output)
        json_object_set_new(call->result, "output", json_text(output));
    else if (call->json)
        return true;
    else if (console_width(stdout))
        whole = make_safe(call->pool, whole);
    whole = pool_printf(call->pool, "%s\n", whole);
    return file_replace(output, bytes_of_text(whole), ATOMIC_USER_PATH, error);
}

static bool check_output(const char *output, Error *error)
{
    if (!text_ends_with(output, ".txt"))
        return fail(error, STATUS_USAGE, "%s: --prompt gives a text; write a .txt file", output);
    return inputs_check_output(output, error);
}

bool predict_from_prompt(Invocation *call, const PromptArguments *given, const char *output,
                         Error *error)
{
    SamplerRequest request;
    if (!read_request(call, given, &request, error))
        return false;
    Spec spec;
    Network network = {0};
    Text continuation = {0};
    bool ok = locate_trained(call, NO_OVERRIDES, &spec, &network, error);
    if (ok && output)
        ok = check_output(output, error);
    if (ok)
        ok = sampler_continue(&network, &request, &continuation, error);
    if (ok)
        ok = deliver(call, given->text, text_get(&continuation), output, error);
    text_free(&continuation);
    network_close(&network);
    return ok;
}
