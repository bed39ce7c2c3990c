//! One wave's walk through the code.

use super::barrier::Gaps;
use super::fit::Fit;
use super::sites::Step;
use super::{Code, Context, Sink};
use crate::Cycles;
use crate::isa::Class;
use crate::sqtt::token::gfx9::TICK;
use crate::sqtt::wave::{Stretch, Taken};
use crate::sqtt::{Category, Cause, Instruction, Pc, SiteId, Wave};
use crate::storage::Storage;
use zerocopy::FromZeros;

/// How many instructions of the code may be passed over in search of one that fits a token.
const MAX_SKIPPED: usize = 1000;

#[derive(Clone, Copy, PartialEq, FromZeros)]
#[repr(u8)]
pub(super) enum Mode {
    /// The next instruction is at `site`.
    Following,
    /// The next token is the release from the gfx9 barrier at `barrier`, if it is an immediate one.
    AtBarrier,
    /// The same, whatever the token is.
    AtAnchoredBarrier,
    /// There is no code where the wave is. The next anchor may bring it back.
    Outside,
    /// The code and the tokens disagree, so nothing further can be trusted.
    Stopped,
}

#[derive(FromZeros)]
pub(super) struct Cursor {
    pub mode: Mode,
    site: SiteId,
    pub barrier: SiteId,
    /// Immediate tokens that were given to other instructions, and so may have been a later wait's.
    pub borrowed: u32,
    /// The end of the last instruction that was delivered, and the latest end of any.
    previous_end: Cycles,
    latest_end: Cycles,
    pub gaps: Gaps,
}

/// The instructions around the one that is being placed.
pub(super) struct Scene<'a> {
    pub wave: &'a Wave,
    /// It, and all that follow in the stretch.
    pub rest: &'a mut [Instruction],
    /// When the one before it ended.
    pub previous_end: Cycles,
    /// Whether the decision can be put off until more instructions have come.
    pub may_wait: bool,
}

/// The decision needs instructions that have not come yet.
pub(super) struct Wait;

impl Cursor {
    pub fn new(wave: &Wave) -> Self {
        Self { site: SiteId::NONE, previous_end: wave.begin, gaps: Gaps::new(wave), ..Self::new_zeroed() }
    }

    #[inline(always)]
    pub fn cover(&mut self, instruction: &Instruction) {
        self.latest_end = self.latest_end.max(instruction.end() + TICK);
    }

    /// The wave with its last facts filled in.
    pub fn conclude(&self, wave: &Wave) -> Wave {
        let end = if wave.is_complete { wave.end } else { wave.end.max(self.latest_end) };
        Wave { end, is_adrift: matches!(self.mode, Mode::Outside | Mode::Stopped), ..*wave }
    }

    pub fn advance<S: Storage>(&mut self, stretch: Stretch, context: &mut Context<S, impl Code, impl Sink>) -> Taken {
        let Stretch { wave, first, instructions, mut anchors, states, is_last } = stretch;
        let (mut at, mut sent, mut states_sent) = (0, 0, 0);
        while at < instructions.len() {
            let (index, mut pc) = (first.wrapping_add(at as u64), None);
            while let [anchor, later @ ..] = anchors
                && anchor.index <= index
            {
                (pc, anchors) = (if anchor.index == index { Some(anchor.pc) } else { pc }, later);
            }
            let limit = anchors.first().map_or(u64::MAX, |anchor| anchor.index.wrapping_sub(first));
            let limit = limit.min(instructions.len() as u64) as usize;
            if pc.is_none() && !self.gaps.is_open() {
                at = at.wrapping_add(self.run(instructions.get_mut(at..limit).unwrap_or_default(), context));
                if at == limit {
                    continue;
                }
            }
            let Some((done, rest)) = instructions.split_at_mut_checked(at) else { break };
            let previous_end = done.last().map_or(self.previous_end, Instruction::end);
            let may_wait = !is_last && at >= Stretch::MIN_INSTRUCTIONS;
            if may_wait && rest.len() < 2
                || self.place(pc, Scene { wave, rest, previous_end, may_wait }, context).is_err()
            {
                break;
            }
            let Some(current) = rest.first_mut() else { break };
            self.cover(current);
            if let Some(wait) = self.gaps.close(previous_end, current).filter(|_| index > 0) {
                context.deliver(wave, done.get(sent..).unwrap_or_default());
                context.deliver(wave, &[wait]);
                sent = at;
                let unsent = states.get_mut(states_sent..).unwrap_or_default();
                states_sent = states_sent.wrapping_add(self.gaps.splice(wave, &wait, unsent, context.sink));
            }
            at = at.wrapping_add(1);
        }
        context.deliver(wave, instructions.get(sent..at).unwrap_or_default());
        let last = instructions.get(at.wrapping_sub(1));
        self.previous_end = last.map_or(self.previous_end, Instruction::end);
        let unsent = states.get(states_sent..).unwrap_or_default();
        let count = match context.header.hides_barrier_waits && !is_last {
            true => self.gaps.pass(unsent, last.map_or(wave.begin, |last| last.time)),
            false => unsent.len(),
        };
        context.sink.states(wave, unsent.get(..count).unwrap_or_default());
        Taken { instructions: at, states: states_sent.wrapping_add(count) }
    }

