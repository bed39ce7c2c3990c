//! The profiler behind `wavetap record`, `run` and `attach`.
//!
//! The command checks a [`Plan`], writes the settings into the capture folder, and starts the program with the
//! recorder's library as a tool of the HSA runtime. In each process, [`start`] then writes into that folder. If there
//! is no folder, it listens for an [`Attachment`] to bring one.

mod attachment;
mod deck;
mod files;
mod launch;
mod listener;
mod plan;
mod recorder;
mod rows;

pub use attachment::{Attachment, Family};
pub(crate) use files::Files;
pub use launch::{library, prepare};
pub use plan::{Plan, Watched};

use crate::regions::{self, Log};
use crate::threads::PerProcess;
use crate::{Table, contain, tell};
use deck::Deck;
use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, Once, OnceLock};
use wavetap_manifest::{Manifest, Settings};
use wavetap_regions::backend::{REFUSED, Request};

/// The variable that names the capture folder.
const FOLDER: &str = "WAVETAP_RECORD";

type Recording = (Arc<Files>, Settings);

/// This process's files and settings, if it was started to be recorded. Regions can come before the runtime starts.
fn recording() -> Option<&'static Recording> {
    static RECORDING: PerProcess<OnceLock<Option<Recording>>> = PerProcess::new();
    let begin = || {
        let folder = PathBuf::from(std::env::var_os(FOLDER)?);
        let open = || Ok((Manifest::read_alone(&folder)?.settings, Files::create(File::open(&folder)?.into())?));
        let failed = |error: std::io::Error| tell(format_args!("cannot record into {}: {error}", folder.display()));
        let (settings, files) = open().map(|(settings, files)| (settings, Arc::new(files))).map_err(failed).ok()?;
        regions::replace_log(Some(Log::new(files.clone(), settings.region.clone())));
        Some((files, settings))
    };
    RECORDING.get().get_or_init(begin).as_ref()
}

/// Records this process, or makes it ready to. On any failure the program runs as it would have.
pub fn start(table: Table) {
    static BEGUN: PerProcess<OnceLock<bool>> = PerProcess::new();
    static LISTENING: Once = Once::new();
    if let Some((files, settings)) = recording() {
        let failed = |error: crate::Error| files.error(error.to_string());
        let begin =
            || Plan::new(settings.clone()).and_then(|plan| Deck::get()?.begin(plan, files.clone())).map_err(failed);
        if *BEGUN.get().get_or_init(|| begin().is_ok()) {
            table.install().unwrap_or_else(failed);
        }
    } else if std::env::var_os(FOLDER).is_none() {
        let failed = |error: &dyn std::fmt::Display| tell(format_args!("this process cannot be attached to: {error}"));
        match table.install() {
            Ok(()) => LISTENING.call_once(|| listener::listen().unwrap_or_else(|error| failed(&error))),
            Err(error) => failed(&error),
        }
    }
}

/// Does what a marking library asks.
#[inline]
pub fn mark(request: &Request) -> u64 {
    let prepare = || {
        recording();
        Deck::follow_if_needed();
    };
    contain(|| regions::call(request, prepare)).flatten().unwrap_or(REFUSED)
}
