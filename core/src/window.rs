//! A bounded list that is valid when zeroed, so large states need no constructor and no copy through the stack.

use core::ops::{Deref, DerefMut};
use zerocopy::FromZeros;

#[derive(FromZeros)]
#[repr(C)]
pub(crate) struct Window<T, const N: usize> {
    len: usize,
    items: [T; N],
}

impl<T: Copy, const N: usize> Window<T, N> {
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.len >= N
    }

    /// Appends `item`, or drops it if the window is full. Owners make room as soon as a push fills it.
    #[inline(always)]
    pub fn push(&mut self, item: T) {
        if let Some(place) = self.items.get_mut(self.len) {
            *place = item;
            self.len = self.len.wrapping_add(1);
        }
    }

    /// Appends `item` if `wanted`, without a branch. The window must not be full.
    #[inline(always)]
    pub fn push_if(&mut self, wanted: bool, item: T) {
        self.items[self.len % N] = item;
        self.len = self.len.wrapping_add(wanted.into());
    }

    /// The item at a position that is known to be in use, without a branch.
    #[inline(always)]
    pub fn at(&mut self, position: usize) -> &mut T {
        &mut self.items[position % N]
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Appends as many of `items` as fit, and returns the rest.
    pub fn fill_from<'a>(&mut self, items: &'a [T]) -> &'a [T] {
        let spare = self.spare();
        let count = spare.len().min(items.len());
        spare.iter_mut().zip(items).for_each(|(place, item)| *place = *item);
        self.grow(count);
        items.get(count..).unwrap_or_default()
    }

    /// The room after the last item. [`Self::grow`] keeps what was written there.
    #[inline(always)]
    pub fn spare(&mut self) -> &mut [T] {
        self.items.get_mut(self.len..).unwrap_or_default()
    }

    #[inline(always)]
    pub fn grow(&mut self, count: usize) {
        self.len = self.len.wrapping_add(count).min(N);
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub fn drop_front(&mut self, count: usize) {
        self.len = remove_front(self, count);
    }

    pub fn remove(&mut self, at: usize) {
        if let Some(tail @ [_, ..]) = self.get_mut(at..) {
            self.len = at.wrapping_add(remove_front(tail, 1));
        }
    }
}

/// Moves all but the first `count` items to the front, and returns how many those are.
fn remove_front<T: Copy>(items: &mut [T], count: usize) -> usize {
    let count = count.min(items.len());
    items.copy_within(count.., 0);
    items.len().wrapping_sub(count)
}

impl<T, const N: usize> Deref for Window<T, N> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        self.items.get(..self.len).unwrap_or_default()
    }
}

impl<T, const N: usize> DerefMut for Window<T, N> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        self.items.get_mut(..self.len).unwrap_or_default()
    }
}
