//! RDNA's trace unit. Every engine gets a buffer, and those that are not traced are told to write nothing.

use super::{Buffers, Plan};
use crate::Generation;
use crate::pm4::Commands;
use crate::pm4::commands::{Until, halves};
use crate::pm4::dialect::Register;

const QUEUE_ENABLE: Register = 0x2e1e;
/// gfx12 sends the trace unit no events without it.
const EVENT_CONTROL: Register = 0xc448;
const FINISH_EVENT: u32 = 0x37;

const ON: u32 = 1;
const FINISH_PENDING: u32 = 0x3fc;
const BUSY: u32 = 1 << 25;

pub(super) struct Registers {
    size: Register,
    base: Register,
    /// Without it, the base's high bits share the register of the size.
    base_high: Option<Register>,
    mask: Register,
    tokens: Register,
    control: Register,
    status: Register,
    dropped: Register,
    pointer: Register,
    /// The bits of `mask` that choose compute waves.
    compute_waves: u32,
    /// The values of `tokens`: for instructions, for occupancy alone, and for an engine that is not traced.
    token_sets: [u32; 3],
    /// The value of `control` when the unit is off.
    off: u32,
}

const GFX10: Registers = Registers {
    size: 0x2341,
    base: 0x2340,
    base_high: None,
    mask: 0x2345,
    tokens: 0x2346,
    control: 0x2347,
    status: 0x2348,
    dropped: 0x2349,
    pointer: 0x2344,
    compute_waves: 0x1_0000,
    token_sets: [0x0008_0683, 0x0308_07cf, 0x0300_07ff],
    off: 0xa042_3f40,
};

const GFX11: Registers = Registers {
    size: 0xd9e9,
    base: 0xd9e8,
    base_high: None,
    mask: 0xd9ed,
    tokens: 0xd9ee,
    control: 0xd9ec,
    status: 0xd9f4,
    dropped: 0xd9fa,
    pointer: 0xd9ef,
    compute_waves: 0x3_0000,
    token_sets: [0x0c08_0683, 0x0308_07cf, 0x0f00_07ff],
    off: 0xa042_3940,
};

const GFX12: Registers = Registers {
    size: 0xd9e6,
    base: 0xd9e7,
    base_high: Some(0xd9e8),
    token_sets: [0x8c1f_4003, 0x0308_07ff, 0x1f00_07ff],
    off: 0xa040_5940,
    ..GFX11
};

/// Only gfx11 lets a queue set the trace registers directly.
fn set(commands: &mut Commands, register: Register, value: u32) {
    match commands.generation {
        Generation::Gfx11 => commands.set(register, value),
        _ => commands.set_privileged(register, value),
    };
}

impl Registers {
    pub fn of(generation: Generation) -> Option<&'static Self> {
        match generation {
            Generation::Gfx9 => None,
            Generation::Gfx10 => Some(&GFX10),
            Generation::Gfx11 => Some(&GFX11),
            Generation::Gfx12 | Generation::Gfx1250 => Some(&GFX12),
        }
    }

    pub fn start(&self, plan: &Plan, buffers: Buffers, commands: &mut Commands) {
        let generation = plan.generation();
        commands.reach_all().set_privileged(self.status, 0);
        if generation == Generation::Gfx12 {
            set(commands, EVENT_CONTROL, 3);
        }
        for engine in 0..plan.gpu.engines {
            commands.reach_trace_unit(engine);
            self.start_engine(plan, buffers, engine, |register, value| set(commands, register, value));
        }
        for engine in plan.engines() {
            commands.reach_trace_unit(engine).set_shader(QUEUE_ENABLE, 1);
        }
        commands.reach_all().enable_markers();
    }

    fn start_engine(&self, plan: &Plan, buffers: Buffers, engine: u8, mut set: impl FnMut(Register, u32)) {
        let (settings, (page, pages)) = (&plan.settings, plan.pages(buffers, engine));
        let [low, high] = halves(page);
        set(self.size, if self.base_high.is_some() { pages } else { pages << 8 | high });
        set(self.base, low);
        if let Some(base_high) = self.base_high {
            set(base_high, high);
            set(self.pointer, 0);
        }
        set(self.mask, u32::from(settings.simds & 3) | u32::from(settings.cu) << 4 | self.compute_waves);
        let [instructions, occupancy, nothing] = self.token_sets;
        let traced = if settings.has_instructions { instructions } else { occupancy };
        set(self.tokens, if plan.traces(engine) { traced } else { nothing });
        set(self.control, self.off | ON);
    }

    pub fn stop(&self, plan: &Plan, buffers: Buffers, commands: &mut Commands) {
        let generation = plan.generation();
        commands.reach_all().set_shader(QUEUE_ENABLE, 0);
        if generation == Generation::Gfx12 {
            commands.event(FINISH_EVENT);
        }
        commands.poll(self.status, FINISH_PENDING, Until::Equal(0));
        set(commands, self.control, self.off);
        commands.poll(self.status, BUSY, Until::Equal(0));
        for engine in 0..plan.gpu.engines {
            let registers = [self.status, self.dropped, self.pointer];
            commands.reach_trace_unit(engine).read_control(buffers, engine, registers);
        }
        commands.reach_all();
    }
}
