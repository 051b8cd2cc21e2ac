//! `itl dependence`: the mutual information and transfer entropy of each pair of columns.

use super::estimating::{Choice, TestArgs, WidthArgs};
use super::input::{Input, InputArgs};
use super::{Job, Summary};
use anyhow::{Context, Result, ensure};
use itl_cli::plot::{Chart, Panel};
use itl_cli::rounded;
use itl_core::estimate::{Caveat, Dependence, dependence_matrix, transfer_entropy_matrix};
use itl_core::{PermutationConfig, Real, Samples, mutual_information, permutation_test_with_progress};
use std::path::PathBuf;

const MAX_COLUMNS: usize = 256;
/// The most dependent pairs that the text lists.
const LISTED_PAIRS: usize = 10;

#[derive(clap::Args)]
#[command(after_help = "Example:
  itl simulate mixture -o mixed.csv --samples 1000
  itl dependence mixed.csv --plot dependence.png")]
pub struct Args {
    /// A table of at least two columns, of numbers or labels
    data: PathBuf,
    /// Measure what is left once these columns are known
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', conflicts_with = "bandwidth")]
    given: Vec<String>,
    /// Add the transfer entropy from each column, N samples earlier, to each other
    #[arg(long, value_name = "N", conflicts_with = "bandwidth")]
    lag: Option<usize>,
    #[command(flatten)]
    test: TestArgs,
    #[command(flatten)]
    width: WidthArgs,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Clone, Copy, Default)]
struct Pair {
    information: f64,
    p_value: Option<f64>,
    caveat: Option<Caveat>,
}

