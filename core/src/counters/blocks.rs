//! The blocks that count, and their registers.

use super::Shape;
use crate::Generation::{self, Gfx9, Gfx10, Gfx11, Gfx12};
use crate::Target;
use crate::pm4::Gpu;

/// A kind of unit that has counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Block {
    /// The command processor's compute engine.
    Cpc,
    /// The command processor's fetcher.
    Cpf,
    /// The register bus, which sees what is busy.
    Grbm,
    /// The launcher of waves.
    Spi,
    /// The sequencers, which issue instructions.
    Sq,
    /// The address units of vector memory.
    Ta,
    /// gfx9's L2 arbiter.
    Tca,
    /// gfx9's L2 cache.
    Tcc,
    /// The vector L1 caches.
    Tcp,
    /// The data units of vector memory.
    Td,
    /// RDNA's L2 cache.
    Gl2c,
}

/// One counter: the register that selects its event, and the two halves of its count. A high half of 0 is none.
pub(super) type Registers = [u16; 3];

const fn in_a_row<const N: usize>(selects: [u16; N], first_count: u16, has_high: bool) -> [Registers; N] {
    let (mut registers, mut at) = ([[0; 3]; N], 0);
    while at < N {
        let low = first_count + 2 * at as u16;
        registers[at] = [selects[at], low, if has_high { low + 1 } else { 0 }];
        at += 1;
    }
    registers
}

const CPC: &[Registers] = &[[0xd809, 0xd006, 0xd007], [0xd803, 0xd004, 0xd005]];
const CPF: &[Registers] = &[[0xd807, 0xd00a, 0xd00b], [0xd805, 0xd008, 0xd009]];
const GRBM: &[Registers] = &[[0xd840, 0xd040, 0xd041], [0xd841, 0xd043, 0xd044]];
const SPI: &[Registers] = &[
    [0xd980, 0xd181, 0xd180],
    [0xd981, 0xd183, 0xd182],
    [0xd982, 0xd185, 0xd184],
    [0xd983, 0xd187, 0xd186],
    [0xd988, 0xd189, 0xd188],
    [0xd989, 0xd18b, 0xd18a],
];
const SQ: &[Registers] = &in_a_row([0xd9c0, 0xd9c1, 0xd9c2, 0xd9c3, 0xd9c4, 0xd9c5, 0xd9c6, 0xd9c7], 0xd1c0, true);
/// From gfx11 on each WGP has its own, of 32 bits.
const WGP_SQ: &[Registers] = &in_a_row([0xd9c0, 0xd9c2, 0xd9c4, 0xd9c6, 0xd9c8, 0xd9ca, 0xd9cc, 0xd9ce], 0xd1c0, false);
const TA: &[Registers] = &in_a_row([0xdac0, 0xdac2], 0xd2c0, true);
const TD: &[Registers] = &in_a_row([0xdb00, 0xdb02], 0xd300, true);
const TCP: &[Registers] = &in_a_row([0xdb40, 0xdb42, 0xdb44, 0xdb45], 0xd340, true);
const L2: &[Registers] = &in_a_row([0xdb80, 0xdb82, 0xdb84, 0xdb85], 0xd380, true);
const GFX12_L2: &[Registers] = &in_a_row([0xdb80, 0xdb82, 0xdb84, 0xdb86], 0xd380, true);
const TCA: &[Registers] = &in_a_row([0xdb90, 0xdb92, 0xdb94, 0xdb95], 0xd390, true);

impl Block {
    /// Every block.
    pub const ALL: [Self; 11] = {
        use Block::*;
        [Cpc, Cpf, Grbm, Spi, Sq, Ta, Tca, Tcc, Tcp, Td, Gl2c]
    };

    /// Its name in AMD's definitions.
    pub const fn name(self) -> &'static str {
        ["CPC", "CPF", "GRBM", "SPI", "SQ", "TA", "TCA", "TCC", "TCP", "TD", "GL2C"][self as usize]
    }

    /// The block with this name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|block| block.name() == name)
    }

    /// How many of its events can be counted at once. It is 0 where wavetap has no table for it.
    pub fn limit(self, generation: Generation) -> usize {
        self.registers(generation).len()
    }

    pub(super) fn registers(self, generation: Generation) -> &'static [Registers] {
        match (self, generation) {
            (Self::Grbm, _) => GRBM,
            (Self::Sq, Gfx9 | Gfx10) => SQ,
            (Self::Sq, Gfx11 | Gfx12) => WGP_SQ,
            (Self::Ta, _) => TA,
            (Self::Tcc, Gfx9) | (Self::Gl2c, Gfx10 | Gfx11) => L2,
            (Self::Gl2c, Gfx12) => GFX12_L2,
            (Self::Cpc, Gfx9) => CPC,
            (Self::Cpf, Gfx9) => CPF,
            (Self::Spi, Gfx9) => SPI,
            (Self::Tca, Gfx9) => TCA,
            (Self::Tcp, Gfx9) => TCP,
            (Self::Td, Gfx9) => TD,
            _ => &[],
        }
    }

    /// The highest event number that its select registers hold.
    pub(super) fn last_event(self) -> u16 {
        match self {
            Self::Grbm => 0x3f,
            Self::Ta | Self::Td => 0xff,
            Self::Sq => 0x1ff,
            _ => 0x3ff,
        }
    }

    /// Whether it counts only what the sequencers mark as counted.
    pub(super) fn is_memory(self) -> bool {
        matches!(self, Self::Ta | Self::Td | Self::Tcp | Self::Tca | Self::Tcc | Self::Gl2c)
    }

    /// The samples that one of its events gives on this GPU.
    pub fn shape(self, gpu: &Gpu) -> Shape {
        let (generation, engines) = (gpu.target.generation(), gpu.engines_per_die());
        let arrays = u16::from(gpu.engines).wrapping_mul(gpu.arrays.into()).max(1);
        let wgps = (gpu.cus / 2).div_ceil(arrays).clamp(1, 16) as u8;
        // One more than the average, since fused-off CUs keep their numbers.
        let cus = gpu.cus.div_ceil(arrays).saturating_add(1).min(16) as u8;
        let [instances, engines, arrays, wgps] = match (self, generation) {
            (Self::Cpc | Self::Cpf | Self::Grbm, _) => [1, 0, 0, 0],
            (Self::Sq, Gfx11 | Gfx12) => [0, engines, gpu.arrays, wgps],
            (Self::Sq | Self::Spi, _) => [1, engines, 0, 0],
            (Self::Ta | Self::Td | Self::Tcp, Gfx9) => [cus, engines, 0, 0],
            (Self::Ta | Self::Td | Self::Tcp, Gfx12) => [2, engines, gpu.arrays, wgps],
            (Self::Ta | Self::Td | Self::Tcp, _) => [16, engines, 0, 0],
            (Self::Tcc, _) if gpu.target != Target::Gfx90a => [16, 0, 0, 0],
            // gfx1200 has two engines, and half of gfx1201's cache.
            (Self::Gl2c, Gfx12) if gpu.engines <= 2 => [16, 0, 0, 0],
            (Self::Tcc | Self::Tca | Self::Gl2c, _) => [32, 0, 0, 0],
        };
        Shape([if gpu.dies > 1 { gpu.dies } else { 0 }, instances, engines, arrays, wgps])
    }
}
