ifneq ($(filter aarch64-%,$(MACHINE)),)
SOURCES += src/kernels/neon/neon.c
endif