    /// Places instructions for as long as nothing needs a decision, and returns how many.
    #[inline(always)]
    fn run<S: Storage>(
        &mut self,
        instructions: &mut [Instruction],
        context: &mut Context<S, impl Code, impl Sink>,
    ) -> usize {
        match self.mode {
            Mode::Following => {}
            Mode::AtBarrier | Mode::AtAnchoredBarrier => return 0,
            Mode::Outside | Mode::Stopped => {
                instructions.iter().for_each(|instruction| self.cover(instruction));
                return instructions.len();
            }
        }
        let mut placed = 0usize;
        while let Some(rest @ [_, ..]) = instructions.get_mut(placed..) {
            context.sites.read(self.site, context.code);
            let steps = context.sites.steps.get(self.site.index()..).unwrap_or_default();
            match self.run_neighbours(steps, rest) {
                0 => break,
                count => placed = placed.wrapping_add(count),
            }
        }
        placed
    }

    /// Places instructions for as long as each step leads to the one after it in `steps`, and returns how many.
    ///
    /// Sites are numbered in the order in which they first ran, so that is nearly always. Walking neighbours spares
    /// the processor from waiting for each link.
    #[inline(always)]
    fn run_neighbours(&mut self, steps: &[Step], instructions: &mut [Instruction]) -> usize {
        let (first, mut latest_end) = (self.site.0, self.latest_end - TICK);
        let (mut site, mut elsewhere) = (first, None);
        for (step, instruction) in steps.iter().zip(instructions) {
            if !step.accepts(instruction.category) {
                break;
            }
            (instruction.site, latest_end) = (SiteId(site), latest_end.max(instruction.end()));
            site = site.wrapping_add(1);
            if step.links[0].0 != site || instruction.category == Category::Jump {
                elsewhere = Some(step.after(instruction.category));
                break;
            }
        }
        (self.site, self.latest_end) = (elsewhere.unwrap_or(SiteId(site)), latest_end + TICK);
        site.wrapping_sub(first) as usize
    }

    /// Places the first instruction of the scene. `pc` is its address, if the trace gives that.
    fn place<S: Storage>(
        &mut self,
        pc: Option<Pc>,
        scene: Scene,
        context: &mut Context<S, impl Code, impl Sink>,
    ) -> Result<(), Wait> {
        let Some(instruction) = scene.rest.first_mut() else { return Ok(()) };
        match (self.mode, pc) {
            (Mode::AtBarrier | Mode::AtAnchoredBarrier, _) => {
                if self.mode == Mode::AtAnchoredBarrier || instruction.category == Category::Immediate {
                    instruction.site = self.barrier;
                }
                self.mode = Mode::Following;
            }
            (Mode::Stopped, _) | (Mode::Outside, None) => {}
            (_, Some(pc)) => self.anchor(pc, instruction, context),
            (Mode::Following, None) => match instruction.category {
                Category::Context => {}
                Category::Unfinished => self.mode = Mode::Stopped,
                _ => return self.search(scene, context),
            },
        }
        Ok(())
    }

    /// The trace gives this instruction's address, so the code there is taken on trust.
    fn anchor<S: Storage>(
        &mut self,
        pc: Pc,
        instruction: &mut Instruction,
        context: &mut Context<S, impl Code, impl Sink>,
    ) {
        let site = context.sites.enter(pc);
        let Some(step) = context.sites.step(site, context.code) else {
            let cause = if pc == Pc::NONE { Cause::UnknownAddress } else { context.missing(site) };
            context.sink.record(cause.at(instruction.time));
            self.mode = Mode::Outside;
            return;
        };
        instruction.site = site;
        (self.mode, self.site) = match (instruction.category, step.class) {
            (Category::Context, _) => (Mode::Following, site),
            (category, Class::Barrier) => (Mode::AtAnchoredBarrier, step.after(category)),
            (category, _) => (Mode::Following, step.after(category)),
        };
        self.barrier = site;
    }

    /// Walks on from the cursor to the first instruction of the code that fits.
    fn search<S: Storage>(
        &mut self,
        mut scene: Scene,
        context: &mut Context<S, impl Code, impl Sink>,
    ) -> Result<(), Wait> {
        let Some(time) = scene.rest.first().map(|instruction| instruction.time) else { return Ok(()) };
        let mut skipped = None;
        let mut cause = None;
        for _ in 0..MAX_SKIPPED {
            let site = self.site;
            let Some(step) = context.sites.step(site, context.code) else {
                cause = Some(if scene.wave.entry == Pc::NONE { Cause::UnknownAddress } else { context.missing(site) });
                break;
            };
            match self.fit(site, step, &mut scene, context)? {
                Fit::Matches => {
                    if let Some(instruction) = scene.rest.first_mut() {
                        (instruction.site, self.site) = (site, step.after(instruction.category));
                    }
                    skipped
                        .into_iter()
                        .for_each(|site| context.sink.record(Cause::Skipped(context.sites.pc(site)).at(time)));
                    return Ok(());
                }
                Fit::Swapped => continue,
                Fit::Silent => {}
                Fit::Differs => skipped = skipped.or(Some(site)),
                Fit::Contradicts => {
                    skipped = skipped.or(Some(site));
                    break;
                }
            }
            self.site = step.links[0];
        }
        let mismatch = |site| Cause::Mismatch(context.sites.pc(site));
        context.sink.record(skipped.map(mismatch).or(cause).unwrap_or(mismatch(self.site)).at(time));
        self.mode = Mode::Stopped;
        Ok(())
    }
}
