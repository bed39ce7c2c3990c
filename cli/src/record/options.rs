//! The options of `wavetap record` and `attach`.

use bytesize::ByteSize;
use clap::Args;
use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;
use wavetap_core::pm4::MAX_ENGINES;
use wavetap_core::pm4::trace::MAX_CU;
use wavetap_hsa::Error;
use wavetap_hsa::record::Plan;
use wavetap_manifest::{CounterSettings, Definition, Ranges, Settings, TraceSettings};

const EXAMPLES: &str = "\
Examples:
  wavetap record -o out --kernel gemm -- ./app
  wavetap record -o out --kernel '^attention' --dispatches 10-12 --engines 0-3 -- python3 model.py
  wavetap record -o out --counters SQ_WAVES,TCC_HIT -- ./app
  mpirun -n 8 wavetap record -o out --kernel gemm -- ./app";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Record {
    #[command(flatten)]
    pub options: Options,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    pub command: Vec<OsString>,
}

#[derive(Args)]
pub struct Attach {
    /// The id of the process. Its descendants are recorded too
    #[arg(value_name = "PID")]
    pub process: u32,
    /// End after this long [default: on Ctrl-C, or when the program ends]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub duration: Option<Duration>,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Args)]
pub struct Options {
    /// The folder to write into
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// Replace a capture that is already there
    #[arg(long)]
    pub force: bool,
    /// Check the settings and say what would be recorded, without running anything
    #[arg(long)]
    pub dry_run: bool,
    /// Choose the kernels whose symbol or demangled name has a match for this [default: all]
    #[arg(long, value_name = "REGEX")]
    kernel: Option<String>,
    /// Choose only dispatches that are submitted while a region or ROCTx range of this name is open on their thread
    #[arg(long, value_name = "NAME")]
    region: Option<String>,
    /// Which dispatches of each such kernel, counted from 1: such as 1,3-5,10- or all [default: trace the first, count all]
    #[arg(long, value_name = "RANGES", value_parser = dispatches)]
    dispatches: Option<Ranges>,
    /// The GPUs, numbered as `wavetap doctor` lists them [default: all]
    #[arg(long = "gpu", value_name = "RANGES", value_parser = |text: &str| bits(text, 64))]
    gpus: Option<u64>,
    /// Also run the dispatches that are not chosen one at a time, so that no other queue's kernel disturbs a chosen one
    #[arg(long, alias = "serialize")]
    serialise: bool,
    /// The CU of each engine whose instructions are traced; on RDNA, the WGP [default: one that exists]
    #[arg(long, help_heading = "Trace", value_parser = clap::value_parser!(u8).range(0..=MAX_CU.into()))]
    cu: Option<u8>,
    /// The shader engines: such as 0,2-3 or all [default: 0]
    #[arg(long, help_heading = "Trace", value_name = "RANGES", value_parser = |text: &str| bits(text, MAX_ENGINES))]
    engines: Option<u64>,
    /// The SIMDs of that CU; RDNA traces only one [default: 0-3, or 0 on RDNA]
    #[arg(long, help_heading = "Trace", value_name = "RANGES", value_parser = |text: &str| bits(text, 4))]
    simds: Option<u64>,
    /// The buffer that the engines share, in each GPU's memory [default: 128MiB]
    #[arg(long, help_heading = "Trace", value_name = "SIZE")]
    buffer_size: Option<ByteSize>,
    /// Put the readings of up to eight SQ counters into the trace (gfx9 only)
    #[arg(long, help_heading = "Trace", value_name = "NAMES", value_delimiter = ',', value_parser = name, conflicts_with = "counters")]
    stream_counters: Vec<String>,
    /// How seldom those are read, from 1 to 32
    #[arg(long, help_heading = "Trace", value_name = "PERIOD", default_value_t = 3, requires = "stream_counters")]
    stream_period: u8,
    /// Read these counters for each dispatch, and take no trace. `wavetap counters` lists them
    #[arg(long, help_heading = "Counters", value_name = "NAMES", value_delimiter = ',', value_parser = name)]
    counters: Vec<String>,
    /// If the counters do not fit the hardware at once, run the program several times and join the results
    #[arg(long, help_heading = "Counters", requires = "counters")]
    pub multi_pass: bool,
    /// Take a trace as well
    #[arg(long, help_heading = "Counters")]
    trace: bool,
    /// A counter_defs.yaml [default: ROCm's, or else a built-in table]
    #[arg(long, help_heading = "Counters", value_name = "FILE")]
    definitions: Option<PathBuf>,
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.trim().trim_end_matches('s').parse().ok().and_then(|it| Duration::try_from_secs_f64(it).ok());
    seconds.ok_or("give a number of seconds, such as 5 or 0.5".into())
}

fn name(text: &str) -> Result<String, String> {
    Some(text.trim())
        .filter(|name| !name.is_empty())
        .map(String::from)
        .ok_or("a name is missing between the commas".into())
}

fn dispatches(text: &str) -> Result<Ranges, String> {
    let ranges: Ranges = text.parse()?;
    let is_from_one = ranges.first() > 0 || ranges == Ranges::all();
    is_from_one.then_some(ranges).ok_or("dispatches are counted from 1".into())
}

/// A bit for each of the numbers below `count` in the ranges. All bits are set for `all`.
fn bits(text: &str, count: u8) -> Result<u64, String> {
    let ranges: Ranges = text.parse()?;
    let mask = (0..count).filter(|&number| ranges.contains(number.into())).map(|number| 1 << number).sum();
    let fits = mask != 0 && (ranges.last() < count.into() || ranges == Ranges::all());
    fits.then_some(mask).ok_or(format!("give numbers from 0 to {}, not a mask, or all", count - 1))
}

impl Options {
    /// The settings, with the definitions of their counters.
    pub fn settings(&self) -> Result<Settings, Error> {
        let mask = self.gpus.filter(|&mask| mask != u64::MAX).unwrap_or(0);
        let gpus: Vec<_> = (0..u64::BITS).filter(|gpu| mask >> gpu & 1 != 0).collect();
        let dispatches = |usual| self.dispatches.clone().unwrap_or(usual);
        let counters = (!self.counters.is_empty())
            .then(|| CounterSettings { dispatches: dispatches(Ranges::all()), names: unique(&self.counters) });
        let trace = (self.trace || counters.is_none()).then(|| TraceSettings {
            dispatches: dispatches(Ranges::one(1)),
            cu: self.cu,
            engines: self.engines.unwrap_or(1) as u32,
            simds: self.simds.map(|mask| mask as u8),
            buffer_size: self.buffer_size.unwrap_or(ByteSize::mib(128)).as_u64(),
            streamed: unique(&self.stream_counters),
            period: self.stream_period,
        });
        // Counters see all that runs on the GPU, so nothing else may.
        let (serialise, definitions) = (self.serialise || counters.is_some(), self.definitions(&gpus)?);
        Ok(Settings {
            kernel: self.kernel.clone(),
            region: self.region.clone(),
            gpus,
            serialise,
            trace,
            counters,
            definitions,
        })
    }

    /// Whether it has options for a trace that is not taken.
    pub fn forgets_trace(&self) -> bool {
        let shapes_trace = self.cu.is_some() || self.engines.or(self.simds).is_some() || self.buffer_size.is_some();
        shapes_trace && !self.counters.is_empty() && !self.trace
    }

    fn definitions(&self, gpus: &[u32]) -> Result<Vec<Definition>, Error> {
        let names = [&self.counters[..], &self.stream_counters].concat();
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let definitions = crate::counters::definitions(self.definitions.as_deref())?;
        let kinds = BTreeMap::from_iter(Plan::agents(gpus)?.into_iter().map(|agent| (&agent.name, agent)));
        let needed = kinds.into_values().map(|agent| definitions.of(agent)?.needed(&names));
        Ok(needed.collect::<Result<Vec<_>, _>>()?.concat())
    }
}

fn unique(names: &[String]) -> Vec<String> {
    let mut seen = HashSet::new();
    names.iter().filter(|&name| seen.insert(name)).cloned().collect()
}
