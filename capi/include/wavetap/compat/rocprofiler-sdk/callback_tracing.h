/* Callbacks for code objects and their kernels. The SDK's other kinds of tracing give NOT_IMPLEMENTED.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_CALLBACK_TRACING_H
#define WAVETAP_SDK_CALLBACK_TRACING_H

#include <rocprofiler-sdk/hsa.h>
#include <rocprofiler-sdk/version.h>

ROCPROFILER_EXTERN_C_INIT

typedef enum rocprofiler_callback_tracing_kind_t {
    ROCPROFILER_CALLBACK_TRACING_NONE = 0,
    ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT = 10
} rocprofiler_callback_tracing_kind_t;

/* What a record's payload points at. */
typedef enum rocprofiler_code_object_operation_t {
    ROCPROFILER_CODE_OBJECT_NONE = 0,
    ROCPROFILER_CODE_OBJECT_LOAD,                          /* ..._code_object_load_data_t */
    ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER, /* ..._kernel_symbol_register_data_t */
    ROCPROFILER_CODE_OBJECT_HOST_KERNEL_SYMBOL_REGISTER,   /* never sent */
    ROCPROFILER_CODE_OBJECT_LAST
} rocprofiler_code_object_operation_t;

typedef enum rocprofiler_callback_phase_t {
    ROCPROFILER_CALLBACK_PHASE_NONE = 0,
    ROCPROFILER_CALLBACK_PHASE_LOAD = 1,   /* its executable was frozen */
    ROCPROFILER_CALLBACK_PHASE_UNLOAD = 2, /* its executable is about to be destroyed */
    ROCPROFILER_CALLBACK_PHASE_ENTER = 1,
    ROCPROFILER_CALLBACK_PHASE_EXIT = 2,
    ROCPROFILER_CALLBACK_PHASE_LAST
} rocprofiler_callback_phase_t;

typedef enum rocprofiler_code_object_storage_type_t {
    ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_NONE = 0, /* a deprecated call loaded it */
    ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_FILE,     /* never sent */
    ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY,
    ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_LAST
} rocprofiler_code_object_storage_type_t;

typedef int32_t rocprofiler_tracing_operation_t;

/* The strings of both payloads stay valid for good. */
typedef struct rocprofiler_callback_tracing_code_object_load_data_t {
    uint64_t size; /* of this structure */
    uint64_t code_object_id;
    union {
        rocprofiler_agent_id_t rocp_agent, agent_id;
    };
    hsa_agent_t hsa_agent;
    const char* uri;
    uint64_t load_base, load_size;
    int64_t load_delta; /* what is added to its ELF addresses */
    rocprofiler_code_object_storage_type_t storage_type;
    union {
        int storage_file;
        uint64_t memory_base; /* a copy of its ELF file, which stays until it is unloaded */
    };
    uint64_t memory_size;
} rocprofiler_callback_tracing_code_object_load_data_t;

typedef struct rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t {
    uint64_t size; /* of this structure */
    uint64_t kernel_id, code_object_id;
    const char* kernel_name; /* its symbol, with ".kd" at the end */
    uint64_t kernel_object;  /* the address of its descriptor */
    uint32_t kernarg_segment_size, kernarg_segment_alignment, group_segment_size, private_segment_size;
    uint32_t sgpr_count, arch_vgpr_count, accum_vgpr_count;
    int64_t kernel_code_entry_byte_offset; /* from the descriptor */
    union {
        uint64_t handle, value;
        const void* ptr;
    } kernel_address; /* of its first instruction */
} rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t;

typedef struct rocprofiler_callback_tracing_record_t {
    rocprofiler_context_id_t context_id;
    rocprofiler_thread_id_t thread_id;
    rocprofiler_correlation_id_t correlation_id; /* all 0 */
    rocprofiler_callback_tracing_kind_t kind;
    rocprofiler_tracing_operation_t operation;
    rocprofiler_callback_phase_t phase;
    void* payload; /* valid during the call */
} rocprofiler_callback_tracing_record_t;

/* What is put into *user_data at a load is there again at its unload. */
typedef void (*rocprofiler_callback_tracing_cb_t)(
    rocprofiler_callback_tracing_record_t record, rocprofiler_user_data_t* user_data, void* data);

/* Only within a tool's initialize function, and once for a context. With no operations, all are sent. */
rocprofiler_status_t rocprofiler_configure_callback_tracing_service(
    rocprofiler_context_id_t context, rocprofiler_callback_tracing_kind_t kind,
    const rocprofiler_tracing_operation_t* operations, size_t count, rocprofiler_callback_tracing_cb_t callback,
    void* data);

ROCPROFILER_EXTERN_C_FINI

#endif
