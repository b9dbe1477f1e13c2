#!/bin/sh
# fuzz.sh SECONDS FUZZER...
#
# Seeds each fuzzer and runs it. Beside it, FUZZER.corpus/ grows from run to run, FUZZER.log has its output,
# and FUZZER.crash-* or the like is an input that failed: run `FUZZER FILE` to see the failure again.
set -eu

seconds=$1
shift
[ $# -gt 0 ] || { echo "No fuzz target has that name." >&2; exit 1; }

# Each writes seeds into $corpus.

seed_units() {
    count=0
    for text in 16 '2 MiB' '34 GB/s' '16 B/cycle' '1.2 GHz' '1e-3 ms' '20 cycles' '-0.3 pJ' '1.5 pJ/bit' \
        '500 mW' '120 mm^2' '8 Gbps' '9223372036854775807 B' '.5 µs'; do
        count=$((count + 1))
        printf %s "$text" >"$corpus/seed$count"
    done
}

seed_csv() {
    header='Layer name,IFMAP Height,IFMAP Width,Filter Height,Filter Width,Channels,Num Filter,Strides'
    printf '%s,\nc1,12,12,3,3,3,8,2,\nDP1,10,10,3,3,4,2,1,2:4,\n' "$header" >"$corpus/conv"
    printf 'sep=;\r\nTitle\r\nLayer;M;N;K;Batch\r\n"a ""b""";6;1 024;14.0;2\r\n;;;\r\nTotal;;;' >"$corpus/gemm"
    printf '\357\273\277# note\rc\t12\t9\t3\t1\t3\t8\t2\t1\r' >"$corpus/bare"
    printf 'K,Notes,Name,M,N\n"1,024",x,g,1e2,3\n' >"$corpus/named"
    iconv -f UTF-8 -t UTF-16 "$corpus/conv" >"$corpus/wide"
}

seed_onnx() {
    for test in $ONNX_SEEDERS; do
        TILESCOUT_SHARED='' TILESCOUT_KEEP_ONNX=$corpus "$test" >/dev/null 2>&1 || echo "$test fails." >&2
    done
    data=${TILESCOUT_SHARED:-}/workloads
    [ -d "$data/onnx" ] || return 0
    find "$data/onnx" -name '*.onnx' -size -64k -exec cp -f {} "$corpus" ';'
    tar -xzf "$data/onnx-ops.tar.gz" -C "$corpus"
}

status=0
for fuzzer; do
    name=${fuzzer##*/fuzz_}
    corpus=$fuzzer.corpus
    mkdir -p "$corpus"
    case $name in
    units) seed_units ;;
    csv) seed_csv ;;
    onnx) seed_onnx ;;
    esac
    echo "Fuzzing $name for $seconds s; the log is $fuzzer.log"
    if "$fuzzer" "$corpus" -max_total_time="$seconds" -timeout=25 -max_len=65536 -artifact_prefix="$fuzzer." \
        >"$fuzzer.log" 2>&1; then
        tail -n 1 "$fuzzer.log"
    else
        tail -n 60 "$fuzzer.log"
        status=1
    fi
done
exit $status
