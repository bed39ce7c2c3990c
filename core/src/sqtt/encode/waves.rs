//! What waves write. Instructions are only traced in the header's CU and, on RDNA, its SIMD.

use super::Encoder;
use crate::Generation;
use crate::sqtt::event::{Action, Gfx9Operation, Operation};
use crate::sqtt::token::{gfx9, rdna};
use crate::sqtt::{Category, Place};

/// The thread counts that mark a wave start as the saving or the restoring of a context.
const SAVE: u64 = 66;
const RESTORE: u64 = 68;

fn gfx9_place(place: Place) -> u64 {
    use gfx9::wave::*;
    CU.put(place.cu.into()) | SIMD.put(place.simd.into()) | SLOT.put(place.slot.into())
}

fn gfx9_slot(place: Place) -> u64 {
    use gfx9::instruction::*;
    SIMD.put(place.simd.into()) | SLOT.put(place.slot.into())
}

fn rdna_place(fields: &rdna::Place, place: Place) -> u64 {
    let cu = u64::from(place.cu);
    fields.array.put(cu >> 7)
        | fields.wgp.put(cu)
        | fields.simd.put(place.simd.into())
        | fields.slot.put(place.slot.into())
}

impl<W: Extend<u8>> Encoder<W> {
    /// A wave of the last dispatch starts.
    pub fn start(&mut self, place: Place) -> &mut Self {
        self.start_with(place, 64)
    }

    fn start_with(&mut self, place: Place, count: u64) -> &mut Self {
        if self.is_gfx9() {
            use gfx9::wave::*;
            return self.gfx9(gfx9::Kind::WaveStart, gfx9_place(place) | ENGINE.put(1) | COUNT.put(count));
        }
        let start = &self.format().start;
        self.rdna(rdna::Kind::WaveStart, rdna_place(&start.place, place) | start.engine.put(1) | start.count.put(count))
    }

    /// A wave ends.
    pub fn end(&mut self, place: Place) -> &mut Self {
        if self.is_gfx9() {
            self.gfx9(gfx9::Kind::WaveEnd, gfx9_place(place))
        } else {
            self.rdna(rdna::Kind::WaveEnd, rdna_place(&self.format().end, place))
        }
    }

    /// A wave issues an instruction of this category, with the first operation code that has it.
    pub fn issue(&mut self, place: Place, category: Category) -> &mut Self {
        match category {
            Category::Immediate if self.is_gfx9() => self.attempt(place, gfx9::issue::IMMEDIATE),
            Category::Immediate => self.rdna(rdna::Kind::Immediate, self.format().immediate.put(place.slot.into())),
            Category::Valu if self.header.generation == Generation::Gfx1250 => match self.recent_vector(place.slot) {
                Some(()) => self,
                None => self.perform(place, category, Action::Issue),
            },
            Category::Valu if !self.is_gfx9() => self.rdna(rdna::Kind::Vector, rdna::SLOT.put(place.slot.into())),
            _ => self.perform(place, category, Action::Issue),
        }
    }

    /// A wave begins to stall, until its next instruction. On gfx10 and gfx11 this moves the clock on by a cycle.
    pub fn stall(&mut self, place: Place) -> &mut Self {
        if self.is_gfx9() {
            return self.attempt(place, gfx9::issue::STALL);
        }
        self.after(rdna::Kind::Ready.lateness(self.header.generation));
        self.rdna(rdna::Kind::Ready, rdna::SLOT_SET.put(1u64.wrapping_shl(place.slot.into())))
    }

    /// A wave calls, returns or jumps through a register. [`Self::target`] says where to, at once or later.
    pub fn jump(&mut self, place: Place) -> &mut Self {
        self.perform(place, Category::Salu, Action::Jump)
    }

    /// Gives the absolute address that a wave's oldest jump without a target went to.
    pub fn target(&mut self, place: Place, address: u64) -> &mut Self {
        if self.is_gfx9() {
            self.gfx9(gfx9::Kind::Pc, gfx9_slot(place) | gfx9::instruction::PC.put(address >> 2))
        } else {
            self.rdna(rdna::Kind::Pc, rdna::PC_SLOT.put(place.slot.into()) | self.format().pc.put(address >> 2))
        }
    }

    /// A wave enters the trap handler.
    pub fn trap(&mut self, place: Place) -> &mut Self {
        self.perform(place, Category::Context, Action::Trap)
    }

    /// A wave's context is saved, after [`Self::request_save`].
    pub fn save(&mut self, place: Place) -> &mut Self {
        self.start_with(place, SAVE)
    }

    /// A wave's context is restored. It is then in the trap handler.
    pub fn restore(&mut self, place: Place) -> &mut Self {
        self.start_with(place, RESTORE)
    }

    /// A wave returns from the trap handler to an absolute address.
    pub fn resume(&mut self, place: Place, address: u64) -> &mut Self {
        self.perform(place, Category::Salu, if self.is_gfx9() { Action::Jump } else { Action::Return })
            .target(place, address)
    }

    /// A gfx1250 wave goes back to its last memory instruction, which it then issues again.
    pub fn rewind(&mut self, place: Place) -> &mut Self {
        self.perform(place, Category::None, Action::Rewind)
    }

    /// A wave runs `s_ttracedata`. This writes the value alone, not the instruction.
    pub fn shader_data(&mut self, place: Place, value: u32) -> &mut Self {
        if self.is_gfx9() {
            return self.gfx9(gfx9::Kind::ShaderData, gfx9_place(place) | gfx9::wave::DATA.put(value.into()));
        }
        let data = &self.format().data;
        self.rdna(rdna::Kind::ShaderData, rdna_place(&data.place, place) | data.value[0].put(value.into()))
    }

    /// A gfx9 wave has one of the statuses in [`gfx9::issue`].
    pub fn attempt(&mut self, place: Place, status: u64) -> &mut Self {
        let status = status.wrapping_shl(u32::from(place.slot) << 1);
        self.gfx9(gfx9::Kind::Issue, gfx9::issue::SIMD.put(place.simd.into()) | gfx9::issue::SLOTS.put(status))
    }

    /// Writes an instruction token with this code. On gfx9 it completes an earlier [`Self::attempt`].
    pub fn operation(&mut self, place: Place, code: u8) -> &mut Self {
        if self.is_gfx9() {
            return self.gfx9(gfx9::Kind::Instruction, gfx9_slot(place) | gfx9::instruction::TYPE.put(code.into()));
        }
        let format = self.format();
        self.recent.note_operation(place.slot, code);
        self.rdna(rdna::Kind::Instruction, format.slot.put(place.slot.into()) | format.operation.put(code.into()))
    }

    /// Issues the first operation with this meaning, if the generation has one.
    fn perform(&mut self, place: Place, category: Category, action: Action) -> &mut Self {
        let code = if self.is_gfx9() {
            (0..32).map(Gfx9Operation::of).position(|it| (it.category, it.action) == (category, action))
        } else {
            Operation::unscaled(self.header.generation)
                .iter()
                .position(|it| (it.category, it.action) == (category, action))
        };
        let Some(code) = code else { return self };
        if self.is_gfx9() {
            self.attempt(place, gfx9::issue::INSTRUCTION);
        }
        self.operation(place, code as u8)
    }
}
