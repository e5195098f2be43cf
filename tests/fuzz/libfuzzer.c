/* What libFuzzer calls. The first argument is --target=NAME, which libFuzzer itself passes over. */
#include "fuzz.h"

int initialize(const int *argc, char ***argv) __asm__("LLVMFuzzerInitialize");
int test_one_input(const uint8_t *data, size_t size) __asm__("LLVMFuzzerTestOneInput");

static const char *target;

int initialize(const int *argc, char ***argv)
{
    fuzz_expect(*argc > 1 && text_starts_with((*argv)[1], "--target="),
                "the first argument is --target=NAME");
    target = strchr((*argv)[1], '=') + 1;
    return 0;
}

int test_one_input(const uint8_t *data, size_t size)
{
    Error error;
    fuzz_try(target, (Bytes){size ? (const void *)data : "", size}, &error);
    return 0;
}
