//! The profiler behind `wavetap record`.
//!
//! The command checks a [`Plan`], writes the settings into the capture folder, and starts the program with the
//! recorder's library as a tool of the HSA runtime. In each process, [`start`] then writes into that folder.

mod files;
mod launch;
mod plan;
mod recorder;
mod rows;
mod selection;

pub use launch::{library, prepare};
pub use plan::{Plan, Watched};
pub(crate) use selection::Selection;

use crate::{Context, Table, tell};
use files::Files;
use recorder::Recorder;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use wavetap_manifest::Manifest;

/// The variable that names the capture folder.
const FOLDER: &str = "WAVETAP_RECORD";

/// Records this process, if it was started for that. On any failure the program runs as it would have.
pub fn start(table: Table) {
    static FILES: OnceLock<Option<Arc<Files>>> = OnceLock::new();
    let Some(folder) = std::env::var_os(FOLDER).map(PathBuf::from) else { return };
    let begin = || -> Result<_, Box<dyn std::error::Error>> {
        let settings = Manifest::read_alone(&folder)?.settings;
        let (files, is_counting) = (Arc::new(Files::create(&folder)?), settings.counters.is_some());
        let context = Plan::new(settings).and_then(|plan| Context::new(Recorder::new(plan, files.clone())));
        let context = context.inspect_err(|error| files.error(error.to_string()))?;
        if is_counting {
            context.follow_submitters();
        }
        context.start();
        Ok(files)
    };
    let failed = |error| tell(format_args!("cannot record into {}: {error}", folder.display()));
    if let Some(files) = FILES.get_or_init(|| begin().map_err(failed).ok()) {
        table.install().unwrap_or_else(|error| files.error(error.to_string()));
    }
}
