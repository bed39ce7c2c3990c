//! The analyses. Each takes the decoder's stream once, and [`Analysing`] makes any of them a sink.
//!
//! ```
//! use wavetap_analysis::insight::{Analysing, Loops};
//!
//! let capture = wavetap_analysis::demo::capture();
//! let dispatch = &capture.dispatches[0];
//! let mut sink = Analysing::new(&dispatch.program, Loops::default());
//! dispatch.traces[0].decode(&dispatch.program, &mut sink, &|_bytes| {})?;
//! let loops = sink.analysis.finish();
//! assert_eq!(loops[0].trips.median(), 32);
//! # Ok::<(), wavetap_analysis::Error>(())
//! ```

mod barriers;
mod busy;
mod distribution;
mod exposure;
mod lines;
mod loops;
mod occupancy;
mod series;
mod signals;
mod stream;
mod waits;

pub use barriers::{Barrier, Barriers};
pub use distribution::Distribution;
pub use exposure::{Exposed, Exposure, SimdTime};
pub use lines::{LineId, Lines};
pub use loops::{Loop, Loops};
pub use occupancy::{Occupancy, Residence};
pub use series::Series;
pub use signals::{Clock, Signals};
pub use stream::{Analysing, Analysis, Batch, Step};
pub use waits::{Link, Outstanding, Waits};

use crate::code::Role;
use std::collections::BTreeMap;
use wavetap_core::sqtt::{Pc, Record, Wave};

/// Every analysis, as one.
#[derive(Default)]
pub struct Everything {
    /// Whether exposed cycles are left to another pass.
    lacks_exposure: bool,
    exposure: Exposure,
    loops: Loops,
    waits: Waits,
    barriers: Barriers,
    occupancy: Occupancy,
    signals: Signals,
}

/// What every analysis found in one trace.
#[derive(Default)]
#[allow(missing_docs)]
pub struct Insight {
    /// The instructions that ran and are not plain.
    pub roles: Vec<(Pc, Role)>,
    pub exposed: Exposed,
    pub loops: Vec<Loop>,
    /// By the wait, and then by the access.
    pub links: Vec<([Pc; 2], Link)>,
    pub barriers: BTreeMap<Pc, Barrier>,
    pub residence: Residence,
    pub signals: Signals,
}

macro_rules! each {
    ($all:ident.$method:ident $arguments:tt) => {{
        if !$all.lacks_exposure {
            $all.exposure.$method $arguments;
        }
        $all.loops.$method $arguments;
        $all.waits.$method $arguments;
        $all.barriers.$method $arguments;
        $all.occupancy.$method $arguments;
        $all.signals.$method $arguments;
    }};
}

impl Analysis for Everything {
    #[inline]
    fn record(&mut self, record: &Record) {
        each!(self.record(record));
    }

    fn begin(&mut self, wave: &Wave, time: i64) {
        each!(self.begin(wave, time));
    }

    fn batch(&mut self, batch: &Batch) {
        each!(self.batch(batch));
    }

    fn end(&mut self, wave: &Wave, time: i64) {
        each!(self.end(wave, time));
    }
}

impl Everything {
    pub(crate) fn but_exposure() -> Self {
        Self { lacks_exposure: true, ..Self::default() }
    }

    /// Ends the trace.
    pub fn finish(self, lines: &Lines) -> Insight {
        Insight {
            roles: lines.notable().collect(),
            exposed: self.exposure.finish(lines),
            loops: self.loops.finish(),
            links: self.waits.finish(lines),
            barriers: self.barriers.finish(lines),
            residence: self.occupancy.finish(),
            signals: self.signals,
        }
    }
}
