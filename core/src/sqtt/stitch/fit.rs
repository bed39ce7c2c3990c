//! Whether a token can be that of an instruction in the code.

use super::cursor::{Cursor, Mode, Scene, Wait};
use super::sites::{Knowledge, Step};
use super::{Code, Context, Sink};
use crate::isa::Class;
use crate::sqtt::token::gfx9::TICK;
use crate::sqtt::{Category, Instruction, SiteId};
use crate::storage::Storage;
use crate::{Cycles, Generation};

impl Cursor {
    /// Compares the scene's instruction with one of the code, and applies what the code adds to its token.
    pub fn fit<S: Storage>(
        &mut self,
        site: SiteId,
        mut step: Step,
        scene: &mut Scene,
        context: &mut Context<S, impl Code, impl Sink>,
    ) -> Result<Fit, Wait> {
        if step.class == Class::BarrierWait {
            if context.hides_wait(site, step, scene)? {
                self.gaps.open(site);
                return Ok(Fit::Silent);
            }
            if step.knowledge != Knowledge::Hidden {
                step.classify(Class::Immediate);
                if scene.rest.first().is_some_and(|instruction| step.accepts(instruction.category)) {
                    context.sites.steps.get_mut(site.index()).into_iter().for_each(|known| *known = step);
                }
            }
        }
        let is_gfx9 = context.header.generation == Generation::Gfx9;
        let [instruction, later @ ..] = scene.rest else { return Ok(Fit::Matches) };
        match (step.class, instruction.category) {
            (_, category) if step.accepts(category) => {}
            (Class::Unknown, _) => return Ok(Fit::Silent),
            (Class::Branch, _) => return Ok(Fit::Contradicts),
            (Class::WideMove, Category::Valu) => instruction.duration = instruction.duration.max(instruction.stall + 2),
            (Class::ScaledMatrix, Category::Valu) => {
                add_scale_load(instruction, scene.previous_end, later.first().map_or(scene.wave.end, |next| next.time));
            }
            (Class::Barrier, Category::Message) => (self.mode, self.barrier) = (Mode::AtBarrier, site),
            (Class::Barrier, Category::Immediate) => {}
            (Class::Barrier, _) => return Ok(Fit::Differs),
            // With no lane active, RDNA's sequencer finishes a vector or memory instruction by itself.
            (_, Category::Immediate) if !is_gfx9 && step.may_be_immediate() => {
                self.borrowed = self.borrowed.saturating_add(1)
            }
            (_, category) => {
                // gfx9 can report the operations of two neighbours in the wrong order.
                if let [next, ..] = later
                    && is_gfx9
                    && step.is_exactly(next.category)
                    && context.sites.step(step.links[0], context.code).is_some_and(|after| after.is_exactly(category))
                {
                    core::mem::swap(instruction, next);
                    return Ok(Fit::Swapped);
                }
                if !step.landmark {
                    return Ok(Fit::Differs);
                }
                let Some(borrowed) = self.borrowed.checked_sub(1).filter(|_| step.class == Class::Immediate) else {
                    return Ok(Fit::Contradicts);
                };
                self.borrowed = borrowed;
            }
        }
        Ok(Fit::Matches)
    }
}

pub(super) enum Fit {
    Matches,
    /// The instruction has changed places with the next one, which matches.
    Swapped,
    /// The code's instruction leaves no token.
    Silent,
    /// It should have left a token, but may have been lost.
    Differs,
    /// It cannot have run without a token.
    Contradicts,
}

impl Step {
    pub(super) fn may_be_immediate(&self) -> bool {
        matches!(self.class, Class::Smem | Class::Vmem | Class::Flat | Class::Lds | Class::Valu | Class::Immediate)
    }

    /// Whether `category` is the usual one of this instruction, not merely one that it accepts.
    fn is_exactly(&self, category: Category) -> bool {
        self.class != Class::Branch && self.accepts.trailing_zeros() == category as u32
    }
}

/// A scaled matrix instruction begins with a scale load of one tick, which its token leaves out.
fn add_scale_load(instruction: &mut Instruction, previous_end: Cycles, next: Cycles) {
    if instruction.time > previous_end {
        instruction.time += -TICK;
        instruction.duration += TICK;
        // The load is often followed by a tick's gap.
        if instruction.end() < next {
            instruction.duration += TICK;
        }
    } else if instruction.end() + TICK <= next {
        instruction.duration += TICK;
    }
}
