#include "demo/schema.h"

#include "demo/database.h"

#define ENUM_COLUMNS "id INTEGER PRIMARY KEY,name TEXT"
#define COMPUTE_COLUMNS(blocks, mix_blocks)                                                        \
    "name INTEGER,globalTaskId INTEGER PRIMARY KEY," blocks " INTEGER," mix_blocks                 \
    " INTEGER,taskType INTEGER,opType INTEGER,inputFormats INTEGER,inputDataTypes "                \
    "INTEGER,inputShapes INTEGER,outputFormats INTEGER,outputDataTypes INTEGER,outputShapes "      \
    "INTEGER,attrInfo INTEGER"
#define COMM_OP_COLUMNS                                                                            \
    "opName INTEGER,startNs INTEGER,endNs INTEGER,connectionId INTEGER,groupName INTEGER,opId "    \
    "INTEGER PRIMARY KEY,relay INTEGER,retry INTEGER,dataType INTEGER,algType INTEGER,count "      \
    "NUMERIC,opType INTEGER"
#define COMM_TASK_COLUMNS                                                                          \
    "name INTEGER,globalTaskId INTEGER,taskType INTEGER,planeId INTEGER,groupName "                \
    "INTEGER,notifyId INTEGER,rdmaType INTEGER,srcRank INTEGER,dstRank INTEGER,transportType "     \
    "INTEGER,size INTEGER,dataType INTEGER,linkType INTEGER,opId INTEGER"
#define FREQUENCY_COLUMNS "deviceId INTEGER,timestampNs NUMERIC,freq INTEGER"
#define STEP_TRACE_COLUMNS                                                                         \
    "step TEXT,computing NUMERIC,communication_not_overlapped NUMERIC,overlapped "                 \
    "NUMERIC,communication NUMERIC,free NUMERIC,stage NUMERIC,bubble "                             \
    "NUMERIC,communication_not_overlapped_and_exclude_receive NUMERIC,preparing NUMERIC"

