#!/usr/bin/env bats
# When report.html, eval --report and graph's pictures cannot be had. tests/readers/test_report.py
# looks into them.

load helpers

setup() {
    enter_test_folder
    write_tiny_spec
}

@test "a report that cannot be written is a warning, and the run is finished" {
    succeeds train tiny.yaml --json
    local dir
    dir=$(json .run_dir)
    rm "$dir/report.html"
    mkdir "$dir/report.html"
    succeeds train --resume "$dir" --epochs 4 --json
    stderr_has "warning: the run is saved, but has no report"
    json_holds '.status == "finished"'
    [[ ! -f $dir/report.html ]]
}

@test "a run that diverged has a report that says so" {
    expect_exit 4 "$CNET" train tiny.yaml --set optimizer.learning_rate=1e30 --json
    grep -q 'training diverged' "$(json .run_dir)/report.html"
}

@test "eval writes its report even if a gate fails, and says when it cannot" {
    succeeds train tiny.yaml
    refuses 1 "gate failed" -- eval --report out --min accuracy=2
    equal "$(wc -l <out/classes.csv)" 4
    refuses 5 tiny.yaml -- eval --report tiny.yaml/out
}

@test "graph takes its format from -o, and refuses a contradiction" {
    succeeds graph tiny.yaml -o g.DOT
    grep -q '^digraph' g.DOT
    succeeds graph tiny.yaml -o g.txt
    grep -q 'parameters' g.txt
    refuses 2 "g.png" "--svg" -- graph tiny.yaml --svg -o g.png
    refuses 2 "only one of" -- graph tiny.yaml --svg --png
    refuses 2 "-o" -- graph tiny.yaml --png --json
}

@test "without Graphviz, or if it fails, graph says so and spares the output" {
    echo old >g.svg
    mkdir bin
    expect_exit 5 env PATH="$PWD/bin" "$CNET" graph tiny.yaml -o g.svg
    stderr_has "install Graphviz" --dot
    printf '#!/bin/sh\necho half; exit 7\n' >bin/dot
    chmod +x bin/dot
    expect_exit 5 env PATH="$PWD/bin" "$CNET" graph tiny.yaml -o g.svg
    stderr_has "exit status 7"
    equal "$(cat g.svg)" old
}
