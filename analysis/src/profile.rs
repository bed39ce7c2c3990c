//! Decodes every trace of a capture, on all cores, and joins the totals by dispatch.

use crate::capture::{Dispatch, TraceFile};
use crate::code::Program;
use crate::counters::Summary;
use crate::regions;
use crate::totals::{Cost, Totals};
use crate::{Capture, Error};
use rayon::prelude::*;
use std::collections::BTreeMap;
use wavetap_core::sqtt::{self, Category, Decoder, Pc, Tables};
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
}

impl<'a> Profile<'a> {
    /// Decodes a capture. `progress` is given the length of each piece as it is read.
    ///
    /// A bad trace among good ones only shows in its dispatch's verdict. It is an error if no file is a trace at all.
    pub fn new(capture: &'a Capture, progress: &(dyn Fn(u64) + Sync)) -> Result<Self, Error> {
        let traces = capture.dispatches.iter().flat_map(|it| it.traces.iter().map(|file| (file, &it.program)));
        let decode = |decoder: &mut Option<Box<Decoder>>, (file, program)| {
            TraceProfile::decode(decoder.as_deref_mut(), file, program, progress)
        };
        let mut decoded =
            Vec::from_iter(traces).into_par_iter().map_init(Decoder::boxed, decode).collect::<Vec<_>>().into_iter();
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

/// A trace's totals, and the cost of each instruction in it.
type Decoded<'a> = (TraceProfile<'a>, Vec<(Pc, Cost)>);

impl<'a> TraceProfile<'a> {
    fn decode(
        decoder: Option<&mut Decoder>,
        file: &'a TraceFile,
        mut program: &Program,
        progress: &dyn Fn(u64),
    ) -> Decoded<'a> {
        // Each trace has its own tables, so that no result depends on which thread decoded what before.
        let (mut tables, mut totals, reader) = (Tables::<Heap>::default(), Totals::default(), file.reader(progress));
        let decoded = decoder.ok_or(Error::Memory).and_then(|decoder| {
            let decoded = decoder.decode(&reader, &mut tables, &mut program, &mut totals);
            reader.close().and(decoded.map_err(|source| Error::Trace { path: file.path.clone(), source }))
        });
        let costs = totals.take_costs(tables.sites());
        (Self { file, error: decoded.err(), totals }, costs)
    }
}

impl<'a> DispatchProfile<'a> {
    fn new(dispatch: &'a Dispatch, decoded: impl Iterator<Item = Decoded<'a>>) -> Self {
        let (traces, all_costs): (_, Vec<_>) = decoded.unzip();
        let mut costs = BTreeMap::<Pc, Cost>::new();
        for (pc, cost) in all_costs.into_iter().flatten() {
            *costs.entry(pc).or_default() += cost;
        }
        Self { dispatch, traces, costs }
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
