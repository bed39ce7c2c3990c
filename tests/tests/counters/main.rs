//! Counters in `core`: their commands, their handlers and their expressions.

mod commands;
mod expressions;
mod handlers;

use wavetap_core::Target;
use wavetap_core::counters::{Block, Event};
use wavetap_core::pm4::Gpu;

const GFX942: Gpu = Gpu { target: Target::Gfx942, dies: 8, engines: 32, arrays: 1, cus: 304 };
const GFX1201: Gpu = Gpu { target: Target::Gfx1200, dies: 1, engines: 4, arrays: 2, cus: 64 };

const fn event(block: Block, number: u16) -> Event {
    Event { block, number, accumulate: None }
}
