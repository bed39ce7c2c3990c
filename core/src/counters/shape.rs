//! Which copies of a unit a counter's values belong to.

/// A way in which a GPU repeats a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    /// The compute die (XCC).
    Die,
    /// The copy of the block, within all the other dimensions.
    Instance,
    /// The shader engine of the die.
    Engine,
    /// The shader array of the engine.
    Array,
    /// The WGP of the array.
    Wgp,
}

impl Dimension {
    /// From the one that changes most slowly among a counter's values, to the fastest.
    pub const ALL: [Self; 5] = [Self::Die, Self::Instance, Self::Engine, Self::Array, Self::Wgp];

    /// Its name in expressions and in AMD's SDK.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Die => "DIMENSION_XCC",
            Self::Instance => "DIMENSION_INSTANCE",
            Self::Engine => "DIMENSION_SHADER_ENGINE",
            Self::Array => "DIMENSION_SHADER_ARRAY",
            Self::Wgp => "DIMENSION_WGP",
        }
    }
}

/// The extent of each of [`Dimension::ALL`], or 0 where the values do not have it. The default is a single value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shape(pub [u8; 5]);

impl Shape {
    /// The dimensions that it has, with their extents.
    pub fn dimensions(self) -> impl Iterator<Item = (Dimension, u8)> + Clone {
        Dimension::ALL.into_iter().zip(self.0).filter(|&(_, extent)| extent != 0)
    }

    /// One dimension's extent.
    pub fn extent(self, dimension: Dimension) -> u8 {
        self.0.get(dimension as usize).copied().unwrap_or(0)
    }

    /// The number of values.
    pub fn count(self) -> usize {
        self.count_where(|_| true)
    }

    /// The position of a value in each of [`Dimension::ALL`].
    pub fn position(self, mut index: usize) -> [u8; 5] {
        let mut position = [0; 5];
        for at in [4, 3, 2, 1, 0] {
            let extent = usize::from(self.0[at]);
            (position[at], index) =
                (index.checked_rem(extent).unwrap_or(0) as u8, index.checked_div(extent).unwrap_or(index));
        }
        position
    }

    /// The same, with another extent for one dimension.
    pub fn with(mut self, dimension: Dimension, extent: u8) -> Self {
        self.0.get_mut(dimension as usize).into_iter().for_each(|old| *old = extent);
        self
    }

    pub(super) fn count_where(self, counts: impl Fn(usize) -> bool) -> usize {
        let extents = self.dimensions().filter(|&(dimension, _)| counts(dimension as usize));
        extents.fold(1, |count, (_, extent)| count.wrapping_mul(extent.into()))
    }
}
