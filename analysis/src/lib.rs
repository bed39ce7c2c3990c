//! Opens thread-trace captures, finds where the cycles went, and exports them.
//!
//! ```
//! use wavetap_analysis::{Profile, Report, demo};
//!
//! let capture = demo::capture(); // or `Capture::open(path, &given)?`
//! let profile = Profile::new(&capture, &|_bytes| {})?;
//! let report = Report::new(&profile, Some(1));
//! assert_eq!(report.dispatches[0].hotspots[0].text, "s_waitcnt vmcnt(1)");
//! # Ok::<(), wavetap_analysis::Error>(())
//! ```

pub mod capture;
pub mod code;
pub mod counters;
pub mod demo;
pub mod diff;
mod error;
pub mod export;
pub mod insight;
mod profile;
pub mod regions;
pub mod report;
mod sinks;
pub mod tokens;
pub mod totals;
pub mod verdict;

pub use capture::Capture;
pub use error::Error;
pub use profile::{DispatchProfile, Profile, TraceProfile};
pub use report::Report;
pub use sinks::Both;
