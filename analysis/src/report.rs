//! What `wavetap report` says, as data. Its JSON form is described in `docs/reports.md`.

use crate::code::{Listings, Scope};
use crate::counters::Summary;
use crate::totals::{Cost, Totals};
use crate::verdict::Verdict;
use crate::{DispatchProfile, Profile, regions};
use serde::Serialize;
use std::cmp::Reverse;
use std::sync::Arc;
use wavetap_core::sqtt::{Category, Pc};

/// The version of the JSON. Keys may be added without changing it.
pub const VERSION: u32 = 1;

/// A whole capture.
#[derive(Debug, Serialize)]
pub struct Report {
    /// [`VERSION`].
    pub version: u32,
    /// Whether a simulation made the capture, and no GPU.
    pub simulated: bool,
    /// Whether some instructions show only their mnemonics, because no disassembler for them was found.
    pub lacks_operands: bool,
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

/// One dispatch.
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
    /// The waves on every CU of the traced engines.
    pub occupancy: Occupancy,
    /// The categories that ran, by falling latency.
    pub categories: Vec<CategoryCost>,
    /// The instructions that ran, by falling latency.
    pub hotspots: Vec<Hotspot>,
}

/// The waves on every CU of the traced engines.
#[derive(Debug, Serialize)]
pub struct Occupancy {
    /// How many started.
    pub waves: u64,
    /// How many CUs ran any. On RDNA they are WGPs.
    pub cus: u64,
    /// The most that ran at once in one engine.
    pub peak: u64,
}

/// The cost of one category of instructions. It needs no code.
#[derive(Debug, Serialize)]
#[allow(missing_docs)]
pub struct CategoryCost {
    pub category: &'static str,
    pub hits: u64,
    pub latency: i64,
    pub stall: i64,
}

/// The cost of one instruction.
#[derive(Debug, Serialize)]
pub struct Hotspot {
    /// Its code object, or 0 if its address is absolute.
    pub code_object: u64,
    /// Its address.
    pub address: u64,
    /// Its text.
    pub text: String,
    /// Its source, as in [`Line::source`](crate::code::Line::source).
    pub source: String,
    /// Its cost.
    #[serde(flatten)]
    pub cost: Cost,
}

const CATEGORIES: [(Category, &str); 13] = [
    (Category::Smem, "scalar memory"),
    (Category::Salu, "scalar ALU"),
    (Category::Vmem, "vector memory"),
    (Category::Flat, "flat memory"),
    (Category::Lds, "LDS"),
    (Category::Valu, "vector ALU"),
    (Category::Jump, "branch taken"),
    (Category::Next, "branch not taken"),
    (Category::Immediate, "wait or immediate"),
    (Category::Context, "trap or context switch"),
    (Category::Message, "message or barrier"),
    (Category::Bvh, "ray tracing"),
    (Category::Unfinished, "unfinished"),
];

impl Report {
    /// Reports on a profile, with the `top` costliest instructions of each dispatch, or all that ran.
    pub fn new(profile: &Profile, top: Option<usize>) -> Self {
        let rank = |dispatch: &DispatchProfile| {
            let mut costs: Vec<_> = dispatch.costs.iter().map(|(&pc, &cost)| (pc, cost)).collect();
            costs.sort_by_key(|(_, cost)| Reverse(cost.latency));
            costs.truncate(top.unwrap_or(usize::MAX));
            costs
        };
        let ranked: Vec<_> = profile.dispatches.iter().map(|it| (it, rank(it))).collect();
        let shown = ranked.iter().flat_map(|(it, costs)| costs.iter().map(|&(pc, _)| (&it.dispatch.program, pc)));
        let listings = Listings::new(shown, Scope::Instructions);
        Self {
            version: VERSION,
            simulated: profile.capture.is_simulated,
            lacks_operands: listings.lacks_operands,
            packets_not_inspected: profile.capture.recorded.packets_not_inspected,
            errors: [&profile.capture.recorded.errors[..], &profile.marks.errors].concat(),
            dispatches: ranked.iter().map(|(it, costs)| Dispatch::new(it, costs, &listings, &profile.marks)).collect(),
            counters: profile.counters.clone(),
            marks: profile.marks.clone(),
        }
    }
}

impl Dispatch {
    fn new(profile: &DispatchProfile, ranked: &[(Pc, Cost)], listings: &Listings, marks: &regions::Summary) -> Self {
        let (dispatch, program) = (profile.dispatch, &profile.dispatch.program);
        let hotspot = |&(pc, cost): &(Pc, Cost)| {
            let line = listings.view(program, pc).and_then(|view| view.line()).cloned().unwrap_or_default();
            Hotspot { code_object: pc.code_object, address: pc.address, text: line.text, source: line.source, cost }
        };
        let category = |(category, name)| {
            let Cost { hits, latency, stall, .. } = profile.category(category);
            (hits > 0).then_some(CategoryCost { category: name, hits, latency, stall })
        };
        let mut categories: Vec<_> = CATEGORIES.into_iter().filter_map(category).collect();
        categories.sort_by_key(|it| Reverse(it.latency));
        let (kernel, target) = identify(profile);
        Self {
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
            occupancy: Occupancy {
                waves: profile.sum(|it| it.residency.starts.values().sum()),
                cus: profile.sum(|it| it.residency.starts.len() as u64),
                peak: profile.traces.iter().map(|it| it.totals.residency.peak).max().unwrap_or(0),
            },
            categories,
            hotspots: ranked.iter().map(hotspot).collect(),
        }
    }
}

/// The kernel and the target.
fn identify(profile: &DispatchProfile) -> (String, String) {
    let commonest = |entries: fn(&Totals) -> &_| {
        let known = profile.tally(entries).into_iter().filter(|&(pc, _)| pc != Pc::NONE);
        known.min_by_key(|&(_, waves)| Reverse(waves)).map(|(pc, _)| pc)
    };
    let entry = commonest(|it| &it.entries).or_else(|| commonest(|it| &it.residency.entries));
    let generation = profile.traces.iter().find_map(|trace| Some(trace.totals.header?.generation));
    let location = entry.and_then(|pc| profile.dispatch.program.locate(pc));
    let location =
        location.filter(|it| it.file.processor().is_none_or(|it| Some(it.target.generation()) == generation));
    let kernel = match (location.and_then(|it| it.file.function(it.pc)), entry) {
        (Some(function), _) => function.demangled().unwrap_or_else(|| function.symbol.clone()),
        (None, _) if let Some(name) = &profile.dispatch.kernel => name.clone(),
        (None, Some(pc)) => format!("{} / {:#x}", pc.code_object, pc.address),
        (None, None) => "unknown".into(),
    };
    let processor = location.and_then(|it| it.file.processor()).map(|it| it.name.to_owned());
    (kernel, processor.or(generation.map(|it| it.to_string())).unwrap_or("unknown".into()))
}
