//! `wavetap record`.

mod folder;
mod options;
mod program;
mod summary;

pub use options::Arguments;

use crate::{tell, text};
use folder::Folder;
use std::io::{self, Write};
use std::process::{Command, ExitCode};
use wavetap_hsa::record::{self, Plan};
use wavetap_hsa::{Error, doctor};
use wavetap_manifest::Manifest;

const BAD_USAGE: u8 = 2;

/// An exit status, and what to say.
struct Failure(u8, String);

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self(1, message)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let is_the_machines =
            matches!(error, Error::NoGpus | Error::Settings { source: wavetap_core::pm4::Error::UnsupportedGpu, .. });
        Self(if is_the_machines { 1 } else { BAD_USAGE }, error.to_string())
    }
}

pub fn run(arguments: Arguments) -> ExitCode {
    ExitCode::from(record(arguments).unwrap_or_else(|Failure(status, message)| {
        message.lines().for_each(tell);
        status
    }))
}

fn record(Arguments { options, dry_run, command }: Arguments) -> Result<u8, Failure> {
    let (plan, place) = (Plan::new(options.settings())?, folder::place(&options.output));
    doctor::check_driver()?;
    let (library, name) = (record::library()?, command[0].display());
    which::which(&command[0])
        .map_err(|_| format!("cannot run {name}: it is no executable file, nor one on the PATH"))?;
    plan.gpus.iter().filter_map(|gpu| gpu.agent.power_warning()).for_each(|warning| tell(&warning));
    if dry_run {
        folder::check(&place, options.force)?;
        summary::plan(&plan, &place).iter().for_each(|line| _ = writeln!(io::stdout(), "{}", text::visible(line)));
        return Ok(0);
    }

    let folder = Folder::claim(&place, options.force, plan.settings)?;
    let mut program = Command::new(&command[0]);
    record::prepare(program.args(&command[1..]), &library, &folder.path);
    let status = program::run(&mut program).map_err(|error| format!("cannot run {name}: {error}"))?;

    let folded = Manifest::fold(&folder.path).map_err(|error| format!("cannot finish {}: {error}", place.display()));
    let outcome =
        folded.and_then(|it| summary::outcome(&it, &folder.path, &options.output).map_err(|it| it.to_string()));
    if status == 0 {
        return Ok(outcome?);
    }
    outcome.err().iter().for_each(|message| tell(message));
    Err(Failure(status, format!("{name} failed with status {status}")))
}
