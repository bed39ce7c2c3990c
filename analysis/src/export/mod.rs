//! Writes a profile in formats that people and other tools read. `docs/exports.md` describes them.
//!
//! All but the CSV decode each trace again, straight into their files.

mod code;
pub mod csv;
mod files;
pub mod html;
#[cfg(feature = "parquet")]
pub mod parquet;
pub mod perfetto;
mod replay;
mod sources;
pub mod ui;

pub use sources::Sources;

use crate::Profile;
use crate::verdict::Verdict;
use std::path::{Path, PathBuf};

/// What an export wrote.
pub struct Written {
    /// For each dispatch, the file or folder that has it, and its verdict.
    pub files: Vec<(PathBuf, Verdict)>,
    /// Whether some instructions show only their mnemonics, because no disassembler for them was found.
    pub lacks_operands: bool,
    /// What else its reader should know.
    pub notes: Vec<String>,
}

impl Written {
    /// Every dispatch is in one place.
    fn together(profile: &Profile, path: &Path, lacks_operands: bool, notes: Vec<String>) -> Self {
        let verdicts =
            profile.dispatches.iter().map(Verdict::new).chain(profile.counters.iter().map(|it| it.verdict.clone()));
        Self { files: verdicts.map(|verdict| (path.to_owned(), verdict)).collect(), lacks_operands, notes }
    }
}
