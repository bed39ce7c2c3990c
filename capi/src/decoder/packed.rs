//! A running wave's instructions, at a quarter of their C size.
//!
//! C wants each wave as one array, and dozens of waves run at once. Touching that much new memory would take longer
//! than decoding, so waves are kept packed, and each is unpacked into the same array when it ends.

use super::abi;
use super::workspace::Budget;
use std::collections::TryReserveError;
use wavetap_core::Cycles;
use wavetap_core::bits::{Field, bits};
use wavetap_core::sqtt::{Amendment, Instruction, Pc, Site, Span};

/// These two lie as in C's record.
const CATEGORY: Field = bits(0, 3);
const STALL: Field = bits(8, 19);
const DURATION: Field = bits(20, 31);
/// The time since the instruction before.
const STEP: Field = bits(32, 43);
/// One more than the site, so that an unknown one is zero.
const SITE: Field = bits(44, 63);

#[derive(Default)]
pub(super) struct PackedWave {
    words: Vec<u64>,
    /// Instructions that do not fit a word, with their positions. Their words mean nothing.
    exceptions: Vec<(usize, Instruction)>,
    amendments: Vec<Amendment>,
    time: Cycles,
    pub states: Vec<abi::WaveState>,
}

impl PackedWave {
    pub fn begin(&mut self) {
        self.words.clear();
        self.exceptions.clear();
        self.amendments.clear();
        self.states.clear();
        self.time = Cycles::ZERO;
    }

    pub fn push(&mut self, instructions: &[Instruction]) -> Result<(), TryReserveError> {
        self.words.try_reserve(instructions.len())?;
        let (first, mut time, mut result) = (self.words.len(), self.time, Ok(()));
        self.words.extend(instructions.iter().enumerate().map(|(at, it)| {
            let step = (it.time - std::mem::replace(&mut time, it.time)).0 as u64;
            let (stall, duration, site) =
                (it.stall.0 as u64, it.duration.0 as u64, u64::from(it.site.0.wrapping_add(1)));
            if step | stall | duration > STEP.max() || site > SITE.max() {
                match self.exceptions.try_reserve(1) {
                    Ok(()) => self.exceptions.push((first + at, *it)),
                    Err(error) => result = Err(error),
                }
            }
            it.category as u64
                | stall << STALL.shift
                | duration << DURATION.shift
                | step << STEP.shift
                | site << SITE.shift
        }));
        self.time = time;
        result
    }

    pub fn push_states(&mut self, spans: &[Span]) -> Result<(), TryReserveError> {
        self.states.try_reserve(spans.len())?;
        self.states.extend(spans.iter().map(abi::WaveState::from));
        Ok(())
    }

    pub fn amend(&mut self, amendment: Amendment) -> Result<(), TryReserveError> {
        self.amendments.try_reserve(1)?;
        self.amendments.push(amendment);
        Ok(())
    }

    /// Replaces the contents of `out` with the wave's instructions.
    pub fn unpack(&self, sites: &[Site], out: &mut Vec<abi::Instruction>) -> Result<(), TryReserveError> {
        out.clear();
        out.try_reserve(self.words.len())?;
        let mut time = 0;
        for (at, exception) in &self.exceptions {
            unpack(&self.words[out.len()..*at], time, sites, out);
            out.push(abi::Instruction::new(exception, sites));
            time = exception.time.0;
        }
        unpack(&self.words[out.len()..], time, sites, out);
        for amendment in &self.amendments {
            if let Some(instruction) = out.get_mut(amendment.index as usize) {
                *instruction = abi::Instruction::new(&amendment.instruction, sites);
            }
        }
        Ok(())
    }

    pub fn trim(&mut self, budget: &mut Budget) {
        budget.keep(&mut self.words);
        budget.keep(&mut self.exceptions);
        budget.keep(&mut self.amendments);
        budget.keep(&mut self.states);
    }
}

fn unpack(words: &[u64], mut time: i64, sites: &[Site], out: &mut Vec<abi::Instruction>) {
    out.extend(words.iter().map(move |&word| {
        time = time.wrapping_add(STEP.get(word) as i64);
        abi::Instruction {
            category_and_stall: (word & (CATEGORY.put(u64::MAX) | STALL.put(u64::MAX))) as u32,
            duration: DURATION.get(word) as i32,
            time,
            pc: sites.get((SITE.get(word) as usize).wrapping_sub(1)).map_or(Pc::NONE, |site| site.pc).into(),
        }
    }));
}
