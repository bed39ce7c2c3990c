//! gfx9's trace unit. Only the traced engines are touched, each on its own die.

use super::{Buffers, Control, Plan};
use crate::pm4::Commands;
use crate::pm4::commands::{USER_REGISTERS, Until, halves};
use crate::pm4::dialect::{PERFMON_CLOCK, PERFMON_CONTROL, Register, SQ_CONTROL, SQ_MASK, SQ_SELECT, perfmon};
use crate::sqtt::event::{clock, markers};
use core::mem::offset_of;

const BASE: Register = 0xc330;
const SIZE: Register = 0xc331;
const MASK: Register = 0xc332;
const TOKENS: Register = 0xc333;
const COUNTED_CUS: Register = 0xc334;
const CONTROL: Register = 0xc335;
const MODE: Register = 0xc336;
const BASE_HIGH: Register = 0xc337;
const INSTRUCTION_TOKENS: Register = 0xc338;
const POINTER: Register = 0xc339;
const STATUS: Register = 0xc33a;
const HIGH_WATER: Register = 0xc33b;
const DROPPED: Register = 0xc33c;

/// In [`MASK`]: the GPU waits for room, rather than drop tokens.
const STALL: u32 = 0xc080;
const WAVE_TOKENS: u32 = 0xf_906f;
const INSTRUCTIONS: u32 = 0x2c00;
const COUNTER_TOKENS: u32 = 0x4000;
const RESET_BUFFER: u32 = 1 << 31;
const OFF: u32 = 0x0204_0000;
const ON: u32 = 0x0224_0000;
const BUSY: u32 = 1 << 30;

pub(super) fn start(plan: &Plan, buffers: Buffers, commands: &mut Commands) {
    let settings = &plan.settings;
    commands.reach_all().wait_idle().set(MASK, u32::from(settings.cu) | u32::from(settings.simds) << 8 | STALL);
    let mut tokens = WAVE_TOKENS | if settings.has_instructions { INSTRUCTIONS } else { 0 };
    if streams(plan) {
        start_counters(plan, commands);
        tokens |= COUNTER_TOKENS;
    }
    commands.set(TOKENS, tokens).set(MODE, OFF).set(HIGH_WATER, 6);
    each_engine(plan, commands, |commands, engine| {
        let (page, pages) = plan.pages(buffers, engine);
        let [low, high] = halves(page);
        commands.set(INSTRUCTION_TOKENS, u32::MAX).set_privileged(STATUS, 0);
        commands.set(BASE, low).set(BASE_HIGH, high).set(SIZE, pages).set(CONTROL, RESET_BUFFER);
        commands.wait_idle().set(MODE, ON);
    });
    commands.enable_markers();
    if settings.has_clock {
        read_clocks(plan, buffers, offset_of!(Control, start_clock), commands);
    }
}

pub(super) fn stop(plan: &Plan, buffers: Buffers, commands: &mut Commands) {
    if plan.settings.has_clock {
        read_clocks(plan, buffers, offset_of!(Control, stop_clock), commands);
        commands.wait_idle();
    }
    commands.set(MODE, OFF).wait_idle();
    if streams(plan) {
        commands.set(PERFMON_CONTROL, perfmon::STOP).set(PERFMON_CONTROL, perfmon::RESET);
        commands.set(PERFMON_CLOCK, 0).wait_idle();
    }
    each_engine(plan, commands, |commands, engine| {
        // This is AMD's poll. It names no status register and cannot fail, and `docs/capture.md` says why it stays.
        commands.poll(INSTRUCTION_TOKENS - USER_REGISTERS, BUSY, Until::NotEqual(1));
        commands.read_control(buffers, engine, [STATUS, DROPPED, POINTER]);
    });
    plan.flush_control(buffers, commands.reach_all());
    commands.flush(buffers.data, plan.settings.buffer_size);
    commands.set(SIZE, 0).set(CONTROL, RESET_BUFFER).wait_idle();
}

fn streams(plan: &Plan) -> bool {
    plan.counters[0].is_some()
}

fn each_engine(plan: &Plan, commands: &mut Commands, write: impl Fn(&mut Commands, u8)) {
    for engine in plan.engines() {
        let (die, local) = plan.gpu.place_of(engine);
        commands.on_die(&plan.gpu, die, |commands| write(commands.reach_trace_unit(local), engine));
    }
}

fn start_counters(plan: &Plan, commands: &mut Commands) {
    commands.set(PERFMON_CLOCK, 1).enable_queue().set(PERFMON_CONTROL, perfmon::RESET);
    for (register, counter) in (SQ_SELECT..SQ_SELECT + 8).zip(plan.counters.map(Option::unwrap_or_default)) {
        commands.set(register, u32::from(counter.event) | u32::from(counter.simds & 15) << 24);
    }
    let rate = u32::from(plan.settings.period.wrapping_sub(1));
    commands.set(COUNTED_CUS, u32::MAX).set(SQ_MASK, u32::MAX).set(SQ_CONTROL, 0xffff_007f | rate << 8);
    commands.set(PERFMON_CONTROL, perfmon::START).wait_idle();
}

/// Puts the real-time clock into the trace of each die, by way of that die's control record.
fn read_clocks(plan: &Plan, buffers: Buffers, field: usize, commands: &mut Commands) {
    const CLOCK_TO_MEMORY: u32 = 0x0211_2509;
    const MEMORY_TO_REGISTER: u32 = 0x0200_2001;
    const CLOCK_TO_REGISTER: u32 = 0x0210_2009;
    let register = u64::from(clock::REGISTER);
    for die in (0..plan.gpu.dies).filter(|&die| plan.engines().any(|engine| plan.gpu.place_of(engine).0 == die)) {
        let address = buffers.field(die, field);
        commands.on_die(&plan.gpu, die, |commands| {
            commands.reach_all().set(register as u32, markers::heading::CLOCK as u32).copy(CLOCK_TO_MEMORY, 0, address);
            commands.copy(MEMORY_TO_REGISTER, address, register);
            commands.copy(MEMORY_TO_REGISTER, address.wrapping_add(4), register).copy(CLOCK_TO_REGISTER, 0, register);
        });
    }
}
