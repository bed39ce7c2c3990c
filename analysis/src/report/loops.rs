//! Loops, with what their instructions add up to.

use super::code::{Code, Ran, mean, share};
use crate::code::Role;
use crate::insight;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use wavetap_core::isa::Class;
use wavetap_core::sqtt::Pc;

/// A loop. `docs/figures.md` defines the figures.
#[derive(Debug, Serialize)]
#[allow(missing_docs)]
pub struct Loop {
    pub code_object: u64,
    /// The target of its backward branch.
    pub start: u64,
    /// That branch's address.
    pub end: u64,
    /// That branch's source.
    pub source: String,
    /// How many loops it lies in.
    pub depth: usize,
    pub iterations: u64,
    pub visits: u64,
    /// The median, the fewest and the most iterations of a visit.
    pub trips: i64,
    pub trips_min: i64,
    pub trips_max: i64,
    /// The median, and the 10th and 90th percentile.
    pub cycles_per_iteration: i64,
    pub cycles_p10: i64,
    pub cycles_p90: i64,
    pub cycles: i64,
    /// These three are shares of the waves' time.
    pub prologue_share: f64,
    pub share: f64,
    pub epilogue_share: f64,
    pub exposed: i64,
    /// The instructions of each kind in an iteration.
    pub mix: BTreeMap<&'static str, f64>,
    pub matrix: Option<Matrix>,
}

/// The use of the matrix unit.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Matrix {
    /// The matrix instructions that ran.
    pub instructions: u64,
    /// Their documented cycles. There is no figure if those of any are unknown.
    pub cycles: Option<i64>,
    /// Those cycles as a share of the SIMDs' time.
    pub busy: Option<f64>,
}

const KINDS: [&str; 10] = [
    "matrix",
    "vector ALU",
    "scalar ALU",
    "vector memory",
    "scalar memory",
    "LDS",
    "branch",
    "wait",
    "barrier",
    "other",
];

/// Sums over instructions.
#[derive(Clone, Copy, Default)]
struct Sums {
    hits: [u64; KINDS.len()],
    exposed: i64,
    matrix_cycles: i64,
    unknown_matrices: u64,
}

impl Sums {
    fn add(&mut self, ran: &Ran, class: Option<Class>) {
        let kind = match (ran.role, class) {
            (Role::Matrix(_), _) => 0,
            (Role::Wait(_), _) => 7,
            (Role::Barrier, _) => 8,
            (_, Some(Class::Valu | Class::WideMove)) => 1,
            (_, Some(Class::Salu)) => 2,
            (_, Some(Class::Vmem | Class::Flat | Class::Bvh)) => 3,
            (_, Some(Class::Smem)) => 4,
            (_, Some(Class::Lds)) => 5,
            (_, Some(Class::Branch)) => 6,
            _ => 9,
        };
        // A gfx9 barrier has two records.
        self.hits[kind] += ran.cost.hits >> u8::from(class == Some(Class::Barrier));
        self.exposed += ran.exposed;
        match ran.role {
            Role::Matrix(Some(cycles)) => self.matrix_cycles += ran.cost.hits as i64 * i64::from(cycles),
            Role::Matrix(None) => self.unknown_matrices += 1,
            _ => {}
        }
    }

    fn since(self, earlier: Self) -> Self {
        Self {
            hits: std::array::from_fn(|kind| self.hits[kind] - earlier.hits[kind]),
            exposed: self.exposed - earlier.exposed,
            matrix_cycles: self.matrix_cycles - earlier.matrix_cycles,
            unknown_matrices: self.unknown_matrices - earlier.unknown_matrices,
        }
    }

    fn matrix(self, time: i64) -> Option<Matrix> {
        let cycles = (self.unknown_matrices == 0).then_some(self.matrix_cycles);
        let busy = cycles.filter(|_| time > 0).map(|cycles| share(cycles, time).min(1.0));
        (self.hits[0] > 0).then_some(Matrix { instructions: self.hits[0], cycles, busy })
    }
}

impl Code<'_> {
    /// The use of the matrix unit in all of this time.
    pub(super) fn matrix(&self, time: i64) -> Option<Matrix> {
        let mut sums = Sums::default();
        self.ran.iter().for_each(|ran| sums.add(ran, None));
        sums.matrix(time)
    }

    /// By address, each loop before those inside it.
    pub(super) fn loops(&self, wave_cycles: i64) -> Vec<Loop> {
        let mut found = BTreeMap::<_, insight::Loop>::new();
        for it in self.profile.insights().flat_map(|it| &it.loops) {
            let key = (Pc { address: it.start, ..it.end }, Reverse(it.end));
            found.entry(key).and_modify(|all| all.merge(it)).or_insert_with(|| it.clone());
        }
        let after = |it: &insight::Loop| Pc { address: it.end.address.saturating_add(1), ..it.end };
        let mut before =
            BTreeMap::from_iter(found.iter().flat_map(|(key, it)| [key.0, after(it)].map(|pc| (pc, Sums::default()))));
        let (mut ran, mut sums, program) =
            (self.ran.iter().peekable(), Sums::default(), &self.profile.dispatch.program);
        for (bound, sums_before) in &mut before {
            while let Some(it) = ran.next_if(|it| it.pc < *bound) {
                sums.add(it, self.profile.generation().and_then(|generation| program.class(generation, it.pc)));
            }
            *sums_before = sums;
        }
        let mut around = Vec::new();
        let describe = |((start, _), it): (&(Pc, _), &insight::Loop)| {
            while around.pop_if(|end: &mut Pc| *end < it.end).is_some() {}
            around.push(it.end);
            let sums = before[&after(it)].since(before[start]);
            let ([trips_min, trips, trips_max], [cycles_p10, cycles_per_iteration, cycles_p90]) =
                (it.trips.percentiles([0, 50, 100]), it.lengths.percentiles([10, 50, 90]));
            let mix = KINDS.into_iter().zip(sums.hits).filter(|it| it.1 > 0);
            Loop {
                code_object: start.code_object,
                start: start.address,
                end: it.end.address,
                source: self.spot(it.end).source,
                depth: around.len() - 1,
                iterations: it.iterations,
                visits: it.trips.count(),
                trips,
                trips_min,
                trips_max,
                cycles_per_iteration,
                cycles_p10,
                cycles_p90,
                cycles: it.cycles,
                prologue_share: share(it.prologue, wave_cycles),
                share: share(it.cycles, wave_cycles),
                epilogue_share: share(it.epilogue, wave_cycles),
                exposed: sums.exposed,
                mix: mix.map(|(kind, hits)| (kind, mean(hits as i64, it.iterations))).collect(),
                matrix: sums.matrix(it.matrix_time),
            }
        };
        found.iter().map(describe).collect()
    }
}
