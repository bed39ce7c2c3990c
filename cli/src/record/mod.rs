//! `wavetap record`.

mod folder;
mod options;
mod program;
mod summary;

pub use options::Arguments;

use crate::failure::{BAD_USAGE, Failure};
use crate::{tell, text};
use folder::Folder;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use wavetap_hsa::record::{self, Plan};
use wavetap_hsa::{Definitions, counters, doctor};
use wavetap_manifest::{CounterSettings, Manifest, Settings};

pub fn run(Arguments { options, dry_run, multi_pass, command }: Arguments) -> Result<u8, Failure> {
    if options.forgets_trace() {
        return Err(Failure(
            BAD_USAGE,
            "with --counters no trace is taken; add --trace, or leave the trace's options out".into(),
        ));
    }
    let (plans, place) = (passes(options.settings()?, multi_pass)?, folder::place(&options.output));
    doctor::check_driver()?;
    let (library, name) = (record::library()?, command[0].display());
    which::which(&command[0])
        .map_err(|_| format!("cannot run {name}: it is no executable file, nor one on the PATH"))?;
    plans[0].gpus.iter().filter_map(|gpu| gpu.agent.power_warning()).for_each(|warning| tell(&warning));
    if dry_run {
        folder::check(&place, options.force)?;
        let lines =
            plans.iter().flat_map(summary::plan).chain([format!("Runs: {}, into {}", plans.len(), place.display())]);
        lines.for_each(|line| _ = writeln!(io::stdout(), "{}", text::visible(&line)));
        return Ok(0);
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

/// A plan for each run of the program. Only the first takes the trace.
fn passes(settings: Settings, multi_pass: bool) -> Result<Vec<Plan>, Failure> {
    let Some(asked) = &settings.counters else { return Ok(vec![Plan::new(settings)?]) };
    let passes =
        counters::split(&Plan::agents(&settings.gpus)?, &Definitions::new(settings.definitions.clone()), &asked.names)?;
    if passes.len() > 1 && !multi_pass {
        let reason = Plan::new(settings.clone()).err().map_or(String::new(), |error| error.to_string());
        let lines = String::from_iter(passes.iter().map(|names| format!("\n  --counters {}", names.join(","))));
        return Err(Failure(
            BAD_USAGE,
            format!(
                "{reason}. Add --multi-pass to run the program {} times, or record these passes:{lines}",
                passes.len()
            ),
        ));
    }
    let plan = |(pass, names)| {
        let (trace, counters) =
            (settings.trace.clone().filter(|_| pass == 0), Some(CounterSettings { names, ..asked.clone() }));
        Ok(Plan::new(Settings { trace, counters, ..settings.clone() })?)
    };
    passes.into_iter().enumerate().map(plan).collect()
}

/// Returns what was recorded, and the program's status.
fn run_once(command: &[OsString], library: &Path, folder: &Folder) -> Result<(Manifest, u8), Failure> {
    let mut program = Command::new(&command[0]);
    record::prepare(program.args(&command[1..]), library, &folder.path);
    let status = program::run(&mut program).map_err(|error| format!("cannot run {}: {error}", command[0].display()))?;
    let unfinished = |error| format!("cannot finish {}: {error}; what was recorded still opens", folder.path.display());
    Ok((Manifest::fold(&folder.path).map_err(|error| Failure(status.max(1), unfinished(error)))?, status))
}
