# make                             build/cnet, and libcnet in build/lib
# make MPI=1                       build/mpi/cnet, which can train on several machines
# make test                        every test but the slow ones (scripts/test)
# make bench                       the benchmark beside its peers (scripts/bench)
# make man                         man pages in build/man
# make reference                   man/cnet-components.5.md, after a change to what a spec may hold
# make install                     under PREFIX (/usr/local), LIBDIR and DESTDIR; also make uninstall
# make deb                         a Debian package in build/
# make SANITIZE=address,undefined  an instrumented build/address-undefined/cnet; also SANITIZE=thread
# make WERROR=1                    warnings are errors

comma := ,
BUILD ?= build$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
PROTOC ?= protoc
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
PACKAGES := yaml-0.1 libprotobuf-c zlib libdeflate libpng libjpeg jansson libxxhash \
	libzip libutf8proc libexif

PREPROCESS := -std=c11 -D_GNU_SOURCE -Isrc -isystem $(BUILD)/generated \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES) openblas)) $(CPPFLAGS)
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	$(if $(WERROR),-Werror)
INSTRUMENT := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -DCNET_SANITIZED)
# One set of objects serves the program and the library, which keeps only the sections that it uses.
CODE := -pthread -fno-math-errno -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections
COMPILE = $(CC) $(PREPROCESS) $(WARNINGS) $(CODE) $(INSTRUMENT) $(CFLAGS) $(SMALLER) -MMD -MP
LINK = $(CC) -pthread $(INSTRUMENT) $(CFLAGS) $(LDFLAGS)
LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lm -ldl $(LDLIBS)

