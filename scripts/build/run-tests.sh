#!/bin/sh
# Runs the tests given as arguments: cmocka programs, and Lua scripts by way of $TILESCOUT. Prints a line for
# each, and all the output of those that fail.
set -u

log=$(mktemp) || exit 1
trap 'rm -f "$log"' EXIT

run_one() {
    case $1 in
    *.lua) "$TILESCOUT" run "$1" >"$log" 2>&1 && grep -q '^\[  PASSED  \]' "$log" ;;
    *) "$1" >"$log" 2>&1 ;;
    esac
}

all_passed=0
all_skipped=0
failed=0
for test in "$@"; do
    start=$(date +%s)
    if run_one "$test"; then
        passed=$(grep -c '^\[       OK \]' "$log")
        skipped=$(grep '^\[  SKIPPED \] [A-Za-z_]' "$log" | sort -u | wc -l)
        all_passed=$((all_passed + passed))
        all_skipped=$((all_skipped + skipped))
        echo "ok      $test ($passed in $(($(date +%s) - start)) s)"
    else
        cat "$log"
        echo "FAILED  $test"
        failed=$((failed + 1))
    fi
done

[ "$all_skipped" -eq 0 ] || echo "Tests that read reference data are skipped unless TILESCOUT_SHARED names its folder."
echo "$all_passed passed, $failed failed, $all_skipped skipped"
[ "$failed" -eq 0 ] && [ "$all_passed" -gt 0 ]
