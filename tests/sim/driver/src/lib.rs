//! A simulated kernel driver. It is preloaded, and answers the calls that the HSA runtime makes to libc and libdrm.
//!
//! The registers and packets are stated here again, apart from `wavetap_core::pm4`, so that a fault there shows.

#![allow(unsafe_code)]

/// Ends the process, because it sent something that hardware would fault on.
macro_rules! invalid {
    ($($message:tt)+) => { $crate::fail(format_args!($($message)+)) };
}

mod drm;
mod files;
mod gpu;
mod kfd;

use std::sync::LazyLock;
use wavetap_sim::Machine;

static MACHINE: LazyLock<Machine> =
    LazyLock::new(|| Machine::from_environment().unwrap_or_else(|| invalid!("start the program with wavetap-sim")));

fn fail(message: std::fmt::Arguments) -> ! {
    eprintln!("wavetap-sim: {message}");
    // SAFETY: it has no precondition. Exit handlers would wait for the GPU.
    unsafe { libc::_exit(wavetap_sim::INVALID) }
}

/// The host's clock, in nanoseconds.
fn nanoseconds() -> u64 {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Boottime);
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

/// The GPUs' real-time clock, which runs at 100 MHz.
fn ticks() -> u64 {
    nanoseconds() / 10
}
