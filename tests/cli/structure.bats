#!/usr/bin/env bats
# The linters that hold the structure of src/, on a small tree that each test breaks on purpose.

load helpers

# put FILE LINE...: writes a file under src/.
put() {
    mkdir -p "$(dirname "src/$1")"
    printf '%s\n' "${@:2}" >"src/$1"
}

setup() {
    enter_test_folder
    mkdir -p bin scripts/lib
    cp "$REPO"/scripts/{lint,check-structure} scripts
    cp "$REPO"/scripts/lib/*.bash scripts/lib
    # With this, the linters find every package installed.
    printf '#!/bin/sh\necho installed\n' >bin/dpkg-query
    chmod +x bin/dpkg-query
    PATH=$PWD/bin:$PATH
    unset BUILD MAKEFLAGS
    cat >Makefile <<'MAKE'
build/cnet build/mpi/cnet: $(patsubst %.c,build/%.o,$(wildcard src/*/*.c))
build/%.o: %.c; mkdir -p $(@D) && cc -Isrc -c -o $@ $<
MAKE
    put base/text.h '#include <stddef.h>' 'typedef struct Text { size_t length; } Text;'
    put train/loop.c '#include "base/text.h"' '#include <sys/types.h>' 'Text title;'
}

# passes LINTER
passes() {
    expect_exit 0 scripts/lint "$1"
}

# fails LINTER TEXT...: the linter fails, and says each TEXT.
fails() {
    expect_exit 1 scripts/lint "$1" && stdout_has "FAIL $1" && stderr_has "${@:2}"
}

@test "a folder includes itself and those before it" {
    put train/callbacks/stop.c '#include "train/loop.h"' '#include "graph/graph.h"'
    put base/text.c '/* Never' '#include "cli/command.h"' '*/'
    passes structure
}

@test "a folder does not include a later one, however that is spelt" {
    put graph/deep/graph.h '/* Two' ' * lines. */' '#include "layers/layer.h"' '#  include <ops/op.h>'
    fails structure "src/graph/deep/graph.h:3: includes layers/layer.h: layers/ comes after graph/" \
        "src/graph/deep/graph.h:4: includes ops/op.h" "move what both need"
}

@test "predict/ does not include train/, runs/ or report/" {
    local folder
    put predict/predict.c '#include "data/data.h"'
    passes structure
    for folder in train runs report; do
        put predict/predict.c "#include \"$folder/any.h\""
        fails structure "src/predict/predict.c:1:" "predict/ must work without $folder/"
    done
}

@test "an include gives its path from src/" {
    put base/text.c '#include "../cli/command.h"' '#include "base/../cli/command.h"' '#include "text.h"'
    fails structure "text.c:1: includes ../cli/command.h: give its path from src/" \
        "text.c:2: includes base/../cli/command.h: give" "text.c:3: includes text.h: begin its path"
}

@test "every file is in a known folder" {
    put utils/misc.c 'int misc;'
    put stray.h 'int stray;'
    fails structure "src/utils/misc.c:1: src/utils is not a known folder" src/stray.h:1 FOLDERS
}

@test "a type name is defined once, in whatever form" {
    local definition
    for definition in 'typedef struct Text { int a; } Text;' 'struct Text { int a; };' \
        'typedef struct { struct { int a; } b; } Text;' 'enum Text { A };' 'union Text { int a; };' \
        'typedef struct Other Text;' 'typedef char *Text, Letter;' 'typedef char Text[2][N + 1];' \
        'typedef void Text(int a, void (*b)(int));' 'typedef int (*Text)(void);' \
        'typedef char Text __attribute__((vector_size(sizeof(long))));' \
        'struct __attribute__((packed)) Text { int a; };' 'void f(void) { typedef int Text; }'; do
        put cli/main.c '' "$definition"
        fails structure "src/cli/main.c:2: type Text is also defined at src/base/text.h:2; rename"
    done
}

@test "declaring, using or mentioning a type does not define it" {
    put cli/main.c 'typedef struct Text Text;' 'struct Text;' 'typedef void Print(Text text, Text);' \
        'typedef Text Lines[2];' '/* typedef int Text; */' 'char *code = "struct Text { int a; };";'
    passes structure
}

@test "only the vector type may be defined by each instruction set" {
    put kernels/avx2/avx2.c 'typedef float Vec;'
    put kernels/neon/neon.c 'typedef float Vec;'
    passes structure
    put kernels/avx2/mask.h 'typedef int Mask;'
    put kernels/neon/mask.h 'typedef int Mask;'
    put ops/sum.c 'typedef float Vec;'
    fails structure "src/kernels/neon/mask.h:1: type Mask" "src/ops/sum.c:1: type Vec"
}

@test "a circle of calls and data is found, and forgotten with its file" {
    put base/a.c 'int b(void);' 'int a(void) { return b(); }'
    put base/b.c 'extern int (*table)(void);' 'int b(void) { return table(); }'
    passes circles
    put base/c.c 'int a(void);' 'int (*table)(void) = a;'
    fails circles "src/base/a.c:1: uses b of src/base/b.c" \
        "src/base/b.c:1: uses table of src/base/c.c" "src/base/c.c:1: uses a of src/base/a.c" circle
    rm src/base/c.c
    passes circles
}

@test "a circle through either of two alternative files is found" {
    local file
    put exec/cluster.c 'int join(void);' 'int start(void) { return join(); }'
    for file in mpi no_mpi; do
        put exec/mpi.c 'int join(void) { return 1; }'
        put exec/no_mpi.c 'int join(void) { return 0; }'
        rm -rf build
        passes circles
        put "exec/$file.c" 'int start(void);' 'int join(void) { return start(); }'
        rm -rf build
        fails circles "uses join of src/exec/$file.c"
    done
}

@test "circles fails when the objects do not build" {
    put base/a.c 'not C'
    fails circles src/base/a.c
}
