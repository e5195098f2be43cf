ifneq ($(filter x86_64-%,$(MACHINE)),)
SOURCES += src/kernels/avx512/avx512.c
$(BUILD)/src/kernels/avx512/%: ISA_FLAGS := -mavx512f -mavx512dq -mavx512vl -mfma $(LINES_ONLY)
endif
