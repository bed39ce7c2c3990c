//! gfx12's `s_barrier_wait`, which leaves a token at some places in the code and none at others.

use super::cursor::{Scene, Wait};
use super::sites::{Knowledge, Step};
use super::{Code, Context, Sink};
use crate::Cycles;
use crate::isa::Class;
use crate::sqtt::wave::Stretch;
use crate::sqtt::{Category, Instruction, SiteId, Span, State, Wave};
use crate::storage::Storage;
use zerocopy::FromZeros;

impl<S: Storage, C: Code, K: Sink> Context<'_, S, C, K> {
    /// Whether the barrier wait at `site` left no token, so that the scene's instruction is a later one's.
    pub(super) fn hides_wait(&mut self, site: SiteId, step: Step, scene: &Scene) -> Result<bool, Wait> {
        let could_be_its_token = scene.rest.first().is_some_and(|first| first.category == Category::Immediate);
        let is_hidden =
            self.header.hides_barrier_waits && (!could_be_its_token || self.fits_from(step.links[0], scene)?);
        if let Some(known) = self.sites.steps.get_mut(site.index()).filter(|_| is_hidden) {
            known.knowledge = Knowledge::Hidden;
        }
        Ok(is_hidden)
    }

    /// Whether the scene fits the code from `site`, until two classes other than vector arithmetic have agreed.
    ///
    /// It samples every second token, and counts a token for each silent instruction. That is how AMD's decoder
    /// decides, and the two must give the same records.
    fn fits_from(&mut self, mut site: SiteId, scene: &Scene) -> Result<bool, Wait> {
        let (mut at, mut agreed) = (0usize, None);
        while let Some(mut step) = self.sites.step(site, self.code) {
            at = at.wrapping_add(step.silent.into());
            let Some(category) = scene.rest.get(at).map(|instruction| instruction.category) else {
                return if scene.may_wait { Err(Wait) } else { Ok(true) };
            };
            site = step.after(category);
            at = at.wrapping_add(1);
            match (step.class, step.knowledge) {
                (Class::Unknown, _) => continue,
                (Class::BarrierWait, Knowledge::Read) => step.classify(Class::Immediate),
                _ => {}
            }
            if !(step.accepts(category) || category == Category::Immediate && step.may_be_immediate()) {
                return Ok(false);
            }
            if category != Category::Immediate
                && step.class != Class::Valu
                && *agreed.get_or_insert(step.class) != step.class
            {
                break;
            }
            at = at.wrapping_add(1);
        }
        Ok(true)
    }
}

/// Turns the gap that a hidden wait leaves into an instruction, and into a span of waiting.
#[derive(FromZeros)]
pub(super) struct Gaps {
    /// The wait before the instruction that is being placed.
    site: SiteId,
    /// When the first span that has not been delivered starts.
    clock: Cycles,
}

impl Gaps {
    pub fn new(wave: &Wave) -> Self {
        Self { site: SiteId::NONE, clock: wave.begin }
    }

    pub fn is_open(&self) -> bool {
        self.site != SiteId::NONE
    }

    /// Several waits in a row share one gap, which goes to the first.
    pub fn open(&mut self, site: SiteId) {
        if !self.is_open() {
            self.site = site;
        }
    }

    /// The wait that fills the time from `start` to `next`, if a gap is open. It takes a cycle from `next` if need be.
    pub fn close(&mut self, start: Cycles, next: &mut Instruction) -> Option<Instruction> {
        let site = Some(core::mem::replace(&mut self.site, SiteId::NONE)).filter(|&site| site != SiteId::NONE)?;
        if next.time == start && next.duration > Cycles(1) {
            next.time += 1;
            next.duration += -1;
        }
        Some(Instruction { site, ..Instruction::new(Category::Immediate, start, next.time - start, 0) })
    }

    /// Counts the spans that are over by `time`, or that must be delivered anyway, and takes them as delivered.
    pub fn pass(&mut self, spans: &[Span], time: Cycles) -> usize {
        let overdue = spans.len().saturating_sub(Stretch::MAX_STATES_LEFT);
        let passes = |(at, span): &(usize, &Span)| {
            let passes = *at < overdue || self.clock + span.duration <= time;
            self.clock += if passes { span.duration } else { Cycles::ZERO };
            passes
        };
        spans.iter().enumerate().take_while(passes).count()
    }

    /// Delivers the spans before `wait`, and cuts it out of the span that holds it. Returns how many spans are gone.
    pub fn splice(&mut self, wave: &Wave, wait: &Instruction, spans: &mut [Span], sink: &mut impl Sink) -> usize {
        let mut count = self.pass(spans, wait.time);
        sink.states(wave, spans.get(..count).unwrap_or_default());
        while let Some([span, next, ..]) = spans.get_mut(count..)
            && span.state == next.state
            && self.clock + span.duration < wait.end()
        {
            next.duration += span.duration;
            count = count.wrapping_add(1);
        }
        if let Some(span) = spans.get_mut(count)
            && self.clock <= wait.time
            && wait.end() <= self.clock + span.duration
        {
            let before = Span { duration: wait.time - self.clock, ..*span };
            sink.states(wave, &[before, Span { state: State::Waiting, duration: wait.duration }]);
            span.duration = self.clock + span.duration - wait.end();
            self.clock = wait.end();
        }
        count
    }
}
