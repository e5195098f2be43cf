/* Tests that work in an empty directory of their own. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* base/error.h has one too */

#include "base/os/atomic_file.h"

/* A test's state. Its directory is the working directory meanwhile. */
typedef struct Sandbox {
    MemoryPool pool;
    Error error;
    const char *folder;
} Sandbox;

int sandbox_enter(void **state);
int sandbox_leave(void **state);

#define SANDBOX_TEST(test) cmocka_unit_test_setup_teardown(test, sandbox_enter, sandbox_leave)

/* Makes the file's folder too. */
void sandbox_write(Sandbox *box, const char *path, const char *text);
Bytes sandbox_read(Sandbox *box, const char *path);

void sandbox_expect_text(const char *text, const char *part);
void sandbox_expect_error(const Sandbox *box, Status status, const char *part);
