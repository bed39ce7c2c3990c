//! Runs the profiled program, and outlives it.

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

/// Whether this process ignores the signal, as `nohup` arranges it. The program has to inherit that.
pub fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.unwrap_or(0) >> (signal - 1) & 1 != 0
}

/// Returns its status, as a shell gives it. Signals that are sent to this process go to the program.
pub fn run(command: &mut Command) -> io::Result<u8> {
    let passed = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2].into_iter().filter(|&it| !is_ignored(it));
    let mut signals = SignalsInfo::<WithRawSiginfo>::new(passed.chain([SIGCHLD]))?;
    let mut child = command.spawn()?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8);
        }
        // A positive code means that the kernel sent it, and the terminal's keys reach the program by themselves.
        for sent in signals.wait().filter(|it| it.si_signo != SIGCHLD && (it.si_code <= 0 || it.si_signo == SIGHUP)) {
            Signal::from_named_raw(sent.si_signo).map(|signal| kill_process(Pid::from_child(&child), signal));
        }
    }
}
