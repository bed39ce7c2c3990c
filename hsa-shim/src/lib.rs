//! Takes thread traces and counters of chosen dispatches, through AMD's HSA runtime (ROCr 6.0 and later).
//! It has run on a simulated driver, and not yet on hardware.
//!
//! Register a [`Profiler`], and call [`load`] before anything else starts the runtime:
//!
//! ```no_run
//! use std::sync::Arc;
//! use wavetap_hsa::{Agent, Choice, Context, Dispatch, Profiler, ThreadTrace, Trace};
//!
//! struct Gemms(Arc<ThreadTrace>);
//!
//! impl Profiler for Gemms {
//!     fn choose(&self, dispatch: &Dispatch) -> Option<Choice> {
//!         dispatch.kernel.symbol.contains("gemm").then(|| Choice::trace(&self.0))
//!     }
//!
//!     fn traced(&self, dispatch: &Dispatch, trace: Trace) {
//!         println!("dispatch {}, engine {}: {} bytes", dispatch.id, trace.engine, trace.bytes.len());
//!     }
//! }
//!
//! let gpu = Agent::gpu(0)?;
//! let trace = ThreadTrace::new(gpu, &ThreadTrace::defaults(gpu))?;
//! Context::new(Gemms(trace))?.start();
//! wavetap_hsa::load()?;
//! # Ok::<(), wavetap_hsa::Error>(())
//! ```
//!
//! A library that the runtime loads uses [`export_tool!`] in place of [`load`].

#![allow(unsafe_code)]

mod code;
mod context;
pub mod counters;
mod device;
pub mod doctor;
mod error;
mod hooks;
mod hsa;
mod load;
mod profiler;
mod queue;
pub mod record;
mod regions;
mod runtime;
mod submitters;
pub mod switchboard;
mod thread_trace;
mod threads;
mod topology;

pub use code::{CodeObject, Kernel, Resources};
pub use context::{Context, MAX_CONTEXTS};
pub use counters::{Counters, Counts, Definitions};
pub use error::{Error, tell};
pub use hooks::Table;
pub use load::load;
pub use profiler::{Choice, Dispatch, Lost, Profiler, Trace};
pub use queue::now;
pub use submitters::Origin;
pub use thread_trace::ThreadTrace;
pub use threads::{around_new_threads, contain, patience, settle, spawn, thread_id};
pub use topology::{Agent, Properties};
pub use wavetap_core::intercept::{Counted, Counting, Layout};
pub use wavetap_core::pm4::trace::{Health, Settings, Streamed};
