//! Loops, from the backward branches that were taken. An iteration runs from the branch's target to the branch.

use super::{Analysis, Batch, Distribution, LineId, Step};
use crate::code::Role;
use rustc_hash::FxHashMap;
use wavetap_core::sqtt::event::SLOTS;
use wavetap_core::sqtt::{Category, Pc, Wave};

/// A loop. Its times are cycles, summed over waves.
#[derive(Clone, Debug, Default)]
pub struct Loop {
    /// The target of its backward branch.
    pub start: u64,
    /// That branch.
    pub end: Pc,
    /// How often the branch ran.
    pub iterations: u64,
    /// The iterations of each visit.
    pub trips: Distribution,
    /// The length of each iteration that began at the target.
    pub lengths: Distribution,
    /// The time of all visits.
    pub cycles: i64,
    /// The time of its waves before their first visits.
    pub prologue: i64,
    /// Their time after their last.
    pub epilogue: i64,
    /// For each SIMD, the time in which any wave was on a visit that had a matrix instruction.
    pub matrix_time: i64,
}

impl Loop {
    /// Adds the same loop of another trace.
    pub fn merge(&mut self, other: &Self) {
        self.trips.merge(&other.trips);
        self.lengths.merge(&other.lengths);
        (self.iterations, self.cycles) = (self.iterations + other.iterations, self.cycles + other.cycles);
        (self.prologue, self.epilogue) = (self.prologue + other.prologue, self.epilogue + other.epilogue);
        self.matrix_time += other.matrix_time;
    }
}

/// The analysis of loops.
pub struct Loops {
    found: Vec<Found>,
    by_branch: FxHashMap<LineId, usize>,
    by_header: FxHashMap<LineId, Vec<usize>>,
    walks: [Walk; SLOTS],
}

impl Default for Loops {
    fn default() -> Self {
        let walks = std::array::from_fn(|_| Walk::default());
        Self { found: Vec::new(), by_branch: FxHashMap::default(), by_header: FxHashMap::default(), walks }
    }
}

struct Found {
    totals: Loop,
    header: LineId,
    /// Other loops with the same header that end sooner.
    inner: Vec<usize>,
    /// Whether a wave came from the target and went back. A block that is only placed late never does.
    has_repeated: bool,
    /// The visits with a matrix instruction: the SIMD, and the span.
    spans: Vec<(u8, i64, i64)>,
}

/// One wave's way through the loops.
#[derive(Default)]
struct Walk {
    begin: i64,
    /// For each line, one more than the time at which this slot last reached it.
    reached: Vec<i64>,
    visits: Vec<Visit>,
    /// The loops that it has visited.
    visited: Vec<usize>,
    /// The loops around it, outermost first, each with the time at which its iteration began.
    around: Vec<(usize, i64)>,
    last_matrix: i64,
    last_line: LineId,
}

impl Walk {
    /// A gfx9 barrier's second record does not reach it again.
    fn note(&mut self, steps: &[Step]) {
        for step in steps.iter().filter(|it| std::mem::replace(&mut self.last_line, it.line) != it.line) {
            self.reached[step.line as usize] = step.from + 1;
        }
    }
}

/// A wave's latest visit to a loop.
#[derive(Clone, Copy, Default)]
struct Visit {
    trips: i64,
    start: i64,
    /// When its branch was last over, and whether it was taken.
    end: i64,
    goes_on: bool,
    has_matrix: bool,
}

impl Found {
    fn close(&mut self, visit: &Visit, simd: u8) {
        self.totals.trips.add(visit.trips);
        self.totals.cycles += visit.end - visit.start;
        if visit.has_matrix {
            if self.spans.len() == self.spans.capacity() {
                self.unite();
                self.spans.reserve(self.spans.len());
            }
            self.spans.push((simd, visit.start, visit.end));
        }
    }

    fn unite(&mut self) {
        self.spans.sort_unstable();
        self.spans.dedup_by(|later, earlier| {
            let overlaps = later.0 == earlier.0 && later.1 <= earlier.2;
            earlier.2 = if overlaps { earlier.2.max(later.2) } else { earlier.2 };
            overlaps
        });
    }

    fn encloses(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.totals, &other.totals);
        ours.end.code_object == theirs.end.code_object && ours.start < theirs.start && theirs.start <= ours.end.address
    }
}

