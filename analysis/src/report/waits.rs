//! Waits with the accesses that they waited for, and barriers with the waves that came last.

use super::code::{Code, Ran, Spot, mean};
use crate::DispatchProfile;
use crate::code::Role;
use crate::insight::Link;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use wavetap_core::sqtt::Pc;

/// A wait for memory.
#[derive(Debug, Serialize)]
#[allow(missing_docs)]
pub struct Wait {
    #[serde(flatten)]
    pub spot: Spot,
    pub hits: u64,
    pub latency: i64,
    pub exposed: i64,
    /// The usual ones come first, and of those the latest.
    pub accesses: Vec<Access>,
}

/// An access that a wait had to see complete.
#[derive(Debug, Serialize)]
pub struct Access {
    /// The access.
    #[serde(flatten)]
    pub spot: Spot,
    /// How often.
    pub count: u64,
    /// The mean cycles from its issue to the start of the wait.
    pub cycles_ahead: f64,
    /// The same in instructions.
    pub instructions_ahead: f64,
}

/// A barrier.
#[derive(Debug, Serialize)]
#[allow(missing_docs)]
pub struct Barrier {
    #[serde(flatten)]
    pub spot: Spot,
    pub latency: i64,
    pub exposed: i64,
    /// How often two or more traced waves left it together.
    pub meetings: u64,
    /// The mean cycles from the first of them to arrive to the last.
    pub spread: f64,
    /// Where the wave was that came last most often.
    pub last: Option<Latecomer>,
}

/// A wave's place, and how often the wave there came last.
#[derive(Clone, Copy, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Latecomer {
    pub engine: u64,
    pub simd: u8,
    pub slot: u8,
    pub times: u64,
    /// The meetings in its engine.
    pub of: u64,
}

/// Whether a wait is seldom for an access, as for one before its loop.
pub(super) fn is_rare(count: u64, commonest: u64) -> bool {
    count * 4 < commonest
}

/// By the wait, and then by the access.
pub(super) type Links = BTreeMap<Pc, BTreeMap<Pc, Link>>;

pub(super) fn links(profile: &DispatchProfile) -> Links {
    let mut links = Links::new();
    for &([wait, access], link) in profile.insights().flat_map(|it| &it.links) {
        *links.entry(wait).or_default().entry(access).or_default() += link;
    }
    links
}

impl Code<'_> {
    pub(super) fn wait(&self, ran: &Ran, links: &Links) -> Option<Wait> {
        let access = |(&pc, link): (&Pc, &Link)| Access {
            spot: self.spot(pc),
            count: link.count,
            cycles_ahead: mean(link.cycles, link.count),
            instructions_ahead: mean(link.instructions as i64, link.count),
        };
        matches!(ran.role, Role::Wait(_)).then(|| {
            let mut accesses = Vec::from_iter(links.get(&ran.pc).into_iter().flatten().map(access));
            let commonest = accesses.iter().map(|it| it.count).max().unwrap_or(0);
            accesses.sort_by_key(|it| (is_rare(it.count, commonest), it.cycles_ahead as i64));
            Wait {
                spot: self.spot(ran.pc),
                hits: ran.cost.hits,
                latency: ran.cost.latency,
                exposed: ran.exposed,
                accesses,
            }
        })
    }

    pub(super) fn barrier(&self, ran: &Ran) -> Option<Barrier> {
        let traces = (ran.role == Role::Barrier).then_some(&self.profile.traces)?;
        let found = || traces.iter().filter_map(|it| Some((it.file.engine, it.insight.barriers.get(&ran.pc)?)));
        let latecomers = found().flat_map(|(engine, it)| {
            it.last.iter().map(move |(place, &times)| Latecomer {
                engine,
                simd: place.simd,
                slot: place.slot,
                times,
                of: it.meetings,
            })
        });
        let meetings = found().map(|it| it.1.meetings).sum();
        Some(Barrier {
            spot: self.spot(ran.pc),
            latency: ran.cost.latency,
            exposed: ran.exposed,
            meetings,
            spread: mean(found().map(|it| it.1.spread).sum(), meetings),
            last: latecomers.min_by_key(|it| Reverse(it.times)),
        })
    }
}
