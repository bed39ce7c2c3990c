//! The source files that a dispatch's code names.

use super::code::Row;
use crate::code::{FRAME_SEPARATOR, Program, split_frame};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Whether an export may hold the text of source files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Sources {
    Included,
    LeftOut,
}

const MAX_SIZE: u64 = 16 << 20;

/// A capture from elsewhere can name any file, and exports are passed on. So only what looks like source is read.
const EXTENSIONS: &str = "c cc cpp cxx c++ h hh hpp hxx inc inl ipp tcc tpp cu cuh hip cl s asm ll mlir ttir ttgir py rs f f90 f95 \
                          jl mojo zig swift hlsl glsl comp wgsl slang";

/// The lines of each file that any frame of these rows is on.
pub fn named<'a>(rows: &'a [Row]) -> BTreeMap<&'a str, BTreeSet<u32>> {
    let (mut files, mut last) = (BTreeMap::<_, BTreeSet<_>>::new(), "");
    for row in rows.iter().filter(|it| !it.is_label && std::mem::replace(&mut last, &it.line.source) != it.line.source)
    {
        row.line
            .source
            .split(FRAME_SEPARATOR)
            .filter_map(split_frame)
            .for_each(|(path, line)| _ = files.entry(path).or_default().insert(line));
    }
    files
}

/// The steps of a path as `snapshots.json` nests them.
pub fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.starts_with('/').then_some("/").into_iter().chain(path.split('/').filter(|it| !it.is_empty()))
}

impl Sources {
    /// A file's bytes: the copy that rocprofv3 took, or else the file as it is now.
    pub(super) fn read(self, program: &Program, path: &str) -> Option<Vec<u8>> {
        if let Some((_, text)) = program.sources.iter().find(|it| it.0 == path && self == Self::Included) {
            return Some(text.as_bytes().into());
        }
        let paths = snapshot(program, path).into_iter().chain([path.into()]).filter(|_| self == Self::Included);
        paths.filter_map(|it| it.canonicalize().ok()).filter(|it| is_source(it)).find_map(|it| std::fs::read(it).ok())
    }
}

fn is_source(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS.split_whitespace().any(|it| extension.eq_ignore_ascii_case(it))
        && path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_SIZE)
}

fn snapshot(program: &Program, path: &str) -> Option<PathBuf> {
    let folder = program.listing()?.path.parent()?;
    let tree: Value = serde_json::from_slice(&std::fs::read(folder.join("snapshots.json")).ok()?).ok()?;
    Some(folder.join(Path::new(steps(path).try_fold(&tree, |tree, step| tree.get(step))?.as_str()?).file_name()?))
}
