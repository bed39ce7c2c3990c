//! Sorts the files of a folder into dispatches, and pairs each with its own process's code.

use super::names::{self, has_extension};
use super::recorded::Manifests;
use super::{Capture, Dispatch, TraceFile};
use crate::Error;
use crate::code::{CodeFile, Given, Objects, Program};
use crate::counters::is_counters;
use crate::regions::Marks;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use walkdir::WalkDir;
use wavetap_manifest::MARKS_SUFFIX;

/// How many levels of folders are searched. rocprofv3 writes two.
pub const MAX_DEPTH: usize = 6;

/// The folder of a process's traces, and the prefix of their names.
pub(super) type Process = (PathBuf, String);

struct CodeObject {
    prefix: Option<String>,
    id: u64,
    file: Arc<CodeFile>,
}

pub(super) fn open(path: &Path, given: &[Given]) -> Result<Capture, Error> {
    let is_folder = path.metadata().map_err(Error::reading(path))?.is_dir();
    let root = if is_folder { path } else { folder_of(path) };
    let files = if is_folder { files_within(root)? } else { files_beside(root) };
    let (counters, traces): (Vec<_>, Vec<_>) = match is_folder {
        true => files
            .iter()
            .filter(|it| has_extension(it, "att") || is_counters(it))
            .cloned()
            .partition(|it| is_counters(it)),
        false => [path.to_owned()].into_iter().partition(|it| has_extension(it, "csv")),
    };

    let mut processes = BTreeMap::<Process, BTreeMap<_, Vec<_>>>::new();
    for path in traces {
        let name = names::trace(&path);
        let process = processes.entry((folder_of(&path).to_owned(), name.prefix)).or_default();
        process.entry((name.dispatch, name.agent)).or_default().push(TraceFile::open(path, name.engine)?);
    }
    let mut manifests =
        Manifests::read(files.iter().filter(|it| it.ends_with(wavetap_manifest::FILE)).map(|it| folder_of(it)));
    if is_folder {
        // A dispatch that was chosen is shown even if no trace came of it.
        for (process, dispatch) in manifests.chosen() {
            processes.entry(process).or_default().entry(dispatch).or_default();
        }
    }
    let marks = |path: &PathBuf| {
        let process = (folder_of(path).to_owned(), path.file_name()?.to_str()?.strip_suffix(MARKS_SUFFIX)?.to_owned());
        let dispatches = manifests.moments.remove(&process).unwrap_or_default();
        (is_folder || processes.contains_key(&process)).then(|| Marks {
            path: path.clone(),
            process: name_of(root, &process),
            dispatches,
        })
    };
    let marks: Vec<_> = files.iter().filter_map(marks).collect();
    if processes.is_empty() && counters.is_empty() && marks.is_empty() && !manifests.is_any_read {
        return Err(Error::NoTraces(path.to_owned()));
    }

    let (mut objects, mut listings) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for path in files {
        if let Some((prefix, id)) = names::code_object(&path) {
            objects.push(CodeObject { prefix, id, file: CodeFile::lazy(path) });
        } else if path.ends_with("code.json") {
            listings.entry(names::ui_folder(folder_of(&path))).or_default().push(CodeFile::lazy(path));
        }
    }

    let (given, mut found) = (Arc::<[Given]>::from(given), Vec::new());
    for (process, dispatches) in processes {
        let objects = Arc::new(objects_of(&process, &objects));
        for ((id, agent), mut traces) in dispatches {
            traces.sort_by_key(|trace| trace.engine);
            let named = listings.get(&Some((agent, id))).into_iter().flatten();
            let plain =
                listings.get(&None).into_iter().flatten().filter(|it| process.0.starts_with(folder_of(&it.path)));
            let listing = nearest(named, &process.0).or_else(|| nearest(plain, &process.0));
            let program = Program::new(objects.clone(), listing.cloned(), given.clone());
            let (kernel, mut losses) = manifests.take(&process, (id, agent));
            let streamed = manifests.streamed.get(&process).cloned().unwrap_or_default();
            losses.retain(|loss| is_folder || loss.engine.is_none_or(|engine| u64::from(engine) == traces[0].engine));
            found.push(Dispatch {
                id,
                agent,
                process: name_of(root, &process),
                traces,
                program,
                kernel,
                losses,
                streamed,
            });
        }
    }
    if !is_folder && counters.is_empty() {
        manifests.whole.counter_losses.clear();
    }
    Ok(Capture {
        dispatches: found,
        counters,
        marks,
        is_simulated: manifests.is_simulated,
        recorded: manifests.whole,
        root: root.to_owned(),
        others: Vec::new(),
    })
}

pub(super) fn name_of(root: &Path, (folder, prefix): &Process) -> String {
    folder.strip_prefix(root).unwrap_or(folder).join(prefix).to_string_lossy().trim_end_matches('/').to_owned()
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref())
}

/// Every file under `root` but hidden ones, such as the `._` twins that macOS adds to archives.
fn files_within(root: &Path) -> Result<Vec<PathBuf>, Error> {
    let walk = WalkDir::new(root).max_depth(MAX_DEPTH).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|it| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".")) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path()),
            Ok(_) => {}
            // A link that leads nowhere or in a circle hides no trace, unless it is named like one.
            Err(error) if error.path().is_some_and(|it| it.is_symlink() && !has_extension(it, "att")) => {}
            Err(error) => {
                return Err(Error::Read { path: error.path().unwrap_or(root).to_owned(), source: error.into() });
            }
        }
    }
    Ok(files)
}

/// The files that may be a lone trace's code: those in its folder, and the listings there or one level up.
fn files_beside(folder: &Path) -> Vec<PathBuf> {
    let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let ui_folders = entries(folder).chain(entries(&folder.join(".."))).filter(|it| names::ui_folder(it).is_some());
    let mut files: Vec<_> =
        entries(folder).chain(ui_folders.map(|it| it.join("code.json"))).filter(|it| it.is_file()).collect();
    files.sort();
    files
}

/// The file with the most folders in common with `folder`.
fn nearest<'a>(files: impl Iterator<Item = &'a Arc<CodeFile>>, folder: &Path) -> Option<&'a Arc<CodeFile>> {
    files.max_by_key(|file| shared_depth(&file.path, folder))
}

fn shared_depth(file: &Path, folder: &Path) -> usize {
    file.components().zip(folder.components()).take_while(|(a, b)| a == b).count()
}

/// Each process numbers its code objects from 1, so one with another prefix is never used.
fn objects_of((folder, prefix): &Process, objects: &[CodeObject]) -> Objects {
    let belongs = |object: &&CodeObject| match &object.prefix {
        Some(theirs) if !prefix.is_empty() => theirs == prefix,
        _ => folder_of(&object.file.path) == folder,
    };
    let mut ours: Vec<_> = objects.iter().filter(belongs).collect();
    // Where two have one id, the later stays.
    ours.sort_by_key(|it| {
        (it.prefix.is_some(), folder_of(&it.file.path) == folder, shared_depth(&it.file.path, folder))
    });
    ours.into_iter().map(|object| (object.id, object.file.clone())).collect()
}
