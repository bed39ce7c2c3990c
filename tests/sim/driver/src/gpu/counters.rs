//! One die's counters. They count between a start and a stop, and can be read once they were sampled.
//!
//! SQ_WAVES follows from the grids of the kernels that ran. Any other event counts those waves times its number plus
//! one, in every instance, so that a wrong select or a wrong place still shows.

use super::kernel::Kernel;
use crate::MACHINE;
use std::collections::HashMap;
use wavetap_sim::Model;

const CONTROL: u32 = 0xd808;
const GFX9_CLOCK: u32 = 0xdcbf;
const SQ_CONTROL: u32 = 0xd9e0;
const COMPUTE_STAGE: u32 = 1 << 6;
const SQ_WAVES: u32 = 4;

/// The select register of each counter, and the register of its low half. The high half is beside that.
const COUNTERS: [(u32, u32); 29] = [
    (0xd809, 0xd006),
    (0xd803, 0xd004),
    (0xd807, 0xd00a),
    (0xd805, 0xd008),
    (0xd840, 0xd040),
    (0xd841, 0xd043),
    (0xd980, 0xd181),
    (0xd981, 0xd183),
    (0xd982, 0xd185),
    (0xd983, 0xd187),
    (0xd988, 0xd189),
    (0xd989, 0xd18b),
    (0xdac0, 0xd2c0),
    (0xdac2, 0xd2c2),
    (0xdb00, 0xd300),
    (0xdb02, 0xd302),
    (0xdb40, 0xd340),
    (0xdb42, 0xd342),
    (0xdb44, 0xd344),
    (0xdb45, 0xd346),
    (0xdb80, 0xd380),
    (0xdb82, 0xd382),
    (0xdb84, 0xd384),
    (0xdb85, 0xd386),
    (0xdb86, 0xd386),
    (0xdb90, 0xd390),
    (0xdb92, 0xd392),
    (0xdb94, 0xd394),
    (0xdb95, 0xd396),
];
const SQ_COUNTS: std::ops::Range<u32> = 0xd1c0..0xd1d0;
const SQ_SELECT: u32 = 0xd9c0;

/// The waves of each engine's WGPs or CUs, in both arrays.
type Waves = Vec<[[u64; 16]; 2]>;

pub struct Counters {
    model: &'static Model,
    die: u8,
    /// By register and instance. A write to all instances has none, and outdates the others.
    registers: HashMap<u32, HashMap<Option<u8>, u32>>,
    /// The epoch of the start, while they count.
    started: Option<u64>,
    waves: Waves,
    sampled: Option<Waves>,
}

impl Counters {
    pub fn new(model: &'static Model, die: u8) -> Self {
        let waves = vec![Default::default(); model.engines_per_die().into()];
        Self { model, die, registers: HashMap::new(), started: None, waves, sampled: None }
    }

    fn register(&self, register: u32, instance: Option<u8>) -> Option<u32> {
        let values = self.registers.get(&register)?;
        values.get(&instance).or(values.get(&None)).copied()
    }

    /// `instance` is `None` for all.
    pub fn write(&mut self, register: u32, instance: Option<u8>, value: u32, epoch: u64) {
        let values = self.registers.entry(register).or_default();
        values.retain(|_, _| instance.is_some());
        values.insert(instance, value);
        if register != CONTROL {
            return;
        }
        let has_clock = match self.model.version / 10_000 {
            9 => self.register(GFX9_CLOCK, None) == Some(1),
            major => major == 10 || MACHINE.power_level != "auto",
        };
        if value & 0x400 != 0 && self.started.is_some() {
            self.sampled = Some(self.waves.clone());
        }
        match value & 15 {
            0 => (self.started, self.sampled, _) = (None, None, self.waves.fill(Default::default())),
            1 => self.started = self.started.or(has_clock.then_some(epoch)),
            _ => self.started = None,
        }
    }

    /// Deals a kernel's workgroups out to the engines of all dies, and within each to its working units.
    pub fn run(&mut self, kernel: &Kernel, epoch: u64) {
        let (model, share) =
            (self.model, |all: u64, rank: usize, of: usize| all.saturating_sub(rank as u64).div_ceil(of as u64));
        let first = self.die * model.engines_per_die();
        for (engine, waves) in (first..).zip(&mut self.waves).filter(|_| self.started.is_some_and(|it| it <= epoch)) {
            let (workgroups, live) =
                (share(kernel.workgroups, engine.into(), model.engines.into()), MACHINE.live_units(model, engine));
            let units = (0..usize::from(model.arrays))
                .flat_map(|array| (0..16).filter(|it| live >> it & 1 != 0).map(move |it| (array, it)));
            for (rank, (array, unit)) in units.clone().enumerate() {
                waves[array][unit] += share(workgroups, rank, units.clone().count()) * kernel.waves_per_workgroup;
            }
        }
    }

    /// The events of the eight SQ counters, while they count.
    pub fn streamed(&self) -> Option<[u32; 8]> {
        self.started.map(|_| std::array::from_fn(|at| self.register(SQ_SELECT + at as u32, None).unwrap_or(0) & 0x1ff))
    }

    /// A count, if this is one's register. `index` chooses the engine, the array and the instance.
    pub fn read(&self, register: u32, index: u32) -> Option<u32> {
        let ([instance, array, engine, _], has_wgp_sq) = (index.to_le_bytes(), self.model.version >= 110_000);
        let is_sq = SQ_COUNTS.contains(&register);
        let (select, is_low) = match is_sq {
            true => (
                SQ_SELECT + (register - SQ_COUNTS.start) / 2 * if has_wgp_sq { 2 } else { 1 },
                register.is_multiple_of(2),
            ),
            false => {
                let mut selects = COUNTERS.iter().filter(|(_, low)| *low == register).map(|it| it.0);
                (if self.model.version >= 120_000 { selects.next_back() } else { selects.next() }?, true)
            }
        };
        let needs_stage = is_sq || register >= 0xd2c0;
        let is_enabled = !needs_stage || self.register(SQ_CONTROL, None).is_some_and(|it| it & COMPUTE_STAGE != 0);
        let (event, waves) = self.register(select, Some(instance)).filter(|_| is_enabled).zip(self.sampled.as_ref())?;
        let own = waves.get(usize::from(engine))?;
        let count = match event & 0x3ff {
            SQ_WAVES if is_sq && has_wgp_sq => *own.get(usize::from(array))?.get(usize::from(instance >> 2))?,
            SQ_WAVES if is_sq => own.as_flattened().iter().sum(),
            event => waves.as_flattened().as_flattened().iter().sum::<u64>().max(1) * u64::from(event + 1),
        };
        Some(if is_low { count } else { count >> 32 } as u32)
    }
}