impl Loops {
    #[cold]
    fn add(&mut self, batch: &Batch, branch: LineId, start: u64) -> usize {
        let (id, header, end) = (self.found.len(), batch.lines.header(branch), batch.lines.pc(branch));
        let (siblings, mut inner) = (self.by_header.entry(header).or_default(), Vec::new());
        // Compilers give a header few backward branches.
        for &other in siblings.iter().take(16) {
            if self.found[other].totals.end < end {
                inner.push(other)
            } else {
                self.found[other].inner.push(id)
            }
            self.found[other].inner.truncate(16);
        }
        siblings.push(id);
        let totals = Loop { start, end, ..Loop::default() };
        self.found.push(Found { totals, header, inner, has_repeated: false, spans: Vec::new() });
        self.by_branch.insert(branch, id);
        id
    }

    /// A wave has run a loop's branch.
    fn iterate(&mut self, id: usize, wave: &Wave, step: &Step, is_taken: bool) {
        let (walk, found) = (&mut self.walks[wave.index], &self.found[id]);
        walk.visits.resize(self.found.len(), Visit::default());
        walk.last_line = 0;
        while walk.around.pop_if(|(outer, _)| !self.found[*outer].encloses(found)).is_some() {}
        let last_at_header = walk.reached[found.header as usize] - 1;
        let through_inner = |time: i64| {
            let mut visits = found.inner.iter().map(|&it| &walk.visits[it]);
            visits.find(|it| it.trips > 0 && (it.start < time && time <= it.end)).map(|it| it.start)
        };
        let from = std::iter::successors(Some(last_at_header), |&time| through_inner(time)).last().unwrap_or(0);
        let (visit, found) = (&mut walk.visits[id], &mut self.found[id]);
        let is_whole = from >= walk.around.last().map_or(walk.begin, |it| it.1).max(visit.end);
        if !(visit.goes_on && from == visit.end) {
            let start = if is_whole { from } else { step.until };
            match visit.trips {
                0 => {
                    walk.visited.push(id);
                    found.totals.prologue += start - walk.begin;
                }
                _ => found.close(visit, wave.place.simd),
            }
            *visit = Visit { start, ..Visit::default() };
        }
        *visit = Visit {
            trips: visit.trips + 1,
            end: step.until,
            goes_on: is_taken,
            has_matrix: walk.last_matrix > visit.start,
            ..*visit
        };
        found.totals.iterations += 1;
        if is_whole {
            found.totals.lengths.add(step.until - from);
            found.has_repeated |= is_taken;
        }
        if is_taken {
            walk.around.push((id, step.until));
        }
    }

    /// Ends the trace. The loops are in the order in which their branches first ran.
    pub fn finish(self) -> Vec<Loop> {
        let finish = |mut found: Found| {
            found.unite();
            Loop { matrix_time: found.spans.iter().map(|(_, start, end)| end - start).sum(), ..found.totals }
        };
        self.found.into_iter().filter(|it| it.has_repeated).map(finish).collect()
    }
}

impl Analysis for Loops {
    fn begin(&mut self, wave: &Wave, time: i64) {
        let walk = &mut self.walks[wave.index];
        (walk.begin, walk.last_matrix, walk.last_line) = (time, 0, 0);
        walk.around.clear();
    }

    #[inline(never)]
    fn batch(&mut self, batch: &Batch) {
        let (slot, mut done) = (batch.wave.index, 0);
        self.walks[slot].reached.resize(batch.lines.count(), 0);
        for (at, step, role) in batch.notable() {
            match *role {
                Role::Matrix(_) => self.walks[slot].last_matrix = step.until,
                Role::BackwardBranch(start) => {
                    self.walks[slot].note(&batch.steps[std::mem::replace(&mut done, at + 1)..=at]);
                    let id =
                        self.by_branch.get(&step.line).copied().unwrap_or_else(|| self.add(batch, step.line, start));
                    self.iterate(id, batch.wave, step, batch.instructions[at].category == Category::Jump);
                }
                _ => {}
            }
        }
        self.walks[slot].note(&batch.steps[done..]);
    }

    fn end(&mut self, wave: &Wave, time: i64) {
        let walk = &mut self.walks[wave.index];
        for id in walk.visited.drain(..) {
            let visit = std::mem::take(&mut walk.visits[id]);
            self.found[id].close(&visit, wave.place.simd);
            self.found[id].totals.epilogue += time - visit.end;
        }
    }
}
