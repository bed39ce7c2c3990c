//! The GPUs that wavetap knows.

use core::fmt;
use zerocopy::FromZeros;

/// A family of GPUs that share a trace format and instruction encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, FromZeros)]
#[repr(u8)]
pub enum Generation {
    /// CDNA: MI200, MI300 and MI350.
    Gfx9,
    /// RDNA 1 and 2.
    Gfx10,
    /// RDNA 3 and 3.5.
    Gfx11,
    /// RDNA 4.
    Gfx12,
    /// MI400. Only synthetic traces have checked it, and wavetap cannot capture on it.
    Gfx1250,
}

impl Generation {
    /// Every generation, oldest first.
    pub const ALL: [Self; 5] = [Self::Gfx9, Self::Gfx10, Self::Gfx11, Self::Gfx12, Self::Gfx1250];

    /// The major version of its processors.
    pub const fn major(self) -> u8 {
        if matches!(self, Self::Gfx1250) { 12 } else { (self as u8).wrapping_add(9) }
    }
}

impl fmt::Display for Generation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "gfx{}{}", self.major(), if *self == Self::Gfx1250 { "50" } else { "" })
    }
}

/// An instruction set, named after the first processor that has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Target {
    Gfx90a,
    Gfx942,
    Gfx950,
    Gfx1010,
    Gfx1030,
    Gfx1100,
    Gfx1150,
    Gfx1200,
    Gfx1250,
}

impl Target {
    /// Every instruction set, oldest first.
    pub const ALL: [Self; 9] = {
        use Target::*;
        [Gfx90a, Gfx942, Gfx950, Gfx1010, Gfx1030, Gfx1100, Gfx1150, Gfx1200, Gfx1250]
    };

    /// The generation that it belongs to.
    pub const fn generation(self) -> Generation {
        match self {
            Self::Gfx90a | Self::Gfx942 | Self::Gfx950 => Generation::Gfx9,
            Self::Gfx1010 | Self::Gfx1030 => Generation::Gfx10,
            Self::Gfx1100 | Self::Gfx1150 => Generation::Gfx11,
            Self::Gfx1200 => Generation::Gfx12,
            Self::Gfx1250 => Generation::Gfx1250,
        }
    }

    /// This target's bit in a set of its generation's targets.
    pub const fn bit(self) -> u8 {
        1u8.wrapping_shl(self as u32)
    }
}

/// A GPU model, as compilers and code objects name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Processor {
    /// LLVM's name for it, such as `gfx1101`.
    pub name: &'static str,
    /// The low byte of a code object's `e_flags`.
    pub elf_machine: u8,
    /// Its instruction set.
    pub target: Target,
}

impl Processor {
    /// Every processor whose code wavetap reads.
    pub const ALL: &[Self] = {
        use Target::*;
        const fn named(name: &'static str, elf_machine: u8, target: Target) -> Processor {
            Processor { name, elf_machine, target }
        }
        &[
            named("gfx90a", 0x3f, Gfx90a),
            named("gfx942", 0x4c, Gfx942),
            named("gfx950", 0x4f, Gfx950),
            named("gfx9-4-generic", 0x5f, Gfx942),
            named("gfx1010", 0x33, Gfx1010),
            named("gfx1011", 0x34, Gfx1010),
            named("gfx1012", 0x35, Gfx1010),
            named("gfx1013", 0x42, Gfx1010),
            named("gfx10-1-generic", 0x52, Gfx1010),
            named("gfx1030", 0x36, Gfx1030),
            named("gfx1031", 0x37, Gfx1030),
            named("gfx1032", 0x38, Gfx1030),
            named("gfx1033", 0x39, Gfx1030),
            named("gfx1034", 0x3e, Gfx1030),
            named("gfx1035", 0x3d, Gfx1030),
            named("gfx1036", 0x45, Gfx1030),
            named("gfx10-3-generic", 0x53, Gfx1030),
            named("gfx1100", 0x41, Gfx1100),
            named("gfx1101", 0x46, Gfx1100),
            named("gfx1102", 0x47, Gfx1100),
            named("gfx1103", 0x44, Gfx1100),
            named("gfx11-generic", 0x54, Gfx1100),
            named("gfx1150", 0x43, Gfx1150),
            named("gfx1151", 0x4a, Gfx1150),
            named("gfx1152", 0x55, Gfx1150),
            named("gfx1153", 0x58, Gfx1150),
            named("gfx1200", 0x48, Gfx1200),
            named("gfx1201", 0x4e, Gfx1200),
            named("gfx12-generic", 0x59, Gfx1200),
            named("gfx1250", 0x49, Gfx1250),
            named("gfx1251", 0x5a, Gfx1250),
        ]
    };

    /// The processor with this name, in any case. Feature suffixes such as `:xnack-` are ignored.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.split(':').next()?;
        Self::ALL.iter().copied().find(|processor| processor.name.eq_ignore_ascii_case(name))
    }

    /// The processor that a code object with these `e_flags` was built for.
    pub fn from_elf_flags(flags: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|processor| processor.elf_machine == flags as u8)
    }
}
