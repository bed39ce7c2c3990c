//! Which wave slots of a shader engine are taken, and by which kernel.

use crate::sqtt::{Pc, Place};
use zerocopy::FromZeros;

/// The entry point of the wave in each place.
#[derive(FromZeros)]
pub(super) struct Places {
    /// One bit for each place, so that clearing leaves the large array alone.
    taken: [u64; Place::COUNT / 64],
    entries: [Pc; Place::COUNT],
}

impl Places {
    #[inline(always)]
    pub fn get(&self, place: Place) -> Option<Pc> {
        let at = place.index();
        (self.taken[at / 64] & 1 << (at % 64) != 0).then(|| self.entries[at])
    }

    /// Sets or clears a place, and returns what it held.
    #[inline(always)]
    pub fn replace(&mut self, place: Place, entry: Option<Pc>) -> Option<Pc> {
        let (at, former) = (place.index(), self.get(place));
        let (word, bit) = (&mut self.taken[at / 64], 1 << (at % 64));
        *word &= !bit;
        if let Some(entry) = entry {
            *word |= bit;
            self.entries[at] = entry;
        }
        former
    }
}

#[derive(FromZeros)]
pub(super) struct Residents {
    pub running: Places,
    /// RDNA's waves whose context is saved.
    pub saved: Places,
}

impl Residents {
    pub fn clear(&mut self) {
        self.running.taken.zero();
        self.saved.taken.zero();
    }
}
