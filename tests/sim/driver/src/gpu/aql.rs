//! A queue's packet processor. Kernels run on while later packets start, unless those have the barrier bit.

use super::kernel::Kernel;
use super::pm4::{self, Gpu, QueueRegisters};
use super::{Ring, blit};
use crate::kfd::events;
use crate::kfd::memory::View;
use crate::{MACHINE, ticks};
use std::collections::VecDeque;
use std::io::Write;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

const INVALID: u32 = 1;
/// The most packets that one queue takes before the others have their turn.
const TURN: usize = 64;

static KERNELS_STARTED: AtomicU64 = AtomicU64::new(0);

/// Waits until the GPUs have started this many kernels in all. Test programs call it to order their steps.
#[unsafe(no_mangle)]
extern "C" fn wavetap_sim_await_kernels(count: u64) {
    while KERNELS_STARTED.load(Relaxed) < count {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}

struct Running {
    kernel: Kernel,
    signal: u64,
    start: u64,
    /// What the queue's registers and the GPU's count of starts were when it began.
    registers: QueueRegisters,
    epoch: u64,
}

pub struct Processor {
    number: u64,
    running: VecDeque<Running>,
    registers: QueueRegisters,
}

fn signal_value(signal: u64, memory: View) -> i64 {
    const USER_SIGNAL: u64 = 1;
    if !signal.is_multiple_of(64) || memory.read::<u64>(signal, "a signal") != USER_SIGNAL {
        invalid!("{signal:#x} is no signal");
    }
    memory.long(signal + 8, "a signal").load(Acquire) as i64
}

fn complete(signal: u64, start: u64, memory: View) {
    if signal == 0 {
        return;
    }
    signal_value(signal, memory);
    let [mailbox, event]: [u64; 2] = memory.read(signal + 16, "a signal");
    memory.long(signal + 32, "a signal").store(start, Relaxed);
    memory.long(signal + 40, "a signal").store(ticks().max(start + 1), Relaxed);
    memory.long(signal + 8, "a signal").fetch_sub(1, SeqCst);
    if mailbox != 0 {
        events::raise(event as u32);
    }
}

impl Processor {
    pub fn new(number: u64) -> Self {
        Self { number, running: VecDeque::new(), registers: QueueRegisters::default() }
    }

    /// Ends the kernels whose time is up, and starts what can start. Returns whether anything happened.
    pub fn step(&mut self, ring: Ring, memory: View, gpu: &mut Gpu) -> bool {
        let may_end = |it: &mut Running| {
            KERNELS_STARTED.load(Relaxed) >= MACHINE.rendezvous && ticks() >= it.start + MACHINE.kernel_time * 100_000
        };
        let mut has_moved = false;
        while let Some(Running { kernel, signal, start, registers, epoch }) = self.running.pop_front_if(may_end) {
            gpu.run(&kernel, registers, epoch, memory);
            complete(signal, start, memory);
            has_moved = true;
        }
        (0..TURN).take_while(|_| self.take(ring, memory, gpu)).count() > 0 || has_moved
    }

    fn take(&mut self, ring: Ring, memory: View, gpu: &mut Gpu) -> bool {
        let read_index = memory.long(ring.read_index, "a read index");
        let index = read_index.load(Relaxed);
        let address = ring.base + index * 64 % ring.size;
        let first = memory.word(address, "a packet");
        if index >= memory.long(ring.write_index, "a write index").load(Acquire)
            || first.load(Acquire) & 0xff == INVALID
        {
            return false;
        }
        let packet: [u32; 16] = memory.read(address, "a packet");
        let long = |at: usize| u64::from(packet[at]) | u64::from(packet[at + 1]) << 32;
        let (header, format, signal) = (packet[0] & 0xffff, packet[0] >> 16 & 0xff, long(14));
        if header >> 13 != 0 || header >> 9 & 3 == 3 || header >> 11 & 3 == 3 {
            invalid!("a packet has the header {header:#06x}");
        }
        if header & 0x100 != 0 && !self.running.is_empty() {
            return false;
        }
        let dependencies = [2, 4, 6, 8, 10].map(long).into_iter().filter(|&signal| signal != 0);
        let mut are_zero = dependencies.map(|signal| signal_value(signal, memory) == 0).peekable();
        let (start, mut kernel) = (ticks(), None);
        let is_taken = match (header & 0xff, format) {
            (2, _) => kernel.replace(Kernel::new(&packet, memory, gpu.model.is_rdna())).is_none(),
            (3, _) => are_zero.all(|is_zero| is_zero),
            (5, _) => are_zero.peek().is_none() || are_zero.any(|is_zero| is_zero),
            (0, 1) => {
                let commands = pm4::fetch(&packet, memory);
                let is_ready = self.running.is_empty() || !pm4::waits_for_kernels(&commands);
                is_ready.then(|| gpu.execute(&commands, &mut self.registers, memory)).is_some()
            }
            (0, 2) => long(2) == 0 || holds(packet[8], signal_value(long(2), memory) & long(6) as i64, long(4) as i64),
            (0, _) => true,
            _ => invalid!("a packet has the header {header:#06x}"),
        };
        if !is_taken {
            return false;
        }
        self.log(&packet);
        first.store(INVALID, Release);
        read_index.store(index + 1, Release);
        match kernel {
            Some(kernel) if blit::is_blit(kernel.descriptor, kernel.entry, memory) => {
                blit::run(kernel.arguments, memory)
            }
            Some(kernel) => {
                KERNELS_STARTED.fetch_add(1, Relaxed);
                self.running.push_back(Running { kernel, signal, start, registers: self.registers, epoch: gpu.epoch });
                return true;
            }
            None => {}
        }
        complete(signal, start, memory);
        true
    }

    fn log(&self, packet: &[u32; 16]) {
        let Some(path) = &MACHINE.log else { return };
        let line = format!("{} {}\n", self.number, packet.map(|word| format!("{word:08x}")).join(" "));
        let file = std::fs::File::options().append(true).create(true).open(path);
        if let Err(error) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
            invalid!("cannot write {}: {error}", path.display());
        }
    }
}

/// One of HSA's four conditions on a signal.
fn holds(condition: u32, value: i64, reference: i64) -> bool {
    match condition {
        0 => value == reference,
        1 => value != reference,
        2 => value < reference,
        3 => value >= reference,
        _ => invalid!("a barrier has the condition {condition}"),
    }
}
