//! The interceptor's state machines, against a model of a GPU.

mod batches;
mod interleavings;
mod switch;
