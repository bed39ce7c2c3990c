//! A capture: its traces, grouped by dispatch, and the code that belongs to each.

mod folder;
mod names;
mod recorded;
mod trace;

pub use folder::MAX_DEPTH;
pub use recorded::Recorded;
pub use trace::{Reader, TraceFile};

use crate::Error;
use crate::code::{Given, Program};
use crate::regions::Marks;
use std::path::{Path, PathBuf};
use wavetap_manifest::{COUNTERS_SUFFIX, Loss};

/// The traces under one path.
pub struct Capture {
    /// The traced dispatches, ordered by process and then by id.
    pub dispatches: Vec<Dispatch>,
    /// Its files of counter values.
    pub counters: Vec<PathBuf>,
    /// Its files of regions and progress.
    pub marks: Vec<Marks>,
    /// Whether a simulation made it, and no GPU.
    pub is_simulated: bool,
    /// What its `wavetap.json` files say of it as a whole.
    pub recorded: Recorded,
    /// The folder that it was opened from.
    pub(crate) root: PathBuf,
    /// The dispatches that were not chosen.
    pub(crate) others: Vec<Dispatch>,
}

/// One traced dispatch.
pub struct Dispatch {
    /// Its number in its process, or 0 if its traces' names do not say.
    pub id: u64,
    /// The handle of its GPU, or 0 if the names do not say.
    pub agent: u64,
    /// The start of its traces' paths, which tells processes apart. It is empty if the names have no such part.
    pub process: String,
    /// A trace for each shader engine.
    pub traces: Vec<TraceFile>,
    /// The code that it may have run.
    pub program: Program,
    /// Its kernel, if a `wavetap.json` names it.
    pub kernel: Option<String>,
    /// What that file says is missing of it.
    pub losses: Vec<Loss>,
    /// The names that it gives to the streamed counters.
    pub streamed: Vec<String>,
}

impl Capture {
    /// Opens a folder with rocprofv3's file names, or one trace together with the code that lies beside it.
    /// `given` is more code, for addresses that the capture's own files do not cover.
    pub fn open(path: &Path, given: &[Given]) -> Result<Self, Error> {
        folder::open(path, given)
    }

    /// Leaves out the dispatches that are not chosen.
    pub fn choose(&mut self, is_chosen: impl Fn(&Dispatch) -> bool) {
        self.others.extend(self.dispatches.extract_if(.., |it| !is_chosen(it)));
    }

    /// The process that wrote one of its files of counters, as [`Dispatch::process`] has it.
    pub fn process_of_counters(&self, path: &Path) -> String {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        folder::name_of(
            &self.root,
            &(path.parent().unwrap_or(path).to_owned(), name.trim_end_matches(COUNTERS_SUFFIX).into()),
        )
    }

    /// The size of all its traces, in bytes.
    pub fn size(&self) -> u64 {
        self.dispatches.iter().flat_map(|dispatch| &dispatch.traces).map(|trace| trace.size).sum()
    }
}
