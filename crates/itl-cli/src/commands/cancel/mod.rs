//! `itl cancel`.

mod settings;

use super::input::{Input, InputArgs};
use super::pictures::time_label;
use super::stream::{Meter, Stream, look_ahead};
use super::{Job, Summary};
use anyhow::Result;
use itl_cli::formats::is_pipe;
use itl_cli::plot::{Chart, Panel, Series};
use itl_cli::require;
use itl_combination::{CancelConfig, CancelReport, Cancellation};
use itl_core::{Complex32, Complex64, Real, Sample};
use settings::Settings;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "--columns takes one column for both files, or the references' and then the primary's.
Without it, every column of the first file is a reference.

Example:
  itl simulate echo -o microphone.wav --delay 300
  itl cancel microphone.reference.wav microphone.wav -o clean.wav --taps 256 --plot echo.png
  itl cancel microphone.reference.wav microphone.wav -o call.wav --suppress")]
pub struct Args {
    /// What causes the echo or the noise, such as the loudspeaker's signal
    reference: PathBuf,
    /// What to remove it from, such as the microphone's signal
    primary: PathBuf,
    /// The file for the primary less its estimate, sample for sample
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: &Args, job: &mut Job) -> Result<Summary> {
    let (config, columns) = (args.settings.config()?, &args.input.columns);
    job.pipes.connect(&[&args.reference, &args.primary]);
    let last = columns.len().saturating_sub(1);
    let reference =
        Input::open_stream(&args.reference, args.input.read, &columns[..last.max(columns.len().min(1))], job)?;
    let mut primary = Input::open_stream(&args.primary, args.input.read, &columns[last..], job)?;
    let config = CancelConfig { rate: primary.common_rate(&reference)?, ..config };
    primary.set_rate(config.rate);
    require!(primary.signals() == 1, "{primary} has {} columns; choose one with --columns", primary.columns.len());
    require!(!config.suppress || config.rate.is_some(), "--suppress needs the sample rate: give it with --rate");
    let is_complex = reference.is_complex() || primary.is_complex();
    let is_single = reference.is_single(args.input.precision) && primary.is_single(args.input.precision);
    let inputs = [reference, primary];
    match (is_complex, is_single) {
        (false, false) => cancel::<f64>(args, &config, inputs, job),
        (false, true) => cancel::<f32>(args, &config, inputs, job),
        (true, false) => cancel::<Complex64>(args, &config, inputs, job),
        (true, true) => cancel::<Complex32>(args, &config, inputs, job),
    }
}

fn cancel<T: Sample>(args: &Args, config: &CancelConfig, inputs: [Input; 2], job: &mut Job) -> Result<Summary> {
    let is_live_call = config.suppress && (is_pipe(&args.reference) || is_pipe(&args.primary));
    let frames = if is_live_call { 0 } else { config.opening() };
    let [mut reference, mut primary] = inputs.map(|input| Stream::<T>::new(input).labelled("cancelling"));
    look_ahead(&mut [&mut reference, &mut primary], frames)?;
    let (channels, far, near) = (reference.channels(), reference.opening(frames)?, primary.opening(frames)?);
    let mut cancellation = job.timed(|| Cancellation::new(far, channels, near, config))?;
    let mut writer = job.create(&args.output, primary.input.output_info::<T>())?;

    let (mut before, mut after, mut output) = (Meter::default(), Meter::default(), Vec::new());
    while let Some(near) = primary.next_block()? {
        let far = reference.take(near.len())?;
        job.timed(|| cancellation.process(far, near, &mut output))?;
        writer.write(&output)?;
        if job.is_plotting() {
            before.add(near);
            after.add(&output);
        }
        output.clear();
    }
    let far = reference.take(cancellation.latency())?;
    let report = job.timed(|| cancellation.finish(far, &mut output))?;
    writer.write(&output)?;
    after.add(&output);
    job.close(writer)?;
    job.plot(|| Ok(chart(&before, &after, &report, channels, config.rate)))?;

    let (far, near) = (&reference.input, &primary.input);
    if reference.position() * 10 < primary.position() * 9 {
        job.warn(format!("{far} is much shorter than {near}, and counts as silent after its end"));
    }
    if report.reduction_db < -1.0 {
        job.warn("the output is louder than the primary: use a smaller --step, or --method auto");
    } else if !report.echo_found {
        job.warn(format!("no echo of {far} was found in {near}"));
    }
    let CancelReport { echo_found, reduction_db, delay, taps, .. } = report;
    let path = match taps.len() / channels {
        _ if !echo_found => "no echo found".into(),
        0 => format!("strongest after {delay} samples"),
        length => format!("{length} taps after a delay of {delay} samples"),
    };
    Ok(Summary::default()
        .number("reduction_db", "reduction", reduction_db, "dB (primary over output, whole file)")
        .line("path", path)
        .line("samples", primary.position())
        .key("echo_found", echo_found)
        .key("references", channels)
        .key("taps", serde_json::json!(taps))
        .key("delay", delay))
}

fn chart<T: Sample>(
    before: &Meter,
    after: &Meter,
    report: &CancelReport<T>,
    references: usize,
    rate: Option<f64>,
) -> Chart {
    let levels = [before.curve("primary", before.powers(), rate), after.curve("output", after.powers(), rate)];
    let ratios = before.powers().zip(after.powers()).map(|(before, after)| before / after);
    let height = |tap: T| if T::IS_COMPLEX { tap.norm_sqr().as_f64().sqrt() } else { tap.re().as_f64() };
    let path = |(index, taps): (usize, &[T])| {
        let label = if references > 1 { format!("reference {index}") } else { String::new() };
        Series::line(&label, (report.delay..).zip(taps).map(|(delay, &tap)| (delay as f64, height(tap))))
    };
    let mut panels = vec![
        Panel::new(time_label(rate), "power (dB)").title("Levels").with_all(levels),
        Panel::new(time_label(rate), "reduction (dB)").title("Echo reduction").with(before.curve("", ratios, rate)),
    ];
    if !report.taps.is_empty() {
        let paths = report.taps.chunks(report.taps.len() / references).enumerate().map(path);
        panels.push(Panel::new("delay (samples)", "tap").title("Path estimate").with_all(paths));
    }
    Chart::grid(1, panels)
}
