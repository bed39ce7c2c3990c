//! The command line.

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use wavetap_core::Processor;

const EXAMPLES: &str = "\
Examples:
  wavetap demo
  wavetap record -o out --kernel gemm -- ./app
  wavetap record -o out --counters SQ_WAVES,TCC_HIT -- ./app
  wavetap run -- ./server
  wavetap attach 1234 -o out --region decode --duration 5
  wavetap report out
  wavetap report se0.att --code kernel.hsaco@0x7f5e7e353000
  wavetap export out --format csv -o stats

Exit status: 0 done, 1 failed, 2 bad usage, 3 the trace holds no instructions.
`record` passes on the status of a program that fails.";

/// Shows what an AMD GPU kernel did, instruction by instruction.
#[derive(Parser)]
#[command(name = "wavetap", version, after_help = EXAMPLES, arg_required_else_help = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Report on a built-in, simulated sample
    Demo(Display),
    /// Run a program, and trace or count its kernels (not yet run on hardware)
    Record(Box<crate::record::Record>),
    /// Run a program so that it can be attached to, and record nothing yet
    Run {
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
    },
    /// Trace or count the kernels of a program that `wavetap run` started (not yet run on hardware)
    Attach(Box<crate::record::Attach>),
    /// List and search the counters
    Counters(crate::counters::Arguments),
    /// Say whether this machine can trace, and what to do if it cannot
    Doctor,
    /// Say whether a capture can be trusted, and where its cycles went
    Report {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        display: Display,
    },
    /// Write a capture in a format that other tools read
    Export {
        #[command(flatten)]
        input: Input,
        /// What to write
        #[arg(long)]
        format: Format,
        /// The folder to write into. Files of the same names are replaced
        #[arg(short, long, value_name = "OUT")]
        output: PathBuf,
    },
    /// List the raw tokens of one trace
    Tokens {
        /// An .att file
        file: PathBuf,
    },
}

#[derive(Args)]
pub struct Input {
    /// A folder that `wavetap record` or rocprofv3 wrote, one .att file, or one .csv file of counters
    pub path: PathBuf,
    /// Code that the capture lacks: a code object, raw instructions or a code.json. Add the address at which it was
    /// loaded if the trace does not say. May be repeated
    #[arg(long, value_name = "FILE[@ADDRESS]", value_parser = OsStringValueParser::new().try_map(code))]
    pub code: Vec<(PathBuf, Option<u64>)>,
    /// The GPU that raw instructions are for, such as gfx1100
    #[arg(long, value_name = "GFX", value_parser = target)]
    pub target: Option<Processor>,
}

#[derive(Args)]
pub struct Display {
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// How many instructions to show for each dispatch [default: 12, or all with --json]
    #[arg(long, value_name = "COUNT")]
    pub top: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    /// rocprofv3's totals for each instruction, in a file for each dispatch
    Csv,
}

fn code(argument: OsString) -> Result<(PathBuf, Option<u64>), String> {
    let bytes = argument.as_bytes();
    // A file's own name may hold an `@`.
    let Some(at) = bytes.iter().rposition(|&byte| byte == b'@').filter(|_| !Path::new(&argument).exists()) else {
        return Ok((argument.into(), None));
    };
    let text = String::from_utf8_lossy(&bytes[at + 1..]).to_ascii_lowercase().replace('_', "");
    let address = text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16));
    let address = address
        .map_err(|_| format!("there is no such file, and {text:?} is no address; write one as 0x7f00 or in decimal"))?;
    Ok((OsStr::from_bytes(&bytes[..at]).into(), Some(address)))
}

pub fn target(name: &str) -> Result<Processor, String> {
    Processor::from_name(name)
        .ok_or_else(|| format!("choose one of {}", Vec::from_iter(Processor::ALL.iter().map(|it| it.name)).join(", ")))
}
