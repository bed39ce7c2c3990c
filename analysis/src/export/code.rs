//! The functions that a dispatch ran, as numbered rows.

use crate::code::{Function, Line, Listings, Scope};
use crate::totals::Cost;
use crate::{DispatchProfile, Profile};
use std::borrow::Cow;
use std::collections::BTreeMap;
use wavetap_core::sqtt::{Pc, Site, SiteId};

/// Every function that ran in any dispatch.
pub fn listings<'a>(profile: &Profile<'a>) -> Listings<'a> {
    let ran = profile.dispatches.iter().flat_map(|it| it.costs.keys().map(|&pc| (&it.dispatch.program, pc)));
    Listings::new(ran, Scope::Functions)
}

/// An instruction, or the label before a function's first.
pub struct Row<'a> {
    pub pc: Pc,
    pub line: Cow<'a, Line>,
    pub function: Option<&'a Function>,
    pub is_label: bool,
    pub cost: Cost,
}

/// By address.
pub fn rows<'a>(profile: &DispatchProfile, listings: &'a Listings) -> Vec<Row<'a>> {
    let mut lines = BTreeMap::new();
    for &pc in profile.costs.keys() {
        if !lines.contains_key(&pc)
            && let Some(view) = listings.view(&profile.dispatch.program, pc)
        {
            lines.extend(view.function_lines().map(|(pc, line)| (pc, (line, view.function()))));
        }
    }
    let mut rows = Vec::<Row>::new();
    for (pc, (line, function)) in lines {
        if let Some(it) = function.filter(|&it| {
            rows.last().is_none_or(|last| last.function != Some(it) || last.pc.code_object != pc.code_object)
        }) {
            let label = Line {
                text: format!("; {}", it.symbol),
                source: it.demangled().unwrap_or_default(),
                ..Line::default()
            };
            rows.push(Row { pc, line: Cow::Owned(label), function, is_label: true, cost: Cost::default() });
        }
        let cost = profile.costs.get(&pc).copied().unwrap_or_default();
        rows.push(Row { pc, line: Cow::Borrowed(line), function, is_label: false, cost });
    }
    rows
}

/// The number of the instruction's row at `pc`.
pub fn find(rows: &[Row], pc: Pc) -> Option<usize> {
    rows.partition_point(|it| it.pc <= pc).checked_sub(1).filter(|&at| rows[at].pc == pc)
}

/// Finds the rows of one trace's sites, each once.
pub struct Finder<'a> {
    pub rows: &'a [Row<'a>],
    by_site: Vec<u32>,
}

impl<'a> Finder<'a> {
    const UNKNOWN: u32 = u32::MAX;

    pub fn new(rows: &'a [Row<'a>]) -> Self {
        Self { rows, by_site: Vec::new() }
    }

    #[inline(always)]
    pub fn row(&mut self, site: SiteId, sites: &[Site]) -> Option<usize> {
        match self.by_site.get(site.index()) {
            Some(&row) if row != Self::UNKNOWN => Some(row as usize),
            _ => self.learn(site, sites),
        }
    }

    #[cold]
    fn learn(&mut self, site: SiteId, sites: &[Site]) -> Option<usize> {
        let row = find(self.rows, sites.get(site.index())?.pc)?;
        self.by_site.resize(sites.len(), Self::UNKNOWN);
        self.by_site[site.index()] = row as u32;
        Some(row)
    }
}
