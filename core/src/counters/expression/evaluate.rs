//! Runs a compiled expression. Each step works in place, on the top of one stack of values.

use super::{Expression, Fold, Operation, Step};
use crate::counters::Set;

impl<S: AsRef<[Step]>> Expression<S> {
    /// Its values, in the order of its shape, from the samples that a read of `set` gave.
    /// It is `None` if the set lacks one of its events, or if the stack is smaller than its `stack_size`.
    pub fn evaluate<'v>(&self, set: &Set, samples: &[u64], stack: &'v mut [f64]) -> Option<&'v [f64]> {
        let mut height = 0usize;
        for step in self.steps.as_ref() {
            let (taken, given) = match step.0 {
                Operation::Number(_) => (0, 1),
                Operation::Load(_, count) => (0, count),
                Operation::Combine(_, [left, right]) => (left.checked_add(right)?, left.max(right)),
                Operation::Fold(_, [outer, extent, inner]) => {
                    (outer.checked_mul(inner)?.checked_mul(extent)?, outer.checked_mul(inner)?)
                }
            };
            let base = height.checked_sub(taken)?;
            let values = stack.get_mut(base..)?.get_mut(..taken.max(given))?;
            match step.0 {
                Operation::Number(number) => values.fill(number),
                Operation::Load(event, _) => {
                    let mut slots = set.slots(event)?;
                    values.iter_mut().try_for_each(|value| samples.get(slots.next()?).map(|&it| *value = it as f64))?;
                }
                Operation::Combine(operator, [left, _]) => combine(operator, values, left)?,
                Operation::Fold(kind, counts) => fold(kind, values, counts)?,
            }
            height = base.checked_add(given)?;
        }
        stack.get(..height)
    }
}

fn combine(operator: u8, values: &mut [f64], left_count: usize) -> Option<()> {
    let apply = |left: f64, right: f64| match operator {
        b'+' => left + right,
        b'-' => left - right,
        b'*' => left * right,
        _ if right == 0.0 => 0.0,
        _ => left / right,
    };
    match values.split_at_mut_checked(left_count)? {
        (lefts, &mut [right]) => lefts.iter_mut().for_each(|left| *left = apply(*left, right)),
        (&mut [left], _) => {
            // The results move down by one place.
            let cells = core::cell::Cell::from_mut(values).as_slice_of_cells();
            cells.iter().zip(cells.get(1..)?).for_each(|(result, right)| result.set(apply(left, right.get())));
        }
        (lefts, rights) => lefts.iter_mut().zip(rights).for_each(|(left, right)| *left = apply(*left, *right)),
    }
    Some(())
}

/// No result lands on a value that is still needed.
fn fold(kind: Fold, values: &mut [f64], [outer, extent, inner]: [usize; 3]) -> Option<()> {
    for (result, (row, column)) in (0..usize::MAX).zip((0..outer).flat_map(|row| (0..inner).map(move |it| (row, it)))) {
        let first = row.wrapping_mul(extent).wrapping_mul(inner).wrapping_add(column);
        let mut run = (0..extent).filter_map(|at| values.get(first.wrapping_add(at.wrapping_mul(inner))).copied());
        *values.get_mut(result)? = match kind {
            Fold::Sum => run.sum(),
            Fold::Mean => run.sum::<f64>() / extent as f64,
            Fold::Min => run.reduce(f64::min)?,
            Fold::Max => run.reduce(f64::max)?,
            Fold::Pick(position) => run.nth(position)?,
        };
    }
    Some(())
}
