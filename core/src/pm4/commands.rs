//! Single commands, and the buffer that holds them.

use super::dialect::{COUNTING_ENABLE, Dialect, GRBM_INDEX, Register};
use super::{Error, Gpu};
use crate::Generation;

/// A command of one word that does nothing. A buffer that is full of it may be run to any length.
pub const NOP: u32 = 0xffff_1000;

const PREDICATE: u8 = 0x23;
const WAIT_REGISTER: u8 = 0x3c;
const JUMP: u8 = 0x3f;
const COPY_DATA: u8 = 0x40;
const EVENT: u8 = 0x46;
const ACQUIRE_MEMORY: u8 = 0x58;
const SET_SHADER_REGISTER: u8 = 0x76;
const SET_USER_REGISTER: u8 = 0x79;

const SHADER_REGISTERS: Register = 0x2c00;
pub(super) const USER_REGISTERS: Register = 0xc000;

const fn header(opcode: u8, operands: usize) -> u32 {
    3 << 30 | (operands as u32).wrapping_sub(1) << 16 | (opcode as u32) << 8
}

pub(super) const fn halves(address: u64) -> [u32; 2] {
    [address as u32, (address >> 32) as u32]
}

pub(super) fn check_address(address: u64, alignment: u64) -> Result<u64, Error> {
    (address & alignment.wrapping_sub(1) == 0 && address >> 48 == 0).then_some(address).ok_or(Error::Address)
}

/// Where the GPU finds some commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndirectBuffer {
    address: u64,
    /// Its length, and how it is fetched.
    control: u32,
}

impl IndirectBuffer {
    /// The most words that one packet can run.
    pub const MAX_WORDS: usize = (1 << 20) - 1;

    /// The `words` words at `address`.
    pub fn new(generation: Generation, address: u64, words: usize) -> Result<Self, Error> {
        let (address, control) = (check_address(address, 4)?, words as u32 | Dialect::of(generation).jump);
        (words <= Self::MAX_WORDS).then_some(Self { address, control }).ok_or(Error::NoRoom(words))
    }

    pub(crate) fn jump(self) -> [u32; 4] {
        let [low, high] = halves(self.address);
        [header(JUMP, 3), low, high, self.control]
    }
}

/// The part of the GPU that register accesses reach. `None` means all.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reach {
    pub engine: Option<u8>,
    pub array: Option<u8>,
    pub instance: Option<u8>,
}

/// Writes commands into a buffer. Past its end it only counts them, so an empty buffer measures a sequence.
pub struct Commands<'a> {
    pub(super) generation: Generation,
    words: &'a mut [u32],
    length: usize,
}

impl<'a> Commands<'a> {
    /// Starts at the beginning of `words`.
    pub fn new(generation: Generation, words: &'a mut [u32]) -> Self {
        Self { generation, words, length: 0 }
    }

    /// The number of words so far.
    pub fn length(&self) -> usize {
        self.length
    }

    /// Ends the sequence. `address` is where the GPU sees the buffer.
    pub fn finish(self, address: u64) -> Result<IndirectBuffer, Error> {
        if self.length > self.words.len() {
            return Err(Error::NoRoom(self.length));
        }
        IndirectBuffer::new(self.generation, address, self.length)
    }

    /// Lets the counters see the kernels of the queue that runs this.
    pub fn enable_queue(&mut self) -> &mut Self {
        self.set_shader(COUNTING_ENABLE, 1)
    }

    fn put(&mut self, at: usize, word: u32) {
        self.words.get_mut(at).into_iter().for_each(|slot| *slot = word);
    }

    fn command(&mut self, opcode: u8, operands: &[u32]) -> &mut Self {
        for &word in [header(opcode, operands.len())].iter().chain(operands) {
            self.put(self.length, word);
            self.length = self.length.saturating_add(1);
        }
        self
    }

    pub(crate) fn set(&mut self, register: Register, value: u32) -> &mut Self {
        self.command(SET_USER_REGISTER, &[register.wrapping_sub(USER_REGISTERS), value])
    }

    pub(crate) fn set_shader(&mut self, register: Register, value: u32) -> &mut Self {
        self.command(SET_SHADER_REGISTER, &[register.wrapping_sub(SHADER_REGISTERS), value])
    }

    pub(crate) fn set_privileged(&mut self, register: Register, value: u32) -> &mut Self {
        self.copy(Dialect::of(self.generation).privileged_write, value.into(), register.into())
    }

    pub(crate) fn read(&mut self, register: Register, address: u64) -> &mut Self {
        self.copy(Dialect::of(self.generation).read, register.into(), address)
    }

    pub(crate) fn read_counter(&mut self, register: Register, address: u64) -> &mut Self {
        self.copy(Dialect::of(self.generation).read_counter, register.into(), address)
    }

    /// `control` says whether each end is a register, an address, a constant or the clock.
    pub(crate) fn copy(&mut self, control: u32, from: u64, to: u64) -> &mut Self {
        let ([from_low, from_high], [to_low, to_high]) = (halves(from), halves(to));
        self.command(COPY_DATA, &[control, from_low, from_high, to_low, to_high])
    }

    pub(crate) fn reach(&mut self, Reach { engine, array, instance }: Reach) -> &mut Self {
        let field = |index: Option<u8>, shift, all| index.map_or(all, |index| u32::from(index).wrapping_shl(shift));
        self.set(GRBM_INDEX, field(instance, 0, 1 << 30) | field(array, 8, 1 << 29) | field(engine, 16, 1 << 31))
    }

    pub(crate) fn reach_all(&mut self) -> &mut Self {
        self.reach(Reach::default())
    }

    /// Waits until the queue's kernels are done.
    pub(crate) fn wait_idle(&mut self) -> &mut Self {
        self.event(0x407)
    }

    pub(crate) fn event(&mut self, event: u32) -> &mut Self {
        self.command(EVENT, &[event])
    }

    /// Waits until the register's bits in `mask` equal `value`, or until they do not.
    pub(crate) fn poll(&mut self, register: Register, mask: u32, until: Until) -> &mut Self {
        let (function, value) = match until {
            Until::Equal(value) => (3, value),
            Until::NotEqual(value) => (4, value),
        };
        self.command(WAIT_REGISTER, &[function, register, 0, value, mask, Dialect::of(self.generation).poll_interval])
    }

    /// Writes cached memory back.
    pub(crate) fn flush(&mut self, address: u64, size: u64) -> &mut Self {
        let [size_low, size_high] = halves((address & 255).saturating_add(size).div_ceil(256));
        let [low, high] = halves(address >> 8);
        match self.generation {
            Generation::Gfx9 => self.command(ACQUIRE_MEMORY, &[0x28c4_0000, size_low, size_high, low, high, 16]),
            _ => self.command(ACQUIRE_MEMORY, &[0, size_low, size_high, low, high, 16, 0x1_8000]),
        }
    }

    /// Makes one die alone run what `write` adds.
    pub(crate) fn on_die(&mut self, gpu: &Gpu, die: u8, write: impl FnOnce(&mut Self)) -> &mut Self {
        if gpu.dies < 2 {
            write(self);
            return self;
        }
        let start = self.command(PREDICATE, &[0]).length;
        write(self);
        let words = self.length.wrapping_sub(start) as u32;
        self.put(start.wrapping_sub(1), (1u32 << 24).wrapping_shl(die.into()) | words);
        self
    }
}

pub(crate) enum Until {
    Equal(u32),
    NotEqual(u32),
}
