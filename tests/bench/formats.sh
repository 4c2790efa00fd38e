#!/usr/bin/env bash
# trace-read of a database against sqlite3, which only prints the same tables. Both by CPU time.
# KERNELS lists the sizes. Ten million kernels need 2 GB of disk and of memory.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

fixtures=$(dirname "$0")/../fixtures/gpu

cpu_seconds() {
    /usr/bin/time -f '%U %S' -o "$work/cpu" "$@" >/dev/null
    awk 'END { print $1 + $2 }' "$work/cpu"
}

# Each function below adds $1 kernels of 50 names, each with its launch, in steps of 1000.
numbers() { echo "create temp view n as with recursive n(i) as (select 0 union all select i + 1 from n where i + 1 < $1) select i, 9000000 + i * 20000 t from n;"; }
NAME="'void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>, std::array<char*, 3ul> >(int, ' || i || ')'"

# The further columns are those of a real export, with typical values.
nsight() {
    cat "$fixtures/nsight.sql"
    numbers "$1"
    local column process='(1 << 48) + (20 << 24)'
    for column in contextId=1 launchType=1 cacheConfig=1 registersPerThread=32 gridX=4096 gridY=1 gridZ=1 blockX=128 blockY=1 blockZ=1 \
        staticSharedMemory=0 dynamicSharedMemory=0 localMemoryPerThread=0 localMemoryTotal=276824064 gridId=100000 sharedMemoryExecuted=32768; do
        echo "alter table CUPTI_ACTIVITY_KIND_KERNEL add column ${column%=*} default ${column#*=};"
    done
    echo "insert into StringIds select 100 + i, $NAME from n limit 50;
        insert into CUPTI_ACTIVITY_KIND_KERNEL(start, end, deviceId, streamId, correlationId, globalPid, demangledName, shortName)
            select t + 9000, t + 25000, 0, 7, 100 + i, $process, 100 + i % 50, 3 from n;
        insert into CUPTI_ACTIVITY_KIND_RUNTIME select t, t + 5000, $process + 20, 100 + i, 5 from n;
        insert into NVTX_EVENTS(start, end, eventType, text, globalTid)
            select t, t + 20000000, 59, 'iteration ' || (i / 1000 + 8), $process + 20 from n where i % 1000 = 0;"
}

rocpd() {
    cat "$fixtures/rocpd.sql"
    numbers "$1"
    echo "insert into rocpd_info_kernel_symbol_0a1b select 100 + i, '', $NAME from n limit 50;
        insert into rocpd_event_0a1b select 100 + i, 1, 100 + i, 0, '{}' from n;
        insert into rocpd_event_0a1b select 100 + $1 + i, null, 100 + i, 0, '{}' from n;
        insert into rocpd_region_0a1b select 100 + i, 1, 1, t, t + 5000, 4, 100 + i from n;
        insert into rocpd_kernel_dispatch_0a1b select 100 + i, 1, 1, 2, 100 + i % 50, 1, 0, t + 9000, t + 25000, 100 + $1 + i from n;"
}

heading "Reading a database"
for format in nsight rocpd; do
    for count in ${KERNELS:-1000000 10000000}; do
        database=$work/$format.db
        rm -f "$database"
        "$format" "$count" | sqlite3 -bail -cmd 'pragma synchronous = off' "$database"
        queries=$(sqlite3 "$database" "select 'select * from ' || name || ';' from sqlite_master where type = 'table'")
        row "$format, $count kernels, against sqlite3" "$(cpu_seconds trace-read "$database")" "$(cpu_seconds sqlite3 "$database" "$queries")" s
        rm "$database"
    done
done
