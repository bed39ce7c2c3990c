//! Starts a program with the recorder in it.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::Command;

const LIBRARY: &str = "libwavetap_record.so";
/// As seen from that one, in an installed tree and where Cargo builds them.
const MARKING_LIBRARIES: [&str; 3] = ["libwavetap_roctx.so", "../librocprof-sys-user.so.1", "librocprof_sys_user.so"];

/// The recorder's library: in this command's installed tree, or beside it where Cargo built both.
pub fn library() -> Result<PathBuf, String> {
    let command = std::env::current_exe().map_err(|error| format!("cannot find this command's own file: {error}"))?;
    let places = [command.with_file_name("../lib/wavetap").join(LIBRARY), command.with_file_name(LIBRARY)];
    places.iter().find_map(|place| place.canonicalize().ok()).ok_or_else(|| {
        let remedy = "`cargo install` brings only the command; run `make install PREFIX=DIR` in wavetap's source, and use DIR/bin/wavetap";
        format!("recording needs {LIBRARY}, which is not installed with {}: {remedy}", command.display())
    })
}

/// Makes the command and its children record into a folder that has a manifest, or else be ready to be attached to.
/// Other tools stay loaded.
pub fn prepare(command: &mut Command, library: &Path, folder: Option<&Path>) {
    match folder {
        Some(folder) => command.env(super::FOLDER, folder),
        None => command.env_remove(super::FOLDER),
    };
    command.env(OsStr::from_bytes(wavetap_regions::backend::VARIABLE.to_bytes()), library);
    preload(command, library);
    let escape = |&byte: &u8| [b" \"\\".contains(&byte).then_some(b'\\'), Some(byte)];
    let mut tools =
        OsString::from_vec(library.as_os_str().as_encoded_bytes().iter().flat_map(escape).flatten().collect());
    if let Some(others) = std::env::var_os("HSA_TOOLS_LIB").filter(|others| !others.is_empty()) {
        tools.extend([" ".into(), others]);
    }
    // Without the last, a program that brings a profiler, as PyTorch does, makes the runtime ignore the list.
    command.env("HSA_TOOLS_LIB", tools).env("HSA_TOOLS_ROCPROFILER_V1_TOOLS", "1");
}

/// Puts our marking libraries in front of those that the program was linked to.
fn preload(command: &mut Command, library: &Path) {
    if library.as_os_str().as_bytes().iter().any(|byte| b" :".contains(byte)) {
        return crate::tell("ROCTx ranges are not recorded, because wavetap's path has a space or a colon; move it");
    }
    let ours = MARKING_LIBRARIES.iter().filter_map(|name| library.with_file_name(name).canonicalize().ok());
    let joined =
        |first: Option<OsString>, then: Vec<OsString>| Vec::from_iter(first.into_iter().chain(then)).join(":".as_ref());
    command.env("LD_PRELOAD", joined(std::env::var_os("LD_PRELOAD"), ours.map(OsString::from).collect()));
    // Otherwise AddressSanitizer ends a program in which any library comes before its own.
    command.env("ASAN_OPTIONS", joined(std::env::var_os("ASAN_OPTIONS"), vec!["verify_asan_link_order=0".into()]));
}
