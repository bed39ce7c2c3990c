//! What stops a command. Whatever only spoils part of a result is a [`Problem`](crate::verdict::Problem) instead.

use std::io;
use std::path::{Path, PathBuf};
use wavetap_core::sqtt;

/// A failure. Its message names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("cannot read {}: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error(
        "{} has no .att file and no counters within {} levels; give the folder that `wavetap record` or `rocprofv3 --att` wrote, or one trace",
        .0.display(),
        crate::capture::MAX_DEPTH
    )]
    NoTraces(PathBuf),
    #[error("cannot decode {}: {source}", path.display())]
    Trace { path: PathBuf, source: sqtt::Error },
    #[error("cannot use {} as code: {reason}", path.display())]
    Code { path: PathBuf, reason: String },
    #[error("cannot read the counters in {}: {reason}", path.display())]
    Counters { path: PathBuf, reason: String },
    #[error("regions may be missing, because line {line} of {} is no mark; mend or remove that line", path.display())]
    Marks { path: PathBuf, line: u64 },
    #[error(
        "the passes cannot be joined, because in pass {pass} {how}; each pass's values are kept apart, so make the program repeat itself, or count in one pass"
    )]
    PassesDiffer { pass: usize, how: String },
    #[error("the captures cannot be compared: {0}")]
    Incomparable(String),
    #[error("there is not enough memory for a decoder")]
    Memory,
}

impl Error {
    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::Write { path: path.to_owned(), source }
    }

    pub(crate) fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::Read { path: path.to_owned(), source }
    }
}
