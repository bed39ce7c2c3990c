//! The few things that matter most, in words. Each rests on a share of the time that was measured.

use super::code::{Code, Ran, share};
use super::waits::{Links, is_rare};
use super::{Dispatch, Loop, Spot};
use crate::code::{FRAME_SEPARATOR, Role, Stream};
use serde::Serialize;
use std::collections::BTreeMap;
use wavetap_core::isa::Class;
use wavetap_core::sqtt::Pc;

const MOST: usize = 5;
/// Less of the time than this is not worth a finding.
const WORTH: f64 = 0.05;

/// One thing that took time.
#[derive(Debug, Serialize)]
pub struct Finding {
    /// What sort of thing.
    pub kind: FindingKind,
    /// Its share of the SIMDs' time. For a loop it is that of the waves' time, and for the tail that of the engines'.
    pub share: f64,
    /// What it is, and the evidence.
    pub message: String,
    /// The instruction to look at.
    pub at: Option<Spot>,
}

/// The sort of a [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum FindingKind {
    MemoryWait,
    LdsWait,
    ScalarWait,
    Barrier,
    MemoryIssue,
    LdsIssue,
    Dependencies,
    Branches,
    Sleep,
    WaveStart,
    WaveEnd,
    Loop,
    Busy,
    Empty,
    Tail,
}

use FindingKind as Kind;

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// The innermost frame without its folders, or else the address.
fn place(source: &str, address: u64) -> String {
    let line = source.split(FRAME_SEPARATOR).next().and_then(|it| it.rsplit('/').next()).unwrap_or_default();
    if line.is_empty() || line.ends_with(":0") { format!("{address:#x}") } else { format!("{address:#x} ({line})") }
}

impl Spot {
    /// Its mnemonic and its place. A wait keeps its operands.
    fn brief(&self) -> String {
        let mnemonic = self.text.split(' ').next().filter(|it| !it.starts_with("s_wait"));
        format!("{} at {}", mnemonic.unwrap_or(&self.text), place(&self.source, self.address))
    }
}

impl Code<'_> {
    pub(super) fn findings(&self, dispatch: &Dispatch, links: &Links) -> Vec<Finding> {
        let (time, entry, mut causes) = (dispatch.cycles, self.profile.entry(), BTreeMap::new());
        for ran in self.ran.iter().filter(|it| it.exposed > 0) {
            let (sum, worst) = causes.entry(self.cause(ran, entry, links)).or_insert((0, ran));
            (*sum, *worst) = (*sum + ran.exposed, std::cmp::min_by_key(*worst, ran, |it| it.rank()));
        }
        let causes = causes.into_iter().filter(|it| share(it.1.0, time.total) >= WORTH);
        let mut all = Vec::from_iter(causes.map(|(kind, (exposed, worst))| Finding {
            kind,
            share: share(exposed, time.total),
            message: self.held(kind, worst, links, time.total),
            at: Some(self.spot(worst.pc)),
        }));
        if let Some(first) = all.iter_mut().max_by(|a, b| a.share.total_cmp(&b.share)).filter(|it| it.share >= 0.15) {
            first.message += &too_few_waves(dispatch).unwrap_or_default();
        }
        all.extend([busy(dispatch), empty(dispatch), tail(dispatch)].into_iter().flatten());
        all.retain(|it| it.share >= WORTH);
        all.sort_by(|a, b| b.share.total_cmp(&a.share));
        let hottest = hottest(&dispatch.loops).map(|it| self.hot_loop(it));
        all.truncate(MOST - hottest.iter().len());
        all.extend(hottest);
        all
    }

    fn cause(&self, ran: &Ran, entry: Option<Pc>, links: &Links) -> Kind {
        let class = self.profile.generation().and_then(|it| self.profile.dispatch.program.class(it, ran.pc));
        match (ran.role, class) {
            (Role::Barrier, _) => Kind::Barrier,
            (Role::Wait(_), _) => self.slowest_access(ran.pc, links).map_or(Kind::Dependencies, |it| it.0),
            _ if ran.cost.idle > ran.cost.stall && Some(ran.pc) == entry => Kind::WaveStart,
            _ if self.line(ran.pc).is_some_and(|it| it.text.starts_with("s_endpgm")) => Kind::WaveEnd,
            _ if ran.cost.idle > ran.cost.stall && self.is_entered_by_branch(ran) => Kind::Branches,
            _ if ran.cost.idle > ran.cost.stall => Kind::Dependencies,
            (_, Some(Class::Vmem | Class::Flat | Class::Bvh | Class::Smem)) => Kind::MemoryIssue,
            (_, Some(Class::Lds)) => Kind::LdsIssue,
            (_, Some(Class::Branch)) => Kind::Branches,
            _ if self.line(ran.pc).is_some_and(|it| it.text.starts_with("s_sleep")) => Kind::Sleep,
            _ => Kind::Dependencies,
        }
    }

    /// Whether it follows a branch, or ran more often than the instruction before it.
    fn is_entered_by_branch(&self, ran: &Ran) -> bool {
        let before = self.ran[..self.ran.partition_point(|it| it.pc < ran.pc)].last();
        let class = |it: &Ran| self.profile.dispatch.program.class(self.profile.generation()?, it.pc);
        before.is_some_and(|it| it.cost.hits < ran.cost.hits || class(it) == Some(Class::Branch))
    }

    /// Of the accesses to the farthest memory that a wait is for, the one that was issued last.
    fn slowest_access(&self, wait: Pc, links: &Links) -> Option<(Kind, i64, Pc)> {
        let kind = |pc| match self.find(pc).map(|it| it.role) {
            Some(Role::Access(streams)) if streams == 1 << Stream::Lds as u16 => Kind::LdsWait,
            Some(Role::Access(streams)) if streams == 1 << Stream::Scalar as u16 => Kind::ScalarWait,
            _ => Kind::MemoryWait,
        };
        let (accesses, rank) = (links.get(&wait)?, |kind| [Kind::MemoryWait, Kind::ScalarWait].map(|it| it != kind));
        let commonest = accesses.values().map(|it| it.count).max()?;
        let usual = accesses.iter().filter(|(_, link)| !is_rare(link.count, commonest));
        usual.map(|(&pc, link)| (kind(pc), link.cycles / link.count as i64, pc)).min_by_key(|it| (rank(it.0), it.1))
    }

    fn held(&self, kind: Kind, worst: &Ran, links: &Links, total: i64) -> String {
        let what = match kind {
            Kind::MemoryWait => "The SIMDs wait for vector memory",
            Kind::LdsWait => "The SIMDs wait for LDS",
            Kind::ScalarWait => "The SIMDs wait for scalar memory",
            Kind::Barrier => "The SIMDs wait at barriers",
            Kind::MemoryIssue => "Memory instructions are held before they can issue",
            Kind::LdsIssue => "LDS instructions are held before they can issue",
            Kind::Branches => "The SIMDs pause at branches",
            Kind::Sleep => "Waves sleep",
            Kind::WaveStart => "Waves have started, and wait for their first instruction",
            Kind::WaveEnd => "Waves wait to end, as for their last stores",
            _ => "The SIMDs pause between instructions, as for a result or a busy unit",
        };
        let (most, spot) = (share(worst.exposed, total), self.spot(worst.pc).brief());
        let mut message =
            format!("{what}. The most, {}, is on {spot}", if most < 0.01 { "under 1%".into() } else { percent(most) });
        if let Some((_, ahead, access)) = self.slowest_access(worst.pc, links) {
            let each = (worst.cost.latency as f64 / worst.cost.hits.max(1) as f64).round();
            let access = self.spot(access).brief();
            message += &format!(", which waits {each} cycles on average for {access}, issued {ahead} cycles before it");
        } else if let Some(barrier) = self.barrier(worst).filter(|it| it.meetings > 0) {
            message += &format!(", where the last wave comes {:.0} cycles after the first", barrier.spread);
        }
        message + "."
    }

    fn hot_loop(&self, it: &Loop) -> Finding {
        let matrix = match it.matrix.map(|it| it.busy) {
            Some(Some(busy)) => format!(" It keeps the matrix unit {} busy.", percent(busy)),
            Some(None) => " Its matrix instructions' cycles are unknown.".into(),
            None => String::new(),
        };
        let (name, trips, cycles) = (place(&it.source, it.end), it.trips, it.cycles_per_iteration);
        Finding {
            kind: Kind::Loop,
            share: it.share,
            message: format!(
                "The waves are in the loop from {:#x} to {name}, for {trips} trips of {cycles} cycles.{matrix}",
                it.start
            ),
            at: Some(self.spot(Pc { code_object: it.code_object, address: it.end })),
        }
    }
}

