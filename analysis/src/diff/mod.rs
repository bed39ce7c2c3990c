//! What got better or worse from one capture to another. Every figure is for each traced wave.

mod matching;
mod side;

pub use side::Side;

use crate::Error;
use serde::Serialize;
use side::Kernel;
use std::collections::BTreeMap;

/// A comparison of two captures.
#[derive(Debug, Serialize)]
pub struct Diff {
    /// [`VERSION`](crate::report::VERSION).
    pub version: u32,
    /// Whether simulations made both.
    pub simulated: bool,
    /// What makes the comparison less sure.
    pub warnings: Vec<String>,
    /// The kernels that both have, the one that got the most slower first.
    pub kernels: Vec<KernelDiff>,
    /// The kernels that only the first has.
    pub only_before: Vec<String>,
    /// Those that only the second has.
    pub only_after: Vec<String>,
}

/// A figure before and after.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct Change<T> {
    pub before: T,
    pub after: T,
}

/// One kernel. Its lists are by the size of the change.
#[derive(Debug, Serialize)]
#[allow(missing_docs)]
pub struct KernelDiff {
    /// Its name in the second capture.
    pub kernel: String,
    pub waves: Change<f64>,
    pub cycles_per_wave: Change<f64>,
    /// How much that rose, in percent.
    pub percent: f64,
    pub instructions_per_wave: Change<f64>,
    pub loops: Vec<LoopDiff>,
    /// Latency, without idle.
    pub categories: Vec<Moved>,
    /// Latency and idle.
    pub lines: Vec<Moved>,
}

/// The cycles for each wave of a category or a source line.
#[derive(Debug, Serialize)]
#[allow(missing_docs)]
pub struct Moved {
    pub name: String,
    /// The line's name in the first capture, if that is another.
    pub was: Option<String>,
    #[serde(flatten)]
    pub cycles: Change<f64>,
}

/// A loop, which one of the captures may lack.
pub type LoopDiff = Change<Option<LoopFigures>>;

/// A loop in one capture, as in [`report::Loop`](crate::report::Loop).
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct LoopFigures {
    pub start: u64,
    pub end: u64,
    pub source: String,
    pub trips: i64,
    pub cycles_per_iteration: i64,
    pub cycles_per_wave: f64,
    pub matrix_busy: Option<f64>,
}

impl<T> From<[T; 2]> for Change<T> {
    fn from([before, after]: [T; 2]) -> Self {
        Self { before, after }
    }
}

impl LoopDiff {
    /// The cycles that each wave spent in it.
    pub fn cycles(&self) -> Change<f64> {
        [&self.before, &self.after].map(|it| it.as_ref().map_or(0.0, |it| it.cycles_per_wave)).into()
    }
}

fn per(sum: f64, count: f64) -> f64 {
    (sum / count.max(1.0) * 10.0).round() / 10.0
}

fn by_size<T>(mut items: Vec<T>, change: impl Fn(&T) -> Change<f64>) -> Vec<T> {
    let size = |it: &T| (change(it).after - change(it).before).abs();
    items.sort_by(|a, b| size(b).total_cmp(&size(a)));
    items
}

impl Diff {
    /// Compares two captures, or says why they cannot be compared.
    pub fn new(before: &Side, after: &Side) -> Result<Self, Error> {
        let refuse = |reason: String| Err(Error::Incomparable(reason));
        if before.simulated != after.simulated {
            return refuse("one is simulated and the other is not; capture both the same way".into());
        }
        let (mut old, mut new, mut warnings) = (before.kernels(), after.kernels(), Vec::new());
        if old.is_empty() || new.is_empty() {
            let which = if old.is_empty() { "first" } else { "second" };
            return refuse(format!("the {which} holds no instructions; `wavetap report` on it says why"));
        }
        if before.decoder != after.decoder {
            warnings.push(format!(
                "wavetap {} decoded the first and {} the second, so figures may differ for that reason alone; compare the captures themselves",
                before.decoder, after.decoder
            ));
        }
        if before.frame != after.frame {
            warnings.push("their lines are rolled up by different frames; give --frame as for the saved report".into());
        }
        let mut names = Vec::from_iter(old.keys().filter(|it| new.contains_key(*it)).map(|&it| [it, it]));
        if let ([], [first], [second]) = (&names[..], &Vec::from_iter(old.keys())[..], &Vec::from_iter(new.keys())[..])
        {
            warnings.push(format!("each has one kernel, so {first} is compared with {second}"));
            names.push([**first, **second]);
        }
        let mut kernels = Vec::new();
        for [first, second] in names {
            if let (Some(old), Some(new)) = (old.remove(first), new.remove(second)) {
                kernels.push(KernelDiff::new(second, [&old, &new], &mut warnings).map_err(Error::Incomparable)?);
            }
        }
        if kernels.is_empty() {
            return refuse("they have no kernel in common; pick one of each with --kernel".into());
        }
        kernels.sort_by(|a, b| b.percent.total_cmp(&a.percent));
        let [only_before, only_after] = [old, new].map(|it| it.into_keys().map(String::from).collect());
        Ok(Self {
            version: crate::report::VERSION,
            simulated: after.simulated,
            warnings,
            kernels,
            only_before,
            only_after,
        })
    }
}

