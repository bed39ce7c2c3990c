//! Finds the same loops and lines in two builds, whose addresses and line numbers may have moved.

use super::side::{Loop, file_name};
use crate::code::FRAME_SEPARATOR;
use std::collections::{BTreeMap, BTreeSet};

/// The most loops of a kernel that are compared: those with the most time.
const MAX_LOOPS: usize = 256;

/// Pairs loops, the most alike first. Those that are like none stand alone.
pub(super) fn loops<'a>(sides: [impl Iterator<Item = &'a Loop>; 2]) -> Vec<[Option<&'a Loop>; 2]> {
    let [before, after] = sides.map(|loops| {
        let mut loops = Vec::from_iter(loops);
        loops.sort_by(|a, b| b.cycles.total_cmp(&a.cycles));
        loops.truncate(MAX_LOOPS);
        loops
    });
    let all = (0..before.len()).flat_map(|a| (0..after.len()).map(move |b| (a, b)));
    let mut scores = Vec::from_iter(all.map(|(a, b)| (likeness(before[a], after[b]) + f64::from(a == b) / 4.0, a, b)));
    scores.sort_by(|a, b| b.0.total_cmp(&a.0));
    let ([mut before, mut after], mut pairs) =
        ([before, after].map(|it| Vec::from_iter(it.into_iter().map(Some))), Vec::new());
    for (_, a, b) in scores.into_iter().take_while(|it| it.0 >= 1.0) {
        if before[a].is_some() && after[b].is_some() {
            pairs.push([before[a].take(), after[b].take()]);
        }
    }
    pairs.extend(before.into_iter().flatten().map(|it| [Some(it), None]));
    pairs.extend(after.into_iter().flatten().map(|it| [None, Some(it)]));
    pairs
}

/// One for the same source line, up to one for the mix, and a quarter for the depth. Unrolling keeps all three.
fn likeness(a: &Loop, b: &Loop) -> f64 {
    let [ours, theirs] = [a, b].map(|it| Vec::from_iter(it.source.split(FRAME_SEPARATOR).map(file_name)));
    let has_same_line = ours == theirs && !a.source.is_empty() && !a.source.ends_with(":0");
    let share = |it: &Loop, kind| it.mix.get(kind).map_or(0.0, |count| count / it.mix.values().sum::<f64>());
    let overlap: f64 = a.mix.keys().map(|kind| share(a, kind).min(share(b, kind))).sum();
    f64::from(has_same_line) + overlap + f64::from(a.depth == b.depth) / 4.0
}

/// A file's lines that ran, each with its name and its cycles.
type Lines<'a> = BTreeMap<i64, (&'a str, f64)>;

/// Pairs the names of lines. Where lines were added or removed above, those that ran keep their pattern of cycles.
pub(super) fn lines<'a>(sides: [impl Iterator<Item = (&'a str, f64)>; 2]) -> Vec<[Option<&'a str>; 2]> {
    let mut files = BTreeMap::<_, [Lines; 2]>::new();
    for (side, lines) in sides.into_iter().enumerate() {
        for (name, cycles) in lines {
            let (file, line) = crate::code::split_frame(name).unwrap_or((name, 0));
            files.entry(file).or_default()[side].insert(line.into(), (name, cycles));
        }
    }
    let pair = |[before, mut after]: [Lines<'a>; 2]| {
        let (from, by) = shift(&before, &after);
        let mut partner = |line| after.remove(&if line >= from { line + by } else { line }).map(|it| it.0);
        let mut pairs = Vec::from_iter(before.iter().rev().map(|(&line, it)| [Some(it.0), partner(line)]));
        pairs.extend(after.into_values().map(|it| [None, Some(it.0)]));
        pairs
    };
    files.into_values().flat_map(pair).collect()
}

/// The one edit that lines them up best: where it begins, and how far it moves them. No edit wins a close call.
fn shift(before: &Lines, after: &Lines) -> (i64, i64) {
    let ends = |lines: &Lines| Vec::from_iter(lines.keys().rev().take(8).copied());
    let distances =
        BTreeSet::from_iter(ends(before).into_iter().flat_map(|a| ends(after).into_iter().map(move |b| b - a)));
    let fit =
        |line, cycles: f64| after.get(&line).map_or(0.0, |it| 0.3 + 0.7 * cycles.min(it.1) / cycles.max(it.1).max(1.0));
    let mut best = (1.0, 0, 0);
    for by in distances {
        let mut gain = 0.0;
        for (&line, &(_, cycles)) in before.range(1..).rev() {
            gain += fit(line + by, cycles) - fit(line, cycles);
            best = if gain >= best.0 { (gain, line, by) } else { best };
        }
    }
    (best.1, best.2)
}
