//! Claims the folder that a capture goes into.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use wavetap_analysis::counters::is_counters;
use wavetap_manifest::{FILE, MARKS_SUFFIX, Manifest, Settings, is_journal};

/// What launchers call a process's rank. Each rank's command gets a folder of its own.
const RANKS: [&str; 6] =
    ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "RANK", "SLURM_PROCID"];

/// A folder that no other `record` writes into.
pub struct Folder {
    pub path: PathBuf,
    _lock: File,
}

/// The folder for this command, within the one that was asked for.
pub fn place(output: &Path) -> PathBuf {
    let rank = RANKS.iter().find_map(|name| std::env::var(name).ok()?.parse::<u32>().ok());
    rank.map_or(output.to_owned(), |rank| output.join(format!("rank_{rank}")))
}

/// The folder of a pass after the first.
pub fn of_pass(folder: &Path, pass: usize) -> PathBuf {
    folder.join(format!("pass_{pass}"))
}

fn is_data(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("att"))
        || is_counters(path)
        || path.to_string_lossy().ends_with(MARKS_SUFFIX)
}

/// The folder, and those of its passes that were not joined.
fn with_passes(folder: &Path) -> Vec<PathBuf> {
    let passes = (2..).map(|pass| of_pass(folder, pass)).take_while(|it| it.join(FILE).exists());
    [folder.to_owned()].into_iter().chain(passes).collect()
}

/// The files of a capture that lie directly in the folder.
fn captured_files(folder: &Path) -> Vec<PathBuf> {
    let is_code = |path: &Path| path.file_name().is_some_and(|it| it.to_string_lossy().contains("_code_object_id_"));
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|it| is_data(it) || is_code(it) || is_journal(it) || it.ends_with(FILE)).collect()
}

/// Refuses a folder that holds a capture. What a run that chose nothing left behind is none.
pub fn check(folder: &Path, force: bool) -> Result<(), String> {
    let is_free = |folder: &PathBuf| {
        let files = captured_files(folder);
        let chose_nothing =
            || Manifest::read(folder).is_ok_and(|it| it.processes.iter().all(|it| it.dispatches.is_empty()));
        files.is_empty() || (!files.iter().any(|it| is_data(it)) && chose_nothing())
    };
    match force || with_passes(folder).iter().all(is_free) {
        true => Ok(()),
        false => Err(format!(
            "{} already holds a capture; choose another folder, or replace it with --force",
            folder.display()
        )),
    }
}

/// Removes a capture's files, and then the folder if nothing else is in it.
pub fn remove(folder: &Path) -> io::Result<()> {
    captured_files(folder).iter().try_for_each(fs::remove_file).map(|()| _ = fs::remove_dir(folder))
}

impl Folder {
    pub fn claim(folder: &Path, force: bool, settings: Settings) -> Result<Self, String> {
        let failed =
            |error: io::Error| format!("cannot write into {}: {error}; choose another folder", folder.display());
        let lock = fs::create_dir_all(folder).and_then(|()| File::open(folder)).map_err(failed)?;
        // Some network file systems have no locks.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(format!(
                "another `wavetap record` is writing into {}; choose another folder",
                folder.display()
            ));
        }
        check(folder, force)?;
        with_passes(folder).iter().skip(1).try_for_each(|pass| remove(pass)).map_err(failed)?;
        captured_files(folder).iter().try_for_each(fs::remove_file).map_err(failed)?;
        Manifest::new(settings).write(folder).map_err(failed)?;
        Ok(Self { path: folder.canonicalize().map_err(failed)?, _lock: lock })
    }

    /// Folds the processes' journals into the manifest.
    pub fn finish(&self) -> Result<Manifest, String> {
        let unfinished =
            |error| format!("cannot finish {}: {error}; what was recorded still opens", self.path.display());
        Manifest::fold(&self.path).map_err(unfinished)
    }
}
