//! A toy model of one gfx9 CU. Each SIMD lets one wave try one instruction in every tick.

use super::Statement;
use std::collections::VecDeque;
use wavetap_core::Generation;
use wavetap_core::isa::{Class, Shape};
use wavetap_core::sqtt::encode::Encoder;
use wavetap_core::sqtt::token::gfx9::TICK;
use wavetap_core::sqtt::{Category, Header, Pc, Place};

const LOAD_ADDRESS: u64 = 0x7f00_0000_0000;
const SLOTS: u8 = 4;
const LOOP_TRIPS: u32 = 32;
/// The cycles for which one access keeps the CU's vector memory unit busy.
const MEMORY_ISSUE: i64 = 16;

#[derive(Default)]
struct Wave {
    next: usize,
    trips: u32,
    /// When its accesses return: those to vector memory, and those to scalar memory and LDS.
    returns: [VecDeque<i64>; 2],
}

struct Cu<'a> {
    kernel: &'a [Statement],
    encoder: Encoder<Vec<u8>>,
    memory_free: i64,
    noise: u32,
}

pub(super) fn run(kernel: &[Statement], entry: Pc, mut waves_left: usize) -> Vec<u8> {
    let mut cu =
        Cu { kernel, encoder: Encoder::new(Header::new(Generation::Gfx9), Vec::new()), memory_free: 0, noise: 1 };
    cu.encoder
        .enable_markers()
        .load(entry.code_object, LOAD_ADDRESS, 0x2000, true)
        .dispatch(LOAD_ADDRESS + entry.address);
    let mut simds: [VecDeque<(Place, Option<Wave>)>; 4] =
        [0, 1, 2, 3].map(|simd| (0..SLOTS).map(|slot| (Place { cu: 0, simd, slot }, None)).collect());
    while waves_left > 0 || simds.iter().flatten().any(|(_, wave)| wave.is_some()) {
        cu.encoder.after(TICK);
        for slots in &mut simds {
            let acts = |(place, slot): &mut (Place, Option<Wave>)| match slot {
                Some(wave) if wave.next < kernel.len() => cu.step(*place, wave),
                Some(_) => {
                    cu.encoder.end(*place);
                    slot.take().is_some()
                }
                None if waves_left > 0 => {
                    cu.encoder.start(*place);
                    (*slot, waves_left) = (Some(Wave::default()), waves_left - 1);
                    true
                }
                None => false,
            };
            // The wave that acts goes to the back of the line.
            let turn = slots.iter_mut().position(acts);
            slots.rotate_left(turn.map_or(0, |turn| turn + 1));
        }
    }
    cu.encoder.finish()
}

impl Cu<'_> {
    /// Lets a wave try its next instruction. Returns false if it is waiting, and so leaves its turn to another.
    fn step(&mut self, place: Place, wave: &mut Wave) -> bool {
        let (statement, now) = (&self.kernel[wave.next], self.encoder.now().0);
        let shape = Shape::from_text(Generation::Gfx9, statement.text.as_bytes(), statement.bytes.len() as u32);
        let category = match shape.class {
            Class::Immediate if is_waiting(statement.text, wave, now) => return false,
            Class::Vmem if now < self.memory_free => {
                self.encoder.stall(place);
                return true;
            }
            Class::Vmem => {
                self.noise = self.noise.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                self.memory_free = now + MEMORY_ISSUE;
                wave.returns[0].push_back(now + 400 + i64::from(self.noise >> 24));
                Category::Vmem
            }
            Class::Smem | Class::Lds => {
                wave.returns[1].push_back(now + if shape.class == Class::Lds { 64 } else { 160 });
                if shape.class == Class::Lds { Category::Lds } else { Category::Smem }
            }
            Class::Branch => {
                wave.trips += 1;
                if wave.trips < LOOP_TRIPS { Category::Jump } else { Category::Next }
            }
            Class::Immediate => Category::Immediate,
            Class::Salu => Category::Salu,
            _ => Category::Valu,
        };
        self.encoder.issue(place, category);
        let target = shape.branch_target(statement.address).filter(|_| category == Category::Jump);
        wave.next = self.kernel.iter().position(|it| Some(it.address) == target).unwrap_or(wave.next + 1);
        true
    }
}

/// Whether `text` is a wait for more accesses than have returned.
fn is_waiting(text: &str, wave: &mut Wave, now: i64) -> bool {
    [" vmcnt(", " lgkmcnt("].into_iter().zip(&mut wave.returns).any(|(counter, returns)| {
        while returns.pop_front_if(|time| *time <= now).is_some() {}
        let allowed = text.split_once(counter).and_then(|(_, count)| count.trim_end_matches(')').parse().ok());
        allowed.is_some_and(|allowed: usize| returns.len() > allowed)
    })
}
