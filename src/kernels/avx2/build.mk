ifneq ($(filter x86_64-%,$(MACHINE)),)
SOURCES += src/kernels/avx2/avx2.c
$(BUILD)/src/kernels/avx2/%: ISA_FLAGS := -mavx2 -mfma $(LINES_ONLY)
endif
