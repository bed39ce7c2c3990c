//! The command processor: it reads PM4, and passes register accesses to the engines that they reach.

use super::counters::Counters;
use super::kernel::Kernel;
use super::trace::Unit;
use super::waves;
use crate::kfd::memory::View;
use wavetap_sim::Model;

const GRBM_INDEX: u32 = 0xc200;
const USER_DATA: std::ops::RangeInclusive<u32> = 0xc340..=0xc343;
const COUNTING_ENABLE: u32 = 0x2e0b;
const TRACE_ENABLE: u32 = 0x2e1e;
const EVERYWHERE: u32 = 0xe000_0000;

/// The registers that each queue has for itself.
#[derive(Clone, Copy, Default)]
pub struct QueueRegisters {
    pub is_counted: bool,
    pub is_traced: bool,
}

pub struct Command {
    opcode: u8,
    operands: Vec<u32>,
}

/// The commands that a vendor packet jumps to.
pub fn fetch(packet: &[u32; 16], memory: View) -> Vec<Command> {
    let (address, length) = (u64::from(packet[2]) | u64::from(packet[3]) << 32, packet[4] as usize & 0xf_ffff);
    if packet[1] >> 8 != 0x00c0_023f || packet[4] >> 23 & 1 == 0 || packet[5] != 10 || !address.is_multiple_of(4) {
        invalid!("a vendor packet has no valid jump: {packet:08x?}");
    }
    memory.pointer(address, 4 * length as u64, "commands");
    let mut words = memory.rest(address).as_chunks().0.iter().take(length).copied().map(u32::from_le_bytes);
    let mut commands = Vec::new();
    while let Some(header) = words.next() {
        let count = (header as usize >> 16).wrapping_add(1) & 0x3fff;
        let operands = Vec::from_iter(words.by_ref().take(count));
        if header >> 30 != 3 || operands.len() < count {
            invalid!("the command {header:#010x} in the buffer at {address:#x} is malformed or cut off");
        }
        commands.push(Command { opcode: (header >> 8) as u8, operands });
    }
    commands
}

pub fn waits_for_kernels(commands: &[Command]) -> bool {
    commands.iter().any(|command| command.opcode == 0x46 && command.operands.first() == Some(&0x407))
}

pub struct Gpu {
    pub model: &'static Model,
    /// Rises with each buffer of commands, so that a kernel counts only in what was started before it.
    pub epoch: u64,
    /// Each die's choice of engine, array and instance.
    indices: Vec<u32>,
    units: Vec<Unit>,
    counters: Vec<Counters>,
}

impl Gpu {
    pub fn new(model: &'static Model) -> Self {
        let units = (0..model.engines).map(|engine| Unit::new(model, engine)).collect();
        let counters = (0..model.dies).map(|die| Counters::new(model, die)).collect();
        Self { model, epoch: 0, indices: vec![EVERYWHERE; model.dies.into()], units, counters }
    }

    /// A kernel that began at `epoch` has run.
    pub fn run(&mut self, kernel: &Kernel, queue: QueueRegisters, epoch: u64, memory: View) {
        if queue.is_counted {
            self.counters.iter_mut().for_each(|die| die.run(kernel, epoch));
        }
        let streamed = self.counters[0].streamed();
        if queue.is_traced || !self.model.is_rdna() {
            waves::trace(
                self.model,
                kernel,
                streamed,
                self.units.iter_mut().filter_map(|unit| unit.recording(epoch)),
                memory,
            );
        }
    }

