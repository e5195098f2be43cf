# Sourced by common.bash: the oldest tools and libraries that will do, and refusing older ones.

# A Debian package, its oldest version, and a command that prints the version in use. The command is
# asked rather than dpkg, since CC or PATH may choose another, and other systems have no dpkg.
oldest_versions() {
    local library="${PKG_CONFIG:-pkg-config} --modversion"
    cat <<TABLE
gcc                10     ${CC:-cc} -dumpversion
make               4.2    make --version
python3-venv       3.11   python3 --version
bats               1.5    bats --version
libdeflate-dev     1.7    $library libdeflate
libjansson-dev     2.13   $library jansson
libpng-dev         1.6    $library libpng
libprotobuf-c-dev  1.3    $library libprotobuf-c
libutf8proc-dev    2.5    $library libutf8proc
libxxhash-dev      0.8    $library libxxhash
libyaml-dev        0.2    $library yaml-0.1
libzip-dev         1.7    $library libzip
TABLE
}

# version_in_use PACKAGE COMMAND...: prints nothing if the command is missing.
version_in_use() {
    "${@:2}" 2>/dev/null | grep -oE '[0-9]+(\.[0-9]+)*' | head -n 1
}

# version_on_offer PACKAGE: what apt would install, without Debian's epoch and revision.
version_on_offer() {
    LC_ALL=C apt-cache policy "$1" | sed -nE 's/^ *Candidate: ([0-9]+:)?([0-9.]+).*/\2/p'
}

# refuse_too_old version_in_use|version_on_offer PACKAGE...: names all that are too old, and exits.
refuse_too_old() {
    local version_of=$1 packages=" ${*:2} " package oldest command found old=0
    while read -r package oldest command; do
        [[ $packages == *" $package "* ]] || continue
        # shellcheck disable=SC2086  # The command has several words.
        found=$("$version_of" "$package" $command </dev/null) || true
        if [[ -n $found ]] && ! printf '%s\n' "$oldest" "$found" | sort --version-sort -C; then
            say "${package%-venv} $found is too old: $oldest or later is needed (see \`$command\`)"
            old=1
        fi
    done < <(oldest_versions)
    ((old == 0)) || die "upgrade that, or use a supported system: Debian 12 or 13"
}
