# Sourced by the scripts: where things are, messages, and installing what is missing.

REPO=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/cnet

# What `make` needs.
BUILD_PACKAGES=(gcc make libc6-dev pkg-config libyaml-dev libopenblas-dev libprotobuf-c-dev
    protobuf-c-compiler protobuf-compiler zlib1g-dev libdeflate-dev libpng-dev libjpeg-dev
    libjansson-dev libxxhash-dev libzip-dev libutf8proc-dev libexif-dev)

# shellcheck source=scripts/lib/versions.bash
source "$REPO/scripts/lib/versions.bash"

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

# die MESSAGE [STATUS=1]
die() {
    say "$1"
    exit "${2:-1}"
}

# Prints the comment at the top of the running script.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

# need_packages PACKAGE...: installs the Debian packages that are missing, and says which. If any is
# too old, here or in apt's sources, it installs none.
need_packages() {
    local package missing=() as_root=()
    refuse_too_old version_in_use "$@"
    if ! command -v dpkg-query >/dev/null; then
        say "this is not Debian, so I assume that you have the equivalents of: $*"
        return
    fi
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    # One dead source fails the update, though the others may well have what we need.
    "${as_root[@]}" apt-get update -qq >&2 || say "apt-get update failed; trying the lists at hand"
    refuse_too_old version_on_offer "${missing[@]}"
    say "installing ${missing[*]}"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
        "${missing[@]}" >/dev/null || die "could not install ${missing[*]}"
}

# need_build_packages [PACKAGE...]: what `make` needs, and those too.
need_build_packages() {
    need_packages "${BUILD_PACKAGES[@]}" "$@"
}

# install_requirements FOLDER REQUIREMENTS: with the packages of any "# without dependencies:" line.
install_requirements() {
    local pip=("$1/bin/pip" install --quiet --disable-pip-version-check) alone
    mapfile -t alone < <(sed -n 's/^# without dependencies: //p' "$2")
    "${pip[@]}" -r "$2" >&2 || return
    ((${#alone[@]} == 0)) || "${pip[@]}" --no-deps "${alone[@]}" >&2
}

# need_venv FOLDER REQUIREMENTS: a Python environment with exactly those requirements. It keeps a copy
# of the file, written last, and is made anew when the two differ.
need_venv() {
    local folder=$1 requirements=$2
    mkdir -p "$(dirname "$folder")"
    (
        flock 9
        if cmp -s "$requirements" "$folder/requirements.txt" && [[ -x $folder/bin/python ]]; then
            exit 0
        fi
        need_packages python3-venv
        say "installing the Python packages of ${requirements#"$REPO"/} in $folder"
        python3 -m venv --clear "$folder" && install_requirements "$folder" "$requirements" &&
            cp "$requirements" "$folder/requirements.txt"
    ) 9>"$folder.lock" || die "could not make the Python environment $folder"
}

# Puts the Python of the tests and the linters first on PATH.
use_test_venv() {
    need_venv "$CACHE/venv" "$REPO/scripts/requirements/test.txt"
    PATH=$CACHE/venv/bin:$PATH
}
