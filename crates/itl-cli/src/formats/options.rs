//! What a file cannot say of itself.

use super::Decimal;

/// The user's word on what a file leaves open.
#[derive(clap::Args, Clone, Copy, Debug, Default)]
#[command(next_help_heading = "Input")]
pub struct ReadOptions {
    /// The sample rate, for a file that does not say
    #[arg(long, value_name = "HZ")]
    pub rate: Option<f64>,
    /// Interleaved channels in a raw file [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub channels: Option<u16>,
    /// Each two real columns are the I and Q of one complex signal
    #[arg(long)]
    pub iq: bool,
    /// The rows of a text or NPY file are the channels
    #[arg(long)]
    pub transpose: bool,
    /// The decimal mark of a text file in which 1,234 could be read either way
    #[arg(long, value_name = "point|comma", hide_possible_values = true)]
    pub decimal: Option<Decimal>,
    /// Whether a text file's first row of numbers names the columns
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    pub header: Option<bool>,
}
