//! What `wavetap-sim` tells its driver: the simulated GPUs, and their faults.

mod model;
pub mod sysfs;

pub use model::Model;

use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The variable that carries the [`Machine`] to the driver, and to the command's children.
pub const VARIABLE: &str = "WAVETAP_SIM";

/// The status with which a process ends when it sends the GPU something invalid.
pub const INVALID: i32 = 70;

/// The minor number of the first GPU's render node.
pub const FIRST_MINOR: usize = 128;

/// The driver's id for a GPU.
pub const fn gpu_id(gpu: usize) -> u32 {
    1000 + gpu as u32
}

/// A simulated machine.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
pub struct Machine {
    /// A GPU to simulate, such as gfx942. Repeat it, or use commas, for several
    #[arg(long = "gpu", value_name = "GFX", required = true, value_delimiter = ',', value_parser = Model::named)]
    pub gpus: Vec<Model>,
    /// How often each loop of a kernel runs
    #[arg(long, value_name = "COUNT", default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..))]
    pub trips: u32,
    /// Append each packet that a GPU takes to this file, as its queue's number and sixteen words
    #[arg(long, value_name = "FILE")]
    pub log: Option<PathBuf>,
    /// This CU, or on RDNA this WGP, is fused off in every engine
    #[arg(long, value_name = "CU", help_heading = "Faults", value_parser = clap::value_parser!(u8).range(..16))]
    pub fused_cu: Option<u8>,
    /// The power level that the driver reports
    #[arg(long, value_name = "LEVEL", default_value = "profile_standard", help_heading = "Faults")]
    pub power_level: String,
    /// This engine writes no trace, and reports a write pointer past its buffer
    #[arg(long, value_name = "ENGINE", help_heading = "Faults")]
    pub pointer_past_end: Option<u8>,
    /// Trace units cannot write to memory
    #[arg(long, help_heading = "Faults")]
    pub memory_fault: bool,
    /// Larger allocations of GPU memory fail
    #[arg(long, value_name = "BYTES", help_heading = "Faults")]
    pub largest_allocation: Option<u64>,
    /// Each kernel runs for this long
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 0, help_heading = "Faults")]
    pub kernel_time: u64,
    /// No kernel ends until this many have started, on all GPUs together
    #[arg(long, value_name = "COUNT", default_value_t = 0, help_heading = "Faults")]
    pub rendezvous: u64,
    /// The folder that stands in for /sys.
    #[arg(skip)]
    pub sysfs: PathBuf,
}

impl Machine {
    /// The machine that this process was started on.
    pub fn from_environment() -> Option<Self> {
        serde_json::from_str(&std::env::var(VARIABLE).ok()?).ok()
    }

    /// A bit for each working CU of an engine's array. On RDNA it is for each WGP.
    pub fn live_units(&self, model: &Model, engine: u8) -> u32 {
        let arrays = u32::from(model.engines) * u32::from(model.arrays);
        let (each, extra) = (u32::from(model.cus) / arrays, u32::from(model.cus) % arrays / u32::from(model.dies));
        let cus = each + u32::from(u32::from(engine % model.engines_per_die()) < extra);
        ((1 << (cus / model.cus_per_unit())) - 1) & !self.fused_cu.map_or(0, |cu| 1 << cu)
    }
}
