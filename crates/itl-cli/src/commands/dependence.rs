use super::input::InputArgs;
use super::parzen::WidthArgs;
use super::{Job, Summary};
use anyhow::{Result, ensure};
use itl_cli::plot::Panel;
use itl_cli::{progress_bar, rounded};
use itl_core::{PermutationConfig, Real, Samples, Width, mutual_information, permutation_test};
use std::path::PathBuf;

const MAX_COLUMNS: usize = 256;
/// The most dependent pairs that the text lists.
const LISTED_PAIRS: usize = 10;

#[derive(clap::Args)]
#[command(after_help = "Example:
  itl simulate mixture -o mixed.csv --samples 1000
  itl dependence mixed.csv --plot dependence.png")]
pub struct Args {
    /// A table of at least two columns
    data: PathBuf,
    /// Shuffles behind each p-value; 0 skips the test
    #[arg(long, value_name = "N", default_value_t = PermutationConfig::default().permutations)]
    permutations: usize,
    /// The seed of the shuffles
    #[arg(long, value_name = "N", default_value_t = PermutationConfig::default().seed)]
    seed: u64,
    #[command(flatten)]
    width: WidthArgs,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Clone, Copy, Default)]
struct Pair {
    information: f64,
    p_value: Option<f64>,
}

pub fn run(args: &Args, job: &mut Job) -> Result<Summary> {
    if args.input.asks_for_single() { measure::<f32>(args, job) } else { measure::<f64>(args, job) }
}

fn measure<R: Real>(args: &Args, job: &mut Job) -> Result<Summary> {
    let mut input = args.input.open(&args.data, job)?;
    let (count, parts, labels) = (input.columns.len(), input.info().parts(), input.labels());
    ensure!(
        (2..=MAX_COLUMNS).contains(&count),
        "dependence needs 2 to {MAX_COLUMNS} columns, and {input} gives {count}"
    );
    let values = input.load::<R>()?;
    let column = |index| values.chunks_exact(parts).skip(index).step_by(count).flatten().copied().collect();
    let columns: Vec<Vec<R>> = (0..count).map(column).collect();

    let pairs = job.timed(|| {
        let mut variables = Vec::new();
        for (column, &index) in columns.iter().zip(&input.columns) {
            let samples = Samples::points(column, parts)?;
            variables.push((samples, args.width.select(samples, input.info().title(index))?));
        }
        test_pairs(&variables, PermutationConfig { permutations: args.permutations, seed: args.seed })
    })?;

    let matrix = |entry: fn(&Pair) -> Option<f64>| -> Vec<Vec<Option<f64>>> {
        pairs.iter().map(|row| row.iter().map(entry).collect()).collect()
    };
    job.plot(|| {
        let cell = |row: usize, column: usize| if row == column { 0.0 } else { pairs[row][column].information };
        let cells = (0..count).map(|row| (0..count).map(|column| cell(row, column)).collect()).collect();
        Ok(Panel::matrix("nats", labels.clone(), cells)
            .title("Quadratic mutual information (diagonal left at 0)")
            .into())
    })?;
    Ok(list_strongest(&pairs, &labels)
        .key("mutual_information", matrix(|pair| Some(pair.information)))
        .key("p_value", matrix(|pair| pair.p_value))
        .key("columns", labels))
}

/// The symmetric matrix of every pair of `variables`.
fn test_pairs(variables: &[(Samples, Width)], config: PermutationConfig) -> Result<Vec<Vec<Pair>>> {
    let count = variables.len();
    let bar = progress_bar("testing pairs", Some((count * (count + 1) / 2) as u64));
    let mut pairs = vec![vec![Pair::default(); count]; count];
    for (row, &(x, x_width)) in variables.iter().enumerate() {
        for (column, &(y, y_width)) in variables.iter().enumerate().take(row + 1) {
            let pair = if row == column || config.permutations == 0 {
                // No shuffle is as dependent as a column is on itself.
                let least = (config.permutations > 0).then(|| (config.permutations as f64 + 1.0).recip());
                Pair { information: mutual_information(x, y, x_width, y_width)?.cauchy_schwarz, p_value: least }
            } else {
                let test = permutation_test(x, y, x_width, y_width, config)?;
                Pair { information: test.mutual_information.cauchy_schwarz, p_value: Some(test.p_value) }
            };
            (pairs[row][column], pairs[column][row]) = (pair, pair);
            bar.inc(1);
        }
    }
    Ok(pairs)
}

fn list_strongest(pairs: &[Vec<Pair>], labels: &[String]) -> Summary {
    let mut places: Vec<_> = (0..pairs.len()).flat_map(|row| (0..row).map(move |column| (column, row))).collect();
    places.sort_by(|&(a, b), &(c, d)| pairs[c][d].information.total_cmp(&pairs[a][b].information));
    let mut summary = Summary::default().line("columns", "mutual information (Cauchy-Schwarz, nats)");
    for &(first, second) in places.iter().take(LISTED_PAIRS) {
        let Pair { information, p_value } = pairs[first][second];
        let p_value = p_value.map(|p_value| format!("p = {}", rounded(p_value))).unwrap_or_default();
        let names = format!("{}, {} ", labels[first], labels[second]);
        summary = summary.line(&names, format_args!("{:<12}{p_value}", rounded(information)));
    }
    match places.len().saturating_sub(LISTED_PAIRS) {
        0 => summary,
        rest => summary.line("", format_args!("and {rest} weaker pairs, which --json and --plot show")),
    }
}
