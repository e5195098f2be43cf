# Shared by the bats files, which begin with `load helpers`. Each test runs in an empty folder of its
# own; a file that defines its own setup calls enter_test_folder first.
#
#   CNET            the binary under test (default: build/cnet)
#   REPO            the top of the source tree
#   CNET_SANITIZED  not empty when the binary is instrumented, and so slow and hungry for address space

# shellcheck disable=SC2154  # bats's `run` sets status, output and stderr.

bats_require_minimum_version 1.5.0

REPO=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
CNET=${CNET:-$REPO/build/cnet}
[[ ! -f $CNET ]] || CNET=$(realpath "$CNET")
export REPO CNET
unset CNET_DATA_DIR

enter_test_folder() {
    mkdir "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
}

setup() {
    enter_test_folder
}

# fail MESSAGE: fails the test, showing what the last command printed.
fail() {
    printf '%s\n--- stdout\n%s\n--- stderr\n%s\n' "$1" "${output-}" "${stderr-}" >&2
    return 1
}

# expect_exit STATUS COMMAND...: runs it, and leaves its stdout in $output and its stderr in $stderr.
expect_exit() {
    local expected=$1
    shift
    run --separate-stderr "$@"
    ((status == expected)) || fail "$*: exit status $status, expected $expected"
}

# succeeds ARGUMENT...: cnet exits with 0.
succeeds() {
    expect_exit 0 "$CNET" "$@"
}

# refuses STATUS TEXT... -- ARGUMENT...: cnet exits with STATUS, and its stderr has every TEXT.
refuses() {
    local expected=$1 texts=()
    shift
    while (($#)) && [[ $1 != -- ]]; do
        texts+=("$1")
        shift
    done
    shift
    expect_exit "$expected" "$CNET" "$@" && stderr_has "${texts[@]}"
}

# stream_check output|stderr has|lacks TEXT...
stream_check() {
    local stream=$1 wanted=$2 text found
    for text in "${@:3}"; do
        found=lacks
        [[ ${!stream} != *"$text"* ]] || found=has
        [[ $found == "$wanted" ]] || fail "$stream $found: $text" || return
    done
}

# Each takes any number of literal strings, and looks at the last command.
stdout_has() { stream_check output has "$@"; }
stdout_lacks() { stream_check output lacks "$@"; }
stderr_has() { stream_check stderr has "$@"; }
stderr_lacks() { stream_check stderr lacks "$@"; }

# json FILTER: prints that part of the last command's stdout.
json() {
    jq -r "$@" <<<"$output"
}

# json_holds FILTER: the last command's stdout is JSON for which the filter is true.
json_holds() {
    { [[ -n $output ]] && jq -e "$@" <<<"$output" >/dev/null; } || fail "not true of stdout: $*"
}

# equal ACTUAL EXPECTED
equal() {
    [[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
}

skip_if_sanitized() {
    [[ -z ${CNET_SANITIZED-} ]] || skip "${1:-the binary is instrumented}"
}

# bytes VALUE...: prints one byte for each value.
bytes() {
    local escaped
    (($#)) || return 0
    printf -v escaped '\\x%02x' "$@"
    printf '%b' "$escaped"
}

# idx_header TYPE SIZE...: prints an IDX header; TYPE 8 is unsigned bytes.
idx_header() {
    local size
    bytes 0 0 "$1" $(($# - 1))
    for size in "${@:2}"; do
        bytes $((size >> 24 & 255)) $((size >> 16 & 255)) $((size >> 8 & 255)) $((size & 255))
    done
}

# write_labels FILE ROWS [CLASSES=3]: row i has class i mod CLASSES.
write_labels() {
    {
        idx_header 8 "$2"
        LC_ALL=C awk -v rows="$2" -v classes="${3:-3}" \
            'BEGIN { for (i = 0; i < rows; i++) printf "%c", i % classes }'
    } >"$1"
}

# write_images FILE ROWS [HEIGHT=4] [WIDTH=4] [CLASSES=3]: noise, brighter at the pixels that belong
# to the class which write_labels gives the row, so that a model can learn it.
write_images() {
    local height=${3:-4} width=${4:-4}
    {
        idx_header 8 "$2" "$height" "$width"
        LC_ALL=C awk -v rows="$2" -v pixels=$((height * width)) -v classes="${5:-3}" 'BEGIN {
            for (i = 0; i < rows; i++)
                for (p = 0; p < pixels; p++) {
                    noise = (noise * 75 + 74) % 65537
                    printf "%c", noise % 128 + (p % classes == i % classes ? 128 : 0)
                }
        }'
    } >"$1"
}

# write_tiny_spec [FILE=tiny.yaml]: a spec that trains in milliseconds, and beside it its data:
# x.idx and y.idx (60 rows of 4x4, 3 classes), test-x.idx and test-y.idx (30 rows).
write_tiny_spec() {
    local spec=${1:-tiny.yaml} folder
    folder=$(dirname "$spec")
    mkdir -p "$folder"
    write_images "$folder/x.idx" 60
    write_labels "$folder/y.idx" 60
    write_images "$folder/test-x.idx" 30
    write_labels "$folder/test-y.idx" 30
    cat >"$spec" <<'YAML'
data:
  train: {x: x.idx, y: y.idx}
  test: {x: test-x.idx, y: test-y.idx}
  validation_split: 0.2
model:
  input_shape: [4, 4]
  layers:
    - {type: Rescaling, scale: 1/255}
    - Flatten
    - {type: Dense, units: 8, activation: relu}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.05}
fit: {epochs: 3, batch_size: 8}
YAML
}

# tensor FILE NAME: prints the float32 values of a safetensors file's tensor, one on each line.
tensor() {
    local header begin end
    header=$(($(od -An -tu8 -N8 "$1")))
    read -r begin end < <(head -c $((8 + header)) "$1" | tail -c +9 |
        jq -er --arg name "$2" '.[$name].data_offsets | @tsv') || return
    od -An -v -tf4 -w4 -j $((8 + header + begin)) -N $((end - begin)) "$1"
}

# tensor_sum FILE: a checksum of all that follows a safetensors file's header.
tensor_sum() {
    local header
    header=$(od -An -tu8 -N8 "$1") && tail -c +$((9 + header)) "$1" | sha256sum
}

# write_fake_mnist FOLDER: the four files under MNIST's names, of 30 synthetic rows. Prints their lines
# for datasets.sha256.
write_fake_mnist() {
    local split file
    mkdir -p "$1"
    for split in train t10k; do
        write_images "$1/$split-images-idx3-ubyte" 30 28 28
        write_labels "$1/$split-labels-idx1-ubyte" 30
    done
    for file in "$1"/*-ubyte; do
        echo "$(sha256sum <"$file" | cut -c 1-64)  mnist/${file##*/}.gz"
        gzip "$file"
    done
}
