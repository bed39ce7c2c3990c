//! What can be wrong with an expression.

use super::MAX_DEPTH;
use crate::counters;
use core::fmt;

/// A fault, and its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error<'a> {
    /// What is wrong.
    pub fault: Fault,
    /// The word at which it showed. It is empty at the end of the text.
    pub word: &'a str,
    /// The derived counter in whose definition that is, unless it is in the text that was given.
    pub within: Option<&'a str>,
}

/// What is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// This should have come.
    Expected(&'static str),
    /// The name stands for nothing on this GPU.
    UnknownName,
    /// The name's definition needs itself.
    Cycle,
    /// It nests more than [`MAX_DEPTH`] deep.
    TooDeep,
    /// It has more steps than there is room for.
    TooLong,
    /// The operator's two sides have different dimensions.
    Shapes,
    /// The selected position is not below this extent.
    Position(u8),
    /// The GPU cannot count the event.
    Event(counters::Error),
}

impl fmt::Display for Error<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = self.word;
        self.within.map_or(Ok(()), |name| write!(f, "in the definition of {name}, "))?;
        match self.fault {
            Fault::Expected(wanted) if word.is_empty() => write!(f, "{wanted} is missing at the end"),
            Fault::Expected(wanted) => write!(f, "{wanted} is expected in place of `{word}`"),
            Fault::UnknownName => write!(f, "{word} is not defined for this GPU"),
            Fault::Cycle => write!(f, "{word} is defined in terms of itself"),
            Fault::TooDeep => write!(f, "the expression nests more than {MAX_DEPTH} deep"),
            Fault::TooLong => f.write_str("the expression is too long"),
            Fault::Shapes => write!(f, "the two sides of `{word}` have different dimensions; reduce one"),
            Fault::Position(extent) => write!(f, "the position {word} must be a whole number below {extent}"),
            Fault::Event(error) => write!(f, "{word} cannot be counted: {error}"),
        }
    }
}

impl core::error::Error for Error<'_> {}
