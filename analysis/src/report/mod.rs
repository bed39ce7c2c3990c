//! What `wavetap report` says, as data. `docs/figures.md` defines the figures, and `docs/reports.md` lists the JSON.

mod code;
mod findings;
mod hotspots;
mod limit;
mod loops;
mod occupancy;
mod waits;

pub use code::Spot;
pub use findings::{Finding, FindingKind};
pub use hotspots::{CATEGORIES, CategoryCost, Frame, Group, Hotspot};
pub use limit::{Limit, Limiter, Needs};
pub use loops::{Loop, Matrix};
pub use occupancy::{Occupancy, Timeline};
pub use waits::{Access, Barrier, Latecomer, Wait};

use crate::code::Listings;
use crate::counters::Summary;
use crate::insight::SimdTime;
use crate::totals::Totals;
use crate::verdict::Verdict;
use crate::{DispatchProfile, Profile, regions};
use code::{Code, Ran, mean};
use rayon::prelude::*;
use serde::Serialize;
use std::sync::Arc;
use wavetap_core::sqtt::Pc;

/// The version of the JSON. Keys may be added without changing it.
pub const VERSION: u32 = 1;

/// The steps of each timeline.
const STEPS: usize = 48;

/// A whole capture.
#[derive(Debug, Serialize)]
pub struct Report {
    /// [`VERSION`].
    pub version: u32,
    /// The release of wavetap that decoded it.
    pub decoder: &'static str,
    /// Whether a simulation made the capture, and no GPU.
    pub simulated: bool,
    /// Whether some instructions show only their mnemonics, because no disassembler for them was found.
    pub lacks_operands: bool,
    /// The frame that lines and functions are rolled up by.
    pub frame: Frame,
    /// The packets that may have launched kernels which the recorder could not see.
    pub packets_not_inspected: u64,
    /// What went wrong while recording, and concerns no single dispatch.
    pub errors: Vec<String>,
    /// The traced dispatches.
    pub dispatches: Vec<Dispatch>,
    /// The counters, if the capture has any.
    pub counters: Option<Summary>,
    /// The regions and progress that the program marked.
    #[serde(flatten)]
    pub marks: regions::Summary,
}

/// One dispatch. Its lists of costs are by falling exposed cycles, and then by falling latency.
#[derive(Debug, Serialize)]
pub struct Dispatch {
    /// Its number in its process.
    pub id: u64,
    /// The start of its files' paths, which tells processes apart.
    pub process: String,
    /// The handle of its GPU.
    pub agent: u64,
    /// The kernel that most of its waves ran: its name, or else its code object and address.
    pub kernel: String,
    /// The regions that were open on the thread that submitted it, outermost first.
    pub regions: Vec<Arc<str>>,
    /// The GPU that its code is for, or else the trace's generation.
    pub target: String,
    /// The number of traces: one for each shader engine.
    pub engines: usize,
    /// The number of waves whose instructions were traced.
    pub waves: u64,
    /// The number of their instructions. Each stay in the trap handler counts as one.
    pub instructions: u64,
    /// How many of those have an address.
    pub attributed: u64,
    /// How many should have one and do not.
    pub unattributed: u64,
    /// How far the figures can be trusted.
    pub verdict: Verdict,
    /// What makes some figures less useful, though they are right.
    pub warnings: Vec<String>,
    /// At most five things that took the most time.
    pub findings: Vec<Finding>,
    /// Where the traced SIMDs' time went.
    pub cycles: SimdTime,
    /// The exposed cycles that no hotspot has, because their waves had no address.
    pub exposed_unattributed: i64,
    /// The sum of the traced waves' lives.
    pub wave_cycles: i64,
    /// How many of them the trace holds from start to end.
    pub whole_waves: u64,
    /// The mean life of those.
    pub cycles_per_wave: Option<f64>,
    /// The use of the matrix unit, if there was any.
    pub matrix: Option<Matrix>,
    /// The waves on every CU of the traced engines.
    pub occupancy: Occupancy,
    /// The loops, by address.
    pub loops: Vec<Loop>,
    /// The categories that ran.
    pub categories: Vec<CategoryCost>,
    /// The functions, inlined ones too.
    pub functions: Vec<Group>,
    /// The source lines.
    pub lines: Vec<Group>,
    /// The instructions that ran.
    pub hotspots: Vec<Hotspot>,
    /// The waits for memory.
    pub waits: Vec<Wait>,
    /// The barriers.
    pub barriers: Vec<Barrier>,
    /// Occupancy, the clock, shader data and streamed counters over time.
    pub timelines: Vec<Timeline>,
}

/// What a dispatch's part is made of, before any code is listed.
struct Draft<'a> {
    profile: &'a DispatchProfile<'a>,
    ran: Vec<Ran>,
    ranked: Vec<Ran>,
    links: waits::Links,
}

