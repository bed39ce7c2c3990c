//! `wavetap record`, `run` and `attach`.

mod attach;
mod folder;
mod launch;
mod options;
mod passes;
mod program;
mod summary;

pub use attach::attach;
pub use launch::{record, run};
pub use options::{Attach, Record};