static const TableSchema TABLES[T_COUNT] = {
    [T_STRING_IDS] = {"STRING_IDS", .columns = "id INTEGER PRIMARY KEY,value TEXT"},
    [T_META_DATA] = {"META_DATA", .columns = "name TEXT,value TEXT"},
    [T_HOST_INFO] = {"HOST_INFO", .columns = "hostUid TEXT,hostName TEXT"},
    [T_NPU_INFO] = {"NPU_INFO", .columns = "id INTEGER,name TEXT"},
    [T_RANK_DEVICE_MAP] = {"RANK_DEVICE_MAP", .columns = "rankId INTEGER,deviceId INTEGER"},
    [T_SESSION_TIME_INFO] = {"SESSION_TIME_INFO",
                             .columns = "startTimeNs INTEGER,endTimeNs INTEGER"},
    [T_STEP_TIME] = {"STEP_TIME", .columns = "id INTEGER,startNs INTEGER,endNs INTEGER"},
    [T_TASK] = {"TASK",
                .columns =
                    "startNs INTEGER,endNs INTEGER,deviceId INTEGER,connectionId "
                    "INTEGER,globalTaskId INTEGER,globalPid INTEGER,taskType INTEGER,contextId "
                    "INTEGER,streamId INTEGER,taskId INTEGER,modelId INTEGER",
                .index = "CREATE INDEX TaskIndex ON TASK (startNs,globalTaskId)"},
    [T_COMPUTE_TASK_INFO] = {"COMPUTE_TASK_INFO",
                             .columns = COMPUTE_COLUMNS(
                                 "blockNum",
                                 "mixBlockNum") ",opState INTEGER,hf32Eligible INTEGER,gridDim "
                                                "INTEGER,blockDim INTEGER",
                             .old_columns = COMPUTE_COLUMNS("blockDim", "mixBlockDim")},
    [T_COMMUNICATION_OP] = {"COMMUNICATION_OP",
                            .columns = COMM_OP_COLUMNS ",deviceId INTEGER,rankSize INTEGER",
                            .old_columns = COMM_OP_COLUMNS},
    [T_COMMUNICATION_TASK_INFO] =
        {"COMMUNICATION_TASK_INFO",
         .columns = COMM_TASK_COLUMNS ",isMaster INTEGER,bandwidth NUMERIC",
         .old_columns = COMM_TASK_COLUMNS,
         .index = "CREATE INDEX CommunicationTaskIndex ON COMMUNICATION_TASK_INFO (globalTaskId)"},
    [T_CANN_API] = {"CANN_API", .columns = "startNs INTEGER,endNs INTEGER,type INTEGER,globalTid "
                                           "INTEGER,connectionId INTEGER PRIMARY KEY,name INTEGER"},
    [T_TASK_PMU_INFO] = {"TASK_PMU_INFO",
                         .columns = "globalTaskId INTEGER,name INTEGER,value NUMERIC"},
    [T_MEMCPY_INFO] = {"MEMCPY_INFO",
                       .columns = "globalTaskId INTEGER,size INTEGER,memcpyOperation INTEGER",
                       .old_columns = ""},
    [T_MSTX_EVENTS] = {"MSTX_EVENTS",
                       .columns =
                           "startNs INTEGER,endNs INTEGER,eventType INTEGER,rangeId "
                           "INTEGER,category INTEGER,message INTEGER,globalTid "
                           "INTEGER,endGlobalTid INTEGER,domainId INTEGER,connectionId INTEGER"},
    [T_AICORE_FREQ] = {"AICORE_FREQ", .columns = FREQUENCY_COLUMNS ",dieId INTEGER",
                       .old_columns = FREQUENCY_COLUMNS},
    [T_PYTORCH_API] = {"PYTORCH_API",
                       .columns =
                           "startNs TEXT,endNs TEXT,globalTid INTEGER,connectionId INTEGER,name "
                           "INTEGER,sequenceNumber INTEGER,fwdThreadId INTEGER,inputDtypes "
                           "INTEGER,inputShapes INTEGER,callchainId INTEGER,type INTEGER"},
    [T_CONNECTION_IDS] = {"CONNECTION_IDS", .columns = "id INTEGER,connectionId INTEGER"},
    [T_PYTORCH_CALLCHAINS] = {"PYTORCH_CALLCHAINS",
                              .columns = "id INTEGER,stack INTEGER,stackDepth INTEGER"},
    [T_GC_RECORD] = {"GC_RECORD", .columns = "startNs INTEGER,endNs INTEGER,globalTid INTEGER"},
    [T_MEMORY_RECORD] =
        {"MEMORY_RECORD",
         .columns = "component INTEGER,timestamp INTEGER,totalAllocated INTEGER,totalReserved "
                    "INTEGER,totalActive INTEGER,streamPtr INTEGER,deviceId INTEGER"},
    [T_OP_MEMORY] = {"OP_MEMORY",
                     .columns = "name INTEGER,size INTEGER,allocationTime INTEGER,releaseTime "
                                "INTEGER,activeReleaseTime INTEGER,duration INTEGER,activeDuration "
                                "INTEGER,allocationTotalAllocated INTEGER,allocationTotalReserved "
                                "INTEGER,allocationTotalActive INTEGER,releaseTotalAllocated "
                                "INTEGER,releaseTotalReserved INTEGER,releaseTotalActive "
                                "INTEGER,streamPtr INTEGER,deviceId INTEGER"},
    [T_ENUM_API_TYPE] = {"ENUM_API_TYPE", .columns = ENUM_COLUMNS},
    [T_ENUM_DATA_TYPE] = {"ENUM_HCCL_DATA_TYPE", .columns = ENUM_COLUMNS},
    [T_ENUM_LINK_TYPE] = {"ENUM_HCCL_LINK_TYPE", .columns = ENUM_COLUMNS},
    [T_ENUM_TRANSPORT_TYPE] = {"ENUM_HCCL_TRANSPORT_TYPE", .columns = ENUM_COLUMNS},
    [T_ENUM_RDMA_TYPE] = {"ENUM_HCCL_RDMA_TYPE", .columns = ENUM_COLUMNS},
    [T_ENUM_MSTX_EVENT_TYPE] = {"ENUM_MSTX_EVENT_TYPE", .columns = ENUM_COLUMNS},
    [T_ENUM_MEMCPY_OPERATION] = {"ENUM_MEMCPY_OPERATION", .columns = ENUM_COLUMNS,
                                 .old_columns = ""},
    [T_STEP_TRACE_TIME] = {"StepTraceTime", .columns = "deviceId INTEGER," STEP_TRACE_COLUMNS,
                           .old_columns = STEP_TRACE_COLUMNS},
    [T_COMM_TIME] = {"CommAnalyzerTime",
                     .columns =
                         "hccl_op_name TEXT,group_name TEXT,start_timestamp NUMERIC,elapse_time "
                         "NUMERIC,transit_time NUMERIC,wait_time NUMERIC,synchronization_time "
                         "NUMERIC,idle_time NUMERIC,step TEXT,type TEXT"},
    [T_COMM_BANDWIDTH] = {"CommAnalyzerBandwidth",
                          .columns =
                              "hccl_op_name TEXT,group_name TEXT,transport_type TEXT,transit_size "
                              "NUMERIC,transit_time NUMERIC,bandwidth NUMERIC,large_packet_ratio "
                              "NUMERIC,package_size NUMERIC,count NUMERIC,total_duration "
                              "NUMERIC,step TEXT,type TEXT"},
    [T_COMM_MATRIX] = {"CommAnalyzerMatrix",
                       .columns = "hccl_op_name TEXT,group_name TEXT,src_rank TEXT,dst_rank "
                                  "TEXT,transport_type TEXT,transit_size NUMERIC,transit_time "
                                  "NUMERIC,bandwidth NUMERIC,step TEXT,type TEXT,op_name TEXT"},
};

