//! `wavetap record` and `wavetap run`.

use super::folder::{self, Folder};
use super::{Record, passes, program, summary};
use crate::failure::Failure;
use crate::tell;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use wavetap_hsa::record;
use wavetap_manifest::Manifest;

/// Becomes the program, so it only returns if it cannot.
pub fn run(command: &[OsString]) -> Result<u8, Failure> {
    let error = prepared(command, &library_for(command)?, None).exec();
    Err(format!("cannot run {}: {error}", command[0].display()).into())
}

pub fn record(Record { options, command }: Record) -> Result<u8, Failure> {
    let (plans, place) = (passes::plan(&options, true)?, folder::place(&options.output));
    let (library, name) = (library_for(&command)?, command[0].display());
    if options.dry_run {
        return summary::dry_run(&plans, &place, options.force);
    }

    let first = Folder::claim(&place, options.force, plans[0].settings.clone())?;
    let (mut manifest, mut status) = run_once(&command, &library, &first)?;
    let (mut later, has_chosen) = (Vec::new(), manifest.processes.iter().any(|it| !it.dispatches.is_empty()));
    for (pass, plan) in (2..).zip(&plans[1..]) {
        if status != 0 || !has_chosen {
            break;
        }
        tell(&format!("pass {pass} of {}", plans.len()));
        let folder = Folder::claim(&folder::of_pass(&place, pass), options.force, plan.settings.clone())?;
        status = run_once(&command, &library, &folder)?.1;
        later.push(folder.path);
    }
    if status == 0 && !later.is_empty() {
        manifest = wavetap_analysis::counters::join(&first.path, &later)?;
        later.iter().try_for_each(|it| {
            folder::remove(it).map_err(|error| format!("cannot remove {}: {error}", it.display()))
        })?;
    }
    let outcome = summary::outcome(&manifest, &first.path, &options.output);
    if status == 0 {
        return Ok(outcome?);
    }
    outcome.err().iter().for_each(|error| tell(&error.to_string()));
    Err(Failure(status, format!("{name} failed with status {status}")))
}

/// The recorder's library, if the command can be run too.
fn library_for(command: &[OsString]) -> Result<PathBuf, String> {
    let missing = |_| format!("cannot run {}: it is no executable file, nor one on the PATH", command[0].display());
    which::which(&command[0]).map_err(missing).and_then(|_| record::library())
}

fn prepared(command: &[OsString], library: &Path, folder: Option<&Path>) -> Command {
    let mut program = Command::new(&command[0]);
    record::prepare(program.args(&command[1..]), library, folder);
    program
}

/// Returns what was recorded, and the program's status.
fn run_once(command: &[OsString], library: &Path, folder: &Folder) -> Result<(Manifest, u8), Failure> {
    let status = program::run(&mut prepared(command, library, Some(&folder.path)));
    let status = status.map_err(|error| format!("cannot run {}: {error}", command[0].display()))?;
    Ok((folder.finish().map_err(|message| Failure(status.max(1), message))?, status))
}
