//! What the operation code in an instruction token means.

use crate::Generation;
use crate::sqtt::{Category, Header};
use Category::{Bvh, Flat, Jump, Lds, Message, Next, Salu, Smem, Valu, Vmem};
use zerocopy::FromZeros;

/// What an instruction token does to a wave, besides giving an instruction its category.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromZeros)]
#[repr(u8)]
pub enum Action {
    /// Nothing more.
    Issue,
    /// The wave jumps, and a PC token will say where to.
    Jump,
    /// The wave enters the trap handler.
    Trap,
    /// The wave returns from the trap handler (RDNA).
    Return,
    /// The wave waits at a barrier (RDNA).
    Barrier,
    /// The instruction is the other SIMD's (RDNA).
    OtherSimd,
    /// The memory access of the last instruction with this stream is tried again (gfx9).
    Replay,
    /// It is no instruction of a compute kernel.
    Ignore,
    /// The wave goes back to its last memory instruction, to try it again (gfx1250).
    Rewind,
    /// The wave loads the scales of its next operation, which is one instruction with this (gfx1250).
    Scale,
}

/// An RDNA operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromZeros)]
pub struct Operation {
    /// The unit that it uses.
    pub category: Category,
    /// What else it does.
    pub action: Action,
    /// How long it takes.
    pub cycles: u16,
}

/// A gfx9 operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(4))]
pub struct Gfx9Operation {
    /// The unit that it uses.
    pub category: Category,
    /// What else it does.
    pub action: Action,
    /// The cycles that its token takes to reach the trace unit.
    pub delay: u8,
    /// Which kind of memory access it is, counted from 1, or 0 if it cannot be replayed.
    pub stream: u8,
}

impl Gfx9Operation {
    /// The meaning of a five-bit code.
    #[inline(always)]
    pub fn of(code: u64) -> Self {
        static TABLE: [Gfx9Operation; 32] = {
            let mut table = [Gfx9Operation::describe(0); 32];
            let mut code = 0;
            while code < table.len() {
                table[code] = Gfx9Operation::describe(code as u8);
                code += 1;
            }
            table
        };
        TABLE[code as usize % 32]
    }

    const fn describe(code: u8) -> Self {
        let (category, action, delay, stream) = match code {
            0 => (Smem, Action::Issue, 5, 1),
            16 => (Smem, Action::Issue, 5, 2),
            2 => (Vmem, Action::Issue, 0, 3),
            3 => (Vmem, Action::Issue, 0, 4),
            4 => (Flat, Action::Issue, 0, 5),
            14 => (Flat, Action::Issue, 0, 6),
            19..=24 => (Category::None, Action::Replay, 0, code - 18),
            1 | 17 => (Salu, Action::Issue, 5, 0),
            5 | 18 | 28 => (Valu, Action::Issue, 2, 0),
            6 => (Lds, Action::Issue, 1, 0),
            7 => (Salu, Action::Jump, 0, 0),
            12 => (Jump, Action::Issue, 1, 0),
            13 => (Next, Action::Issue, 1, 0),
            15 => (Message, Action::Issue, 1, 0),
            29 => (Category::Context, Action::Trap, 0, 0),
            _ => (Category::None, Action::Ignore, 0, 0),
        };
        Self { category, action, delay, stream }
    }
}

/// Consecutive codes from the first one, with the cycles of each.
type Row = (u8, Category, Action, &'static [u8]);

const fn issue(first: u8, category: Category, cycles: &'static [u8]) -> Row {
    (first, category, Action::Issue, cycles)
}

const fn other(first: u8, category: Category, cycles: &'static [u8]) -> Row {
    (first, category, Action::OtherSimd, cycles)
}

/// The cycle counts 1, 2, and so on up to `last`.
const fn up_to(last: usize) -> &'static [u8] {
    #[rustfmt::skip]
    const ALL: &[u8] = &[
        1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17,
        18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34,
    ];
    ALL.split_at(last).0
}

const COMMON: &[Row] = &[
    issue(0, Salu, &[1]),
    issue(1, Smem, &[1, 1]),
    issue(3, Jump, &[1]),
    issue(4, Next, &[1]),
    (5, Salu, Action::Jump, &[1]),
    (6, Category::Context, Action::Trap, &[1]),
    issue(7, Salu, &[1]),
    issue(8, Category::Context, &[1]),
    issue(9, Message, &[1]),
    issue(10, Valu, &[1, 4, 1, 2, 4, 16]),
    issue(18, Valu, &[1]),
    (19, Category::Immediate, Action::Barrier, &[1]),
    issue(41, Lds, &[1, 1, 2, 3, 4, 5]),
    issue(47, Vmem, &[1, 2, 1, 2, 3, 4, 5, 6]),
    issue(55, Vmem, up_to(12)),
    issue(68, Vmem, &[1, 2, 3, 4, 2, 3, 4, 5, 6, 7, 8]),
    issue(103, Bvh, &[8, 9, 11, 12]),
    issue(110, Lds, &[1, 1]),
    (117, Salu, Action::Return, &[1]),
];

