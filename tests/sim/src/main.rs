//! Runs a command with a simulated kernel driver beneath the real HSA runtime.

use clap::Parser;
use std::convert::Infallible;
use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use wavetap_sim::{Machine, VARIABLE, sysfs};

const DRIVER: &str = "libwavetap_sim_driver.so";

/// For tests only: runs a command, and its children, on simulated AMD GPUs.
///
/// No shader runs. A trace follows the kernel's real code, with invented branches and timings.
/// An invalid packet or address ends the process with status 70.
#[derive(Parser)]
#[command(name = "wavetap-sim", version)]
struct Arguments {
    #[command(flatten)]
    machine: Machine,
    /// The program and its arguments
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

fn run(Arguments { mut machine, command }: Arguments) -> io::Result<Infallible> {
    let driver = std::env::current_exe()?.with_file_name(DRIVER);
    if !driver.exists() || driver.as_os_str().as_encoded_bytes().iter().any(|byte| b" :".contains(byte)) {
        let remedy = "run `cargo build`, in a folder whose path has no space or colon";
        return Err(io::Error::other(format!("cannot preload {}; {remedy}", driver.display())));
    }
    machine.sysfs = sysfs::write(&machine)?;
    machine.log = machine.log.map(std::path::absolute).transpose()?;
    let mut preload = std::env::var_os("LD_PRELOAD").unwrap_or_default();
    preload.extend([" ".as_ref(), driver.as_os_str()]);
    let mut program = Command::new(&command[0]);
    let error =
        program.args(&command[1..]).env("LD_PRELOAD", preload).env(VARIABLE, serde_json::to_string(&machine)?).exec();
    Err(io::Error::other(format!("cannot run {}: {error}", command[0].display())))
}

fn main() -> ExitCode {
    let Err(error) = run(Arguments::parse());
    eprintln!("wavetap-sim: {error}");
    ExitCode::FAILURE
}
