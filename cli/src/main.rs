//! The `wavetap` command: arguments, progress and printing.

mod arguments;
mod counters;
mod doctor;
mod export;
mod failure;
mod input;
mod manual;
mod record;
mod report;
mod text;

use arguments::{Arguments, Choice, Command};
use clap::Parser;
use failure::Failure;
use std::io::{self, BufWriter, StdoutLock, Write};
use std::process::ExitCode;
use wavetap_analysis::capture::TraceFile;
use wavetap_analysis::{Error, demo, tokens};

fn main() -> ExitCode {
    failure::finish(run(Arguments::parse().command))
}

fn run(command: Command) -> Result<u8, Failure> {
    match command {
        Command::Demo(display) => report::report(&demo::capture(), &Choice::default(), &display),
        Command::Record(arguments) => record::record(*arguments),
        Command::Run { command } => record::run(&command),
        Command::Attach(arguments) => record::attach(*arguments),
        Command::Counters(arguments) => counters::run(&arguments),
        Command::Doctor => Ok(doctor::run()?),
        Command::Report { input, display } => {
            report::report(&input::open(&input.path, &input.choice)?, &input.choice, &display)
        }
        Command::Export(arguments) => export::export(&arguments),
        Command::Diff(arguments) => report::diff(&arguments),
        Command::Tokens { file } => {
            printed(tokens::list(&TraceFile::open(file, 0)?, BufWriter::new(io::stdout().lock()))?)?;
            Ok(0)
        }
        Command::Manual { folder } => manual::write(&folder),
    }
}

fn print(write: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>) -> Result<(), Error> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    printed(write(&mut out).and_then(|()| out.flush()))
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
