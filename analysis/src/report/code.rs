//! The instructions that ran in one dispatch, with all that is known of each.

use crate::DispatchProfile;
use crate::code::{Line, Listings, Role};
use crate::totals::Cost;
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::cmp::Reverse;
use wavetap_core::sqtt::Pc;

/// An instruction of the code.
#[derive(Clone, Debug, Serialize)]
pub struct Spot {
    /// Its code object, or 0 if its address is absolute.
    pub code_object: u64,
    /// Its address.
    pub address: u64,
    /// Its text.
    pub text: String,
    /// Its source, as in [`Line::source`].
    pub source: String,
}

#[derive(Clone, Copy)]
pub(super) struct Ran {
    pub pc: Pc,
    pub cost: Cost,
    pub exposed: i64,
    pub role: Role,
}

impl Ran {
    /// The costliest is the least.
    pub fn rank(&self) -> impl Ord + use<> {
        Reverse((self.exposed, self.cost.latency))
    }
}

/// The instructions that ran, by address.
pub(super) fn ran(profile: &DispatchProfile) -> Vec<Ran> {
    let mut all =
        Vec::from_iter(profile.costs.iter().map(|(&pc, &cost)| Ran { pc, cost, exposed: 0, role: Role::Plain }));
    let places = FxHashMap::from_iter(profile.costs.keys().copied().zip(0..));
    for insight in profile.insights() {
        for (pc, exposed) in &insight.exposed.by_pc {
            places.get(pc).into_iter().for_each(|&at: &usize| all[at].exposed += exposed);
        }
        for (pc, role) in &insight.roles {
            places.get(pc).into_iter().for_each(|&at| all[at].role = *role);
        }
    }
    all
}

pub(super) struct Code<'a> {
    pub profile: &'a DispatchProfile<'a>,
    pub listings: &'a Listings<'a>,
    /// By address.
    pub ran: &'a [Ran],
}

impl Code<'_> {
    pub fn line(&self, pc: Pc) -> Option<&Line> {
        self.listings.view(&self.profile.dispatch.program, pc)?.line()
    }

    pub fn spot(&self, pc: Pc) -> Spot {
        let (text, source) = self.line(pc).map(|it| (it.text.clone(), it.source.clone())).unwrap_or_default();
        Spot { code_object: pc.code_object, address: pc.address, text, source }
    }

    pub fn find(&self, pc: Pc) -> Option<&Ran> {
        self.ran.get(self.ran.binary_search_by_key(&pc, |it| it.pc).ok()?)
    }
}

/// A part of a whole, to four decimals. It is 0 if there is no whole.
pub(crate) fn share(part: i64, whole: i64) -> f64 {
    if whole > 0 { (part as f64 / whole as f64 * 1e4).round() / 1e4 } else { 0.0 }
}

/// A sum for each of `count`, to two decimals.
pub(crate) fn mean(sum: i64, count: u64) -> f64 {
    (sum as f64 / count.max(1) as f64 * 100.0).round() / 100.0
}
