//! The machine's processors, as the kernel driver describes them. It needs no HSA runtime.

mod units;

use crate::Error;
use std::collections::BTreeMap;
use std::fmt;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use wavetap_core::{Generation, Processor, pm4};

const NODES: &str = "/sys/devices/virtual/kfd/kfd/topology/nodes";

/// The named numbers of one of the driver's `properties` files.
#[derive(Clone, Debug, Default)]
pub struct Properties(BTreeMap<String, u64>);

impl Properties {
    fn read(folder: &Path) -> io::Result<Self> {
        let text = fs::read_to_string(folder.join("properties"))?;
        let property =
            |line: &str| line.split_once(' ').and_then(|(name, value)| Some((name.into(), value.parse().ok()?)));
        Ok(Self(text.lines().filter_map(property).collect()))
    }

    /// The number with this name, or 0.
    pub fn get(&self, name: &str) -> u64 {
        self.0.get(name).copied().unwrap_or(0)
    }
}

/// A CPU or a GPU.
#[derive(Debug)]
pub struct Agent {
    /// Its handle in callbacks and file names. It is never 0.
    pub id: u64,
    /// The driver's number for it, among all agents.
    pub node: u32,
    /// Its number among the agents of its kind.
    pub number: u32,
    /// The driver's id for a GPU, and 0 for a CPU.
    pub gpu_id: u32,
    /// A GPU's processor, such as `gfx942`.
    pub name: String,
    /// The driver's name for its chip.
    pub model: String,
    /// Everything else that the driver says.
    pub properties: Properties,
}

impl Agent {
    /// The agents that this process may see.
    pub fn all() -> &'static [Self] {
        static AGENTS: LazyLock<Vec<Agent>> = LazyLock::new(|| {
            let entries = fs::read_dir(NODES).into_iter().flatten().flatten();
            let mut nodes: Vec<u32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
            nodes.sort_unstable();
            let mut counts = [0; 2];
            let numbered = |agent: Agent| {
                let count = &mut counts[usize::from(agent.is_gpu())];
                *count += 1;
                Agent { number: *count - 1, ..agent }
            };
            // A container's driver refuses to describe the GPUs that it was not given.
            nodes.into_iter().filter_map(|node| Agent::read(node).ok()).map(numbered).collect()
        });
        &AGENTS
    }

    /// The GPUs among them.
    pub fn gpus() -> impl Iterator<Item = &'static Self> + Clone {
        Self::all().iter().filter(|agent| agent.is_gpu())
    }

    /// The GPU with this number.
    pub fn gpu(number: u32) -> Result<&'static Self, Error> {
        Self::gpus().nth(number as usize).ok_or(match Self::gpus().count() {
            0 => Error::NoGpus,
            count => Error::NoSuchGpu { wanted: number, count },
        })
    }

    fn read(node: u32) -> io::Result<Self> {
        let folder = Path::new(NODES).join(node.to_string());
        let line = |name| fs::read_to_string(folder.join(name)).map(|text| text.trim().to_owned());
        let (gpu_id, properties) = (line("gpu_id")?.parse().map_err(io::Error::other)?, Properties::read(&folder)?);
        let name = match properties.get("gfx_target_version") {
            0 => "CPU".into(),
            version => format!("gfx{}{:x}{:x}", version / 10_000, version / 100 % 100, version % 100),
        };
        Ok(Self {
            id: u64::from(node) + 1,
            node,
            number: 0,
            gpu_id,
            name,
            model: line("name").unwrap_or_default(),
            properties,
        })
    }

    /// The properties of each of its `mem_banks`, `caches` or `io_links`.
    pub fn parts(&self, kind: &str) -> impl Iterator<Item = Properties> {
        let folder = Path::new(NODES).join(self.node.to_string()).join(kind);
        (0..self.properties.get(&format!("{kind}_count")))
            .filter_map(move |part| Properties::read(&folder.join(part.to_string())).ok())
    }

    /// Whether it is a GPU.
    pub fn is_gpu(&self) -> bool {
        self.gpu_id != 0
    }

    /// Whether the driver is `wavetap-sim`.
    pub fn is_simulated(&self) -> bool {
        self.model == "simulated"
    }

    /// Its shader engines, on all dies.
    pub fn engines(&self) -> u32 {
        self.ratio("array_count", "simd_arrays_per_engine")
    }

    /// Its working CUs.
    pub fn cus(&self) -> u32 {
        self.ratio("simd_count", "simd_per_cu")
    }

    /// A number that describes it, by the name that AMD's SDK and counter definitions use.
    pub fn constant(&self, name: &str) -> Option<u64> {
        let properties = &self.properties;
        match name {
            "cu_count" => Some(self.cus().into()),
            "num_shader_banks" => Some(self.engines().into()),
            "cu_per_engine" => Some(self.cus().checked_div(self.engines()).unwrap_or(0).into()),
            "max_waves_per_cu" => Some(properties.get("simd_per_cu") * properties.get("max_waves_per_simd")),
            "num_xcc" => Some(properties.get(name).max(1)),
            _ => properties.0.get(name).copied(),
        }
    }

    fn ratio(&self, whole: &str, part: &str) -> u32 {
        self.properties.get(whole).checked_div(self.properties.get(part)).unwrap_or(0) as u32
    }

    /// What commands for it depend on, if wavetap can write them.
    pub fn geometry(&self) -> Result<pm4::Gpu, Error> {
        let byte = |number: u64| u8::try_from(number).unwrap_or(0);
        let gpu = Processor::from_name(&self.name).map(|processor| pm4::Gpu {
            target: processor.target,
            dies: byte(self.properties.get("num_xcc").max(1)),
            engines: byte(self.engines().into()),
            arrays: byte(self.properties.get("simd_arrays_per_engine")),
            cus: self.cus() as u16,
        });
        gpu.ok_or(pm4::Error::UnsupportedGpu).and_then(|gpu| gpu.check().map(|()| gpu)).map_err(|it| self.refuses(it))
    }

    pub(crate) fn refuses(&self, source: pm4::Error) -> Error {
        Error::Settings { gpu: self.to_string(), source }
    }

    /// Its render node.
    pub fn device_path(&self) -> PathBuf {
        format!("/dev/dri/renderD{}", self.properties.get("drm_render_minor")).into()
    }

    pub(crate) fn open_device(&self) -> io::Result<File> {
        File::options().read(true).write(true).open(self.device_path())
    }

    /// Says so, with the remedy, if its power level can stop the clock that traces and counters need.
    pub fn power_warning(&self) -> Option<String> {
        let minor = self.properties.get("drm_render_minor");
        let path = format!("/sys/class/drm/renderD{minor}/device/power_dpm_force_performance_level");
        let is_gated = self.geometry().ok()?.target.generation() >= Generation::Gfx11;
        (is_gated && fs::read_to_string(&path).ok()?.trim() == "auto").then(|| {
            format!(
                "GPU {self} is at the power level `auto`, where traces can be empty and counters read 0; \
                 run: echo profile_standard | sudo tee {path}"
            )
        })
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}{})", self.number, if self.is_simulated() { "simulated " } else { "" }, self.name)
    }
}
