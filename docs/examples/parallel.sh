#!/bin/sh
# parallel.sh PIPELINE INPUT OUTPUT SHARDS
seq 0 $(($4 - 1)) | parallel --quote \
    halotile run "$1" "$2" -o "$3" --resume --shard "{}/$4" --report "$3/report-{}.json"