const BEFORE_GFX12: &[Row] = &[issue(16, Valu, &[1, 1]), issue(112, Salu, &[1, 1])];

const GFX10: &[Row] = &[issue(30, Flat, up_to(5)), issue(35, Vmem, &[1, 1, 2, 3, 4, 5])];

const AFTER_GFX10: &[Row] = &[
    issue(28, Flat, &[2, 3, 4, 5, 6]),
    issue(33, Vmem, &[1, 2, 1, 2, 3, 4, 5, 6]),
    other(80, Lds, up_to(5)),
    other(85, Flat, &[2, 3, 4, 5, 6]),
    issue(114, Salu, &[1]),
    issue(115, Valu, &[1, 2]),
    other(119, Lds, &[6]),
];

const GFX11: &[Row] = &[other(90, Vmem, up_to(12)), issue(118, Lds, &[6])];

const GFX12: &[Row] =
    &[issue(118, Bvh, &[6]), issue(121, Bvh, &[10]), issue(140, Valu, &[8, 16, 32, 64]), issue(146, Valu, &[1, 1])];

const GFX1250: &[Row] = &[
    issue(16, Valu, &[32, 8]),
    issue(26, Flat, &[1, 2]),
    (79, Category::None, Action::Rewind, &[0]),
    issue(157, Vmem, &[1, 1, 1, 2, 2, 3, 5]),
    issue(169, Valu, &[1]),
    issue(170, Vmem, &[1, 1]),
    issue(173, Lds, &[1]),
    issue(174, Message, &[1]),
    issue(175, Valu, &[16, 32, 16, 8, 16, 1, 4, 2]),
    (183, Category::None, Action::Scale, &[0]),
    issue(184, Valu, &[4]),
    issue(187, Valu, &[32]),
];

const AFTER_GFX11: &[Row] = &[
    other(120, Lds, &[10]),
    issue(122, Message, &[1]),
    issue(135, Salu, &[1, 1, 1]),
    issue(138, Message, &[1]),
    issue(150, Smem, &[1, 1]),
    issue(152, Salu, &[3]),
    issue(153, Valu, &[1]),
    issue(155, Salu, &[2, 5]),
    other(188, Vmem, up_to(34)),
    issue(222, Vmem, up_to(34)),
];

const fn table(mut groups: &[&[Row]]) -> [Operation; 256] {
    let mut table = [Operation { category: Category::None, action: Action::Ignore, cycles: 0 }; 256];
    while let [group, later @ ..] = groups {
        let mut rows = *group;
        while let [(first, category, action, cycles), rest @ ..] = rows {
            let mut at = 0;
            while at < cycles.len() {
                table[*first as usize + at] =
                    Operation { category: *category, action: *action, cycles: cycles[at] as u16 };
                at += 1;
            }
            rows = rest;
        }
        groups = later;
    }
    table
}

impl Operation {
    /// The operation of a vector token.
    pub const VECTOR: Self = Self { category: Valu, action: Action::Issue, cycles: 1 };

    /// The meaning of every code, as if double precision ran at full rate.
    pub(crate) fn unscaled(generation: Generation) -> &'static [Self; 256] {
        match generation {
            Generation::Gfx1250 => const { &table(&[COMMON, AFTER_GFX10, AFTER_GFX11, GFX1250]) },
            Generation::Gfx12 => const { &table(&[COMMON, AFTER_GFX10, AFTER_GFX11, GFX12]) },
            Generation::Gfx11 => const { &table(&[COMMON, BEFORE_GFX12, AFTER_GFX10, GFX11]) },
            _ => const { &table(&[COMMON, BEFORE_GFX12, GFX10]) },
        }
    }

    /// The meaning of every code on the GPU that wrote this header.
    pub fn table(header: &Header) -> [Self; 256] {
        let (rate, derate) = (header.double_cycles, u16::from(header.double_derate));
        let mut operations = *Self::unscaled(header.generation);
        let doubles: &[u8] = match header.generation {
            Generation::Gfx1250 => &[],
            Generation::Gfx12 => &[146, 147],
            Generation::Gfx11 => &[10, 15],
            _ => &[12, 13, 14, 15, 16, 17],
        };
        if header.has_fast_transcendentals {
            operations[11].cycles = 2;
        }
        for &code in doubles {
            let cycles = &mut operations[usize::from(code)].cycles;
            *cycles = match (header.generation, code) {
                (Generation::Gfx12, 147) => rate.saturating_mul(derate),
                (Generation::Gfx10, _) => rate.saturating_mul(*cycles),
                _ => rate,
            };
        }
        operations
    }
}
