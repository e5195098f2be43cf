# For the tests of the MPI build, after `load helpers`.
#
#   CNET_MPI  the binary under test (default: build/mpi/cnet)
#   MPIRUN    a launcher of any number of ranks, which keeps to shared memory and loopback

CNET_MPI=${CNET_MPI:-$REPO/build/mpi/cnet}
MPIRUN=(mpirun --allow-run-as-root --oversubscribe --bind-to none --timeout 120
    --mca pml ob1 --mca btl 'self,vader' --mca mpi_yield_when_idle 1)
# Open MPI 5 does not start with loopback alone, though on one machine it calls no daemon.
[[ $(mpirun --version) != *") 4."* ]] || MPIRUN+=(--mca oob_tcp_if_include lo)
export CNET_THREADS=1
# Launchers that share a session folder race to make and to remove it.
export OMPI_MCA_orte_tmpdir_base=${BATS_FILE_TMPDIR:-$BATS_RUN_TMPDIR}
export PRTE_MCA_prte_tmpdir_base=$OMPI_MCA_orte_tmpdir_base # its name in Open MPI 5
# Open MPI does not free all that it allocates.
export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0

# on_ranks N STATUS ARGUMENT...: N ranks of cnet exit with STATUS. They stop by themselves, so mpirun
# need not give them time to.
on_ranks() {
    expect_exit "$2" "${MPIRUN[@]}" --mca odls_base_sigkill_timeout 0 -n "$1" "$CNET_MPI" "${@:3}"
}

# on_unlike_ranks CODE STATUS ARGUMENT...: as on two ranks, but the second first runs some shell code.
# mpirun's own way, `-n 1 A : -n 1 B`, crashes Debian's Open MPI 5.0.7.
on_unlike_ranks() {
    local script=$BATS_TEST_TMPDIR/rank
    cat >"$script" <<SCRIPT
#!/bin/sh
[ "\$OMPI_COMM_WORLD_RANK" = 0 ] || $1
exec "$CNET_MPI" "\$@"
SCRIPT
    chmod +x "$script"
    CNET_MPI=$script on_ranks 2 "${@:2}"
}

# ranks_match_keras N [STEP]: in every recorded case, or in every STEP'th.
ranks_match_keras() {
    local cases
    mapfile -t cases < <(printf '%s\n' "$REPO"/tests/keras/cases/*/ | sed -n "1~${2:-1}p")
    run "$REPO/tests/keras/check" "${MPIRUN[*]} -n $1 '$CNET_MPI'" "${cases[@]}"
    # shellcheck disable=SC2154  # `run` sets it.
    ((status == 0)) && return
    output=$(grep -v '^ok ' <<<"$output")
    fail "differs from Keras on $1 ranks"
}
