/* The records that wavetap's thread-trace decoder delivers. Names and layouts are those of AMD's
 * rocprof-trace-decoder 0.2. Times are shader clock cycles since the start of the trace.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_TRACE_DECODER_TYPES_H
#define WAVETAP_TRACE_DECODER_TYPES_H

#include <stddef.h>
#include <stdint.h>

/* From gfx10 on, every `cu` field holds a WGP number and, in its top bit, the shader array. */
#define ROCPROFILER_TRACE_DECODER_CU_SA_SHIFT 0x7
#define ROCPROFILER_TRACE_DECODER_CU_SA_MASK 0x80
#define ROCPROFILER_TRACE_DECODER_CU_WGP_SHIFT 0x0
#define ROCPROFILER_TRACE_DECODER_CU_WGP_MASK 0x7F

/* What the record callback's pointer points at. */
typedef enum rocprofiler_thread_trace_decoder_record_type_t {
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_GFXIP = 0,       /* nothing: the pointer's value is 9, 10, 11 or 12 */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_OCCUPANCY,       /* ..._occupancy_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_PERFEVENT,       /* ..._perfevent_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_WAVE,            /* ..._wave_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INFO,            /* ..._info_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_EVENT,           /* ..._event_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_SHADERDATA,      /* ..._shaderdata_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_REALTIME,        /* ..._realtime_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_RT_FREQUENCY,    /* uint64_t: the real-time clock's rate in hertz */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INST_OTHER_SIMD, /* ..._inst_other_simd_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_DISPATCH,        /* ..._dispatch_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_LAST
} rocprofiler_thread_trace_decoder_record_type_t;

/* A reason to distrust the other records. */
typedef enum rocprofiler_thread_trace_decoder_info_t {
    ROCPROFILER_THREAD_TRACE_DECODER_INFO_NONE = 0,
    ROCPROFILER_THREAD_TRACE_DECODER_INFO_DATA_LOST,         /* the GPU dropped tokens, or some are corrupt */
    ROCPROFILER_THREAD_TRACE_DECODER_INFO_STITCH_INCOMPLETE, /* a wave could not be followed through the code */
    ROCPROFILER_THREAD_TRACE_DECODER_INFO_WAVE_INCOMPLETE,   /* a wave's end is not in the trace */
    ROCPROFILER_THREAD_TRACE_DECODER_INFO_LAST
} rocprofiler_thread_trace_decoder_info_t;

/* Where an instruction is. Both fields are zero if that is unknown. */
typedef struct rocprofiler_thread_trace_decoder_pc_t {
#ifdef WAVETAP_SDK_PC_NAMES
    union { uint64_t address, addr; };
    union { uint64_t code_object_id, marker_id; };
#else
    uint64_t address;        /* as in the code object's ELF file; absolute if the id is 0 */
    uint64_t code_object_id; /* as the trace's markers give it; 0 where none covers the address */
#endif
} rocprofiler_thread_trace_decoder_pc_t;

/* One reading of gfx9's streamed counters. Bank 0 has the first four counters, and bank 1 the next four. */
typedef struct rocprofiler_thread_trace_decoder_perfevent_t {
    int64_t time;
    uint16_t events0;
    uint16_t events1;
    uint16_t events2;
    uint16_t events3;
    uint8_t CU;
    uint8_t bank;
} rocprofiler_thread_trace_decoder_perfevent_t;

/* A wave takes or frees a slot, anywhere in the shader engine. */
typedef struct rocprofiler_thread_trace_decoder_occupancy_t {
    rocprofiler_thread_trace_decoder_pc_t pc; /* its kernel's first instruction */
    uint64_t time;
    uint8_t reserved;
    uint8_t cu;
    uint8_t simd;
    uint8_t wave_id;    /* the slot */
    uint32_t start : 1; /* set when it takes the slot */
    uint32_t me_id : 3; /* the micro-engine and the pipe that launched it */
    uint32_t pipe_id : 4;
    uint32_t is_ext : 1; /* set when the token has a workgroup_id */
    uint32_t workgroup_id : 7;
    uint32_t cluster_id : 5; /* gfx1250: its cluster of workgroups, or 0 */
    uint32_t _rsvd : 11;
} rocprofiler_thread_trace_decoder_occupancy_t;

typedef enum rocprofiler_thread_trace_decoder_wstate_type_t {
    ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_EMPTY = 0, /* no wave is in the slot */
    ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_IDLE,      /* started, with nothing issued yet */
    ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_EXEC,
    ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_WAIT,  /* held by a wait or a barrier */
    ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_STALL, /* held by a busy unit */
    ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_LAST
} rocprofiler_thread_trace_decoder_wstate_type_t;

/* Time in one state. A wave's entries follow one another from its begin_time. Neighbours may be of one type. */
typedef struct rocprofiler_thread_trace_decoder_wave_state_t {
    int32_t type; /* a ..._wstate_type_t */
    int32_t duration;
} rocprofiler_thread_trace_decoder_wave_state_t;

/* The unit that an instruction used. In a damaged gfx9 trace, one whose unit never came has the value 14. */
typedef enum rocprofiler_thread_trace_decoder_inst_category_t {
    ROCPROFILER_THREAD_TRACE_DECODER_INST_NONE = 0,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_SMEM,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_SALU,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_VMEM,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_FLAT,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_LDS,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_VALU,    /* matrix instructions too */
    ROCPROFILER_THREAD_TRACE_DECODER_INST_JUMP,    /* a branch that went to its target */
    ROCPROFILER_THREAD_TRACE_DECODER_INST_NEXT,    /* a branch that fell through */
    ROCPROFILER_THREAD_TRACE_DECODER_INST_IMMED,   /* needs no unit: waits, s_nop and the like */
    ROCPROFILER_THREAD_TRACE_DECODER_INST_CONTEXT, /* no instruction: time in the trap handler, or switched out */
    ROCPROFILER_THREAD_TRACE_DECODER_INST_MESSAGE,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_BVH,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_LAST
} rocprofiler_thread_trace_decoder_inst_category_t;

/* One execution. The wave first tried at `time`, and issued at `time + stall`. At `time + duration` the issue (gfx9)
 * or the execution (gfx10 on) was over. A length that is too large for its field is cut to the largest that fits. */
typedef struct rocprofiler_thread_trace_decoder_inst_t {
    uint32_t category : 8; /* a ..._inst_category_t */
    uint32_t stall : 24;
    int32_t duration;
    int64_t time;
    rocprofiler_thread_trace_decoder_pc_t pc;
} rocprofiler_thread_trace_decoder_inst_t;

/* The whole life of a wave on the traced CU and SIMDs. */
typedef struct rocprofiler_thread_trace_decoder_wave_t {
    uint8_t cu;
    uint8_t simd;
    uint8_t wave_id;    /* the slot */
    uint8_t contexts;   /* how often its context was switched */
    uint8_t dispatcher; /* micro-engine << 4 | pipe */
    uint8_t workgroup_id;
    uint8_t cluster_id; /* gfx1250: its cluster of workgroups, or 0 */
    uint8_t reserved;
    uint64_t size; /* sizeof this struct */
    int64_t begin_time;
    int64_t end_time;
    uint64_t timeline_size; /* the lengths of the two arrays */
    uint64_t instructions_size;
    rocprofiler_thread_trace_decoder_wave_state_t* timeline_array;
    rocprofiler_thread_trace_decoder_inst_t* instructions_array; /* in the order of execution */
} rocprofiler_thread_trace_decoder_wave_t;

/* Both clocks at one moment. Two of these and the RT_FREQUENCY record give the shader clock's rate. */
typedef struct rocprofiler_thread_trace_decoder_realtime_t {
    int64_t shader_clock;
    uint64_t realtime_clock;
    uint64_t reserved;
} rocprofiler_thread_trace_decoder_realtime_t;

/* Bit positions, not masks, in the flags of shader data. */
typedef enum rocprofiler_thread_trace_decoder_shaderdata_flags_t {
    ROCPROFILER_THREAD_TRACE_DECODER_SHADERDATA_FLAGS_IMM = 0, /* s_ttracedata_imm wrote it */
    ROCPROFILER_THREAD_TRACE_DECODER_SHADERDATA_FLAGS_PRIV     /* the trap handler wrote it */
} rocprofiler_thread_trace_decoder_shaderdata_flags_t;

/* A value that a wave put into the trace with s_ttracedata. */
typedef struct rocprofiler_thread_trace_decoder_shaderdata_t {
    int64_t time;
    uint64_t value;
    uint8_t cu;
    uint8_t simd;
    uint8_t wave_id;
    uint8_t flags;
    uint32_t reserved;
} rocprofiler_thread_trace_decoder_shaderdata_t;

/* From gfx11 on: the SIMD that shares its memory units with the traced one issued an access. */
typedef struct rocprofiler_thread_trace_decoder_inst_other_simd_t {
    uint64_t size; /* sizeof this struct */
    int64_t time;
    uint16_t cycles; /* how long it kept the unit */
    uint8_t wgp;
    uint8_t category; /* a ..._inst_category_t */
} rocprofiler_thread_trace_decoder_inst_other_simd_t;

typedef enum rocprofiler_thread_trace_decoder_event_type_t {
    ROCPROF_TRACE_DECODER_EVENT_NONE = 0,
    ROCPROF_TRACE_DECODER_EVENT_CS_PARTIAL_FLUSH,
    ROCPROF_TRACE_DECODER_EVENT_BOTTOM_OF_PIPE_TS,
    ROCPROF_TRACE_DECODER_EVENT_SAVE_CONTEXT,
    ROCPROF_TRACE_DECODER_EVENT_DISPATCH_END, /* never sent */
    ROCPROF_TRACE_DECODER_EVENT_CACHE_FLUSH,
    ROCPROF_TRACE_DECODER_EVENT_PACKET_LOSS,
    ROCPROF_TRACE_DECODER_EVENT_CODE_OBJECT_LOAD, /* these two have the code object as their payload */
    ROCPROF_TRACE_DECODER_EVENT_CODE_OBJECT_UNLOAD,
    ROCPROF_TRACE_DECODER_EVENT_TT_STALL_BEGIN, /* waves were stopped for the trace unit to catch up */
    ROCPROF_TRACE_DECODER_EVENT_TT_STALL_END,
    ROCPROF_TRACE_DECODER_EVENT_TT_FLUSH,
    ROCPROF_TRACE_DECODER_EVENT_DIDT_STALL_BEGIN, /* waves were stopped to limit the change in current */
    ROCPROF_TRACE_DECODER_EVENT_DIDT_STALL_END,
    ROCPROF_TRACE_DECODER_EVENT_CLUSTER_BARRIER, /* never sent */
    ROCPROF_TRACE_DECODER_EVENT_RESERVED,
    ROCPROF_TRACE_DECODER_EVENT_GC_RINSE,
    ROCPROF_TRACE_DECODER_EVENT_SPM_SAMPLE,
    ROCPROF_TRACE_DECODER_EVENT_LAST
} rocprofiler_thread_trace_decoder_event_type_t;

typedef enum rocprofiler_thread_trace_decoder_event_flags_t {
    ROCPROF_TRACE_DECODER_EVENT_FLAGS_NONE = 0,
    ROCPROF_TRACE_DECODER_EVENT_FLAGS_PER_PIPE = 0x1, /* it concerns only the pipe that it names */
    ROCPROF_TRACE_DECODER_EVENT_FLAGS_BOP = 0x2,      /* it was seen at the bottom of the pipe */
    ROCPROF_TRACE_DECODER_EVENT_FLAGS_LAST = ROCPROF_TRACE_DECODER_EVENT_FLAGS_BOP
} rocprofiler_thread_trace_decoder_event_flags_t;

typedef union rocprofiler_thread_trace_decoder_event_payload_t {
    uint64_t raw;
    uint64_t code_object_id;
    struct {
        int32_t cluster_id;
        int32_t barrier_id;
    } cluster_barrier;
} rocprofiler_thread_trace_decoder_event_payload_t;

/* Something happened in the command processor or the trace unit. */
typedef struct rocprofiler_thread_trace_decoder_event_t {
    uint64_t size; /* sizeof this struct */
    int64_t time;
    rocprofiler_thread_trace_decoder_event_type_t type;
    uint8_t me_id;
    uint8_t pipe_id;
    uint16_t flags; /* a set of ..._event_flags_t */
    rocprofiler_thread_trace_decoder_event_payload_t payload;
    uint64_t byte_offset; /* where its token is in the buffer */
} rocprofiler_thread_trace_decoder_event_t;

typedef enum rocprofiler_thread_trace_decoder_dispatch_flags_t {
    ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_NONE = 0,
    ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_SCALAR_CACHE_INVALIDATE = 0x1,
    ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_VECTOR_CACHE_INVALIDATE = 0x2,
    ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_IS_CTX_RESTORE = 0x4,
    ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_SCRATCH_ENABLED = 0x8,
    ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_REALTIME_TS = 0x10, /* never set */
    ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_LAST = ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_REALTIME_TS
} rocprofiler_thread_trace_decoder_dispatch_flags_t;

/* A kernel launch, as the registers written before it describe it. */
typedef struct rocprofiler_thread_trace_decoder_dispatch_t {
    uint64_t size; /* sizeof this struct */
    int64_t time;
    uint8_t me_id;
    uint8_t pipe_id;
    uint16_t user_sgprs;
    int flags;      /* a set of ..._dispatch_flags_t */
    uint32_t vgprs; /* accumulation registers count too */
    uint32_t sgprs;
    uint32_t lds_size;     /* in bytes */
    uint32_t thread_dim_x; /* the size of a workgroup */
    uint32_t thread_dim_y;
    uint32_t thread_dim_z;
    uint64_t dispatch_pkt_addr;
    uint64_t byte_offset; /* where its token is in the buffer */
    rocprofiler_thread_trace_decoder_pc_t entry_point;
} rocprofiler_thread_trace_decoder_dispatch_t;

#include "trace_decoder_layout.h"

#endif
