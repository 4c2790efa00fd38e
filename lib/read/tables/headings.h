/* The columns by which each kind of table is known, as lists of names for table_column. */
#ifndef READ_TABLES_HEADINGS_H
#define READ_TABLES_HEADINGS_H

#define MARK_TAG "tagid"
#define MARK_TIME "timestamp"

#define KERNEL_NAME "name|opname"
#define KERNEL_START "starttime(us)|taskstarttime(us)"
#define KERNEL_DURATION "duration(us)|taskduration(us)"

/* An event log: process mining's names first, then the plain words. */
#define LOG_CASE "case:concept:name|case|caseid"
#define LOG_ACTIVITY "concept:name|activity|activityname"
#define LOG_START "timestamp:start|starttimestamp|timestampstart|starttime|start"
#define LOG_END "timestamp:end|endtimestamp|timestampend|completetimestamp|endtime|completetime|end"
#define LOG_MOMENT "time:timestamp|timestamp"
#define LOG_TIME LOG_START "|" LOG_MOMENT

#endif
