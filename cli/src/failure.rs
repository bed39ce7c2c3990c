//! Failures that have an exit status of their own.

use crate::tell;
use std::process::ExitCode;
use wavetap_core::pm4;
use wavetap_hsa::Error;

pub const BAD_USAGE: u8 = 2;
pub const NO_INSTRUCTIONS: u8 = 3;
pub const OVER_THRESHOLD: u8 = 4;

/// An exit status, and what to say.
pub struct Failure(pub u8, pub String);

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self(1, message)
    }
}

impl From<wavetap_analysis::Error> for Failure {
    fn from(error: wavetap_analysis::Error) -> Self {
        error.to_string().into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::NoGpus | Error::Definitions { .. } | Error::Settings { source: pm4::Error::UnsupportedGpu, .. } => {
                error.to_string().into()
            }
            _ => Self(BAD_USAGE, error.to_string()),
        }
    }
}

pub fn finish(result: Result<u8, Failure>) -> ExitCode {
    ExitCode::from(result.unwrap_or_else(|Failure(status, message)| {
        message.lines().for_each(tell);
        status
    }))
}
