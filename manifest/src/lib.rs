//! `wavetap.json`: what a capture was asked for, and what it got. `docs/capture-folder.md` describes the format.
//!
//! The recorder writes it and the analyses read it, and neither knows the other.

mod counters;
mod folder;
mod loss;
mod marks;
mod process;
mod ranges;

pub use counters::{COLUMNS, COUNTERS_SUFFIX, Definition, Source, inert};
pub use folder::{FILE, JOURNAL_SUFFIX, is_journal, write_whole};
pub use loss::{Cause, Loss};
pub use marks::{MARKS_SUFFIX, Mark, MarkKind, Moment};
pub use process::{CodeObject, Dispatch, Entry, Gpu, Kernel, Process};
pub use ranges::Ranges;

use serde::{Deserialize, Serialize};

/// The version of the format. Keys may be added without changing it.
pub const VERSION: u32 = 1;

/// One run of `wavetap record` or `wavetap attach`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// [`VERSION`].
    pub version: u32,
    /// The release of wavetap that wrote it.
    pub wavetap: String,
    /// What was asked for.
    pub settings: Settings,
    /// Each process that started the HSA runtime, or marked a region.
    pub processes: Vec<Process>,
}

/// What was asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// A regular expression that a kernel's symbol or demangled name must contain. Without it, all kernels match.
    pub kernel: Option<String>,
    /// The name of a region that must be open on the thread which submits a dispatch.
    pub region: Option<String>,
    /// The numbers of the GPUs. If it is empty, all that can be used.
    pub gpus: Vec<u32>,
    /// Whether dispatches that are not chosen also run one at a time.
    pub serialise: bool,
    /// The thread trace, if one is taken.
    pub trace: Option<TraceSettings>,
    /// The counters, if any are read.
    pub counters: Option<CounterSettings>,
    /// The definitions of those counters and the streamed ones, and of all that they are derived from.
    pub definitions: Vec<Definition>,
}

/// The counters that were asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CounterSettings {
    /// Which of each matching kernel's dispatches are counted, from 1.
    pub dispatches: Ranges,
    /// The names of the counters.
    pub names: Vec<String>,
}

/// The thread trace that was asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TraceSettings {
    /// Which of each matching kernel's dispatches are traced, from 1.
    pub dispatches: Ranges,
    /// The traced CU. Without it, one that exists is picked.
    pub cu: Option<u8>,
    /// A bit for each traced shader engine.
    pub engines: u32,
    /// A bit for each traced SIMD. Without it, all four on gfx9 and the first on RDNA.
    pub simds: Option<u8>,
    /// The bytes of each GPU's buffer.
    pub buffer_size: u64,
    /// The names of the counters that are streamed into the trace.
    pub streamed: Vec<String>,
    /// How seldom those are read, from 1 to 32.
    pub period: u8,
}

impl Manifest {
    /// A capture that has not begun.
    pub fn new(settings: Settings) -> Self {
        Self { version: VERSION, wavetap: env!("CARGO_PKG_VERSION").into(), settings, processes: Vec::new() }
    }

    /// Whether any of its GPUs was simulated.
    pub fn is_simulated(&self) -> bool {
        self.processes.iter().flat_map(|process| &process.gpus).any(|gpu| gpu.simulated)
    }
}
