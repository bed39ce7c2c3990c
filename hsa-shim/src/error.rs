//! What can go wrong before a dispatch is chosen.

use std::io::{self, Write};
use wavetap_core::pm4;

/// A failure. Its message names the cause and the remedy.
#[derive(Clone, Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("this machine has no AMD GPU that the amdgpu driver offers for compute; run `wavetap doctor`")]
    NoGpus,
    #[error("there is no GPU {wanted}; this machine has {count}, numbered from 0 as `wavetap doctor` lists them")]
    NoSuchGpu { wanted: u32, count: usize },
    #[error("GPU {gpu}: {source}")]
    Settings { gpu: String, source: pm4::Error },
    #[error("GPU {gpu} has the shader engines 0 to {last}; choose among those")]
    NoSuchEngine { gpu: String, last: u8 },
    #[error(
        "GPU {gpu} has no {unit} {cu} in shader engine {engine}, or it is fused off; choose one of {live}, or leave the choice to wavetap"
    )]
    NoSuchCu { gpu: String, unit: &'static str, cu: u8, engine: u8, live: String },
    #[error("GPU {gpu} traces one SIMD at a time; choose one")]
    OneSimd { gpu: String },
    #[error("cannot use {path} as counter definitions: {reason}")]
    Definitions { path: String, reason: String },
    #[error("{target} has no counter {name}{hint}")]
    UnknownCounter { target: String, name: String, hint: String },
    #[error("the counter {name} cannot be used on {target}: {reason}")]
    FaultyCounter { target: String, name: String, reason: String },
    #[error("GPU {gpu} cannot count all of these at once: {source}")]
    TooManyCounters { gpu: String, source: wavetap_core::counters::Error },
    #[error("the kernel pattern cannot be used: {0}")]
    Pattern(String),
    #[error("cannot load the HSA runtime ({0}); install ROCm 6.0 or later, or set ROCM_PATH")]
    NoRuntime(String),
    #[error("the HSA runtime is {0}, so nothing is recorded; use ROCm 6.0 or later")]
    OldRuntime(String),
    #[error("the HSA runtime is {0}, so nothing is recorded; use a newer wavetap")]
    NewRuntime(String),
    #[error(
        "the HSA runtime was started before wavetap, or gave its table to another profiler; load wavetap first, or set HSA_TOOLS_ROCPROFILER_V1_TOOLS=1"
    )]
    NotFirst,
    #[error("{function} failed with the HSA status {status:#x}; run `wavetap doctor`")]
    Call { function: &'static str, status: u32 },
    #[error("there is no memory for {0} bytes; free some, or use a smaller buffer")]
    NoMemory(u64),
    #[error("the process is exiting")]
    Exiting,
    #[error("cannot start a thread; raise the limit on threads")]
    NoThread,
    #[error("a process has room for {} contexts; use one for several GPUs", crate::MAX_CONTEXTS)]
    TooManyContexts,
}

/// Writes a line to the standard error stream. If that is closed, nothing happens.
pub fn tell(message: impl std::fmt::Display) {
    _ = io::stderr().write_all(format!("wavetap: {message}\n").as_bytes());
}
