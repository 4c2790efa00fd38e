#include "job/tables.h"

#include "base/mem.h"

/* Each with the filter whose man page explains it. */
const char *const out_tables[] = {
    "source",          /* trace-read */
    "counter",         /* trace-memory: the curve of memory in use */
    "overlap",         /* trace-overlap */
    "launch",          /* trace-launch */
    "gap",             /* trace-launch */
    "stat",            /* trace-stats */
    "comm_time",       /* comm-bw */
    "comm_bandwidth",  /* comm-bw */
    "comm_packet",     /* comm-bw */
    "comm_collective", /* comm-bw */
    "comm_link",       /* comm-matrix */
    "comm_wait",       /* comm-wait */
    "efficiency",      /* trace-efficiency */
    "utilization",     /* trace-efficiency */
    "memory_peak",     /* trace-memory */
    "memory_live",     /* trace-memory */
    "memory_step",     /* trace-memory */
    "iteration",       /* trace-iter */
    "step_time",       /* trace-iter */
    "all_reduce",      /* trace-iter */
    "getnext",         /* trace-getnext */
    "rank_idle",       /* trace-summarize */
    "rank_link",       /* trace-summarize */
    "path",            /* trace-replay */
    "path_part",       /* trace-replay */
    "finding",         /* trace-diagnose */
    "opportunity",     /* trace-diagnose */
    "note",            /* trace-diagnose */
    "job",             /* trace-diagnose */
    "serving",         /* trace-diagnose */
    "kernel_time",     /* trace-diagnose */
    "rank_step",       /* trace-diagnose */
    "rank_summary",    /* trace-diagnose */
    "rank_wait",       /* trace-diagnose */
    "comm_group",      /* trace-diagnose */
    "tier",            /* trace-diagnose */
    "dfg_node",        /* trace-diagnose */
    "dfg_edge",        /* trace-diagnose */
};

const size_t out_table_count = COUNT_OF(out_tables);

const char *const dump_tables[] = {"source", "finding", "note"};
const size_t dump_table_count = COUNT_OF(dump_tables);

const char *const hang_tables[] = {"hang_wait", "hang_summary"}; /* comm-hang */
const size_t hang_table_count = COUNT_OF(hang_tables);