impl KernelDiff {
    fn new<'a>(name: &str, sides: [&Kernel<'a>; 2], warnings: &mut Vec<String>) -> Result<Self, String> {
        let [first, second] = sides.map(|it| it.target);
        // Without its code object, a kernel's target is only its generation.
        if !(first.starts_with(second) || second.starts_with(first)) {
            return Err(format!("{name} ran on {first} and then on {second}; capture both on the same kind of GPU"));
        }
        if sides.iter().any(|it| it.whole.0 <= 0.0) {
            return Err(format!("one holds no whole wave of {name}; capture again with a larger buffer"));
        }
        if sides.iter().any(|it| it.is_partial) {
            warnings.push(format!(
                "a capture of {name} is partial, so its loops and lines lack some time; `wavetap report` says why"
            ));
        }
        let [fewer, more] = sides.map(|it| it.launched.0 / it.launched.1.max(1.0));
        if fewer.max(more) > 1.5 * fewer.min(more) {
            warnings.push(format!(
                "{name} ran {fewer:.0} waves on each CU and then {more:.0}, so a wave may not do the same work in both"
            ));
        }
        let moved = |pairs: Vec<[Option<&'a str>; 2]>, costs: [&BTreeMap<&str, f64>; 2]| {
            let moved = |names: [Option<&str>; 2]| Moved {
                name: names[1].or(names[0]).unwrap_or_default().into(),
                was: names[0].filter(|&old| names[1].is_some_and(|new| new != old)).map(String::from),
                cycles: [0, 1]
                    .map(|at| names[at].and_then(|it| costs[at].get(it)).map_or(0.0, |&it| per(it, sides[at].waves)))
                    .into(),
            };
            by_size(pairs.into_iter().map(moved).collect(), |it| it.cycles)
        };
        let figures = |at: usize, it: &side::Loop| LoopFigures {
            start: it.start,
            end: it.end,
            source: it.source.clone(),
            trips: it.trips,
            cycles_per_iteration: it.cycles_per_iteration,
            cycles_per_wave: per(it.cycles, sides[at].waves),
            matrix_busy: it.matrix.as_ref().and_then(|it| it.busy),
        };
        let loops = matching::loops(sides.map(|it| it.loops.values())).into_iter();
        let categories = std::collections::BTreeSet::from_iter(sides.iter().flat_map(|it| it.categories.keys()));
        let [old, new] = sides.map(|it| it.whole.0 / it.whole.1);
        Ok(Self {
            kernel: name.into(),
            waves: sides.map(|it| it.waves).into(),
            cycles_per_wave: [old, new].map(|it| per(it, 1.0)).into(),
            percent: ((new / old - 1.0) * 1e5).round() / 1e3,
            instructions_per_wave: sides.map(|it| per(it.instructions, it.waves)).into(),
            loops: by_size(
                loops.map(|pair| [0, 1].map(|at| pair[at].map(|it| figures(at, it))).into()).collect(),
                LoopDiff::cycles,
            ),
            categories: moved(
                categories.into_iter().map(|&it| [Some(it); 2]).collect(),
                sides.map(|it| &it.categories),
            ),
            lines: moved(
                matching::lines(sides.map(|it| it.lines.iter().map(|(&name, cycles)| (name, cycles / it.waves)))),
                sides.map(|it| &it.lines),
            ),
        })
    }
}
