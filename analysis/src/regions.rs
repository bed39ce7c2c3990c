//! The regions and progress that a program marked, summed up by name.

use crate::{Capture, Error};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Serialize;
use serde::de::IgnoredAny;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use wavetap_manifest::{Mark, MarkKind, Moment};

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

/// One file, while it is read. It holds only the regions that are open.
#[derive(Default)]
struct Reading {
    dispatches: Vec<(Moment, u64)>,
    begun: HashMap<u64, Begun>,
    /// Another thread's end can come first in the file.
    ended: HashMap<u64, u64>,
    steps: HashMap<String, Steps>,
    inside: Vec<(u64, Begun)>,
    last: u64,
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
    fn take(&mut self, Mark { kind, thread, time, id, name, .. }: Mark<String, IgnoredAny>, totals: &mut Totals) {
        self.last = self.last.max(time);
        let (id, name) = (id.unwrap_or(0), name.unwrap_or_default());
        match kind {
            MarkKind::Begin => _ = self.begun.insert(id, (Moment { thread, time }, totals.place(&name))),
            MarkKind::End => _ = self.ended.insert(id, time),
            MarkKind::Progress | MarkKind::Mark => {
                let (count, first, last) = self.steps.entry(name).or_insert((0, time, time));
                (*count, *first, *last) = (*count + 1, time.min(*first), time.max(*last));
            }
            MarkKind::Last => {}
        }
        if let (Some(&begun), Some(&end)) = (self.begun.get(&id), self.ended.get(&id)) {
            self.begun.remove(&id);
            self.ended.remove(&id);
            self.close(begun, Some(end), totals);
        }
    }

    fn close(&mut self, begun @ (begin, place): Begun, end: Option<u64>, totals: &mut Totals) {
        let later = &self.dispatches[self.dispatches.partition_point(|it| it.0 < begin)..];
        let inside =
            later.iter().take_while(|(at, _)| at.thread == begin.thread && end.is_none_or(|end| at.time < end));
        self.inside.extend(inside.map(|&(_, id)| (id, begun)));
        let (region, time) = (&mut totals.regions[place], end.unwrap_or(self.last).saturating_sub(begin.time));
        (region.count, region.unclosed) = (region.count + 1, region.unclosed + u64::from(end.is_none()));
        (region.total_ns, region.max_ns) = (region.total_ns.saturating_add(time), region.max_ns.max(time));
    }

    /// Gives each dispatch's regions, outermost first.
    fn finish(mut self, totals: &mut Totals) -> BTreeMap<u64, Vec<Arc<str>>> {
        std::mem::take(&mut self.begun).into_values().for_each(|begun| self.close(begun, None, totals));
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

/// A line that is no mark is passed over, and the first is the error.
fn read(path: &Path, mut take: impl FnMut(Mark<String, IgnoredAny>)) -> Result<(), Error> {
    let mut result = Ok(());
    let text = DecodeReaderBytesBuilder::new().strip_bom(true).build(File::open(path).map_err(Error::reading(path))?);
    let (mut text, mut line) = (BufReader::with_capacity(1 << 16, text), Vec::new());
    for number in 1.. {
        line.clear();
        if text.read_until(b'\n', &mut line).map_err(Error::reading(path))? == 0 {
            break;
        }
        match serde_json::from_slice(&line) {
            Ok(mark) => take(mark),
            // A process that is killed, or a disk that fills, can cut the last line.
            Err(error) if line.trim_ascii().is_empty() || (error.is_eof() && !line.ends_with(b"\n")) => {}
            Err(_) => result = result.and_then(|()| Err(Error::Marks { path: path.to_owned(), line: number })),
        }
    }
    result
}

impl Summary {
    /// Reads a capture's marks. A file that is damaged spoils nothing else.
    pub fn new(capture: &Capture) -> Self {
        let (mut totals, mut open, mut errors) = (Totals::default(), HashMap::new(), Vec::new());
        for Marks { path, process, dispatches } in &capture.marks {
            let mut reading = Reading { dispatches: dispatches.clone(), ..Reading::default() };
            reading.dispatches.sort_unstable();
            errors.extend(read(path, |mark| reading.take(mark, &mut totals)).err().map(|error| error.to_string()));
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
