//! Whether a dispatch's figures can be trusted, and what to do if they cannot.

use crate::code::{CodeFile, Program};
use crate::totals::{Losses, Totals};
use crate::{DispatchProfile, Error, TraceProfile};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use wavetap_core::Generation;
use wavetap_core::sqtt::{self, Cause, Header, Pc, WINDOW};
use wavetap_manifest::Cause as Recorded;

/// How far a dispatch's figures can be trusted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Verdict {
    /// In one word.
    pub status: Status,
    /// Why it is not complete.
    pub problems: Vec<Problem>,
}

/// A verdict in one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Nothing is known to be missing, and every instruction has its address.
    Complete,
    /// The figures cover only part of what ran.
    Partial,
    /// No instruction was traced.
    Empty,
}

/// One thing that is wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    /// What sort of thing.
    pub kind: Kind,
    /// The cause, its place, and the remedy.
    pub message: String,
}

/// The sort of a [`Problem`]. `docs/reports.md` describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Kind {
    NotCaptured,
    BufferFull,
    CaptureFault,
    InvalidCounters,
    EmptyTrace,
    ZeroTrace,
    NotATrace,
    UnsupportedTrace,
    UnreadableTrace,
    CutTrace,
    CorruptTrace,
    DataLost,
    Limit,
    NoWaves,
    MissingCode,
    WrongCode,
    UnknownAddress,
    Unattributed,
}

/// The problems so far. Those that differ only in their shader engine are told once.
#[derive(Default)]
struct Problems(BTreeMap<(Kind, Option<u64>), (String, usize)>);

impl Problems {
    fn add(&mut self, kind: Kind, code_object: Option<u64>, message: impl FnOnce() -> String) {
        self.0.entry((kind, code_object)).and_modify(|(_, more)| *more += 1).or_insert_with(|| (message(), 0));
    }
}

impl Verdict {
    /// Judges a dispatch.
    pub fn new(profile: &DispatchProfile) -> Self {
        let mut problems = Problems::default();
        let losses = &profile.dispatch.losses;
        for loss in losses {
            let kind = match loss.cause {
                Recorded::BufferFull => Kind::BufferFull,
                Recorded::PointerPastEnd | Recorded::MemoryFault => Kind::CaptureFault,
                _ => Kind::NotCaptured,
            };
            problems.add(kind, None, || loss.to_string());
        }
        if profile.traces.is_empty() && losses.is_empty() {
            problems.add(Kind::NotCaptured, None, || {
                "it was traced, but its .att files are not here; copy them too".into()
            });
        }
        for trace in &profile.traces {
            let is_explained = losses.iter().any(|loss| loss.engine.map(u64::from) == Some(trace.file.engine));
            trace_problems(trace, is_explained, &profile.dispatch.program, &mut problems);
        }
        let is_empty = profile.sum(Totals::instructions) == 0;
        if is_empty
            && losses.is_empty()
            && let Some(header) = profile.traces.iter().find_map(|trace| trace.totals.header)
        {
            problems.add(Kind::NoWaves, None, || no_waves(profile, header));
        }
        if let (count @ 1.., true) = (profile.unattributed(), problems.0.is_empty()) {
            problems.add(Kind::Unattributed, None, || {
                format!(
                    "{count} instructions could not be matched to the code; check that it is the code that was traced"
                )
            });
        }
        let problem = |((kind, code_object), (message, count)): ((Kind, Option<u64>), (String, usize))| Problem {
            kind,
            message: message + &more(if code_object.is_some() { 0 } else { count }),
        };
        let mut problems: Vec<_> = problems.0.into_iter().map(problem).collect();
        problems.dedup();
        Self { status: Status::of(is_empty, &problems), problems }
    }
}

impl Status {
    pub(crate) fn of(is_empty: bool, problems: &[Problem]) -> Self {
        match (is_empty, problems) {
            (true, _) => Self::Empty,
            (false, []) => Self::Complete,
            (false, _) => Self::Partial,
        }
    }
}

/// A few words for a loss, where it is shown on a timeline.
pub(crate) fn loss_name(cause: Cause) -> &'static str {
    match cause {
        Cause::Dropped => "the GPU lost tokens",
        Cause::CutToken => "the trace ends inside a token",
        Cause::BadToken => "a corrupt token",
        Cause::WindowOverflow => "a token came too late",
        Cause::StorageFull | Cause::LateMarker => "no room for more code",
        Cause::UnknownAddress => "a wave's address is not given",
        Cause::MissingCode(_) => "code is missing",
        Cause::Skipped(_) | Cause::Mismatch(_) => "the code does not match",
    }
}

/// What follows a message that stands for this many others.
pub fn more(count: usize) -> String {
    if count == 0 { String::new() } else { format!(" (and {count} more of the kind)") }
}