    /// Every die runs the same commands, but for those that a predicate gives to others.
    pub fn execute(&mut self, commands: &[Command], queue: &mut QueueRegisters, memory: View) {
        self.epoch += 1;
        for die in 0..self.model.dies {
            let mut skipped = 0;
            for command in commands {
                match (command.opcode, &command.operands[..]) {
                    (_, operands) if skipped > 0 => {
                        let rest = usize::checked_sub(skipped, operands.len() + 1);
                        skipped = rest.unwrap_or_else(|| invalid!("a predicate ends inside a command"));
                    }
                    (0x23, &[word]) => skipped = if word >> 24 >> die & 1 == 0 { word as usize & 0x3fff } else { 0 },
                    _ => self.command(die, command, queue, memory),
                }
            }
        }
    }

    fn command(&mut self, die: u8, Command { opcode, operands }: &Command, queue: &mut QueueRegisters, memory: View) {
        let long = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        match (opcode, &operands[..]) {
            (0x79, [offset, values @ ..]) => {
                values
                    .iter()
                    .zip(0xc000 + offset..)
                    .for_each(|(&value, register)| self.write(die, register, value, memory));
            }
            (0x76, &[offset, value]) if 0x2c00 + offset == COUNTING_ENABLE => queue.is_counted = value & 1 != 0,
            (0x76, &[offset, value]) if 0x2c00 + offset == TRACE_ENABLE => queue.is_traced = value & 1 != 0,
            (0x40, &[control, from, from_high, to, to_high]) => {
                let value = match control & 15 {
                    0 | 4 => self.read(die, from).into(),
                    1 | 2 => memory.read::<u32>(long(from, from_high), "a copy's source").into(),
                    5 => long(from, from_high),
                    9 => crate::ticks(),
                    _ => invalid!("a copy has the control word {control:#x}"),
                };
                let size = if control >> 16 & 1 != 0 { 8 } else { 4 };
                match control >> 8 & 15 {
                    0 | 4 => self.write(die, to, value as u32, memory),
                    2 | 5 => memory.write(long(to, to_high), &value.to_le_bytes()[..size], "a copy's destination"),
                    _ => invalid!("a copy has the control word {control:#x}"),
                }
            }
            (0x3c, &[function @ (3 | 4), register, _, value, mask, _]) => {
                let is_equal = self.read(die, register) & mask == value;
                if is_equal != (function == 3) {
                    invalid!("the GPU hangs, polling the register {register:#x}");
                }
            }
            (0x23 | 0x3c | 0x40 | 0x79, _) => invalid!("the command {opcode:#x} has the operands {operands:x?}"),
            // Events, cache flushes, and whatever a program's own commands do.
            _ => {}
        }
    }

    /// The trace units that a die's accesses reach. Each is in its engine's first array.
    fn reached(&mut self, die: u8, index: u32) -> impl Iterator<Item = &mut Unit> {
        let each = usize::from(self.model.engines_per_die());
        let has_array = index >> 29 & 1 != 0 || index >> 8 & 0xff == 0;
        let reaches = move |engine: usize| has_array && (index >> 31 != 0 || index as usize >> 16 & 0xff == engine);
        let units = self.units.iter_mut().skip(usize::from(die) * each).take(each);
        units.enumerate().filter(move |(engine, _)| reaches(*engine)).map(|(_, unit)| unit)
    }

    fn write(&mut self, die: u8, register: u32, value: u32, memory: View) {
        let (index, epoch) = (self.indices[usize::from(die)], self.epoch);
        self.counters[usize::from(die)].write(register, (index >> 30 & 1 == 0).then_some(index as u8), value, epoch);
        match register {
            GRBM_INDEX => self.indices[usize::from(die)] = value,
            _ if USER_DATA.contains(&register) => {
                self.reached(die, EVERYWHERE).for_each(|it| it.user_data(register, value))
            }
            _ => self.reached(die, index).for_each(|unit| unit.write(register, value, epoch, memory)),
        }
    }

    fn read(&mut self, die: u8, register: u32) -> u32 {
        let index = self.indices[usize::from(die)];
        let count = self.counters[usize::from(die)].read(register, index);
        count.or_else(|| Some(self.reached(die, index).next()?.read(register))).unwrap_or(0)
    }
}
