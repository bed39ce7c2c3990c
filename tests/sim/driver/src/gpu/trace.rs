//! One engine's trace unit. It records between a valid start and a stop, and only the stop writes the buffer.

use crate::MACHINE;
use crate::kfd::memory::View;
use std::collections::HashMap;
use wavetap_core::Generation::{self, Gfx9, Gfx10, Gfx11, Gfx12, Gfx1250};
use wavetap_core::sqtt::Header;
use wavetap_core::sqtt::encode::Encoder;
use wavetap_sim::Model;

struct Layout {
    /// The register whose bit turns the unit on.
    switch: (u32, u32),
    base: u32,
    base_high: Option<u32>,
    size: u32,
    mask: u32,
    tokens: u32,
    pointer: u32,
    status: u32,
}

fn layout(generation: Generation) -> Layout {
    let (switch, [base, size, mask, tokens, pointer, status], base_high) = match generation {
        Gfx9 => ((0xc336, 1 << 21), [0xc330, 0xc331, 0xc332, 0xc333, 0xc339, 0xc33a], Some(0xc337)),
        Gfx10 => ((0x2347, 1), [0x2340, 0x2341, 0x2345, 0x2346, 0x2344, 0x2348], None),
        Gfx11 => ((0xd9ec, 1), [0xd9e8, 0xd9e9, 0xd9ed, 0xd9ee, 0xd9ef, 0xd9f4], None),
        Gfx12 | Gfx1250 => ((0xd9ec, 1), [0xd9e7, 0xd9e6, 0xd9ed, 0xd9ee, 0xd9ef, 0xd9f4], Some(0xd9e8)),
    };
    Layout { switch, base, base_high, size, mask, tokens, pointer, status }
}

/// A trace that is being taken, with the settings that it was started with.
pub struct Recording {
    pub encoder: Encoder<Vec<u8>>,
    pub engine: u8,
    pub cu: u8,
    /// A bit for each SIMD whose instructions are traced.
    pub simds: u8,
    pub has_counters: bool,
    has_waves: bool,
    has_user_data: bool,
    epoch: u64,
    base: u64,
    capacity: u64,
}

pub struct Unit {
    generation: Generation,
    engine: u8,
    registers: HashMap<u32, u32>,
    recording: Option<Recording>,
}

impl Unit {
    pub fn new(model: &Model, engine: u8) -> Self {
        Self { generation: model.target().generation(), engine, registers: HashMap::new(), recording: None }
    }

    /// The trace that sees the waves of a kernel which began at `epoch`.
    pub fn recording(&mut self, epoch: u64) -> Option<&mut Recording> {
        self.recording.as_mut().filter(|it| it.has_waves && it.epoch <= epoch)
    }

    pub fn read(&self, register: u32) -> u32 {
        let busy = if self.generation == Gfx9 { 1 << 30 } else { 1 << 25 };
        let is_busy = register == layout(self.generation).status && self.recording.is_some();
        self.registers.get(&register).copied().unwrap_or(0) | if is_busy { busy } else { 0 }
    }

    pub fn write(&mut self, register: u32, value: u32, epoch: u64, memory: View) {
        self.registers.insert(register, value);
        match layout(self.generation).switch {
            (switch, on) if register == switch && value & on != 0 => self.recording = Some(self.start(epoch, memory)),
            (switch, _) if register == switch => self.recording.take().into_iter().for_each(|it| self.stop(it, memory)),
            _ => {}
        }
    }

    pub fn user_data(&mut self, register: u32, value: u32) {
        if let Some(recording) = self.recording.as_mut().filter(|it| it.has_user_data) {
            recording.encoder.after(8).register(register as u16, value);
        }
    }

    fn start(&self, epoch: u64, memory: View) -> Recording {
        let layout = layout(self.generation);
        let [size, mask, tokens] = [layout.size, layout.mask, layout.tokens].map(|register| self.read(register));
        let (pages, high) = layout.base_high.map_or((size >> 8, size & 15), |high| (size, self.read(high)));
        let (base, capacity) =
            ((u64::from(high) << 32 | u64::from(self.read(layout.base))) << 12, u64::from(pages) << 12);
        memory.pointer(base, capacity, "a trace buffer");
        let has = |bits: u32| tokens & bits == bits;
        // gfx9's bits include tokens, and RDNA's exclude them.
        let (cu, simds, has_waves, has_instructions, has_user_data) = match self.generation {
            Gfx9 => (mask & 31, mask >> 8 & 15, has(0x68), has(0x2c00) && self.read(0xc338) == u32::MAX, has(4)),
            _ => {
                (mask >> 4 & 15, 1 << (mask & 3), mask >> 16 & 1 != 0 && !has(0x10), tokens & 0x12c == 0, has(1 << 19))
            }
        };
        let header = Header { cu: cu as u8, simd: simds.trailing_zeros() as u8, ..Header::new(self.generation) };
        Recording {
            encoder: Encoder::new(header, Vec::new()),
            engine: self.engine,
            cu: header.cu,
            simds: if has_instructions { simds as u8 } else { 0 },
            has_counters: self.generation == Gfx9 && has(0x4000),
            has_waves,
            has_user_data: has_user_data && has_waves,
            epoch,
            base,
            capacity,
        }
    }

    fn stop(&mut self, Recording { encoder, base, capacity, .. }: Recording, memory: View) {
        let (trace, is_gfx9) = (encoder.finish(), self.generation == Gfx9);
        // The host writes gfx9's header.
        let trace = &trace[if is_gfx9 { 8 } else { 0 }..];
        let (length, status) = match capacity.min(trace.len() as u64) {
            _ if MACHINE.pointer_past_end == Some(self.engine) => (capacity + 96, 0),
            _ if MACHINE.memory_fault => (0, if is_gfx9 { 1 << 28 } else { 1 << 24 }),
            length => {
                memory.write(base, &trace[..length as usize], "a trace");
                (length, if is_gfx9 && length == capacity { 1 << 31 } else { 0 })
            }
        };
        let pointer = if self.generation == Gfx11 { (base + length) / 32 % (1 << 29) } else { length / 32 };
        let layout = layout(self.generation);
        self.registers.extend([(layout.pointer, pointer as u32), (layout.status, status)]);
    }
}