/// The loop with the most time, or one inside it that has nearly all of that.
fn hottest(loops: &[Loop]) -> Option<&Loop> {
    let most = loops.iter().map(|it| it.share).fold(0.25, f64::max);
    loops.iter().filter(|it| it.share >= 0.7 * most).max_by_key(|it| (it.depth, it.cycles))
}

fn too_few_waves(dispatch: &Dispatch) -> Option<String> {
    let (limit, mean) = (dispatch.occupancy.limit?, dispatch.occupancy.waves_per_simd);
    let most = limit.waves_per_simd;
    if mean < 0.5 * most {
        return Some(format!(" A SIMD had {mean:.1} waves on average to hide that, where {most} would fit."));
    }
    let why = limit.reason().filter(|_| 2.0 * most <= limit.slots.into())?;
    Some(format!(" Few other waves can hide that: with {why}, {most} of {} fit on a SIMD.", limit.slots))
}

fn busy(dispatch: &Dispatch) -> Option<Finding> {
    let (share, commonest) =
        (share(dispatch.cycles.busy, dispatch.cycles.total), dispatch.categories.iter().max_by_key(|it| it.hits)?);
    let evidence = match dispatch.matrix.and_then(|it| it.busy) {
        Some(busy) => format!("The matrix unit works for {} of their time", percent(busy)),
        None => format!(
            "{} of the instructions are {}",
            percent(commonest.hits as f64 / dispatch.instructions as f64),
            commonest.category
        ),
    };
    let message = format!("The SIMDs are busy, which only less work can shorten. {evidence}.");
    (share >= 0.5).then_some(Finding { kind: Kind::Busy, share, message, at: None })
}

fn empty(dispatch: &Dispatch) -> Option<Finding> {
    let share = share(dispatch.cycles.empty, dispatch.cycles.total);
    let (waves, cycles) = (dispatch.waves, dispatch.cycles_per_wave?);
    let message = format!("The traced SIMDs have no wave. They ran {waves}, of {cycles:.0} cycles on average.");
    (share >= 0.1).then_some(Finding { kind: Kind::Empty, share, message, at: None })
}

fn tail(dispatch: &Dispatch) -> Option<Finding> {
    let (share, peak) = (dispatch.occupancy.tail_share, dispatch.occupancy.peak);
    let message = format!("The kernel ends in a tail, with fewer than half of an engine's {peak} waves left.");
    (share >= 0.15).then_some(Finding { kind: Kind::Tail, share, message, at: None })
}
