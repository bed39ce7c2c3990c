//! The machine's agents, as `agent.h` describes them.

use crate::{Status, export, lasting};
use std::ffi::{c_char, c_void};
use std::sync::LazyLock;
use wavetap_hsa::{Agent, Properties};

/// The 32-bit fields from `cpu_cores_count` to `gfx_target_version`.
const GEOMETRY: [&str; 21] = [
    "cpu_cores_count",
    "simd_count",
    "mem_banks_count",
    "caches_count",
    "io_links_count",
    "cpu_core_id_base",
    "simd_id_base",
    "max_waves_per_simd",
    "lds_size_in_kb",
    "gds_size_in_kb",
    "num_gws",
    "wave_front_size",
    "num_xcc",
    "cu_count",
    "array_count",
    "num_shader_banks",
    "simd_arrays_per_engine",
    "cu_per_simd_array",
    "simd_per_cu",
    "max_slots_scratch_cu",
    "gfx_target_version",
];

/// Those from `location_id` to `grid_max_size`.
const DEVICE: [&str; 17] = [
    "location_id",
    "domain",
    "drm_render_minor",
    "num_sdma_engines",
    "num_sdma_xgmi_engines",
    "num_sdma_queues_per_engine",
    "num_cp_queues",
    "max_engine_clk_ccompute",
    "max_engine_clk_fcompute",
    "sdma_fw_version",
    "fw_version",
    "capability",
    "cu_per_engine",
    "max_waves_per_cu",
    "family_id",
    "workgroup_max_size",
    "grid_max_size",
];

const LINK: [&str; 12] = [
    "type",
    "version_major",
    "version_minor",
    "node_from",
    "node_to",
    "weight",
    "min_latency",
    "max_latency",
    "min_bandwidth",
    "max_bandwidth",
    "recommended_transfer_size",
    "flags",
];

#[repr(C)]
struct Bank([u32; 4], u64);

#[repr(C)]
struct Cache([u64; 2], [u32; 6]);

#[repr(C)]
struct Description {
    size: u64,
    id: u64,
    kind: u32,
    geometry: [u32; 21],
    vendor_and_device: [u16; 2],
    device: [u32; 17],
    memory_hive_and_id: [u64; 3],
    largest_workgroup_and_grid: [[u32; 3]; 2],
    banks: *const Bank,
    caches: *const Cache,
    links: *const [u32; 12],
    name_vendor_product_and_model: [*const c_char; 4],
    node_rank_and_number: [u32; 3],
    visibility: u32,
    uuid: [u64; 2],
}

const _: () = assert!(size_of::<Description>() == 312);

fn numbers<const N: usize>(properties: &Properties, names: [&str; N]) -> [u32; N] {
    names.map(|name| properties.get(name) as u32)
}

/// The GPUs that a variable leaves of `gpus`, in its order.
fn visible(gpus: Vec<&'static Agent>, variables: &[&str]) -> Vec<&'static Agent> {
    let Some(list) = variables.iter().find_map(|name| std::env::var(name).ok()) else { return gpus };
    let by_uuid = |text: &str| gpus.iter().find(|gpu| text == format!("GPU-{:016x}", gpu.properties.get("unique_id")));
    list.split(',')
        .map_while(|text| text.trim().parse().map_or_else(|_| by_uuid(text.trim()), |at: usize| gpus.get(at)))
        .copied()
        .collect()
}

fn visibility(agent: &Agent) -> u32 {
    const HSA: u32 = 1;
    /// HIP, and the two libraries on top of it.
    const HIP: u32 = 0b1110;
    let hsa = visible(Agent::gpus().collect(), &["ROCR_VISIBLE_DEVICES"]);
    let hip = visible(hsa.clone(), &["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"]);
    let bits =
        |gpus: Vec<&Agent>, bits| if !agent.is_gpu() || gpus.iter().any(|gpu| gpu.id == agent.id) { bits } else { 0 };
    bits(hsa, HSA) | bits(hip, HIP)
}

fn describe((rank, agent): (u32, &Agent)) -> Description {
    let properties = &agent.properties;
    let banks = Vec::from_iter(
        agent
            .parts("mem_banks")
            .map(|it| Bank(numbers(&it, ["heap_type", "flags", "width", "mem_clk_max"]), it.get("size_in_bytes"))),
    );
    let cache = ["level", "cache_line_size", "cache_lines_per_tag", "association", "latency", "type"];
    let caches = Vec::from_iter(
        agent.parts("caches").map(|it| Cache([it.get("processor_id_low"), it.get("size")], numbers(&it, cache))),
    );
    let links = Vec::from_iter(agent.parts("io_links").map(|it| numbers(&it, LINK)));
    let if_gpu = |number: u32| if agent.is_gpu() { number } else { 0 };
    let field = |name: &str| match name {
        "mem_banks_count" => banks.len() as u32,
        "caches_count" => caches.len() as u32,
        "io_links_count" => links.len() as u32,
        "cu_count" if !agent.is_gpu() => properties.get("cpu_cores_count") as u32,
        "fw_version" | "sdma_fw_version" => properties.get(name) as u32 & 0x3ff,
        "workgroup_max_size" => if_gpu(1024),
        "grid_max_size" => if_gpu(u32::MAX),
        _ => agent.constant(name).unwrap_or(0) as u32,
    };
    Description {
        size: size_of::<Description>() as u64,
        id: agent.id,
        kind: 1 + u32::from(agent.is_gpu()),
        geometry: GEOMETRY.map(field),
        vendor_and_device: ["vendor_id", "device_id"].map(|name| properties.get(name) as u16),
        device: DEVICE.map(field),
        memory_hive_and_id: [properties.get("local_mem_size"), properties.get("hive_id"), agent.gpu_id.into()],
        largest_workgroup_and_grid: [[if_gpu(1024); 3], [i32::MAX as u32, 0xffff, 0xffff].map(if_gpu)],
        banks: banks.leak().as_ptr(),
        caches: caches.leak().as_ptr(),
        links: links.leak().as_ptr(),
        name_vendor_product_and_model: [
            &*agent.name,
            if agent.is_gpu() { "AMD" } else { "CPU" },
            &agent.name,
            &agent.model,
        ]
        .map(lasting),
        node_rank_and_number: [agent.node, rank, agent.number],
        visibility: visibility(agent),
        uuid: [properties.get("unique_id"), 0],
    }
}

type Callback = unsafe extern "C" fn(u32, *mut usize, usize, *mut c_void) -> Status;

export! {
    unsafe fn rocprofiler_query_available_agents(
        version: u32,
        callback: Option<Callback>,
        size: usize,
        data: *mut c_void,
    ) {
        /// Tools keep these addresses.
        static DESCRIPTIONS: LazyLock<Vec<usize>> = LazyLock::new(|| {
            (0..).zip(Agent::all()).map(|it| Box::into_raw(Box::new(describe(it))).expose_provenance()).collect()
        });
        let callback = callback.filter(|_| version == 1).ok_or(Status::INVALID_ARGUMENT)?;
        (size <= size_of::<Description>()).then_some(()).ok_or(Status::INCOMPATIBLE_ABI)?;
        let mut agents = DESCRIPTIONS.clone();
        callback(version, agents.as_mut_ptr(), agents.len(), data).result()
    }
}
