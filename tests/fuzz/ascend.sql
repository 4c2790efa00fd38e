-- The tables of Ascend's profiler database, with a kernel and a collective.
create table STRING_IDS(id, value);
insert into STRING_IDS values (0, 'hcom_allReduce__1_0_1'), (1, 'Memcpy'), (2, 'MatMul'), (3, 'aten::mm'), (4, 'train.py(3): step');
create table TASK(startNs, endNs, globalTaskId, connectionId, deviceId, streamId, taskType);
insert into TASK values (100, 200, 1, 5, 0, 2, 2), (310, 320, 2, 6, 0, 3, 1);
create table COMPUTE_TASK_INFO(globalTaskId, name, taskType, inputShapes);
insert into COMPUTE_TASK_INFO values (1, 2, 2, 3);
create table COMMUNICATION_OP(startNs, endNs, opName, opId, connectionId, groupName);
insert into COMMUNICATION_OP values (300, 400, 0, 1, 6, 1);
create table COMMUNICATION_TASK_INFO(globalTaskId, name, taskType, opId, planeId, srcRank, dstRank, size);
insert into COMMUNICATION_TASK_INFO values (2, 0, 1, 1, 0, 0, 1, 64);
create table CANN_API(startNs, endNs, globalTid, connectionId, name);
insert into CANN_API values (60, 70, 4294967297, 5, 2);
create table PYTORCH_API(startNs, endNs, globalTid, connectionId, name, type, callchainId);
insert into PYTORCH_API values ('50', '80', 4294967297, 1, 3, 50001, 1);
create table CONNECTION_IDS(id, connectionId);
insert into CONNECTION_IDS values (1, 5);
create table PYTORCH_CALLCHAINS(id, stack, stackDepth);
insert into PYTORCH_CALLCHAINS values (1, 4, 0);
create table STEP_TIME(id, startNs, endNs);
insert into STEP_TIME values (1, 10, 500);
create table AICORE_FREQ(timestampNs, freq, deviceId);
insert into AICORE_FREQ values (10, 1800, 0);
create table RANK_DEVICE_MAP(rankId, deviceId);
insert into RANK_DEVICE_MAP values (0, 0);

-- Those of msprof's working files, and of its results, which are read once the tables before them are gone.
create table HCCLTaskSingleDevice(op_name, group_name, hccl_name, plane_id, is_master, timestamp, duration, local_rank, remote_rank, size);
insert into HCCLTaskSingleDevice values ('hcom_allReduce__1_0_1', 'g', 'Notify_Wait', 0, 1, 100, 10.5, 0, 1, 4);
create table StepTrace(index_id, model_id, timestamp, stream_id, tag_id);
insert into StepTrace values (1, 1, 100, 0, 0), (1, 1, 200, 0, 4);
create table StepTraceTime(step, computing, communication_not_overlapped, free);
insert into StepTraceTime values ('1', 10.5, 2, 1);
create table CommAnalyzerTime(hccl_op_name, group_name, start_timestamp, elapse_time, step);
insert into CommAnalyzerTime values ('hcom_allReduce__1_0_1', 'g', 100, 0.25, 'step1');
