//! The `wavetap` command: arguments, progress and printing.

mod arguments;
mod counters;
mod doctor;
mod failure;
mod record;
mod text;

use arguments::{Arguments, Command, Display, Format, Input};
use clap::Parser;
use failure::finish;
use indicatif::{ProgressBar, ProgressStyle};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::ExitCode;
use wavetap_analysis::capture::TraceFile;
use wavetap_analysis::code::Given;
use wavetap_analysis::verdict::{Status, Verdict};
use wavetap_analysis::{Capture, Error, Profile, Report, demo, export, tokens};

/// Captures below this size decode before a progress bar could be read.
const LONG_WORK: u64 = 16 << 20;

const NO_INSTRUCTIONS: u8 = 3;

fn main() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Demo(display) => report(&demo::capture(), &display),
        Command::Record(arguments) => return finish(record::record(*arguments)),
        Command::Run { command } => return finish(record::run(&command)),
        Command::Attach(arguments) => return finish(record::attach(*arguments)),
        Command::Counters(arguments) => return finish(counters::run(&arguments)),
        Command::Doctor => doctor::run(),
        Command::Report { input, display } => open(input).and_then(|capture| report(&capture, &display)),
        Command::Export { input, format: Format::Csv, output } => {
            open(input).and_then(|capture| export(&capture, &output))
        }
        Command::Tokens { file } => TraceFile::open(file, 0)
            .and_then(|trace| tokens::list(&trace, BufWriter::new(io::stdout().lock())))
            .and_then(printed)
            .map(|()| ExitCode::SUCCESS),
    };
    result.unwrap_or_else(|error| {
        tell(&error.to_string());
        ExitCode::FAILURE
    })
}

fn open(input: Input) -> Result<Capture, Error> {
    let given = input.code.into_iter().map(|(path, address)| Given::open(path, address, input.target));
    Capture::open(&input.path, &given.collect::<Result<Vec<_>, _>>()?)
}

/// Decodes a capture and hands it to `then`, under a progress bar if there is a terminal and the work is long.
fn with_profile<T>(capture: &Capture, then: impl FnOnce(&Profile) -> Result<T, Error>) -> Result<T, Error> {
    let size = capture.size();
    let bar = if size >= LONG_WORK { ProgressBar::new(size) } else { ProgressBar::hidden() };
    bar.set_style(ProgressStyle::with_template("decoding {wide_bar} {bytes}/{total_bytes}").unwrap_or(bar.style()));
    let result = Profile::new(capture, &|bytes| bar.inc(bytes)).and_then(|profile| then(&profile));
    bar.finish_and_clear();
    result
}

fn report(capture: &Capture, display: &Display) -> Result<ExitCode, Error> {
    let top = display.top.or((!display.json).then_some(12));
    let report = with_profile(capture, |profile| Ok(Report::new(profile, top)))?;
    let mut out = BufWriter::new(io::stdout().lock());
    let written = match display.json {
        true => serde_json::to_writer_pretty(&mut out, &report).map_err(io::Error::from).and_then(|()| writeln!(out)),
        false => text::write(&report, &mut out),
    };
    printed(written.and_then(|()| out.flush()))?;
    if report.dispatches.is_empty() && report.counters.is_none() && !report.marks.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    Ok(status(report.dispatches.iter().map(|it| &it.verdict).chain(report.counters.iter().map(|it| &it.verdict))))
}

fn export(capture: &Capture, folder: &Path) -> Result<ExitCode, Error> {
    let written = with_profile(capture, |profile| export::csv::write(profile, folder))?;
    for (path, verdict) in &written.files {
        let name = path.display().to_string();
        printed(writeln!(io::stdout(), "{}", text::visible(&name)))?;
        for problem in &verdict.problems {
            tell(&format!("{name} is {}: {}", text::status(verdict.status), problem.message));
        }
    }
    text::notes(capture.recorded.packets_not_inspected, &capture.recorded.errors).iter().for_each(|note| tell(note));
    if written.lacks_operands {
        tell(text::NO_OPERANDS);
    }
    Ok(status(written.files.iter().map(|(_, verdict)| verdict)))
}

fn status<'a>(mut verdicts: impl Iterator<Item = &'a Verdict> + Clone) -> ExitCode {
    if verdicts.clone().any(|verdict| verdict.status != Status::Empty) {
        return ExitCode::SUCCESS;
    }
    let cause = verdicts
        .find_map(|verdict| verdict.problems.first())
        .map_or("no dispatch was traced", |problem| &problem.message);
    tell(&format!("the capture holds no instructions: {cause}"));
    ExitCode::from(NO_INSTRUCTIONS)
}

/// A reader that has seen enough, such as `head`, is no failure.
fn printed(written: io::Result<()>) -> Result<(), Error> {
    match written {
        Err(source) if source.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Write { path: "the output".into(), source })
        }
        _ => Ok(()),
    }
}

fn tell(message: &str) {
    _ = writeln!(io::stderr(), "wavetap: {}", text::visible(message));
}
