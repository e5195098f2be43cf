#!/usr/bin/env bats
# Help, the manual and the shells' completion, each held to the binary.
# shellcheck disable=SC2153,SC2154  # helpers sets CNET, and bats's `run` sets output.

load helpers

command_names() {
    "$CNET" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p'
}

options_in_help() {
    "$CNET" "$1" --help | sed -n 's/^  \(-., \)\?\(--[a-z-]\+\).*/\2/p' | sort
}

# options_in_manual HEADING: those that the terms under that heading of cnet(1) name.
options_in_manual() {
    awk -v heading="$1" '/^#/ { inside = $0 == heading || index($0, heading " ") == 1 }
        inside && /^: / { print term } { term = $0 }' "$REPO/man/cnet.1.md" |
        grep -oE -- '--[a-z-]+' | sort
}

@test "help, --help and -h say the same" {
    equal "$("$CNET" help)" "$("$CNET" --help)"
    equal "$("$CNET" help train)" "$("$CNET" train absent.yaml -h)"
    succeeds help train
    stdout_has "usage: cnet train" "--epochs N"
}

@test "a component's help has its options, ranges and defaults" {
    succeeds help Dense
    stdout_has units "at least 1" required glorot_uniform trainable
    succeeds help adam
    stdout_has beta_1 0.999 "below 1" clipnorm
    equal "$("$CNET" help he_normal)" "$("$CNET" help HeNormal)"
    succeeds help constant
    stdout_has "(initializer" "(learning-rate schedule"
}

@test "sections and families have help" {
    succeeds help spec
    stdout_has optimizer callbacks
    succeeds help data.test.y
    stdout_has label_offset
    succeeds help layers
    stdout_has Dense BatchNormalization
    succeeds help fit --json
    json_holds '.help | contains("batch_size")'
}

@test "every listed topic has help, and a mistyped one a suggestion" {
    local topic
    "$CNET" help --list >topics
    grep -qx ReduceLROnPlateau topics
    while read -r topic; do
        [[ $("$CNET" help "$topic") == *"$topic"* ]] || fail "$topic"
    done <topics
    refuses 2 "did you mean 'Dense'" -- help Dence
    refuses 2 --list -- help zzzzzzzz
}

@test "cnet-components(5) is what the binary writes" {
    "$CNET" help --markdown | diff "$REPO/man/cnet-components.5.md" - || fail "run: make reference"
}

@test "cnet(1) has every command, with just the options of its --help" {
    local name
    options_in_manual "# OPTIONS" >common
    equal "$(sed -n 's/^## cnet \([a-z]*\).*/\1/p' "$REPO/man/cnet.1.md" | sort)" "$(command_names | sort)"
    for name in $(command_names); do
        equal "$name: $(options_in_manual "## cnet $name" | xargs)" \
            "$name: $(options_in_help "$name" | comm -23 - common | xargs)"
    done
}

@test "cnet(1) has every variable that cnet reads" {
    local name
    grep -rhoP 'getenv\("\K(CNET_\w+|NO_COLOR)' "$REPO/src" >variables
    while read -r name; do
        grep -q "^\`$name\`" "$REPO/man/cnet.1.md" || fail "$name"
    done <variables
}

@test "the spec in the README is one that cnet accepts" {
    awk '/^```/ { inside = $0 == "```yaml"; next } inside' "$REPO/README.md" >readme.yaml
    succeeds graph readme.yaml
}

@test "bash completes commands, options and topics" {
    # shellcheck source=scripts/completion/cnet.bash
    source "$REPO/scripts/completion/cnet.bash"
    offers() {
        COMP_WORDS=("$CNET" "$@") COMP_CWORD=$#
        _cnet "$CNET" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[*]}"
    }
    equal "$(offers tr)" train
    equal "$(offers train --ep)" --epochs
    equal "$(offers graph --outp)" --output
    equal "$(offers eval --split v)" validation
    equal "$(offers predict --x -)" -
    equal "$(offers help Dens)" Dense
    equal "$(offers train tin)" ""
}

@test "zsh completes commands, options, topics and files" {
    mkdir functions bin
    cp "$REPO/scripts/completion/cnet.zsh" functions/_cnet
    ln -s "$CNET" bin/cnet
    touch model.yaml
    cat >.zshrc <<'ZSH'
fpath=($PWD/functions $fpath) path=($PWD/bin $path)
autoload compinit && compinit -u -D
keep() { print -r -- ${=BUFFER} >>completed; BUFFER= }
zle -N keep && bindkey -e '^T' keep
ZSH
    printf '%s\t\024' 'cnet tr' 'cnet train --ep' 'cnet eval --split v' 'cnet help Dens' 'cnet train mo' >keys
    echo exit >>keys
    ZDOTDIR=$PWD TERM=xterm timeout 60 script -qec 'zsh -di' /dev/null <keys >screen
    equal "$(paste -sd , completed)" \
        "cnet train,cnet train --epochs,cnet eval --split validation,cnet help Dense,cnet train model.yaml"
}
