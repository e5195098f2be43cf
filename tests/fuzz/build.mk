# The fuzz targets go into two programs: libFuzzer's (see scripts/fuzz), and a unit test that replays
# the corpus with any compiler.

FUZZ_SOURCES := $(wildcard tests/fuzz/*.c)
FUZZ_TARGETS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out %/libfuzzer.c,$(FUZZ_SOURCES)))
FUZZ_PROGRAMS := $(BUILD)/tests/fuzz/fuzzer $(BUILD)/tests/unit/formats/test_corpus

# For tests/fuzz/confine.c. The archive comes again because the targets may follow it.
$(FUZZ_PROGRAMS): private LIBS := -Wl,--wrap=path_join,--wrap=path_absolute,--wrap=machine_memory \
	$(BUILD)/objects.a $(LIBS)
$(FUZZ_PROGRAMS): $(FUZZ_TARGETS)

$(BUILD)/tests/fuzz/fuzzer: $(BUILD)/tests/fuzz/libfuzzer.o $(BUILD)/objects.a
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBS)

tidy: $(FUZZ_SOURCES:%.c=$(BUILD)/%.tidy)

-include $(FUZZ_SOURCES:%.c=$(BUILD)/%.d)
