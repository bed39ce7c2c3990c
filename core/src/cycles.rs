//! Time on the shader clock.

use core::fmt;
use core::ops::{Add, AddAssign, Sub};
use zerocopy::FromZeros;

/// A point in time, counted from the start of a trace, or a length of time, in shader clock cycles.
///
/// Its arithmetic wraps, so that the times in a corrupt trace cannot cause a panic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, FromZeros)]
#[repr(transparent)]
pub struct Cycles(pub i64);

impl Cycles {
    /// The start of the trace, or no time at all.
    pub const ZERO: Self = Self(0);
}

impl From<i64> for Cycles {
    #[inline(always)]
    fn from(cycles: i64) -> Self {
        Self(cycles)
    }
}

impl<T: Into<Self>> Add<T> for Cycles {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: T) -> Self {
        Self(self.0.wrapping_add(other.into().0))
    }
}

impl<T: Into<Self>> Sub<T> for Cycles {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: T) -> Self {
        Self(self.0.wrapping_sub(other.into().0))
    }
}

impl<T: Into<Self>> AddAssign<T> for Cycles {
    #[inline(always)]
    fn add_assign(&mut self, other: T) {
        *self = *self + other;
    }
}

impl fmt::Display for Cycles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