/// One measure of every pair.
struct Matrix {
    title: String,
    /// The JSON keys of the measure and of its p-values.
    keys: [&'static str; 2],
    is_directed: bool,
    pairs: Vec<Vec<Pair>>,
}

pub fn run(args: &Args, job: &mut Job) -> Result<Summary> {
    if args.input.asks_for_single() { measure::<f32>(args, job) } else { measure::<f64>(args, job) }
}

fn measure<R: Real>(args: &Args, job: &mut Job) -> Result<Summary> {
    let mut input = args.input.open(&args.data, job)?;
    let given = input.find(&args.given)?;
    input.columns.retain(|column| !given.contains(column));
    let (count, parts, labels) = (input.columns.len(), input.info().parts(), input.labels());
    ensure!(
        (2..=MAX_COLUMNS).contains(&count),
        "dependence needs 2 to {MAX_COLUMNS} columns{}, and {input} gives {count}",
        if given.is_empty() { "" } else { " beside those given" }
    );
    input.columns.extend(&given);
    let given_labels = input.labels().split_off(count);

    // Each variable by itself, and then all that is given as one.
    let values = input.load_with_labels::<R>()?;
    let part = |first: usize, columns: usize| -> Vec<R> {
        let mut part = Vec::with_capacity(input.info().frames * columns * parts);
        values
            .chunks(input.dimension())
            .flat_map(|row| &row[first * parts..][..columns * parts])
            .for_each(|&value| part.push(value));
        part
    };
    let (columns, known) = (Vec::from_iter((0..count).map(|column| part(column, 1))), part(count, given.len()));
    drop(values);
    let variables = columns.iter().map(|column| Samples::points(column, parts)).collect::<Result<Vec<_>, _>>()?;
    let known = (!given.is_empty()).then(|| Samples::points(&known, given.len() * parts)).transpose()?;

    let config = args.test.config();
    let matrices = job.tracked("testing pairs", |progress| match args.width.bandwidth {
        Some(choice) => Ok(vec![quadratic(&variables, choice, config, &input, progress)?]),
        None => shannon(&variables, known, args.lag, config, progress).with_context(|| format!("cannot use {input}")),
    })?;
    job.plot(|| Ok(Chart::grid(matrices.len(), matrices.iter().map(|matrix| matrix.panel(&labels)))))?;
    let mut summary = Summary::default();
    if !given.is_empty() {
        summary = summary.line("given", given_labels.join(", ")).key("given", given_labels);
    }
    for matrix in &matrices {
        matrix.warnings(&labels).into_iter().for_each(|warning| job.warn(warning));
        summary = matrix.add_to(summary, &labels);
    }
    Ok(summary.key("columns", labels))
}

fn shannon(
    variables: &[Samples],
    given: Option<Samples>,
    lag: Option<usize>,
    config: PermutationConfig,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<Vec<Matrix>> {
    let matrix = |title: String, keys, is_directed, found: Vec<Vec<Dependence>>| {
        let pair = |&Dependence { information, p_value, .. }: &Dependence| Pair {
            information: information.value,
            p_value,
            caveat: information.caveat,
        };
        Matrix { title, keys, is_directed, pairs: found.iter().map(|row| row.iter().map(pair).collect()).collect() }
    };
    // Transfer entropy has twice the pairs, each with a dimension more. It goes first, since it may refuse the lag.
    let transfer_share = if lag.is_some() { 5.0 / 6.0 } else { 0.0 };
    let mut matrices = Vec::new();
    if let Some(lag) = lag {
        let found = transfer_entropy_matrix(variables, given, lag, config, &|share| progress(transfer_share * share))?;
        matrices.push(matrix(
            format!("transfer entropy at lag {lag}"),
            ["transfer_entropy", "transfer_p_value"],
            true,
            found,
        ));
    }
    let found =
        dependence_matrix(variables, given, config, &|share| progress(1.0 - (1.0 - transfer_share) * (1.0 - share)))?;
    matrices.insert(0, matrix("mutual information".into(), ["mutual_information", "p_value"], false, found));
    Ok(matrices)
}

fn quadratic(
    variables: &[Samples],
    choice: Choice,
    config: PermutationConfig,
    input: &Input,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<Matrix> {
    let width = |(&samples, &column)| choice.select(samples, input.info().title(column));
    let widths = variables.iter().zip(&input.columns).map(width).collect::<Result<Vec<_>>>()?;
    let count = variables.len();
    // In estimates: a shuffle costs as much as one.
    let (mut done, total) = (0, count + count * (count - 1) / 2 * (1 + config.permutations.min(1 << 32)));
    let mut pairs = vec![vec![Pair::default(); count]; count];
    for (row, column) in (0..count).flat_map(|row| (0..=row).map(move |column| (row, column))) {
        let (x, y, widths) = (variables[row], variables[column], [widths[row], widths[column]]);
        let (information, p_value) = if row == column || config.permutations == 0 {
            // No shuffle is as dependent as a column is on itself.
            let least = (config.permutations > 0).then(|| (config.permutations as f64 + 1.0).recip());
            (mutual_information(x, y, widths[0], widths[1])?, least)
        } else {
            let report = |share: f64| progress((done as f64 + share * config.permutations as f64) / total as f64);
            let test = permutation_test_with_progress(x, y, widths, config, &report)?;
            done += config.permutations;
            (test.mutual_information, Some(test.p_value))
        };
        let pair = Pair { information: information.cauchy_schwarz, p_value, caveat: None };
        (pairs[row][column], pairs[column][row]) = (pair, pair);
        done += 1;
        progress(done as f64 / total as f64);
    }
    let title = "quadratic mutual information, Cauchy-Schwarz".into();
    Ok(Matrix { title, keys: ["mutual_information", "p_value"], is_directed: false, pairs })
}

impl Matrix {
    /// The pairs with their names, the strongest first.
    fn ranked(&self, labels: &[String]) -> Vec<(String, Pair)> {
        let places = (0..labels.len()).flat_map(|column| (0..labels.len()).map(move |row| (row, column)));
        let link = if self.is_directed { " to " } else { ", " };
        let mut pairs: Vec<_> = places
            .filter(|(row, column)| row < column || (self.is_directed && row > column))
            .map(|(row, column)| (format!("{}{link}{}", labels[row], labels[column]), self.pairs[row][column]))
            .collect();
        pairs.sort_by(|(_, first), (_, second)| second.information.total_cmp(&first.information));
        pairs
    }

    /// One for each caveat, which names the strongest pair that has it.
    fn warnings(&self, labels: &[String]) -> Vec<String> {
        let (mut pairs, mut warnings) = (self.ranked(labels), Vec::new());
        while let Some((names, caveat)) = pairs.iter().find_map(|(names, pair)| Some((names.clone(), pair.caveat?))) {
            let others = pairs.extract_if(.., |(_, pair)| pair.caveat == Some(caveat)).count() - 1;
            let others = if others > 0 { format!(" (and {others} more)") } else { String::new() };
            warnings.push(format!("{names}{others}: {caveat}"));
        }
        warnings
    }

    fn panel(&self, labels: &[String]) -> Panel {
        let cell = |row: usize, column: usize| if row == column { 0.0 } else { self.pairs[row][column].information };
        let cells = (0..labels.len()).map(|row| (0..labels.len()).map(|column| cell(row, column)).collect()).collect();
        let note = if self.is_directed { "row to column" } else { "diagonal left at 0" };
        Panel::matrix("nats", labels.to_vec(), cells).title(format!("{} ({note})", self.title))
    }

    fn add_to(&self, summary: Summary, labels: &[String]) -> Summary {
        let entries = |entry: fn(&Pair) -> Option<f64>| -> Vec<Vec<Option<f64>>> {
            self.pairs.iter().map(|row| row.iter().map(entry).collect()).collect()
        };
        let mut summary = summary
            .key(self.keys[0], entries(|pair| Some(pair.information)))
            .key(self.keys[1], entries(|pair| pair.p_value))
            .line("columns", format_args!("{} (nats)", self.title));
        let pairs = self.ranked(labels);
        for (names, pair) in pairs.iter().take(LISTED_PAIRS) {
            let p_value = pair.p_value.map(|p_value| format!("p = {}", rounded(p_value))).unwrap_or_default();
            summary = summary.line(&format!("{names} "), format_args!("{:<12}{p_value}", rounded(pair.information)));
        }
        match pairs.len().saturating_sub(LISTED_PAIRS) {
            0 => summary,
            rest => summary.line("", format_args!("and {rest} weaker pairs, which --json and --plot show")),
        }
    }
}
