//! Decodes every trace of a capture, on all cores, and joins the totals by dispatch.

use crate::capture::{Dispatch, TraceFile};
use crate::code::Program;
use crate::counters::Summary;
use crate::insight::{Analysing, Everything, Exposure, Insight, SimdTime};
use crate::regions;
use crate::totals::{Cost, Totals};
use crate::{Both, Capture, Error};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use wavetap_core::Generation;
use wavetap_core::sqtt::{self, Category, Pc, Sink, Tables};
use wavetap_core::storage::Heap;

/// The totals of a whole capture.
pub struct Profile<'a> {
    /// The capture.
    pub capture: &'a Capture,
    /// One for each of its dispatches.
    pub dispatches: Vec<DispatchProfile<'a>>,
    /// Its counters, if it has any.
    pub counters: Option<Summary>,
    /// Its regions and progress.
    pub marks: regions::Summary,
}

/// The totals of one dispatch.
pub struct DispatchProfile<'a> {
    /// The dispatch.
    pub dispatch: &'a Dispatch,
    /// One for each of its traces.
    pub traces: Vec<TraceProfile<'a>>,
    /// The cost of each instruction that ran.
    pub costs: BTreeMap<Pc, Cost>,
}

/// The totals of one trace.
pub struct TraceProfile<'a> {
    /// The trace.
    pub file: &'a TraceFile,
    /// Why it could not be read to its end, if it could not.
    pub error: Option<Error>,
    /// What was read of it.
    pub totals: Totals,
    /// What the analyses found in that. It is empty in a profile of [totals alone](Profile::totals).
    pub insight: Insight,
}

impl<'a> Profile<'a> {
    /// Decodes a capture. `progress` is given the length of each piece as it is read.
    ///
    /// A bad trace among good ones only shows in its dispatch's verdict. It is an error if no file is a trace at all.
    pub fn new(capture: &'a Capture, progress: &(dyn Fn(u64) + Sync)) -> Result<Self, Error> {
        let traces: usize = capture.dispatches.iter().map(|it| it.traces.len()).sum();
        let has_spare_cores = 2 * traces <= rayon::current_num_threads();
        Self::decode(capture, |file, program| {
            let analyse = |analyses: Everything| {
                let mut sink = Both(Totals::default(), Analysing::new(program, analyses));
                let (error, tables) = decode(file, program, &mut sink, progress);
                let (Both(mut totals, Analysing { analysis, lines, .. }), sites) = (sink, tables.sites());
                (totals.take_costs(sites), TraceProfile { file, error, totals, insight: analysis.finish(&lines) })
            };
            if !has_spare_cores {
                return analyse(Everything::default());
            }
            // Exposed cycles take as long as all other analyses, so they are worth a second decoder on an idle core.
            let expose = || {
                let mut sink = Analysing::new(program, Exposure::default());
                decode(file, program, &mut sink, &|_| {});
                sink.analysis.finish(&sink.lines)
            };
            let (mut decoded, exposed) = rayon::join(|| analyse(Everything::but_exposure()), expose);
            decoded.1.insight.exposed = exposed;
            decoded
        })
    }

    /// The same without the analyses. It is faster, and enough for verdicts and the CSV.
    pub fn totals(capture: &'a Capture, progress: &(dyn Fn(u64) + Sync)) -> Result<Self, Error> {
        Self::decode(capture, |file, program| {
            let mut totals = Totals::default();
            let (error, tables) = decode(file, program, &mut totals, progress);
            (totals.take_costs(tables.sites()), TraceProfile { file, error, totals, insight: Insight::default() })
        })
    }

    fn decode(
        capture: &'a Capture,
        decode: impl Fn(&'a TraceFile, &'a Program) -> Decoded<'a> + Sync,
    ) -> Result<Self, Error> {
        let traces = capture.dispatches.iter().flat_map(|it| it.traces.iter().map(|file| (file, &it.program)));
        let traces = Vec::from_iter(traces).into_par_iter().with_max_len(1);
        let mut decoded = traces.map(|(file, program)| decode(file, program)).collect::<Vec<_>>().into_iter();
        let join = |it: &'a Dispatch| DispatchProfile::new(it, decoded.by_ref().take(it.traces.len()));
        let mut dispatches: Vec<_> = capture.dispatches.iter().map(join).collect();
        let is_no_trace = |trace: &TraceProfile| match &trace.error {
            Some(Error::Trace { source: sqtt::Error::Empty | sqtt::Error::Zeros | sqtt::Error::CutHeader, .. }) => {
                false
            }
            error => error.is_some() && trace.totals.header.is_none(),
        };
        if dispatches.iter().flat_map(|it| &it.traces).all(is_no_trace)
            && let Some(error) = dispatches.iter_mut().flat_map(|it| &mut it.traces).find_map(|it| it.error.take())
        {
            return Err(error);
        }
        Ok(Self { capture, dispatches, counters: Summary::new(capture)?, marks: regions::Summary::new(capture) })
    }
}

