//! The files that describe the simulated machine, in place of those under `/sys`.

use crate::{FIRST_MINOR, Machine, Model, gpu_id};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

const TOPOLOGY: &str = "devices/virtual/kfd/kfd/topology";

/// The folders under `/sys` that the simulator replaces.
pub const REPLACED: [&str; 3] = ["devices/virtual/kfd", "class/drm", "module/amdgpu"];

type Files = Vec<(String, String)>;

fn lines(properties: &[(&str, u64)]) -> String {
    properties.iter().map(|(name, value)| format!("{name} {value}\n")).collect()
}

fn bank(heap_type: u64, size: u64) -> String {
    lines(&[("heap_type", heap_type), ("size_in_bytes", size), ("flags", 0), ("width", 256), ("mem_clk_max", 1000)])
}

fn link(from: usize, to: usize) -> String {
    lines(&[("type", 2), ("node_from", from as u64), ("node_to", to as u64), ("weight", 20), ("flags", 1)])
}

fn gpu_properties(gpu: usize, model: &Model) -> String {
    let (simds, waves, lanes) = if model.is_rdna() { (2, 16, 32) } else { (4, 8, 64) };
    const DOORBELL_TYPE: u64 = 2 << 12;
    lines(&[
        ("cpu_cores_count", 0),
        ("simd_count", u64::from(model.cus) * simds),
        ("mem_banks_count", 1),
        ("caches_count", 1),
        ("io_links_count", 1),
        ("simd_id_base", (1 << 31) + 0x1000 * gpu as u64),
        ("max_waves_per_simd", waves),
        ("lds_size_in_kb", 64),
        ("wave_front_size", lanes),
        ("array_count", (model.engines * model.arrays).into()),
        ("simd_arrays_per_engine", model.arrays.into()),
        ("cu_per_simd_array", model.cus_per_array.into()),
        ("simd_per_cu", simds),
        ("max_slots_scratch_cu", 32),
        ("gfx_target_version", model.version.into()),
        ("vendor_id", 0x1002),
        ("device_id", model.device_id.into()),
        ("location_id", (gpu as u64 + 1) << 8),
        ("domain", 0),
        ("drm_render_minor", (FIRST_MINOR + gpu) as u64),
        ("hive_id", 0),
        ("num_sdma_engines", 2),
        ("num_sdma_xgmi_engines", 0),
        ("num_sdma_queues_per_engine", 8),
        ("num_cp_queues", 24),
        ("max_engine_clk_fcompute", 2000),
        ("local_mem_size", 0),
        ("fw_version", 2000),
        ("sdma_fw_version", 100),
        ("capability", DOORBELL_TYPE),
        ("unique_id", 0x5100 + gpu as u64),
        ("num_xcc", model.dies.into()),
    ])
}

fn files(machine: &Machine) -> Files {
    let cpu = [
        ("cpu_cores_count", 1),
        ("simd_count", 0),
        ("mem_banks_count", 1),
        ("caches_count", 0),
        ("io_links_count", machine.gpus.len() as u64),
        ("cpu_core_id_base", 0),
        ("max_engine_clk_ccompute", 3000),
    ];
    let node = |node: usize, file: &str, text: String| (format!("{TOPOLOGY}/nodes/{node}/{file}"), text);
    let mut files = vec![
        ("module/amdgpu/initstate".into(), "live\n".into()),
        (format!("{TOPOLOGY}/generation_id"), "1\n".into()),
        (
            format!("{TOPOLOGY}/system_properties"),
            lines(&[("platform_oem", 0), ("platform_id", 0), ("platform_rev", 0)]),
        ),
        node(0, "gpu_id", "0\n".into()),
        node(0, "name", "\n".into()),
        node(0, "properties", lines(&cpu)),
        node(0, "mem_banks/0/properties", bank(0, 16 << 30)),
    ];
    for (gpu, model) in machine.gpus.iter().enumerate() {
        let cache = [("processor_id_low", 1 << 31), ("level", 1), ("size", 32), ("cache_line_size", 128), ("type", 9)];
        let power = format!("class/drm/renderD{}/device/power_dpm_force_performance_level", FIRST_MINOR + gpu);
        files.extend([
            node(0, &format!("io_links/{gpu}/properties"), link(0, gpu + 1)),
            node(gpu + 1, "gpu_id", format!("{}\n", gpu_id(gpu))),
            node(gpu + 1, "name", "simulated\n".into()),
            node(gpu + 1, "properties", gpu_properties(gpu, model)),
            node(gpu + 1, "mem_banks/0/properties", bank(1, 32 << 30)),
            node(gpu + 1, "caches/0/properties", lines(&cache)),
            node(gpu + 1, "io_links/0/properties", link(gpu + 1, 0)),
            (power, format!("{}\n", machine.power_level)),
        ]);
    }
    files
}

/// Writes the files, and returns their folder. Nothing is left to remove it, so equal machines share one.
pub fn write(machine: &Machine) -> io::Result<PathBuf> {
    let (files, user) = (files(machine), rustix::process::getuid().as_raw());
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(&files);
    let folder = std::path::absolute(std::env::temp_dir())?.join(format!("wavetap-sim-{user}-{hash:016x}"));
    if !folder.exists() {
        let draft = tempfile::tempdir()?;
        for (name, text) in files {
            let path = draft.path().join(name);
            path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(&path, text))?;
        }
        // Another simulator may be first, which is as good.
        _ = std::fs::rename(draft.path(), &folder);
    }
    match folder.symlink_metadata()?.uid() == user {
        true => Ok(folder),
        false => Err(io::Error::other(format!("{} is another user's; set TMPDIR", folder.display()))),
    }
}
