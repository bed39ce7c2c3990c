//! Which code object is loaded where.

use crate::sqtt::Pc;
use crate::storage::{Full, List, Storage, Supply};
use core::ops::Range;

/// The most code objects that may be loaded at once, whatever the storage. It bounds the work for one marker.
pub const MAX_CODE_OBJECTS: usize = 32_768;

#[derive(Clone, Copy)]
pub(super) struct Load {
    pub id: u64,
    pub address: u64,
    pub size: u64,
    /// Whether it was loaded before the trace began, wherever its marker stands.
    pub is_early: bool,
}

impl Load {
    fn end(&self) -> u64 {
        self.address.saturating_add(self.size)
    }
}

/// The code objects that a trace's markers have announced.
pub struct Loads<S: Storage> {
    /// Those loaded now, sorted by id.
    by_id: S::Objects<Load>,
    /// The same, sorted by address. Where two overlap, the later one stays.
    current: S::Objects<Load>,
    /// Those loaded before the trace began, likewise.
    early: S::Objects<Load>,
    /// The lowest and the highest address that no code object covered.
    missed: Option<(u64, u64)>,
    /// The addresses that were located last, and what the first of them became. A change to a list empties it.
    latest: (Range<u64>, Pc),
}

impl<S: Storage> Default for Loads<S> {
    fn default() -> Self {
        let [by_id, current, early] = Default::default();
        Self { by_id, current, early, missed: None, latest: (0..0, Pc::NONE) }
    }
}

#[cfg(feature = "alloc")]
impl Clone for Loads<crate::storage::Heap> {
    fn clone(&self) -> Self {
        Self {
            by_id: self.by_id.clone(),
            current: self.current.clone(),
            early: self.early.clone(),
            missed: self.missed,
            latest: self.latest.clone(),
        }
    }
}

impl<S: Storage> Loads<S> {
    pub(crate) fn supplied(supply: &mut impl Supply<S>) -> Self {
        Self {
            by_id: supply.objects(),
            current: supply.objects(),
            early: supply.objects(),
            missed: None,
            latest: (0..0, Pc::NONE),
        }
    }

    pub(super) fn clear(&mut self) {
        [&mut self.by_id, &mut self.current, &mut self.early].into_iter().for_each(|list| list.truncate(0));
        (self.missed, self.latest.0) = (None, 0..0);
    }

    /// Returns whether the code object is new.
    pub(super) fn load(&mut self, load: Load) -> Result<bool, Full> {
        let Err(at) = self.by_id.binary_search_by_key(&load.id, |it| it.id) else { return Ok(false) };
        splice(&mut self.by_id, at, 0, Some(load))?;
        self.latest.0 = 0..0;
        place(&mut self.current, load)?;
        self.foresee(load)?;
        Ok(true)
    }

    /// Takes a load whose marker may lie ahead.
    pub(super) fn foresee(&mut self, load: Load) -> Result<(), Full> {
        self.latest.0 = 0..0;
        if load.is_early { place(&mut self.early, load) } else { Ok(()) }
    }

    /// Returns whether the code object was loaded.
    pub(super) fn unload(&mut self, id: u64) -> bool {
        let Ok(at) = self.by_id.binary_search_by_key(&id, |it| it.id) else { return false };
        if let Some((at, _)) = self.by_id.get(at).and_then(|load| covering(&self.current, load.address)) {
            self.latest.0 = 0..0;
            _ = splice(&mut self.current, at, 1, None);
        }
        splice(&mut self.by_id, at, 1, None).is_ok()
    }

    pub(super) fn find(&self, address: u64) -> Option<Pc> {
        covering(&self.current, address).map(|(_, pc)| pc)
    }

    /// What [`Self::remember`] or [`Self::find_early`] gave last, if that also covers this address.
    #[inline(always)]
    pub(super) fn recall(&self, address: u64) -> Option<Pc> {
        let (range, first) = &self.latest;
        let pc = Pc { address: first.address.wrapping_add(address.wrapping_sub(range.start)), ..*first };
        range.contains(&address).then_some(pc)
    }

    /// Like [`Self::find`], for an address that the next ones are likely to be near.
    pub(super) fn remember(&mut self, address: u64) -> Option<Pc> {
        let (at, pc) = covering(&self.current, address)?;
        self.latest = self.current.get(at).map(|load| (load.address..load.end(), Pc { address: 0, ..pc }))?;
        Some(pc)
    }

    /// Looks among the early code objects, for an address that [`Self::find`] has missed.
    pub(super) fn find_early(&mut self, address: u64) -> Pc {
        if address != 0 {
            let (lowest, highest) = self.missed.unwrap_or((address, address));
            self.missed = Some((lowest.min(address), highest.max(address)));
        }
        let pc = covering(&self.early, address).map_or(Pc::absolute(address), |(_, pc)| pc);
        self.latest = (address..address.saturating_add(1), pc);
        pc
    }

    pub(super) fn has_missed(&self) -> bool {
        self.missed.is_some()
    }

    /// Whether this load may cover an address that has already been reported as absolute.
    pub(super) fn is_late(&self, load: &Load) -> bool {
        let overlaps = |(lowest, highest)| load.address <= highest && lowest < load.end();
        load.is_early && self.missed.is_some_and(overlaps) && self.find(load.address).is_none()
    }
}

fn covering(loads: &[Load], address: u64) -> Option<(usize, Pc)> {
    let at = loads.partition_point(|load| load.end() <= address);
    let load = loads.get(at)?;
    Some((at, Pc { code_object: load.id, address: address.checked_sub(load.address)? }))
}

/// Adds a load to a list that is sorted by address, in place of those that it overlaps.
fn place(loads: &mut impl List<Load>, load: Load) -> Result<(), Full> {
    if load.size == 0 {
        return Ok(());
    }
    let first = loads.partition_point(|it| it.end() <= load.address);
    let overlapped = loads.partition_point(|it| it.address < load.end()).saturating_sub(first);
    splice(loads, first, overlapped, Some(load))
}

/// Replaces `count` loads from position `at` with `new`.
pub(super) fn splice(loads: &mut impl List<Load>, at: usize, count: usize, new: Option<Load>) -> Result<(), Full> {
    let kept = loads.len().saturating_sub(count);
    if let Some(tail) = loads.get_mut(at..).filter(|tail| count <= tail.len()) {
        tail.copy_within(count.., 0);
    }
    loads.truncate(kept);
    let Some(new) = new else { return Ok(()) };
    if kept >= MAX_CODE_OBJECTS {
        return Err(Full);
    }
    loads.try_push(new)?;
    if let Some(tail @ [_, ..]) = loads.get_mut(at..) {
        tail.copy_within(..tail.len() - 1, 1);
        tail[0] = new;
    }
    Ok(())
}
