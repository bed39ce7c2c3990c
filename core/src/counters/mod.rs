//! Hardware counters, and the values that are derived from them. Not yet run on hardware.
//!
//! A [`Set`] gives [`Event`]s their registers, writes the commands that start, read and stop them, and says where each
//! sample lands. An [`Expression`](expression::Expression) turns the samples into a counter's values.
//! [`Counting`](crate::intercept::Counting) does all that around a dispatch.

mod blocks;
mod commands;
pub mod expression;
mod set;
mod shape;

pub use blocks::Block;
pub use set::{Error, Event, MAX_REGISTERS, Resolution, Set};
pub use shape::{Dimension, Shape};
