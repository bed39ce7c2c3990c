//! A Perfetto trace, as protobuf.

mod engine;
mod proto;
mod sequence;

use super::code::{self, Finder};
use super::files::{self, Spool};
use super::{Written, replay::replay};
use crate::regions::{Marks, each_span};
use crate::verdict::Verdict;
use crate::{DispatchProfile, Error, Profile, TraceProfile};
use engine::{Engine, Timing};
use rayon::prelude::*;
use sequence::{Sequence, Track};
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use wavetap_manifest::MarkKind;

const NO_CLOCK: &str = "no clock records: one cycle is drawn as one nanosecond";

/// Writes every dispatch, and the regions, into one file. The profile must have its analyses.
pub fn write(profile: &Profile, path: &Path) -> Result<Written, Error> {
    let listings = code::listings(profile);
    let write = || {
        let staging = files::staging(path.parent().unwrap_or(path))?;
        let count = 1 + profile.dispatches.iter().map(|it| it.traces.len()).sum::<usize>();
        let sequence =
            |number: usize| Sequence::new(Spool::new(staging.path().join(number.to_string())), number, count);
        let (mut main, mut jobs, mut first) = (sequence(0)?, Vec::new(), 1);
        for (rank, (it, placing)) in profile.dispatches.iter().zip(placings(profile)).enumerate() {
            jobs.push((it, placing, dispatch(profile, it, placing, rank, &mut main)?, first));
            first += it.traces.len();
        }
        profile.capture.marks.iter().try_for_each(|it| regions(it, &mut main))?;
        let engines = |&(it, placing, track, first): &(&DispatchProfile, Placing, Track, usize)| {
            let rows = code::rows(it, &listings);
            let write = |(at, trace): (usize, &TraceProfile)| {
                let (out, timing) = (sequence(first + at)?, placing.timing(trace));
                let mut engine = Engine::new(out, track, trace, timing, Finder::new(&rows), &it.dispatch.streamed)?;
                replay(trace, &it.dispatch.program, &mut engine).and_then(|()| engine.out.spool.flush())?;
                engine.out.spool.bytes = Vec::new();
                Ok(engine.out.spool)
            };
            it.traces.par_iter().enumerate().map(write).collect::<io::Result<Vec<_>>>()
        };
        let spools = jobs.par_iter().map(engines).collect::<io::Result<Vec<_>>>()?;
        let mut all = [main.spool].into_iter().chain(spools.into_iter().flatten());
        wavetap_manifest::write_whole(path, |out| all.try_for_each(|mut it| it.pour(out)))
    };
    write().map_err(Error::writing(path))?;
    let notes = placings(profile).iter().any(|it| !it.is_real).then(|| format!("a dispatch has {NO_CLOCK}"));
    Ok(Written::together(profile, path, listings.lacks_operands, notes.into_iter().collect()))
}

/// Where a dispatch lies in the file's time.
#[derive(Clone, Copy)]
struct Placing {
    is_real: bool,
    shift: i64,
}

impl Placing {
    fn timing<'a>(self, trace: &'a TraceProfile) -> Timing<'a> {
        Timing { clock: self.is_real.then_some(&trace.insight.signals.clock), shift: self.shift }
    }
}

fn span(trace: &TraceProfile) -> Option<[i64; 2]> {
    Some(&trace.insight.residence.over_time).filter(|it| !it.values.is_empty()).map(|it| [it.start, it.end])
}

/// Each GPU's real time counts from its first trace. Dispatches without it follow one another.
fn placings(profile: &Profile) -> Vec<Placing> {
    let start = |it: &DispatchProfile| {
        let starts = it.traces.iter().filter(|it| span(it).is_some()).map(|it| it.insight.signals.clock.nanoseconds(0));
        // `None` is the least, so one trace without a clock decides.
        starts.min().flatten()
    };
    let (mut origins, mut next) = (BTreeMap::new(), 0i64);
    for (it, start) in profile.dispatches.iter().filter_map(|it| Some((it.dispatch, start(it)?))) {
        origins
            .entry((&it.process, it.agent))
            .and_modify(|origin: &mut i64| *origin = start.min(*origin))
            .or_insert(start);
    }
    let place = |it: &DispatchProfile| match start(it) {
        Some(_) => {
            Placing { is_real: true, shift: origins[&(&it.dispatch.process, it.dispatch.agent)].saturating_neg() }
        }
        None => {
            let after = next.saturating_add(it.traces.iter().filter_map(span).map(|it| it[1]).max().unwrap_or(0));
            Placing { is_real: false, shift: std::mem::replace(&mut next, after) }
        }
    };
    profile.dispatches.iter().map(place).collect()
}

fn dispatch(
    profile: &Profile,
    it: &DispatchProfile,
    placing: Placing,
    rank: usize,
    out: &mut Sequence,
) -> io::Result<Track> {
    let ((kernel, target), verdict, simulated) =
        (it.kernel_and_target(), Verdict::new(it), profile.capture.is_simulated);
    let status = json!(verdict.status);
    let remarks = [status.as_str(), simulated.then_some("simulated"), (!placing.is_real).then_some(NO_CLOCK)];
    let name =
        format!("Dispatch {}: {kernel} ({})", it.dispatch.id, Vec::from_iter(remarks.into_iter().flatten()).join("; "));
    let times = || it.traces.iter().filter_map(|it| Some(span(it)?.map(|time| placing.timing(it).at(time)))).flatten();
    let (track, start) = (out.track(0, rank, name, None)?, placing.shift.max(0) as u64);
    let annotations = json!({
        "dispatch": it.dispatch.id, "process": it.dispatch.process, "agent": it.dispatch.agent, "target": target,
        "verdict": status, "problems": Vec::from_iter(verdict.problems.iter().map(|it| &*it.message)).join("\n"),
        "simulated": simulated, "real_time": placing.is_real,
        "regions": profile.marks.around(&it.dispatch.process, it.dispatch.id).join(" > "),
    });
    out.note(track, times().min().unwrap_or(start), times().max().or(Some(start)), kernel, annotations).map(|()| track)
}

/// Regions of one thread need not nest. They go to lanes of one name, which the viewer shows as one track.
fn regions(marks: &Marks, out: &mut Sequence) -> io::Result<()> {
    const LANES_TRIED: usize = 64;
    let mut origin = u64::MAX;
    // The report has said what cannot be read.
    _ = each_span::<IgnoredAny>(&marks.path, |it| origin = origin.min(it.begin.time));
    let name = format!("Regions of {} (the host's clock, which is not aligned with the GPU's)", marks.process);
    let (root, mut threads, mut written) =
        (out.track(0, 0, name, None)?, BTreeMap::<_, Vec<(Track, u64)>>::new(), Ok(()));
    let mut write = |it: crate::regions::Span<Value>| {
        let (lanes, [begin, end]) =
            (threads.entry(it.begin.thread).or_default(), [it.begin.time, it.end].map(|it| it.saturating_sub(origin)));
        let free = lanes.iter().take(LANES_TRIED).position(|lane| lane.1 <= begin).unwrap_or(lanes.len());
        if free == lanes.len() {
            lanes.push((out.track(root, 0, format!("Thread {}", it.begin.thread), None)?, 0));
        }
        lanes[free].1 = end;
        out.note(
            lanes[free].0,
            begin,
            (it.kind == MarkKind::Begin).then_some(end),
            it.name,
            it.annotations.unwrap_or_default(),
        )
    };
    _ = each_span(&marks.path, |it| written = std::mem::replace(&mut written, Ok(())).and_then(|()| write(it)));
    written
}
