//! What the command processor, the profiler and the trace unit write.

use super::Encoder;
use crate::Generation;
use crate::sqtt::event::markers::{self, Announcement, channel, heading};
use crate::sqtt::event::{clock, registers};
use crate::sqtt::token::{gfx9, rdna};

impl<W: Extend<u8>> Encoder<W> {
    /// Writes a register other than the compute ones.
    pub fn register(&mut self, address: u16, data: u32) -> &mut Self {
        let (address, data) = (u64::from(address), u64::from(data));
        if self.is_gfx9() {
            use gfx9::register::*;
            self.gfx9(gfx9::Kind::Register, IS_WRITE.put(1) | ADDRESS.put(address) | DATA.put(data))
        } else {
            use rdna::register::*;
            self.rdna(rdna::Kind::Register, ENGINE.put(1) | ADDRESS.put(address) | DATA.put(data))
        }
    }

    /// Writes a compute register.
    pub fn compute_register(&mut self, address: u16, data: u32) -> &mut Self {
        let (address, data) = (u64::from(address), u64::from(data));
        if self.is_gfx9() {
            use gfx9::register::*;
            self.gfx9(gfx9::Kind::ComputeRegister, COMPUTE_ADDRESS.put(address) | COMPUTE_DATA.put(data))
        } else {
            use rdna::register::*;
            self.rdna(rdna::Kind::Register, ENGINE.put(1) | IS_COMPUTE.put(1) | ADDRESS.put(address) | DATA.put(data))
        }
    }

    /// Launches the kernel at an absolute address, which is a multiple of 256. Later waves start there.
    pub fn dispatch(&mut self, address: u64) -> &mut Self {
        self.compute_register(registers::PROGRAM_LOW, (address >> 8) as u32);
        self.compute_register(registers::PROGRAM_HIGH, (address >> 40) as u32);
        if self.is_gfx9() {
            return self.compute_register(registers::INITIATOR, 1);
        }
        use rdna::command::*;
        self.rdna(rdna::Kind::Initiator, ENGINE.put(1) | INITIATES.put(DISPATCH))
    }

    /// Says that markers follow.
    pub fn enable_markers(&mut self) -> &mut Self {
        self.register(markers::REGISTER, markers::ENABLE)
    }

    /// Announces a code object. `is_early` says that it was loaded before the trace began.
    pub fn load(&mut self, id: u64, address: u64, size: u64, is_early: bool) -> &mut Self {
        self.announce(Announcement::Load { id, address, size, is_early })
    }

    /// Announces that a code object is gone.
    pub fn unload(&mut self, id: u64) -> &mut Self {
        self.announce(Announcement::Unload(id))
    }

    fn announce(&mut self, announcement: Announcement) -> &mut Self {
        announcement.words(|heading, value| {
            self.register(markers::REGISTER, heading).register(markers::REGISTER, value);
        });
        self
    }

    fn agent(&mut self, channel: u8, value: u32) -> &mut Self {
        let word = heading::AGENT | heading::CHANNEL.put(channel.into()) | heading::VALUE.put(value.into());
        self.register(markers::REGISTER, word as u32)
    }

    /// Gives the real-time clock's frequency.
    pub fn realtime_frequency(&mut self, kilohertz: u32) -> &mut Self {
        self.agent(channel::KILOHERTZ, kilohertz)
    }

    /// Gives the cycles between readings of gfx9's streamed counters.
    pub fn counter_interval(&mut self, cycles: u32) -> &mut Self {
        self.agent(channel::COUNTER_INTERVAL, cycles)
    }

    /// Reads the real-time clock. On gfx9 it counts only with markers.
    pub fn realtime(&mut self, ticks: u64) -> &mut Self {
        if self.is_gfx9() {
            let words = [heading::CLOCK, ticks, ticks >> 32, ticks];
            return words.into_iter().fold(self, |encoder, word| encoder.register(clock::REGISTER, word as u32));
        }
        let stamp = self.format().timestamp;
        self.rdna(rdna::Kind::Timestamp, stamp.code.put(stamp.is_realtime.into()) | stamp.value.put(ticks))
    }

    /// Says that tokens were dropped.
    pub fn lose_tokens(&mut self) -> &mut Self {
        let stamp = self.format().timestamp;
        match (self.header.generation, stamp.is_delta_after_loss) {
            (Generation::Gfx9, _) => self.gfx9(gfx9::Kind::Misc, gfx9::misc::TYPE.put(gfx9::misc::PACKET_LOST)),
            (_, Some(code)) => self.rdna(rdna::Kind::Timestamp, stamp.code.put(code.into())),
            (_, None) => self.rdna(rdna::Kind::Misc, rdna::misc::LOSS_OR_SAMPLE.put(1)),
        }
    }

    /// Asks every wave to save its context.
    pub fn request_save(&mut self) -> &mut Self {
        if self.is_gfx9() {
            self.gfx9(gfx9::Kind::Misc, gfx9::misc::TYPE.put(gfx9::misc::SAVE_CONTEXT))
        } else {
            self.rdna(rdna::Kind::Misc, self.format().misc_fields(rdna::misc::SAVE_CONTEXT.put(1)))
        }
    }
}
