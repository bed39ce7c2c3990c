//! One side of a comparison: the figures of a report, by kernel and for each wave.

use crate::verdict::Status;
use crate::{Error, Report};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;

/// What is compared of one capture. It is the part of a report's JSON that a comparison reads.
#[derive(Debug, Deserialize)]
pub struct Side {
    pub(super) decoder: String,
    pub(super) simulated: bool,
    pub(super) frame: String,
    dispatches: Vec<Dispatch>,
}

#[derive(Debug, Deserialize)]
struct Dispatch {
    kernel: String,
    target: String,
    waves: u64,
    instructions: u64,
    whole_waves: u64,
    cycles_per_wave: Option<f64>,
    verdict: Verdict,
    occupancy: Occupancy,
    loops: Vec<Loop>,
    lines: Vec<Cost>,
    categories: Vec<Cost>,
}

#[derive(Debug, Deserialize)]
struct Verdict {
    status: Status,
}

#[derive(Debug, Deserialize)]
struct Occupancy {
    waves: u64,
    cus: u64,
}

#[derive(Debug, Deserialize)]
struct Cost {
    #[serde(alias = "category")]
    name: String,
    latency: f64,
    #[serde(default)]
    idle: f64,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Loop {
    pub start: u64,
    pub end: u64,
    pub source: String,
    pub depth: usize,
    pub trips: i64,
    pub cycles_per_iteration: i64,
    pub cycles: f64,
    pub mix: BTreeMap<String, f64>,
    pub matrix: Option<Matrix>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Matrix {
    pub busy: Option<f64>,
}

/// All dispatches of one kernel that have traced waves. Its figures are sums.
#[derive(Default)]
pub(super) struct Kernel<'a> {
    pub target: &'a str,
    pub is_partial: bool,
    pub waves: f64,
    pub instructions: f64,
    /// The cycles of whole waves, and their number.
    pub whole: (f64, f64),
    /// The waves on all CUs, and those CUs.
    pub launched: (f64, f64),
    /// Each has the trips and the timing of its first dispatch.
    pub loops: BTreeMap<(u64, u64), Loop>,
    /// By the file's name and the line, since a checkout may have moved.
    pub lines: BTreeMap<&'a str, f64>,
    pub categories: BTreeMap<&'a str, f64>,
}

impl Side {
    /// The figures of a report.
    pub fn new(report: &Report) -> Result<Self, Error> {
        let side = serde_json::to_vec(report).and_then(|json| serde_json::from_slice(&json));
        side.map_err(|error| Error::Incomparable(error.to_string()))
    }

    /// Reads what `wavetap report --json` printed.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let bytes = std::fs::read(path).map_err(Error::reading(path))?;
        serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|error| {
            let path = path.display();
            Error::Incomparable(format!("{path} is no report with loops and cycles ({error}); give the capture, or make the file again with `wavetap report --json`"))
        })
    }

    pub(super) fn kernels(&self) -> BTreeMap<&str, Kernel<'_>> {
        let mut kernels = BTreeMap::<_, Kernel>::new();
        for it in self.dispatches.iter().filter(|it| it.verdict.status != Status::Empty) {
            let (sum, whole) = (kernels.entry(&*it.kernel).or_default(), it.whole_waves as f64);
            (sum.target, sum.is_partial) = (&it.target, sum.is_partial || it.verdict.status == Status::Partial);
            (sum.waves, sum.instructions) = (sum.waves + it.waves as f64, sum.instructions + it.instructions as f64);
            sum.whole = (sum.whole.0 + it.cycles_per_wave.unwrap_or(0.0) * whole, sum.whole.1 + whole);
            sum.launched = (sum.launched.0 + it.occupancy.waves as f64, sum.launched.1 + it.occupancy.cus as f64);
            for found in &it.loops {
                sum.loops
                    .entry((found.start, found.end))
                    .and_modify(|sum| sum.cycles += found.cycles)
                    .or_insert_with(|| found.clone());
            }
            for (sums, costs) in [(&mut sum.lines, &it.lines), (&mut sum.categories, &it.categories)] {
                costs
                    .iter()
                    .for_each(|cost| *sums.entry(file_name(&cost.name)).or_default() += cost.latency + cost.idle);
            }
        }
        kernels
    }
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
