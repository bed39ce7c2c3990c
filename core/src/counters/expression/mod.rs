//! The language of derived counters. An expression is compiled once, and evaluated with no allocation.
//!
//! ```text
//! sum    = term { ("+" | "-") term }
//! term   = value { ("*" | "/") value }
//! value  = number | name | "(" sum ")"
//!        | "reduce" "(" sum "," ("sum" | "min" | "max" | "avr") [ "," "[" dimension { "," dimension } "]" ] ")"
//!        | "select" "(" sum "," "[" dimension "=" "[" number "]" { "," dimension "=" "[" number "]" } "]" ")"
//!        | "accumulate" "(" name "," ("HIGH_RES" | "LOW_RES" | "NONE") ")"
//! ```
//!
//! Arithmetic goes value by value, and a single value meets each of the other side's. Division by zero gives 0.

mod compile;
mod error;
mod evaluate;
mod tokens;

pub use error::{Error, Fault};

use super::{Event, Shape};

/// How deeply parentheses, functions and the names of other expressions may nest, together.
pub const MAX_DEPTH: usize = 64;

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning<'a> {
    /// A hardware counter.
    Event(Event),
    /// A derived one.
    Expression(&'a str),
    /// A number that describes the GPU.
    Constant(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fold {
    Sum,
    Min,
    Max,
    Mean,
    Pick(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operation {
    Number(f64),
    /// An event, and its number of samples.
    Load(Event, usize),
    /// An operator's character, and the number of values on each side.
    Combine(u8, [usize; 2]),
    /// Takes `outer × extent × inner` values, and folds the middle dimension away.
    Fold(Fold, [usize; 3]),
}

/// One step of a compiled expression.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step(Operation);

impl Default for Step {
    fn default() -> Self {
        Self(Operation::Number(0.0))
    }
}

/// A compiled expression, whose steps are in `S`.
#[derive(Clone, Copy, Debug)]
pub struct Expression<S> {
    steps: S,
    /// The values that it gives.
    pub shape: Shape,
    /// The room that evaluating it needs, in values.
    pub stack_size: usize,
}

impl<S: AsRef<[Step]>> Expression<S> {
    /// The events that it needs, some of them more than once.
    pub fn events(&self) -> impl Iterator<Item = Event> + Clone {
        self.steps
            .as_ref()
            .iter()
            .filter_map(|step| if let Operation::Load(event, _) = step.0 { Some(event) } else { None })
    }

    /// The same, with its steps somewhere else.
    pub fn stored<T>(self, store: impl FnOnce(S) -> T) -> Expression<T> {
        Expression { steps: store(self.steps), shape: self.shape, stack_size: self.stack_size }
    }
}
