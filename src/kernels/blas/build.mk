SOURCES += $(wildcard src/kernels/blas/*.c)