impl Report {
    /// Reports on a profile, with the `top` costliest instructions, waits and barriers of each dispatch, or all.
    pub fn new(profile: &Profile, top: Option<usize>) -> Self {
        Self::by_frame(profile, top, Frame::Innermost)
    }

    /// The same, with lines and functions rolled up by this frame.
    pub fn by_frame(profile: &Profile, top: Option<usize>, frame: Frame) -> Self {
        let top = top.unwrap_or(usize::MAX);
        let drafts: Vec<_> = profile.dispatches.par_iter().map(Draft::new).collect();
        let all = drafts.iter().flat_map(|it| it.ran.iter().map(|ran| (&it.profile.dispatch.program, ran.pc)));
        let shown = drafts.iter().flat_map(|it| it.shown(top).map(|pc| (&it.profile.dispatch.program, pc)));
        let listings = Listings::with_operands_of(shown, all);
        Self {
            version: VERSION,
            decoder: env!("CARGO_PKG_VERSION"),
            simulated: profile.capture.is_simulated,
            lacks_operands: listings.lacks_operands,
            frame,
            packets_not_inspected: profile.capture.recorded.packets_not_inspected,
            errors: [&profile.capture.recorded.errors[..], &profile.marks.errors].concat(),
            dispatches: drafts.par_iter().map(|it| it.finish(&listings, &profile.marks, top, frame)).collect(),
            counters: profile.counters.clone(),
            marks: profile.marks.clone(),
        }
    }
}

impl<'a> Draft<'a> {
    fn new(profile: &'a DispatchProfile) -> Self {
        let ran = code::ran(profile);
        let mut ranked = ran.clone();
        ranked.sort_by_key(Ran::rank);
        Self { profile, ran, ranked, links: waits::links(profile) }
    }

    /// The instructions that are worth a disassembler: the top ones, a margin for findings, and what waits are for.
    fn shown(&self, top: usize) -> impl Iterator<Item = Pc> {
        let ranked = self.ranked.iter().map(|it| it.pc);
        let waits = ranked.clone().filter_map(|pc| Some(self.links.get(&pc)?.keys().copied().chain([pc])));
        ranked.take(if top == 0 { 0 } else { top.max(256) }).chain(waits.take(top).flatten())
    }

    fn finish(&self, listings: &Listings, marks: &regions::Summary, top: usize, frame: Frame) -> Dispatch {
        let (profile, dispatch) = (self.profile, self.profile.dispatch);
        let code = Code { profile, listings, ran: &self.ran };
        let (cycles, mut wave_cycles, mut whole) = (profile.simd_time(), 0, (0i64, 0));
        for it in profile.insights() {
            wave_cycles += it.residence.wave_cycles;
            whole = (whole.0.saturating_add(it.residence.whole_waves.0), whole.1 + it.residence.whole_waves.1);
        }
        let nowhere = profile.insights().flat_map(|it| it.exposed.by_pc.first()).filter(|it| it.0 == Pc::NONE);
        let (lines, (functions, loops)) =
            rayon::join(|| code.lines(frame), || (code.functions(frame), code.loops(wave_cycles)));
        let (kernel, target) = profile.kernel_and_target();
        let mut done = Dispatch {
            id: dispatch.id,
            process: dispatch.process.clone(),
            agent: dispatch.agent,
            kernel,
            regions: marks.around(&dispatch.process, dispatch.id).to_vec(),
            target,
            engines: dispatch.traces.len(),
            waves: profile.sum(|it| it.waves),
            instructions: profile.sum(Totals::instructions),
            attributed: profile.attributed(),
            unattributed: profile.unattributed(),
            verdict: Verdict::new(profile),
            warnings: code.coarse_lines(&lines, frame).into_iter().collect(),
            findings: Vec::new(),
            cycles,
            exposed_unattributed: nowhere.map(|it| it.1).sum(),
            wave_cycles,
            whole_waves: whole.1,
            cycles_per_wave: (whole.1 > 0).then(|| mean(whole.0, whole.1)),
            matrix: code.matrix(cycles.total),
            occupancy: Occupancy::new(profile),
            loops,
            categories: hotspots::categories(profile),
            functions,
            lines,
            hotspots: self.ranked.iter().take(top).map(|it| code.hotspot(it)).collect(),
            waits: self.ranked.iter().filter_map(|it| code.wait(it, &self.links)).take(top).collect(),
            barriers: self.ranked.iter().filter_map(|it| code.barrier(it)).take(top).collect(),
            timelines: profile.traces.iter().flat_map(|it| Timeline::all(it, &dispatch.streamed, STEPS)).collect(),
        };
        if done.matrix.is_some_and(|it| it.cycles.is_none()) {
            done.warnings.push(
                "the cycles of some matrix instructions are unknown, so time in the matrix unit counts as exposed"
                    .into(),
            );
        }
        done.findings = code.findings(&done, &self.links);
        done
    }
}