const TableSchema *sim_table_schema(TableId table)
{
    return &TABLES[table];
}

static void name_value(Database *db, TableId table, int id, const char *name)
{
    INSERT_CELLS(db, table, int_cell(id), text_cell(name));
}

/* Numbers the comma-separated names from `first`. */
static void name_values(Database *db, TableId table, int first, const char *names)
{
    char *copy = xstrdup(names);
    for (char *rest = copy; rest; first++)
        name_value(db, table, first, strsep(&rest, ","));
    free(copy);
}

void sim_write_enums(Database *db, bool old_schema)
{
    name_value(db, T_ENUM_API_TYPE, API_RUNTIME, "runtime");
    name_value(db, T_ENUM_API_TYPE, API_COMMUNICATION, old_schema ? "hccl" : "communication");
    name_value(db, T_ENUM_API_TYPE, API_NODE, "node");
    name_value(db, T_ENUM_API_TYPE, API_ACL, "acl");
    name_values(db, T_ENUM_API_TYPE, API_OP, "op,queue,trace,mstx");
    name_values(db, T_ENUM_DATA_TYPE, 0,
                "INT8,INT16,INT32,FP16,FP32,INT64,UINT64,UINT8,UINT16,UINT32,FP64,BFP16,INT128");
    name_values(db, T_ENUM_LINK_TYPE, 0, "ON_CHIP,HCCS,PCIE,ROCE,SIO,HCCS_SW,STANDARD_ROCE");
    name_values(db, T_ENUM_LINK_TYPE, 7, old_schema ? "RESERVED" : "UB,UBoE");
    name_values(db, T_ENUM_TRANSPORT_TYPE, 0,
                old_schema ? "SDMA,RDMA,LOCAL" : "SDMA,RDMA,LOCAL,UB,ROCE");
    name_values(db, T_ENUM_RDMA_TYPE, 0, "RDMA_SEND_NOTIFY,RDMA_SEND_PAYLOAD");
    for (TableId table = T_ENUM_DATA_TYPE; table <= T_ENUM_RDMA_TYPE; table++)
        name_values(db, table, NOT_COLLECTED, "N/A,INVALID_TYPE");
    name_values(db, T_ENUM_MSTX_EVENT_TYPE, 0, "marker,push/pop,start/end");
    name_values(db, T_ENUM_MEMCPY_OPERATION, 0,
                "host to host,host to device,device to host,device to device");
}
