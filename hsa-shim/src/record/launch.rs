//! Starts a program with the recorder in it.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const LIBRARY: &str = "libwavetap_record.so";

/// The recorder's library: in this command's installed tree, or beside it where Cargo built both.
pub fn library() -> Result<PathBuf, String> {
    let command = std::env::current_exe().map_err(|error| format!("cannot find this command's own file: {error}"))?;
    let places = [command.with_file_name("../lib/wavetap").join(LIBRARY), command.with_file_name(LIBRARY)];
    places.iter().find_map(|place| place.canonicalize().ok()).ok_or_else(|| {
        format!("{LIBRARY} is not installed with {}; run `make install` in wavetap's source", command.display())
    })
}

/// Makes the command, and its children, record into a folder that has a manifest. Other tools stay loaded.
pub fn prepare(command: &mut Command, library: &Path, folder: &Path) {
    let escape = |&byte: &u8| [b" \"\\".contains(&byte).then_some(b'\\'), Some(byte)];
    let mut tools =
        OsString::from_vec(library.as_os_str().as_encoded_bytes().iter().flat_map(escape).flatten().collect());
    if let Some(others) = std::env::var_os("HSA_TOOLS_LIB").filter(|others| !others.is_empty()) {
        tools.extend([" ".into(), others]);
    }
    // Without the last, a program that brings a profiler, as PyTorch does, makes the runtime ignore the list.
    command.env(super::FOLDER, folder).env("HSA_TOOLS_LIB", tools).env("HSA_TOOLS_ROCPROFILER_V1_TOOLS", "1");
}
