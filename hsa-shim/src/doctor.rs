//! Whether this machine can trace, and what to do if it cannot.

use crate::{Agent, Error, ThreadTrace, record};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// All is well.
    Good,
    /// A capture may be worse for it.
    Warning,
    /// No capture can be taken.
    Failure,
}

/// The result of one check, with the remedy if there is a fault.
pub type Finding = (Severity, String);

fn access(path: &Path, opened: io::Result<File>) -> Result<(), String> {
    let (Err(error), path) = (opened, path.display()) else { return Ok(()) };
    Err(match error.kind() {
        ErrorKind::NotFound => format!(
            "{path} does not exist; load the amdgpu driver, or give the container --device /dev/kfd --device /dev/dri"
        ),
        ErrorKind::PermissionDenied => {
            format!("you may not open {path}; run `sudo usermod -aG render,video $USER`, and log in again")
        }
        _ => format!("cannot open {path}: {error}; look for amdgpu in dmesg"),
    })
}

/// Checks that this user can reach the driver.
pub fn check_driver() -> Result<(), String> {
    let path = Path::new("/dev/kfd");
    access(path, File::options().read(true).write(true).open(path))
}

fn check_gpu(gpu: &'static Agent) -> Result<String, String> {
    let trace = ThreadTrace::new(gpu, &ThreadTrace::defaults(gpu)).map_err(|error| error.to_string())?;
    access(&gpu.device_path(), gpu.open_device())?;
    Ok(format!("GPU {gpu} has {} shader engines and {} CUs; --cu defaults to {}", gpu.engines(), gpu.cus(), trace.cu))
}

/// Runs every check. It starts the HSA runtime in this process.
pub fn examine() -> Vec<Finding> {
    let finding = |result: Result<String, String>, severity| {
        result.map_or_else(|fault| (severity, fault), |it| (Severity::Good, it))
    };
    let library = record::library().map(|path| format!("the recorder is {}", path.display()));
    let mut findings = vec![finding(library, Severity::Failure)];
    if let Err(fault) = check_driver() {
        findings.push((Severity::Failure, fault));
        return findings;
    }
    let gpus: Vec<_> = Agent::gpus().map(check_gpu).collect();
    let severity = if gpus.iter().any(Result::is_ok) { Severity::Warning } else { Severity::Failure };
    if gpus.is_empty() {
        findings
            .push((severity, "the amdgpu driver offers no GPU for compute; look for amdgpu and kfd in dmesg".into()));
    }
    findings.extend(gpus.into_iter().map(|result| finding(result, severity)));
    findings.extend(Agent::gpus().filter_map(Agent::power_warning).map(|warning| (Severity::Warning, warning)));
    findings.push(match crate::load() {
        Ok(()) => (Severity::Good, "the HSA runtime starts, and lets wavetap intercept its queues".into()),
        // PyTorch and other programs bring a runtime of their own.
        Err(error @ Error::NoRuntime(_)) => {
            (Severity::Warning, format!("{error}. A program that brings its own can still be recorded"))
        }
        Err(Error::Call { function, status }) => {
            (Severity::Failure, format!("{function} fails with the status {status:#x}; see whether rocminfo runs"))
        }
        Err(error) => (Severity::Failure, error.to_string()),
    });
    findings
}
