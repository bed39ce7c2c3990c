//! Where the decoder's tables live: in arrays of a fixed size, or on the heap.

use core::ops::DerefMut;

/// A list has no room for another item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Full;

/// A list that can refuse to grow.
pub trait List<T>: DerefMut<Target = [T]> + Default {
    /// Appends an item.
    fn try_push(&mut self, item: T) -> Result<(), Full>;

    /// Keeps the first `len` items.
    fn truncate(&mut self, len: usize);
}

/// A choice of lists for the decoder's tables.
pub trait Storage {
    /// A list with an item for each instruction that ran, and for each that follows one.
    type Sites<T>: List<T>;
    /// A list with an item for each loaded code object.
    type Objects<T>: List<T>;
}

/// Makes the empty lists of a storage whose room is only known at run time.
pub trait Supply<S: Storage> {
    /// The next list of that kind.
    fn sites<T>(&mut self) -> S::Sites<T>;

    /// The next list of that kind.
    fn objects<T>(&mut self) -> S::Objects<T>;
}

/// Arrays with room for `SITES` instructions and `OBJECTS` code objects.
#[derive(Debug)]
pub struct Fixed<const SITES: usize, const OBJECTS: usize>;

impl<const SITES: usize, const OBJECTS: usize> Storage for Fixed<SITES, OBJECTS> {
    type Sites<T> = heapless::Vec<T, SITES>;
    type Objects<T> = heapless::Vec<T, OBJECTS>;
}

impl<T, const N: usize> List<T> for heapless::Vec<T, N> {
    fn try_push(&mut self, item: T) -> Result<(), Full> {
        self.push(item).map_err(|_| Full)
    }

    fn truncate(&mut self, len: usize) {
        heapless::Vec::<T, N>::truncate(self, len);
    }
}

/// Vectors that grow until the allocator refuses.
#[cfg(feature = "alloc")]
#[derive(Debug)]
pub struct Heap;

#[cfg(feature = "alloc")]
impl Storage for Heap {
    type Sites<T> = alloc::vec::Vec<T>;
    type Objects<T> = alloc::vec::Vec<T>;
}

#[cfg(feature = "alloc")]
impl<T> List<T> for alloc::vec::Vec<T> {
    #[inline]
    fn try_push(&mut self, item: T) -> Result<(), Full> {
        self.try_reserve(1).map_err(|_| Full)?;
        self.push(item);
        Ok(())
    }

    fn truncate(&mut self, len: usize) {
        Self::truncate(self, len);
    }
}