/// `is_explained` says that the recorder knows why the trace is short, so no cause needs to be guessed.
fn trace_problems(trace: &TraceProfile, is_explained: bool, program: &Program, problems: &mut Problems) {
    if let Some(error) = trace.error.as_ref().filter(|_| !is_explained) {
        let kind = match error {
            Error::Trace { source: sqtt::Error::Empty, .. } => Kind::EmptyTrace,
            Error::Trace { source: sqtt::Error::Zeros, .. } => Kind::ZeroTrace,
            Error::Trace { source: sqtt::Error::CutHeader, .. } => Kind::CutTrace,
            Error::Trace { source: sqtt::Error::NotATrace, .. } => Kind::NotATrace,
            Error::Trace { source: sqtt::Error::NewerVersion(_), .. } => Kind::UnsupportedTrace,
            _ => Kind::UnreadableTrace,
        };
        problems.add(kind, None, || error.to_string());
    }
    let Some(header) = trace.totals.header else { return };
    let name = trace.file.path.display();
    if let Some(evidence) = cut_evidence(trace).filter(|_| !is_explained) {
        problems.add(Kind::CutTrace, None, || {
            let size = trace.file.size;
            format!("{name} is cut off at byte {size}, {evidence}; if the file was copied whole, capture again with a larger buffer, and stop after the kernel")
        });
    }
    for &Losses { first, count } in &trace.totals.losses {
        let byte = first.offset.map_or(String::new(), |offset| format!("byte {offset}, "));
        let again = if count > 1 { format!(", and {} more times", count - 1) } else { String::new() };
        let place = format!("{name} at {byte}cycle {}{again}", first.time);
        let (kind, message) = match first.cause {
            Cause::CutToken => continue,
            Cause::Dropped => {
                (Kind::DataLost, format!("the GPU lost tokens in {place}; trace fewer SIMDs, engines or counters"))
            }
            Cause::BadToken => {
                (Kind::CorruptTrace, format!("corrupt token in {place}; copy or capture the trace again"))
            }
            Cause::WindowOverflow => (
                Kind::Limit,
                format!("a token came over {WINDOW} places late in {place}, which points to damage; capture again"),
            ),
            Cause::StorageFull | Cause::LateMarker => (
                Kind::Limit,
                format!("no room for more code objects or code in {place}; free memory, or trace a smaller program"),
            ),
            Cause::UnknownAddress => (
                Kind::UnknownAddress,
                format!("the address of a wave is not given in {place}; start the trace before the kernel"),
            ),
            Cause::MissingCode(pc) => missing_code(program, header.generation, pc),
            Cause::Skipped(pc) | Cause::Mismatch(pc) => (Kind::WrongCode, wrong_code(program, pc, &place)),
        };
        problems.add(kind, first.cause.pc().map(|pc| pc.code_object), || message);
    }
}

pub(crate) fn cut_evidence(TraceProfile { file, totals, .. }: &TraceProfile) -> Option<String> {
    // A GPU may stop in mid-token after its last wave, but it always writes a multiple of 32 bytes.
    let is_whole = file.size % 32 == if totals.header?.generation == Generation::Gfx9 { 8 } else { 0 };
    match (totals.cut_waves, totals.residency.running) {
        (waves @ 1.., _) => Some(format!("with {waves} of its traced waves still running")),
        (_, waves @ 1..) => Some(format!("with {waves} of its engine's waves still running")),
        _ if is_whole => None,
        _ => totals.losses.iter().any(|it| it.first.cause == Cause::CutToken).then(|| "inside a token".into()),
    }
}

fn no_waves(profile: &DispatchProfile, Header { generation, cu, simd, .. }: Header) -> String {
    let unit = if generation == Generation::Gfx9 { "CU" } else { "WGP" };
    let starts = profile.tally(|it| &it.residency.starts);
    if profile.sum(|it| it.waves) > 0 {
        "waves ran but no instruction was traced; capture again with instruction tokens turned on".into()
    } else if starts.is_empty() {
        "no wave ran on the traced shader engines; trace other engines, or launch more workgroups".into()
    } else if generation != Generation::Gfx9 && starts.contains_key(&cu) {
        format!("no wave ran on the traced SIMD {simd} of WGP {cu}; trace another SIMD, or launch more workgroups")
    } else {
        let others = Vec::from_iter(starts.keys().map(u8::to_string)).join(", ");
        format!("no wave ran on the traced {unit} {cu}; trace one that had waves ({others}), or launch more workgroups")
    }
}

fn wrong_code(program: &Program, pc: Pc, place: &str) -> String {
    let file = program.locate(pc).map_or("the code".into(), |it| it.file.path.display().to_string());
    format!(
        "{file} does not match the trace at address {:#x} ({place}); give the code object that was traced, at the right address",
        pc.address
    )
}

fn missing_code(program: &Program, generation: Generation, pc: Pc) -> (Kind, String) {
    let Pc { code_object: id, address } = pc;
    let path = |file: &CodeFile| file.path.display().to_string();
    let found = program.locate(pc).map(|it| it.file).or(program.object(id));
    if let Some((file, processor)) = found.and_then(|file| Some((path(file), file.processor()?))) {
        let built = processor.name;
        return match processor.target.generation() == generation {
            true => (
                Kind::WrongCode,
                format!("{file} has no code at address {address:#x}; give the code object that was traced"),
            ),
            false => (
                Kind::WrongCode,
                format!("{file} is for {built}, but the trace is {generation}'s; give the code object that was traced"),
            ),
        };
    }
    if let Some((file, fault)) = found.or(program.listing()).and_then(|file| Some((path(file), file.fault()?))) {
        return (Kind::MissingCode, format!("cannot use {file} as code: {fault}"));
    }
    let message = match (id, program.given()) {
        (1.., _) => format!(
            "code object {id} is missing (a wave ran at {address:#x} in it); put its *_code_object_id_{id}.out beside the trace, or give --code FILE"
        ),
        (0, [given]) if let [entry] = given.file.entries()[..] => format!(
            "there is no code at address {address:#x}, and the trace does not say where {file} was loaded; if its kernel starts there, give --code {file}@{:#x}",
            address.wrapping_sub(entry),
            file = path(&given.file),
        ),
        (0, _) => format!(
            "there is no code at address {address:#x}, which no marker in the trace covers; give --code FILE@ADDRESS"
        ),
    };
    (Kind::MissingCode, message)
}