/// The cost of each instruction in a trace, and the rest.
type Decoded<'a> = (Vec<(Pc, Cost)>, TraceProfile<'a>);

/// Each trace has its own tables, so that no result depends on which thread decoded what before.
fn decode(
    file: &TraceFile,
    program: &Program,
    sink: &mut impl Sink,
    progress: &dyn Fn(u64),
) -> (Option<Error>, Tables<Heap>) {
    let mut tables = Tables::default();
    (file.decode_with(&mut tables, program, sink, progress).err(), tables)
}

impl<'a> DispatchProfile<'a> {
    fn new(dispatch: &'a Dispatch, decoded: impl Iterator<Item = Decoded<'a>>) -> Self {
        let (all_costs, traces): (Vec<_>, _) = decoded.unzip();
        let mut costs = BTreeMap::<Pc, Cost>::new();
        for (pc, cost) in all_costs.into_iter().flatten() {
            *costs.entry(pc).or_default() += cost;
        }
        Self { dispatch, traces, costs }
    }

    /// What the analyses found in each of its traces.
    pub fn insights(&self) -> impl Iterator<Item = &Insight> {
        self.traces.iter().map(|trace| &trace.insight)
    }

    /// Where its SIMDs' time went.
    pub fn simd_time(&self) -> SimdTime {
        let mut sum = SimdTime::default();
        self.insights().for_each(|it| sum += it.exposed.time);
        sum
    }

    /// The generation of its traces, if any could be read.
    pub fn generation(&self) -> Option<Generation> {
        self.traces.iter().find_map(|trace| Some(trace.totals.header?.generation))
    }

    /// The entry point that most of its waves started at.
    pub fn entry(&self) -> Option<Pc> {
        let commonest = |entries: fn(&Totals) -> &_| {
            let known = self.tally(entries).into_iter().filter(|&(pc, _)| pc != Pc::NONE);
            known.min_by_key(|&(_, waves)| Reverse(waves)).map(|(pc, _)| pc)
        };
        commonest(|it| &it.entries).or_else(|| commonest(|it| &it.residency.entries))
    }

    /// The name of that kernel, or else its address. And the GPU that its code is for, or else the generation.
    pub fn kernel_and_target(&self) -> (String, String) {
        let (entry, generation) = (self.entry(), self.generation());
        let location = entry.and_then(|pc| self.dispatch.program.locate(pc));
        let location =
            location.filter(|it| it.file.processor().is_none_or(|it| Some(it.target.generation()) == generation));
        let kernel = match (location.and_then(|it| it.file.function(it.pc)), entry) {
            (Some(function), _) => function.demangled().unwrap_or_else(|| function.symbol.clone()),
            (None, _) if let Some(name) = &self.dispatch.kernel => name.clone(),
            (None, Some(pc)) => format!("{} / {:#x}", pc.code_object, pc.address),
            (None, None) => "unknown".into(),
        };
        let processor = location.and_then(|it| it.file.processor()).map(|it| it.name.to_owned());
        (kernel, processor.or(generation.map(|it| it.to_string())).unwrap_or("unknown".into()))
    }

    /// The sum of a figure over its traces.
    pub fn sum(&self, figure: impl Fn(&Totals) -> u64) -> u64 {
        self.traces.iter().map(|trace| figure(&trace.totals)).sum()
    }

    /// The sum of some counts over its traces.
    pub fn tally<K: Ord + Copy>(&self, counts: impl Fn(&Totals) -> &BTreeMap<K, u64>) -> BTreeMap<K, u64> {
        let mut sums = BTreeMap::new();
        for (&key, count) in self.traces.iter().flat_map(|trace| counts(&trace.totals)) {
            *sums.entry(key).or_default() += count;
        }
        sums
    }

    /// The cost of all instructions of a category.
    pub fn category(&self, category: Category) -> Cost {
        let mut sum = Cost::default();
        self.traces.iter().for_each(|trace| sum += trace.totals.category(category));
        sum
    }

    /// The number of instructions that have an address.
    pub fn attributed(&self) -> u64 {
        self.costs.values().map(|cost| cost.hits).sum()
    }

    /// The number that should have one and do not. Time in the trap handler has no address to be found.
    pub fn unattributed(&self) -> u64 {
        (self.sum(Totals::instructions) - self.category(Category::Context).hits).saturating_sub(self.attributed())
    }
}
