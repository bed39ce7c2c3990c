//! The regions and progress that a program marked, summed up by name.

mod spans;

pub use spans::{Span, each_span};

use crate::Capture;
use serde::Serialize;
use serde::de::IgnoredAny;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use wavetap_manifest::{MarkKind, Moment};

/// One process's file of marks.
#[derive(Clone, Debug)]
pub struct Marks {
    /// The file.
    pub path: PathBuf,
    /// The process, as [`Dispatch::process`](crate::capture::Dispatch::process) has it.
    pub process: String,
    /// Its chosen dispatches that were inside any region, each with its id.
    pub dispatches: Vec<(Moment, u64)>,
}

/// All processes' marks. Times are nanoseconds on the host.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    /// By falling total.
    pub regions: Vec<Region>,
    /// Progress points and ROCTx marks, by falling count.
    pub progress: Vec<Progress>,
    /// What could not be read.
    #[serde(skip)]
    pub errors: Vec<String>,
    /// By process and dispatch.
    #[serde(skip)]
    open: HashMap<String, BTreeMap<u64, Vec<Arc<str>>>>,
}

/// All regions of one name. One inside another counts in both.
#[derive(Clone, Debug, Default, Serialize)]
#[allow(missing_docs)]
pub struct Region {
    pub name: Arc<str>,
    pub count: u64,
    /// How many were still open when the recording ended, and are counted until then.
    pub unclosed: u64,
    pub total_ns: u64,
    pub max_ns: u64,
    /// The chosen dispatches that were submitted inside.
    pub dispatches: u64,
}

/// All steps of progress of one name.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Progress {
    pub name: String,
    pub count: u64,
    /// Each process's rate from its first step to its last, summed. It takes two steps.
    pub per_second: Option<f64>,
}

/// The steps of one name in one process: how many, and the times of the first and the last.
type Steps = (u64, u64, u64);

/// A region that has begun: when, and its place among the totals.
type Begun = (Moment, usize);

/// One file, while it is read.
#[derive(Default)]
struct Reading {
    dispatches: Vec<(Moment, u64)>,
    steps: HashMap<String, Steps>,
    inside: Vec<(u64, Begun)>,
}

#[derive(Default)]
struct Totals {
    regions: Vec<Region>,
    places: HashMap<Arc<str>, usize>,
    progress: BTreeMap<String, (u64, Option<f64>)>,
}

impl Totals {
    fn place(&mut self, name: &str) -> usize {
        self.places.get(name).copied().unwrap_or_else(|| {
            let (name, place) = (Arc::<str>::from(name), self.regions.len());
            self.regions.push(Region { name: name.clone(), ..Region::default() });
            self.places.insert(name, place);
            place
        })
    }
}

impl Reading {
    fn take(&mut self, Span { kind, name, begin, end, is_closed, .. }: Span<IgnoredAny>, totals: &mut Totals) {
        if kind != MarkKind::Begin {
            let (count, first, last) = self.steps.entry(name).or_insert((0, end, end));
            (*count, *first, *last) = (*count + 1, end.min(*first), end.max(*last));
            return;
        }
        let (place, later) =
            (totals.place(&name), &self.dispatches[self.dispatches.partition_point(|it| it.0 < begin)..]);
        let inside = later.iter().take_while(|(at, _)| at.thread == begin.thread && (!is_closed || at.time < end));
        self.inside.extend(inside.map(|&(_, id)| (id, (begin, place))));
        let (region, time) = (&mut totals.regions[place], end - begin.time);
        (region.count, region.unclosed) = (region.count + 1, region.unclosed + u64::from(!is_closed));
        (region.total_ns, region.max_ns) = (region.total_ns.saturating_add(time), region.max_ns.max(time));
    }

    /// Gives each dispatch's regions, outermost first.
    fn finish(mut self, totals: &mut Totals) -> BTreeMap<u64, Vec<Arc<str>>> {
        for (name, (count, first, last)) in self.steps {
            let (sum, rates) = totals.progress.entry(name).or_default();
            let rate = (last > first).then(|| (count - 1) as f64 * 1e9 / (last - first) as f64);
            (*sum, *rates) = (*sum + count, rate.into_iter().chain(*rates).reduce(|a, b| a + b));
        }
        self.inside.sort_unstable();
        let (mut open, mut counted) = (BTreeMap::<_, Vec<_>>::new(), HashMap::new());
        for (id, (_, place)) in self.inside {
            totals.regions[place].dispatches += u64::from(counted.insert(place, id) != Some(id));
            open.entry(id).or_default().push(totals.regions[place].name.clone());
        }
        open
    }
}

impl Summary {
    /// Reads a capture's marks. A file that is damaged spoils nothing else.
    pub fn new(capture: &Capture) -> Self {
        let (mut totals, mut open, mut errors) = (Totals::default(), HashMap::new(), Vec::new());
        for Marks { path, process, dispatches } in &capture.marks {
            let mut reading = Reading { dispatches: dispatches.clone(), ..Reading::default() };
            reading.dispatches.sort_unstable();
            errors.extend(each_span(path, |span| reading.take(span, &mut totals)).err().map(|error| error.to_string()));
            open.insert(process.clone(), reading.finish(&mut totals));
        }
        let progress =
            totals.progress.into_iter().map(|(name, (count, per_second))| Progress { name, count, per_second });
        let (mut regions, mut progress) = (totals.regions, Vec::from_iter(progress));
        regions.sort_by(|a, b| (b.total_ns, &a.name).cmp(&(a.total_ns, &b.name)));
        progress.sort_by_key(|it| Reverse(it.count));
        Self { regions, progress, errors, open }
    }

    /// Whether nothing was marked.
    pub fn is_empty(&self) -> bool {
        self.regions.is_empty() && self.progress.is_empty()
    }

    /// The regions that were open on a dispatch's thread when it was submitted, outermost first.
    pub fn around(&self, process: &str, dispatch: u64) -> &[Arc<str>] {
        self.open.get(process).and_then(|open| open.get(&dispatch)).map_or(&[], Vec::as_slice)
    }
}
