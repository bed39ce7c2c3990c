//! The commands that start, read and stop a set.

use super::set::Entry;
use super::{Block, Set};
use crate::Generation::{Gfx9, Gfx10, Gfx11, Gfx12};
use crate::pm4::Commands;
use crate::pm4::commands::Reach;
use crate::pm4::dialect::{PERFMON_CLOCK, PERFMON_CONTROL, SQ_CONTROL, SQ_CONTROL_2, SQ_MASK, perfmon};

impl Entry {
    /// What to reach for one of its samples. Its selects go to every engine, array and WGP at once.
    fn reach(&self, sample: usize) -> Reach {
        let ([_, instances, engines, arrays, wgps], [_, instance, engine, array, wgp]) =
            (self.shape.0, self.shape.position(sample));
        let instance = if wgps > 0 { Some(wgp << 2 | instance) } else { (instances > 1).then_some(instance) };
        Reach { engine: (engines > 0).then_some(engine), array: (arrays > 0).then_some(array), instance }
    }

    fn read(&self, address: u64, commands: &mut Commands) {
        let [_, low, high] = self.registers;
        commands.read_counter(low.into(), address);
        if high != 0 {
            commands.read_counter(high.into(), address.wrapping_add(4));
        }
    }
}

impl Set {
    /// Selects the events, and starts counting from zero.
    pub fn start(&self, commands: &mut Commands) {
        let generation = self.generation();
        // The bits of SQ's select that stand for all SIMDs and banks, and the stages that SQ and the caches count.
        let (all_units, sq_stages, memory_stages) = match generation {
            Gfx9 => (0x0f0f_f000, 0xffff_0057, 0xffff_007f),
            Gfx10 => (0xf000, 0x57, 0x7f),
            _ => (0, 0x55, 0x55),
        };
        commands.wait_idle().reach_all();
        if generation == Gfx9 {
            commands.set(PERFMON_CLOCK, 1);
        }
        commands.set(PERFMON_CONTROL, perfmon::RESET);
        let has_memory = self.entries().any(|entry| entry.event.block.is_memory());
        if has_memory {
            commands.set(SQ_CONTROL, memory_stages);
        }
        if generation >= Gfx11 && (has_memory || self.used(Block::Sq) > 0) {
            commands.set(SQ_CONTROL_2, 0x1_ffff);
        }
        for &Entry { event, selected, registers: [select, ..], shape } in self.entries() {
            let [_, instances, _, _, wgps] = shape.0;
            for instance in 0..instances.max(1) {
                commands
                    .reach(Reach { instance: (instances > 1 && wgps == 0).then_some(instance), ..Reach::default() });
                commands.set(select.into(), u32::from(selected) | if event.block == Block::Sq { all_units } else { 0 });
            }
            match (event.block, generation) {
                (Block::Sq, Gfx9) => commands.set(SQ_MASK, u32::MAX).set(SQ_CONTROL, sq_stages),
                (Block::Sq, _) => commands.set(SQ_CONTROL, sq_stages),
                _ => commands,
            };
        }
        commands.reach_all().enable_queue().set(PERFMON_CONTROL, perfmon::RESET);
        commands.set(PERFMON_CONTROL, perfmon::START).wait_idle();
    }

    /// Copies the counts to [`Set::samples`] 64-bit words at `address`. Clear them first: some counts have 32 bits.
    pub fn read(&self, address: u64, commands: &mut Commands) {
        let mut next = address;
        commands.set(PERFMON_CONTROL, perfmon::START | perfmon::SAMPLE);
        for die in 0..self.gpu.dies {
            commands.on_die(&self.gpu, die, |commands| {
                commands.reach_all();
                if self.generation() == Gfx10 {
                    self.entries()
                        .find(|entry| entry.event.block == Block::Grbm)
                        .inspect(|it| it.read(address, commands));
                }
                commands.wait_idle();
                for entry in self.entries() {
                    let of_instance = entry.shape.count_where(|dimension| dimension > 1);
                    for sample in 0..entry.shape.count() {
                        if sample.checked_rem(of_instance) == Some(0) {
                            commands.reach_all();
                        }
                        entry.read(next, commands.reach(entry.reach(sample)));
                        next = next.wrapping_add(8);
                    }
                }
                commands.reach_all();
            });
        }
        commands.flush(address, next.wrapping_sub(address));
    }

    /// Stops counting. It comes after the read.
    pub fn stop(&self, commands: &mut Commands) {
        let sample = if self.generation() == Gfx12 { perfmon::SAMPLE } else { 0 };
        commands.reach_all().set(PERFMON_CONTROL, perfmon::STOP | sample);
        if self.generation() == Gfx9 {
            commands.set(PERFMON_CLOCK, 0);
        }
        commands.wait_idle();
    }
}
