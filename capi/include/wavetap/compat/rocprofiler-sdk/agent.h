/* The machine's CPUs and GPUs, as the kernel driver describes them. They can be listed before HSA starts.
 *
 * SPDX-License-Identifier: MIT */

#ifndef WAVETAP_SDK_AGENT_H
#define WAVETAP_SDK_AGENT_H

#include <rocprofiler-sdk/fwd.h>

ROCPROFILER_EXTERN_C_INIT

typedef enum rocprofiler_agent_type_t {
    ROCPROFILER_AGENT_TYPE_NONE = 0,
    ROCPROFILER_AGENT_TYPE_CPU,
    ROCPROFILER_AGENT_TYPE_GPU,
    ROCPROFILER_AGENT_TYPE_LAST
} rocprofiler_agent_type_t;

typedef enum rocprofiler_agent_version_t {
    ROCPROFILER_AGENT_INFO_VERSION_NONE = 0,
    ROCPROFILER_AGENT_INFO_VERSION_0,
    ROCPROFILER_AGENT_INFO_VERSION_LAST
} rocprofiler_agent_version_t;

typedef struct rocprofiler_agent_mem_bank_t {
    uint32_t heap_type, flags, width, mem_clk_max;
    uint64_t size_in_bytes;
} rocprofiler_agent_mem_bank_t;

typedef struct rocprofiler_agent_cache_t {
    uint64_t processor_id_low, size;
    uint32_t level, cache_line_size, cache_lines_per_tag, association, latency, type;
} rocprofiler_agent_cache_t;

typedef struct rocprofiler_agent_io_link_t {
    uint32_t type, version_major, version_minor, node_from, node_to, weight;
    uint32_t min_latency, max_latency, min_bandwidth, max_bandwidth, recommended_transfer_size, flags;
} rocprofiler_agent_io_link_t;

/* A field without a comment is the driver's property of that name, or 0 if it has none. */
typedef struct rocprofiler_agent_v0_t {
    uint64_t size; /* of this structure */
    rocprofiler_agent_id_t id;
    rocprofiler_agent_type_t type;
    uint32_t cpu_cores_count, simd_count, mem_banks_count, caches_count, io_links_count, cpu_core_id_base;
    uint32_t simd_id_base, max_waves_per_simd, lds_size_in_kb, gds_size_in_kb, num_gws, wave_front_size, num_xcc;
    uint32_t cu_count; /* the working CUs, or a CPU's cores */
    uint32_t array_count;
    uint32_t num_shader_banks; /* the shader engines of all dies */
    uint32_t simd_arrays_per_engine, cu_per_simd_array, simd_per_cu, max_slots_scratch_cu, gfx_target_version;
    uint16_t vendor_id, device_id;
    uint32_t location_id, domain, drm_render_minor, num_sdma_engines, num_sdma_xgmi_engines;
    uint32_t num_sdma_queues_per_engine, num_cp_queues, max_engine_clk_ccompute, max_engine_clk_fcompute;
    uint32_t sdma_fw_version, fw_version, capability;
    uint32_t cu_per_engine;    /* rounded down */
    uint32_t max_waves_per_cu; /* over its SIMDs */
    uint32_t family_id;        /* always 0 */
    uint32_t workgroup_max_size, grid_max_size; /* in threads */
    uint64_t local_mem_size, hive_id, gpu_id;
    rocprofiler_dim3_t workgroup_max_dim, grid_max_dim; /* in threads */
    const rocprofiler_agent_mem_bank_t* mem_banks;
    const rocprofiler_agent_cache_t* caches;
    const rocprofiler_agent_io_link_t* io_links;
    const char* name;         /* such as "gfx942", or "CPU" */
    const char* vendor_name;  /* "AMD" or "CPU" */
    const char* product_name; /* the same as name */
    const char* model_name;   /* the driver's name for the chip */
    uint32_t node_id;
    int32_t logical_node_id;      /* its place among all agents */
    int32_t logical_node_type_id; /* its place among those of its type */
    struct {
        uint32_t hsa : 1, hip : 1, rccl : 1, rocdecode : 1, reserved : 28;
    } runtime_visibility; /* what ROCR_VISIBLE_DEVICES and HIP_VISIBLE_DEVICES leave */
    union {
        uint64_t value;
        uint8_t bytes[16];
    } uuid;
} rocprofiler_agent_v0_t;

typedef rocprofiler_agent_v0_t rocprofiler_agent_t;

/* Takes pointers to all agents. The agents stay valid, and the array only during the call. */
typedef rocprofiler_status_t (*rocprofiler_query_available_agents_cb_t)(
    rocprofiler_agent_version_t version, const void** agents, size_t count, void* data);

/* Calls `callback` once, and returns its status. Give sizeof(rocprofiler_agent_v0_t) as `agent_size`. */
rocprofiler_status_t rocprofiler_query_available_agents(
    rocprofiler_agent_version_t version, rocprofiler_query_available_agents_cb_t callback, size_t agent_size,
    void* data);

ROCPROFILER_EXTERN_C_FINI

#endif
