//! The compute registers that describe a dispatch.

use super::loads::Loads;
use crate::Generation;
use crate::bits::{bit, bits};
use crate::sqtt::token::Token;
use crate::sqtt::{Dispatch, DispatchFlags, Header, Pc, Pipe};
use crate::storage::Storage;
use zerocopy::FromZeros;

pub(crate) const INITIATOR: u16 = 0x00;
pub(crate) const THREADS_X: u16 = 0x07;
pub(crate) const THREADS_Y: u16 = 0x08;
pub(crate) const THREADS_Z: u16 = 0x09;
pub(crate) const PROGRAM_LOW: u16 = 0x0c;
pub(crate) const PROGRAM_HIGH: u16 = 0x0d;
pub(crate) const PACKET_LOW: u16 = 0x0e;
pub(crate) const PACKET_HIGH: u16 = 0x0f;
pub(crate) const RESOURCES_1: u16 = 0x12;
pub(crate) const RESOURCES_2: u16 = 0x13;
pub(crate) const RESOURCES_3: u16 = 0x2d;
/// Not a register: gfx9 reports compute events as writes to it.
pub(crate) const NOWHERE: u16 = 0x7f;

#[derive(Clone, Copy)]
pub(super) struct Write {
    pub pipe: Pipe,
    pub address: u16,
    pub data: u32,
}

/// A value for each pipe of each micro-engine.
#[derive(Clone, FromZeros)]
pub(super) struct PerPipe<T>([T; 8]);

impl<T> PerPipe<T> {
    pub fn of(&mut self, pipe: Pipe) -> &mut T {
        &mut self.0[usize::from(pipe.engine << 2 | pipe.pipe) & 7]
    }
}

impl Pipe {
    /// Registers and events tell only two micro-engines apart.
    pub(super) fn first_two(self) -> Self {
        Self { engine: self.engine & 1, ..self }
    }
}

/// A 64-bit value that is written in two halves.
#[derive(Clone, Copy, FromZeros)]
pub(super) struct Halves {
    pub low: u32,
    pub high: u32,
}

impl Halves {
    pub fn get(self) -> u64 {
        u64::from(self.high) << 32 | u64::from(self.low)
    }
}

#[derive(Clone, FromZeros)]
pub(super) struct Registers {
    program: PerPipe<Halves>,
    packet: PerPipe<Halves>,
    threads: [u32; 3],
    resources: [u32; 3],
}

impl Registers {
    pub fn write(&mut self, Write { pipe, address, data }: Write) {
        *match address {
            THREADS_X => &mut self.threads[0],
            THREADS_Y => &mut self.threads[1],
            THREADS_Z => &mut self.threads[2],
            PROGRAM_LOW => &mut self.program.of(pipe).low,
            PROGRAM_HIGH => &mut self.program.of(pipe).high,
            PACKET_LOW => &mut self.packet.of(pipe).low,
            PACKET_HIGH => &mut self.packet.of(pipe).high,
            RESOURCES_1 => &mut self.resources[0],
            RESOURCES_2 => &mut self.resources[1],
            RESOURCES_3 => &mut self.resources[2],
            _ => return,
        } = data;
    }

    /// Gives the writes that lead to this state.
    pub fn restate(&self, mut put: impl FnMut(Write)) {
        for ((program, packet), at) in self.program.0.iter().zip(&self.packet.0).zip(0..8) {
            let pipe = Pipe { engine: at >> 2, pipe: at & 3 };
            for (halves, low, high) in [(program, PROGRAM_LOW, PROGRAM_HIGH), (packet, PACKET_LOW, PACKET_HIGH)] {
                if halves.get() != 0 {
                    put(Write { pipe, address: low, data: halves.low });
                    put(Write { pipe, address: high, data: halves.high });
                }
            }
        }
        let addresses = [THREADS_X, THREADS_Y, THREADS_Z, RESOURCES_1, RESOURCES_2, RESOURCES_3];
        for (address, &data) in addresses.into_iter().zip(self.threads.iter().chain(&self.resources)) {
            put(Write { pipe: Pipe::default(), address, data });
        }
    }

    /// The address at which this pipe's waves start.
    pub fn entry(&mut self, pipe: Pipe) -> u64 {
        bits(0, 39).get(self.program.of(pipe).get()) << 8
    }

    pub fn dispatch(&mut self, header: &Header, token: &Token, pipe: Pipe, loads: &Loads<impl Storage>) -> Dispatch {
        let address = self.entry(pipe);
        let entry = loads.find(address).unwrap_or(Pc::absolute(address));
        let [first, second, _] = self.resources.map(u64::from);
        let blocks = |count: u8, size: u32| u32::from(count).wrapping_add(1).wrapping_mul(size);
        let is_gfx1250 = header.generation == Generation::Gfx1250;
        let lds_block = if header.is_mi350 { 1280 } else { 512 << u8::from(is_gfx1250) };
        let mut flags = DispatchFlags::empty();
        flags.set(DispatchFlags::INVALIDATES_SCALAR_CACHE, bit(10).is_set(first));
        flags.set(DispatchFlags::INVALIDATES_VECTOR_CACHE, bit(11).is_set(first));
        flags.set(DispatchFlags::RESTORES_CONTEXT, bit(14).is_set(first));
        flags.set(DispatchFlags::USES_SCRATCH, bit(0).is_set(second));
        Dispatch {
            time: token.time,
            offset: token.offset,
            pipe,
            entry,
            packet: self.packet.of(pipe).get(),
            workgroup: self.threads,
            vgprs: blocks(bits(0, 5).byte(first), if is_gfx1250 { 16 } else { 8 }),
            sgprs: if header.generation == Generation::Gfx9 { blocks(bits(7, 9).byte(first), 16) } else { 128 },
            user_sgprs: bits(1, 5).byte(second),
            lds: (bits(15, 23).get(second) as u32).wrapping_mul(lds_block),
            flags,
        }
    }
}
