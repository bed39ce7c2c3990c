//! The manifest's files.
//!
//! Each process appends to a journal of its own, so nothing is lost when it is killed and no process waits for
//! another. Journals count as part of the manifest until they are folded into it.

use crate::{Entry, Manifest, Process, VERSION};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// The manifest's name in a capture folder.
pub const FILE: &str = "wavetap.json";

/// What follows a process's prefix in the name of its journal. The process holds a lock on it.
pub const JOURNAL_SUFFIX: &str = "_wavetap.jsonl";

fn prefix_of(journal: &Path) -> Option<&str> {
    journal.file_name()?.to_str()?.strip_suffix(JOURNAL_SUFFIX).filter(|prefix| !prefix.starts_with('.'))
}

/// Whether the file is named as a journal is.
pub fn is_journal(path: &Path) -> bool {
    prefix_of(path).is_some()
}

fn journals(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    Ok(paths.into_iter().filter(|path| is_journal(path)).collect())
}

fn read_text(path: &Path) -> io::Result<String> {
    Ok(encoding_rs::UTF_8.decode(&fs::read(path)?).0.into_owned())
}

/// Writes a file under another name and then renames it, so that no failure leaves half of it or harms an older one.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(".".as_ref());
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    let mut buffered = BufWriter::new(file.as_file_mut());
    write(&mut buffered).and_then(|()| buffered.flush())?;
    drop(buffered);
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

impl Manifest {
    /// Reads a folder's manifest, without the journals beside it.
    pub fn read_alone(folder: &Path) -> io::Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let text = read_text(&folder.join(FILE))?;
        match serde_json::from_str::<Versioned>(&text)?.version {
            VERSION => Ok(serde_json::from_str(&text)?),
            other => Err(io::Error::other(format!("it has version {other}, and this wavetap reads version {VERSION}"))),
        }
    }

    /// Reads a folder's manifest, with the journals beside it.
    pub fn read(folder: &Path) -> io::Result<Self> {
        let mut manifest = Self::read_alone(folder)?;
        let mut processes: BTreeMap<_, _> = manifest.processes.drain(..).map(|it| (it.prefix.clone(), it)).collect();
        for path in journals(folder)? {
            let (prefix, text) = (prefix_of(&path).unwrap_or_default().to_owned(), read_text(&path)?);
            // A process that is killed, or a disk that fills, can cut the last line.
            let entries = serde_json::Deserializer::from_str(&text).into_iter::<Entry>();
            let entries = entries.take_while(|entry| !entry.as_ref().is_err_and(serde_json::Error::is_eof));
            processes.insert(prefix.clone(), Process::new(prefix, entries.collect::<Result<Vec<_>, _>>()?));
        }
        Ok(Self { processes: processes.into_values().collect(), ..manifest })
    }

    /// Writes it into a folder.
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        write_whole(&folder.join(FILE), |out| serde_json::to_writer_pretty(&mut *out, self).map(|()| writeln!(out))?)
    }

    /// Folds the journals into the manifest, and removes those whose processes have ended.
    pub fn fold(folder: &Path) -> io::Result<Self> {
        let has_ended = |journal: &PathBuf| File::open(journal).is_ok_and(|file| file.try_lock_shared().is_ok());
        let ended: Vec<_> = journals(folder)?.into_iter().filter(has_ended).collect();
        let manifest = Self::read(folder)?;
        manifest.write(folder)?;
        ended.iter().try_for_each(fs::remove_file).map(|()| manifest)
    }
}
