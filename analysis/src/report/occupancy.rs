//! How many waves ran at once, and what else the traces say over time.

use super::code::{mean, share};
use super::limit::Limit;
use crate::insight::Series;
use crate::{DispatchProfile, TraceProfile};
use serde::Serialize;

/// The waves on every CU of the traced engines.
#[derive(Debug, Serialize)]
pub struct Occupancy {
    /// How many started.
    pub waves: u64,
    /// How many CUs ran any. On RDNA they are WGPs.
    pub cus: u64,
    /// The most that ran at once in one engine.
    pub peak: u64,
    /// The mean number on a SIMD of those CUs.
    pub waves_per_simd: f64,
    /// The share of the time at the end in which an engine had fewer than half of its peak.
    pub tail_share: f64,
    /// The most that fit, if the kernel's needs are known.
    pub limit: Option<Limit>,
}

/// One figure of one shader engine over time.
#[derive(Debug, Serialize)]
#[allow(missing_docs)]
pub struct Timeline {
    pub engine: u64,
    pub name: String,
    pub unit: &'static str,
    #[serde(flatten)]
    pub series: Series,
}

impl Occupancy {
    pub(super) fn new(profile: &DispatchProfile) -> Self {
        let span = |it: &TraceProfile| it.insight.residence.over_time.end - it.insight.residence.over_time.start;
        let room: f64 =
            profile.traces.iter().map(|it| span(it) as f64 * 4.0 * it.totals.residency.starts.len() as f64).sum();
        let taken: f64 = profile.insights().flat_map(|it| &it.residence.over_time.values).sum();
        Self {
            waves: profile.sum(|it| it.residency.starts.values().sum()),
            cus: profile.sum(|it| it.residency.starts.len() as u64),
            peak: profile.traces.iter().map(|it| it.totals.residency.peak).max().unwrap_or(0),
            waves_per_simd: mean(taken as i64, room as u64),
            tail_share: share(
                profile.insights().map(|it| it.residence.tail).sum(),
                profile.traces.iter().map(span).sum(),
            ),
            limit: Limit::new(profile),
        }
    }
}

impl Timeline {
    /// All that a trace has, in at most this many steps. `streamed` has the names of its counters, if they are known.
    pub fn all(trace: &TraceProfile, streamed: &[String], steps: usize) -> Vec<Self> {
        let (signals, rates) =
            (&trace.insight.signals, |it: &Series, per: f64| it.within(steps).rates(|rate| rate * per));
        let mut all = vec![("occupancy".into(), "waves", rates(&trace.insight.residence.over_time, 1.0))];
        all.extend(signals.clock.megahertz(steps).map(|series| ("clock".into(), "MHz", series)));
        all.push(("shader data".into(), "per 1,000 cycles", rates(&signals.shader_data, 1000.0)));
        for (at, counter) in signals.counters.iter().enumerate() {
            let name = streamed.get(at).cloned();
            if name.is_some() || counter.values.iter().any(|&count| count > 0.0) {
                all.push((name.unwrap_or(format!("counter {at}")), "per 1,000 cycles", rates(counter, 1000.0)));
            }
        }
        let timeline = |(name, unit, series)| Self { engine: trace.file.engine, name, unit, series };
        all.into_iter().filter(|it| !it.2.values.is_empty()).map(timeline).collect()
    }
}
