//! The options of `wavetap record`.

use bytesize::ByteSize;
use clap::Args;
use std::ffi::OsString;
use std::path::PathBuf;
use wavetap_core::pm4::MAX_ENGINES;
use wavetap_core::pm4::trace::MAX_CU;
use wavetap_manifest::{Ranges, Settings, TraceSettings};

const EXAMPLES: &str = "\
Examples:
  wavetap record -o out --kernel gemm -- ./app
  wavetap record -o out --kernel '^attention' --dispatches 10-12 --engines 0-3 -- python3 model.py
  mpirun -n 8 wavetap record -o out --kernel gemm -- ./app";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    pub options: Options,
    /// Check the settings and say what would be recorded, without running anything
    #[arg(long)]
    pub dry_run: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    pub command: Vec<OsString>,
}

#[derive(Args)]
pub struct Options {
    /// The folder to write into
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// Replace a capture that is already there
    #[arg(long)]
    pub force: bool,
    /// Choose the kernels whose symbol or demangled name has a match for this [default: all]
    #[arg(long, value_name = "REGEX")]
    kernel: Option<String>,
    /// Which dispatches of each such kernel, counted from 1: such as 1,3-5,10- or all
    #[arg(long, value_name = "RANGES", default_value = "1", value_parser = dispatches)]
    dispatches: Ranges,
    /// The GPUs, numbered as `wavetap doctor` lists them [default: all]
    #[arg(long = "gpu", value_name = "RANGES", value_parser = |text: &str| bits(text, 64))]
    gpus: Option<u64>,
    /// Also run the dispatches that are not chosen one at a time, so that no other queue's kernel disturbs a chosen one
    #[arg(long, alias = "serialize")]
    serialise: bool,
    /// The CU of each engine whose instructions are traced; on RDNA, the WGP [default: one that exists]
    #[arg(long, help_heading = "Trace", value_parser = clap::value_parser!(u8).range(0..=MAX_CU.into()))]
    cu: Option<u8>,
    /// The shader engines: such as 0,2-3 or all
    #[arg(long, help_heading = "Trace", value_name = "RANGES", default_value = "0", value_parser = |text: &str| bits(text, MAX_ENGINES))]
    engines: u64,
    /// The SIMDs of that CU; RDNA traces only one [default: 0-3, or 0 on RDNA]
    #[arg(long, help_heading = "Trace", value_name = "RANGES", value_parser = |text: &str| bits(text, 4))]
    simds: Option<u64>,
    /// The buffer that the engines share, in each GPU's memory
    #[arg(long, help_heading = "Trace", value_name = "SIZE", default_value = "128MiB")]
    buffer_size: ByteSize,
}

fn dispatches(text: &str) -> Result<Ranges, String> {
    let ranges: Ranges = text.parse()?;
    let is_from_one = ranges.first() > 0 || ranges.to_string() == "all";
    is_from_one.then_some(ranges).ok_or("dispatches are counted from 1".into())
}

/// A bit for each of the numbers below `count` in the ranges. All bits are set for `all`.
fn bits(text: &str, count: u8) -> Result<u64, String> {
    let ranges: Ranges = text.parse()?;
    let mask = (0..count).filter(|&number| ranges.contains(number.into())).map(|number| 1 << number).sum();
    let fits = mask != 0 && (ranges.last() < count.into() || ranges.to_string() == "all");
    fits.then_some(mask).ok_or(format!("give numbers from 0 to {}, not a mask, or all", count - 1))
}

impl Options {
    pub fn settings(&self) -> Settings {
        let gpus = self.gpus.filter(|&mask| mask != u64::MAX).unwrap_or(0);
        Settings {
            kernel: self.kernel.clone(),
            dispatches: self.dispatches.clone(),
            gpus: (0..u64::BITS).filter(|gpu| gpus >> gpu & 1 != 0).collect(),
            serialise: self.serialise,
            trace: Some(TraceSettings {
                cu: self.cu,
                engines: self.engines as u32,
                simds: self.simds.map(|mask| mask as u8),
                buffer_size: self.buffer_size.as_u64(),
            }),
        }
    }
}
