//! The command line.

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use regex::Regex;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use wavetap_analysis::export::Sources;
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
  wavetap report out --dispatch 20 --by wait
  wavetap export out --format html -o gemm.html
  wavetap diff before after --fail-above 5

Exit status: 0 done, 1 failed, 2 bad usage, 3 the trace holds no instructions, 4 `diff` is over its threshold.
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
    /// Write a capture as a page, or in a format that other tools read
    Export(Export),
    /// Show what got better or worse from one capture to another
    Diff(Comparison),
    /// List the raw tokens of one trace
    Tokens {
        /// An .att file
        file: PathBuf,
    },
    /// Write the man pages and shell completions
    #[command(hide = true)]
    Manual {
        /// A `share` folder
        folder: PathBuf,
    },
}

#[derive(Args)]
pub struct Input {
    /// A folder that `wavetap record` or rocprofv3 wrote, one .att file, or one .csv file of counters
    pub path: PathBuf,
    #[command(flatten)]
    pub choice: Choice,
}

#[derive(Args, Default)]
pub struct Choice {
    /// Only the kernels whose names contain this regular expression
    #[arg(long, value_name = "REGEX")]
    pub kernel: Option<Regex>,
    /// Only the dispatch with this id
    #[arg(long, value_name = "ID")]
    pub dispatch: Option<u64>,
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
    /// Show this table, in place of the findings, loops and instructions
    #[arg(long, value_name = "WHAT", conflicts_with = "json")]
    pub by: Option<By>,
    /// How many rows to show [default: 8, or all with --json]
    #[arg(long, value_name = "COUNT")]
    pub top: Option<usize>,
    /// The inlined frame that lines and functions are rolled up by
    #[arg(long, default_value = "innermost")]
    pub frame: FrameName,
    /// Also make the page, and open it in a browser
    #[arg(long)]
    pub open: bool,
}

impl Display {
    pub fn rows(&self) -> usize {
        self.top.unwrap_or(8)
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum By {
    Instruction,
    Line,
    Function,
    Category,
    Loop,
    /// Each wait, with the accesses that it waited for
    Wait,
    /// Each barrier, with the wave that came last
    Barrier,
    /// Occupancy, the clock, shader data and streamed counters
    Time,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum FrameName {
    Innermost,
    Outermost,
}

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    pub input: Input,
    /// What to write
    #[arg(long)]
    pub format: Format,
    /// The file for html and perfetto, and the folder for the others. What has the same name is replaced
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    #[command(flatten)]
    pub sources: SourceFiles,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    /// One page that opens offline
    Html,
    /// A timeline for ui.perfetto.dev
    Perfetto,
    /// rocprofv3's ui_output folders, for ROCprof Compute Viewer
    Ui,
    /// Tables for DuckDB, Polars or Spark. Many captures can share the folder
    Parquet,
    /// rocprofv3's totals for each instruction, in a file for each dispatch
    Csv,
}

#[derive(Args)]
pub struct SourceFiles {
    /// Leave the text of source files out of html and ui
    #[arg(long)]
    no_source: bool,
}

impl SourceFiles {
    pub fn allowed(&self) -> Sources {
        if self.no_source { Sources::LeftOut } else { Sources::Included }
    }
}

#[derive(Args)]
pub struct Comparison {
    /// A capture, or a .json file that `wavetap report --json` made of one
    pub before: PathBuf,
    /// Another
    pub after: PathBuf,
    #[command(flatten)]
    pub choice: Choice,
    /// Exit with 4 if any kernel's cycles per wave rose by more than this
    #[arg(long, value_name = "PERCENT", value_parser = percentage, allow_negative_numbers = true)]
    pub fail_above: Option<f64>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// Also write a page that has both side by side
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// How many rows to show
    #[arg(long, value_name = "COUNT", default_value_t = 6)]
    pub top: usize,
    /// The inlined frame that lines are rolled up by
    #[arg(long, default_value = "innermost")]
    pub frame: FrameName,
    #[command(flatten)]
    pub sources: SourceFiles,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    text.trim_end_matches('%')
        .trim()
        .parse()
        .ok()
        .filter(|it: &f64| it.is_finite())
        .ok_or("write a number such as 5 or 2.5")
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