# Open MPI's, and asked for only when its one file is built.
MPICC ?= mpicc
mpi_flags = $(or $(shell $(MPICC) --showme:$(1)),$(error MPI=1 needs Open MPI's $(MPICC); \
	on Debian, install libopenmpi-dev))
MPI_SOURCE := src/exec/cluster/mpi.c
MPI_OBJECT := $(MPI_SOURCE:%.c=$(BUILD)/%.o)
PROGRAM := $(BUILD)$(if $(filter 1,$(MPI)),/mpi)/cnet

# Each instruction set's folder adds its sources and flags if the target has it. Tracking the
# variables of their unrolled loops for a debugger would double the time that they take to compile.
LINES_ONLY := $(if $(filter -g,$(CFLAGS)),-g1)
MACHINE := $(shell $(CC) -dumpmachine)
SOURCES := $(filter-out src/cli/main.c $(MPI_SOURCE) $(wildcard src/kernels/*/*.c), \
	$(wildcard src/*/*.c src/*/*/*.c))
include $(wildcard src/kernels/*/build.mk)

PROTOS := $(wildcard src/formats/*/*.proto)
GENERATED := $(PROTOS:src/%.proto=$(BUILD)/generated/%.pb-c.c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(GENERATED:.c=.o)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*/test_*.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/support/*.c))
MAN_PAGES := $(patsubst %.md,$(BUILD)/%,$(wildcard man/*.[1-8].md))

VERSION := $(shell sed -n 's/.*CNET_VERSION "\(.*\)"/\1/p' src/base/version.h)
# Its number changes only if a program that was built with an earlier cnet.h would break.
SONAME := libcnet.so.1
LIBRARY_PACKAGES := yaml-0.1 libxxhash libutf8proc
LIBRARY_LIBS := $(shell $(PKG_CONFIG) --libs $(LIBRARY_PACKAGES)) -lm $(LDLIBS)

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
BIN = $(DESTDIR)$(PREFIX)/bin
LIB = $(DESTDIR)$(LIBDIR)
HEADER = $(DESTDIR)$(PREFIX)/include/cnet.h
SHARE = $(DESTDIR)$(PREFIX)/share
ZSH_COMPLETIONS ?= zsh/site-functions
# The scripts that become commands, with cnet- before their names.
TOOLS := fetch-data from-keras
# What goes to share/cnet, under the same paths.
SHIPPED := $(wildcard specs/*.yaml specs/blocks/*.yaml scripts/*-example* scripts/render-synthetic) \
	$(wildcard scripts/keras_import/*.py) data/README.md \
	$(addprefix scripts/,$(TOOLS) lib/common.bash lib/versions.bash lib/datasets.sha256 \
		requirements/from-keras.txt)

.PHONY: all library unit-tests test bench man reference install uninstall deb tidy clean check-versions
.SECONDARY:
.DELETE_ON_ERROR:

all: $(PROGRAM) library
library: $(BUILD)/lib/$(SONAME) $(BUILD)/lib/libcnet.a
unit-tests: $(UNIT_TESTS)
man: $(MAN_PAGES)

test:
	scripts/test

bench: all
	if command -v $(MPICC) >/dev/null; then $(MAKE) MPI=1; fi
	scripts/bench

reference: $(BUILD)/cnet
	$< help --markdown >$(BUILD)/reference.md
	cp $(BUILD)/reference.md man/cnet-components.5.md

install: all man
	install -D -m 755 $(PROGRAM) "$(BIN)/cnet"
	install -D -m 644 src/library/cnet.h "$(HEADER)"
	install -D -m 644 -t "$(LIB)" $(BUILD)/lib/$(SONAME) $(BUILD)/lib/libcnet.a
	ln -sf $(SONAME) "$(LIB)/libcnet.so"
	sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|; s|@LIBS@|$(strip $(LIBRARY_LIBS))|' \
		src/library/cnet.pc.in >$(BUILD)/cnet.pc
	install -D -m 644 $(BUILD)/cnet.pc "$(LIB)/pkgconfig/cnet.pc"
	for file in $(SHIPPED); do \
		install -D -m $$([ -x $$file ] && echo 755 || echo 644) $$file "$(SHARE)/cnet/$$file" || exit; \
	done
	for tool in $(TOOLS); do ln -sf ../share/cnet/scripts/$$tool "$(BIN)/cnet-$$tool" || exit; done
	for page in $(notdir $(MAN_PAGES)); do \
		install -D -m 644 $(BUILD)/man/$$page "$(SHARE)/man/man$${page##*.}/$$page" || exit; \
	done
	install -D -m 644 scripts/completion/cnet.bash "$(SHARE)/bash-completion/completions/cnet"
	install -D -m 644 scripts/completion/cnet.zsh "$(SHARE)/$(ZSH_COMPLETIONS)/_cnet"

# Only the files that install wrote, and the folders of share/cnet that this leaves empty.
uninstall:
	rm -f "$(BIN)/cnet" $(TOOLS:%="$(BIN)/cnet-%") "$(SHARE)/bash-completion/completions/cnet" \
		"$(SHARE)/$(ZSH_COMPLETIONS)/_cnet"
	rm -f "$(HEADER)" $(patsubst %,"$(LIB)/%",$(SONAME) libcnet.so libcnet.a pkgconfig/cnet.pc)
	for page in $(notdir $(MAN_PAGES)); do rm -f "$(SHARE)/man/man$${page##*.}/$$page"; done
	for file in $(SHIPPED); do rm -f "$(SHARE)/cnet/$$file"; done
	[ ! -d "$(SHARE)/cnet" ] || find "$(SHARE)/cnet" -type d -empty -delete

deb:
	+BUILD=$(BUILD) scripts/make-deb $(VERSION)

clean:
	rm -rf $(BUILD)

$(BUILD)/cnet: $(BUILD)/src/cli/main.o $(BUILD)/objects.a
	$(LINK) -o $@ $^ $(LIBS)

# The archive's no_mpi.o is left out, because nothing in it is then missing.
$(BUILD)/mpi/cnet: $(BUILD)/src/cli/main.o $(MPI_OBJECT) $(BUILD)/objects.a
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS) $(call mpi_flags,link)

$(MPI_OBJECT) $(MPI_OBJECT:.o=.tidy): private PREPROCESS += \
	$(patsubst -I%,-isystem %,$(call mpi_flags,compile))

$(BUILD)/tests/unit/%: private PREPROCESS += -Itests/unit

# An -O2 build keeps the library under 1 MB. Code that runs once for a model, rather than for each
# sample, is compiled for size. No exception or cancellation unwinds cnet's frames, so the tables
# for that are left out; -g still gives debuggers and profilers theirs.
COLD := src/spec/% src/layers/% src/model/% src/cli/%
HOT := src/spec/json_parse.c src/model/tally.c \
	src/layers/losses/% src/layers/metrics/% src/layers/weights/%
ifeq ($(filter -O%,$(CFLAGS))$(SANITIZE),-O2)
SMALLER = -fno-asynchronous-unwind-tables -fno-unwind-tables \
	$(if $(filter $(COLD),$(filter-out $(HOT),$<)),-Os)
endif

$(BUILD)/objects.a: $(OBJECTS)
	@rm -f $@
	@$(AR) qcsT $@ $^

# Both forms of the library hold just what the functions of cnet.h reach, and show no other name.
LIBRARY_OBJECTS := $(filter $(BUILD)/src/library/%,$(OBJECTS)) $(BUILD)/objects.a

# Packed relocations save 80 kB. They work if both the C library and the linker know their version.
PACK := -z pack-relative-relocs
PACK_IF_KNOWN = $(shell grep -qs GLIBC_ABI_DT_RELR "$$($(CC) -print-file-name=libc.so.6)" && \
	$(LINK) -shared $(PACK) -o $@.trial -xc /dev/null -Wl,--no-as-needed -lc 2>/dev/null && \
	grep -q GLIBC_ABI_DT_RELR $@.trial && echo $(PACK); rm -f $@.trial)

$(BUILD)/lib:
	@mkdir -p $@

$(BUILD)/lib/cnet.o: $(LIBRARY_OBJECTS) | $(BUILD)/lib
	$(CC) -r -nostdlib -Wl,--gc-sections,--gc-keep-exported -o $@ $^
	$(OBJCOPY) --localize-hidden $@
	$(OBJCOPY) --strip-unneeded $@

$(BUILD)/lib/libcnet.a: $(BUILD)/lib/cnet.o
	@rm -f $@
	$(AR) rcs $@ $<

# Its names are bound when it is loaded. If they were bound at their first use, one that is missing
# would end the host's process in the middle of a call.
$(BUILD)/lib/$(SONAME): $(LIBRARY_OBJECTS) | $(BUILD)/lib
	$(LINK) -shared -Wl,-soname,$(SONAME),--gc-sections,--as-needed,-z,now \
		$(if $(SANITIZE),,-z defs) $(PACK_IF_KNOWN) -o $@ $^ $(LIBRARY_LIBS)
	ln -sf $(SONAME) $(@D)/libcnet.so

$(UNIT_TESTS): %: %.o $(UNIT_SUPPORT) $(BUILD)/objects.a
	$(LINK) -o $@ $^ $(LIBS) -lcmocka

$(BUILD)/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(COMPILE) $(ISA_FLAGS) -c -o $@ $<

$(BUILD)/generated/%.o: $(BUILD)/generated/%.c | $(GENERATED)
	$(COMPILE) -c -o $@ $<

# Every object waits for the generated code, and that for this check.
check-versions:
	@CC="$(CC)" PKG_CONFIG="$(PKG_CONFIG)" bash -c 'source scripts/lib/common.bash && \
		refuse_too_old version_in_use "$${BUILD_PACKAGES[@]}"' make

$(BUILD)/generated/%.pb-c.c: src/%.proto | check-versions
	@mkdir -p $(@D)
	$(PROTOC) --proto_path=src --c_out=$(BUILD)/generated $<

# The blocks that cnet ships, as rows of a C table. The folder changes when a file is added.
SHIPPED_BLOCKS := $(sort $(wildcard specs/blocks/*.yaml))
$(BUILD)/src/model/blocks/import.o: $(BUILD)/generated/model/blocks/shipped.inc
$(BUILD)/generated/model/blocks/shipped.inc: $(SHIPPED_BLOCKS) specs/blocks
	@mkdir -p $(@D)
	for file in $(SHIPPED_BLOCKS); do \
		echo "{\"$$(basename $$file .yaml)\","; \
		sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/' $$file; \
		echo '},'; \
	done >$@

$(BUILD)/man/%: man/%.md
	@mkdir -p $(@D)
	lowdown -s -Tman --out-no-smarty --parse-no-super --parse-no-autolink -M title=$(basename $*) \
		-M section=$(subst .,,$(suffix $*)) -M source="cnet $(VERSION)" -o $@ $<

# A stamp a file, after its object, so that clang-tidy sees again only what was compiled again.
TIDY_SOURCES := $(SOURCES) src/cli/main.c $(MPI_SOURCE) $(wildcard tests/unit/*/*.c) \
	tests/cli/cgroup.c tests/readers/inject.c tests/readers/starve.c $(wildcard scripts/benchmark/*.c)
tidy: $(TIDY_SOURCES:%.c=$(BUILD)/%.tidy)

$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	clang-tidy --quiet $< -- $(PREPROCESS) $(WARNINGS) $(ISA_FLAGS)
	@touch $@

-include $(TIDY_SOURCES:%.c=$(BUILD)/%.d)

include tests/fuzz/build.mk
