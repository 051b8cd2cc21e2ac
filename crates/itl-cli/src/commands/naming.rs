//! The format of each input and output: that of its extension, or else the one that an option names.

use anyhow::Result;
use itl_cli::formats::{Format, extension, is_pipe};
use itl_cli::require;
use std::cell::Cell;
use std::io::Read;
use std::path::Path;

#[derive(clap::Args)]
pub struct Formats {
    /// The format of `-`, a FIFO, or a file such as capture.bin whose name does not tell: wav, csv, cf32, cu8 and so on
    #[arg(long, global = true, value_name = "EXTENSION")]
    format: Option<Format>,
    /// The format of such an output, where it differs [default: as --format, with floats for integers]
    #[arg(long, global = true, value_name = "EXTENSION")]
    output_format: Option<Format>,
    #[arg(skip)]
    first_input: Option<Format>,
    /// Whether some file has the format of each option.
    #[arg(skip)]
    is_used: [Cell<bool>; 2],
}

impl Formats {
    pub fn of_input(&mut self, path: &Path) -> Result<Format> {
        let format = match (Format::of(path), self.format) {
            (Ok(named), Some(_)) if extension(path) != "dat" || is_text(path) => named,
            (_, Some(stated)) => stated,
            (named, None) => named?,
        };
        self.first_input.get_or_insert(format);
        self.is_used[0].update(|is_used| is_used || self.format == Some(format));
        Ok(format)
    }

    /// The format for an output at `path`, which `is_complex` or not.
    pub fn of_output(&self, path: &Path, is_complex: bool) -> Result<Format> {
        let implied = self.format.or(self.first_input.filter(|_| is_pipe(path)));
        let chosen = self.output_format.or(implied.map(|format| writable(format, is_complex)));
        let format = match (Format::of(path), chosen) {
            (Ok(named), Some(_)) if extension(path) != "dat" => named,
            (_, Some(chosen)) => {
                self.is_used[0].update(|is_used| is_used || self.output_format.is_none());
                chosen
            }
            (named, None) => named?,
        };
        for (is_used, stated) in self.is_used.iter().zip([self.format, self.output_format]) {
            is_used.update(|is_used| is_used || stated == Some(format));
        }
        Ok(format)
    }

    /// Refuses an option that every file's extension contradicts.
    pub fn check_used(&self) -> Result<()> {
        let options = [("--format", self.format), ("--output-format", self.output_format)];
        for ((option, stated), is_used) in options.into_iter().zip(&self.is_used) {
            require!(
                stated.is_none() || is_used.get(),
                "{option} applies only to `-` and to names that tell no format"
            );
        }
        Ok(())
    }
}

/// The nearest to an input's `format` that is one stream and clips nothing.
fn writable(format: Format, is_complex: bool) -> Format {
    match format {
        Format::Flac => Format::Wav,
        Format::Raw("cf64_le") => format,
        Format::Raw("rf64_le") => Format::Raw(if is_complex { "cf64_le" } else { "rf64_le" }),
        Format::Raw(data_type) if data_type.starts_with('c') => Format::Raw("cf32_le"),
        Format::Raw(_) | Format::Sigmf => Format::Raw(if is_complex { "cf32_le" } else { "rf32_le" }),
        _ => format,
    }
}

/// Whether a `.dat` file is a table, as the name is as common for raw samples.
fn is_text(path: &Path) -> bool {
    let mut start = Vec::new();
    let is_read =
        !is_pipe(path) && std::fs::File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start)).is_ok();
    is_read && start.iter().all(|&byte| byte.is_ascii_whitespace() || byte >= b' ') && start.contains(&b'\n')
}
