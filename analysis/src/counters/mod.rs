//! Counter values, from the files that `wavetap record --counters` and `rocprofv3 --pmc` write.

mod join;
pub(crate) mod rows;

pub use join::join;

use crate::verdict::{Kind, Problem, Status, Verdict};
use crate::{Capture, Error};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::Path;
use wavetap_manifest::{COUNTERS_SUFFIX, Cause};

/// A capture's counters, summed up by kernel.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// Whether every chosen dispatch has valid values.
    pub verdict: Verdict,
    /// By name.
    pub kernels: Vec<Kernel>,
}

/// The counters of one kernel, over all processes and GPUs.
#[derive(Clone, Debug, Serialize)]
pub struct Kernel {
    /// Its name.
    pub kernel: String,
    /// By name.
    pub counters: Vec<Counter>,
}

/// One counter's values over a kernel's dispatches.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Counter {
    pub name: String,
    pub dispatches: u64,
    pub sum: f64,
    pub mean: f64,
    pub min: f64,
    pub max: f64,
}

/// Whether the file is named as those of counter values are. A copy's name may go on after that.
pub fn is_counters(path: &Path) -> bool {
    let (name, mark) = (path.file_name().unwrap_or_default().to_string_lossy().to_lowercase(), &COUNTERS_SUFFIX[1..]);
    name.ends_with(".csv") && name.contains(mark.trim_end_matches(".csv"))
}

/// The entry with this key. It allocates only for a new one.
fn entry<'a, T>(map: &'a mut BTreeMap<String, T>, key: &str, new: impl FnOnce() -> T) -> Option<&'a mut T> {
    if !map.contains_key(key) {
        map.insert(key.into(), new());
    }
    map.get_mut(key)
}

impl Summary {
    /// Reads a capture's counters. It is `None` if none were asked for.
    pub fn new(capture: &Capture) -> Result<Option<Self>, Error> {
        let mut kernels = BTreeMap::<String, BTreeMap<String, Counter>>::new();
        for path in &capture.counters {
            rows::read(path, |row| {
                let (name, value) = (row.counter(), row.value);
                let new = || Counter { name: name.into(), dispatches: 0, sum: 0.0, mean: 0.0, min: value, max: value };
                if let Some(it) =
                    entry(&mut kernels, row.kernel(), BTreeMap::new).and_then(|counters| entry(counters, name, new))
                {
                    (it.dispatches, it.sum, it.min, it.max) =
                        (it.dispatches + 1, it.sum + value, it.min.min(value), it.max.max(value));
                    it.mean = it.sum / it.dispatches as f64;
                }
                Ok(())
            })?;
        }
        let problem = |(loss, count): &(wavetap_manifest::Loss, u64)| Problem {
            kind: if loss.cause == Cause::ClockStopped { Kind::InvalidCounters } else { Kind::NotCaptured },
            message: format!("dispatch {}: {loss}{}", loss.dispatch, crate::verdict::more(*count as usize - 1)),
        };
        let problems: Vec<_> = capture.recorded.counter_losses.iter().map(problem).collect();
        let verdict = Verdict { status: Status::of(kernels.is_empty(), &problems), problems };
        let kernels = Vec::from_iter(
            kernels.into_iter().map(|(kernel, all)| Kernel { kernel, counters: all.into_values().collect() }),
        );
        Ok((!capture.counters.is_empty() || !verdict.problems.is_empty()).then_some(Self { verdict, kernels }))
    }
}
