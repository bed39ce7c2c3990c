//! Lays states and their lists out in the caller's memory.

use crate::Status;
use core::ffi::c_void;
use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;
use wavetap_core::storage::{Full, List, Storage, Supply};

/// It hands out addresses without touching them, so it can also measure.
pub struct Arena {
    start: *mut u8,
    /// It saturates.
    pub used: usize,
}

impl Arena {
    /// The most that any state or list must be aligned to.
    const ALIGNMENT: usize = 64;

    /// The bytes that a layout needs, wherever they begin.
    pub fn measure<T>(lay_out: impl FnOnce(&mut Self) -> T) -> usize {
        let mut arena = Self { start: core::ptr::without_provenance_mut(Self::ALIGNMENT), used: 0 };
        lay_out(&mut arena);
        arena.used.saturating_add(Self::ALIGNMENT)
    }

    /// The arena in memory that has been measured to need `needed` bytes.
    pub fn new(memory: *mut c_void, size: usize, needed: usize) -> Result<Self, Status> {
        let start = crate::given(NonNull::new(memory))?.as_ptr().cast::<u8>();
        let start = start.wrapping_add(start.addr().wrapping_neg() % Self::ALIGNMENT);
        (needed <= size.min(isize::MAX as usize)).then_some(Self { start, used: 0 }).ok_or(Status::NoRoom)
    }

    pub fn take<T>(&mut self, count: usize) -> *mut T {
        const { assert!(align_of::<T>() <= Self::ALIGNMENT) };
        let offset = self.used.checked_next_multiple_of(align_of::<T>()).unwrap_or(usize::MAX);
        self.used = offset.saturating_add(count.saturating_mul(size_of::<T>()));
        self.start.wrapping_add(offset).cast()
    }

    pub fn list<T>(&mut self, capacity: usize) -> Lent<T> {
        Lent { items: self.take(capacity), length: 0, capacity }
    }
}

/// A list in an arena.
pub struct Lent<T> {
    items: *mut T,
    length: usize,
    capacity: usize,
}

impl<T> Default for Lent<T> {
    fn default() -> Self {
        Self { items: core::ptr::dangling_mut(), length: 0, capacity: 0 }
    }
}

impl<T> Deref for Lent<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: that many have been written.
        unsafe { core::slice::from_raw_parts(self.items, self.length) }
    }
}

impl<T> DerefMut for Lent<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above.
        unsafe { core::slice::from_raw_parts_mut(self.items, self.length) }
    }
}

impl<T> List<T> for Lent<T> {
    #[inline]
    fn try_push(&mut self, item: T) -> Result<(), Full> {
        (self.length < self.capacity).then_some(()).ok_or(Full)?;
        // SAFETY: there is room for it.
        unsafe { self.items.add(self.length).write(item) };
        self.length += 1;
        Ok(())
    }

    fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }
}

/// The decoder's lists, of the lengths that the caller chose.
pub struct Lists<'a> {
    pub arena: &'a mut Arena,
    pub sites: usize,
    pub objects: usize,
}

pub struct InArena;

impl Storage for InArena {
    type Sites<T> = Lent<T>;
    type Objects<T> = Lent<T>;
}

impl Supply<InArena> for Lists<'_> {
    fn sites<T>(&mut self) -> Lent<T> {
        self.arena.list(self.sites)
    }

    fn objects<T>(&mut self) -> Lent<T> {
        self.arena.list(self.objects)
    }
}
