#!/usr/bin/env bats
# What takes too long under ThreadSanitizer for tests/threads.

load ../cli/helpers
load ../threads/sanitizer

@test "the stages of many random models" {
    build_sanitized tests/unit/model/test_random_models
    has_no_race tests/unit/model/test_random_models
}
