//! Output that appears whole or not at all, and rocprofv3's names for it.

use crate::capture::Dispatch;
use crate::verdict::Verdict;
use crate::{Error, Profile, report};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    wavetap_manifest::write_whole(path, write).map_err(Error::writing(path))
}

/// A hidden folder in `parent`, for what is not whole yet. It goes when it is dropped.
pub fn staging(parent: &Path) -> io::Result<TempDir> {
    let parent = if parent.as_os_str().is_empty() { Path::new(".") } else { parent };
    fs::create_dir_all(parent)?;
    tempfile::Builder::new().prefix(".wavetap-unfinished-").tempdir_in(parent)
}

/// Each dispatch's `ui_output` name, with a subfolder for each process if two names would clash.
pub fn names(profile: &Profile) -> impl Fn(&Dispatch) -> (PathBuf, String) + Sync {
    let names = BTreeSet::from_iter(profile.dispatches.iter().map(|it| (it.dispatch.agent, it.dispatch.id)));
    let processes = BTreeSet::from_iter(profile.dispatches.iter().map(|it| it.dispatch.process.clone()));
    let numbers =
        BTreeMap::from_iter(processes.into_iter().zip(1..).filter(|_| names.len() < profile.dispatches.len()));
    move |it| {
        let subfolder = numbers.get(&it.process).map(|number| format!("{number}_{}", it.process.replace('/', "_")));
        (subfolder.unwrap_or_default().into(), format!("ui_output_agent_{}_dispatch_{}", it.agent, it.id))
    }
}

/// The file that goes with those formats, which have no place for a verdict.
pub fn verdict_json(profile: &Profile, verdict: &Verdict) -> String {
    let simulated = profile.capture.is_simulated;
    format!("{:#}\n", serde_json::json!({ "version": report::VERSION, "simulated": simulated, "verdict": verdict }))
}

/// Bytes on their way into a file. It keeps no file open, so there can be thousands.
#[derive(Default)]
pub struct Spool {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    has_file: bool,
}

impl Spool {
    const HELD: usize = 128 << 10;

    pub fn new(path: PathBuf) -> Self {
        Self { path, ..Self::default() }
    }

    /// Begins another file with the same memory.
    pub fn restart(&mut self, path: PathBuf) {
        (self.path, self.has_file) = (path, false);
        self.bytes.clear();
    }

    /// Writes what it holds, if that is much.
    #[inline]
    pub fn ease(&mut self) -> io::Result<()> {
        if self.bytes.len() >= Self::HELD { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        File::options().append(true).create(true).open(&self.path)?.write_all(&self.bytes)?;
        self.bytes.clear();
        self.has_file = true;
        Ok(())
    }

    /// Moves all of it to `out`, and removes its file.
    pub fn pour(&mut self, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        if std::mem::take(&mut self.has_file) {
            io::copy(&mut BufReader::with_capacity(Self::HELD, File::open(&self.path)?), out)?;
            fs::remove_file(&self.path)?;
        }
        out.write_all(&self.bytes).map(|()| self.bytes.clear())
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.extend_from_slice(bytes);
        self.ease().map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Self::flush(self)
    }
}
