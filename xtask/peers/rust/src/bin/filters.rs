//! `filters BUDGET yagi|comnum real|complex RULE TAPS STEP`: the outputs of an adaptive filter.

use comnum_dsp::adaptive::UpdateRule;
use comnum_dsp::equalizer::{AdaptiveEqualizer, Algorithm};
use itl_peers::{argument, read, timed, write};
use num_complex::{Complex32, Complex64};
use std::f64::consts::PI;
use yagi::equalization::LeastMeanSquaresEqualizer as Yagi;

const YAGI: &str = "0.5.0";

/// Runs a trained yagi filter. A macro, since yagi keeps the bounds on its sample types to itself.
macro_rules! trained {
    ($new:expr, $step:expr, $input:expr, $desired:expr) => {
        timed(YAGI, || -> Result<Vec<_>, yagi::error::Error> {
            let mut filter = $new?;
            filter.set_bw($step)?;
            let mut outputs = Vec::with_capacity($input.len());
            for (&sample, &desired) in $input.iter().zip(&$desired) {
                filter.push(sample);
                let output = filter.execute()?;
                filter.step(desired, output);
                outputs.push(output);
            }
            Ok(outputs)
        })
    };
}

fn main() {
    let [peer, samples, rule]: [String; 3] = [0, 1, 2].map(argument);
    let (taps, step) = (argument(3), argument(4));
    match (peer.as_str(), samples.as_str(), rule.as_str()) {
        ("yagi", "real", "nlms") => real_yagi(taps, step as f32),
        // yagi always divides its step by the energy of the window.
        ("yagi", "complex", "lms" | "cma") => complex_yagi(rule == "cma", taps, (step * taps as f64) as f32),
        ("comnum", "complex", "lms" | "cma") => comnum(rule == "cma", taps, step),
        _ => panic!("{peer} is not timed on {samples} {rule}"),
    }
}

fn read_complex(name: &str) -> Vec<Complex64> {
    read(name).as_chunks().0.iter().map(|&[re, im]| Complex64::new(re, im)).collect()
}

fn real_yagi(taps: usize, step: f32) {
    let [input, desired] = ["input", "desired"].map(|name| Vec::from_iter(read(name).iter().map(|&x| x as f32)));
    let outputs = trained!(Yagi::<f32>::from_coefficients(&vec![0.0; taps]), step, input, desired);
    write(outputs.into_iter().map(f64::from));
}

fn complex_yagi(is_blind: bool, taps: usize, step: f32) {
    let narrow = |x: &Complex64| Complex32::new(x.re as f32, x.im as f32);
    let [input, desired] = ["input", "desired"].map(|name| Vec::from_iter(read_complex(name).iter().map(narrow)));
    let outputs = if is_blind {
        timed(YAGI, || {
            let (mut filter, mut outputs) = (Yagi::<Complex32>::new(taps)?, vec![Complex32::ZERO; input.len()]);
            filter.set_bw(step)?;
            filter.execute_block(1, &input, &mut outputs).map(|_| outputs)
        })
    } else {
        trained!(Yagi::<Complex32>::new(taps), step, input, desired)
    };
    write(outputs.iter().flat_map(|output| [output.re, output.im]).map(f64::from));
}

fn comnum(is_blind: bool, taps: usize, step: f64) {
    // comnum-dsp centres its window itself, and gives one more output when the taps are even.
    let (input, mut desired) = ([read_complex("input")], [read_complex("desired")]);
    desired[0].resize(input[0].len() + 1, Complex64::ZERO);
    desired[0].rotate_left(taps / 2);
    let qpsk = [0.25, 0.75, 1.25, 1.75].map(|turn| Complex64::cis(turn * PI));
    let defaults = AdaptiveEqualizer::new(if is_blind { Algorithm::Cma } else { Algorithm::Nlms });
    let equalizer =
        AdaptiveEqualizer { n_taps: taps, sps: 1, mu: step, update_rule: Some(UpdateRule::Lms), ..defaults };
    let result = timed("0.3.1", || equalizer.run(&input, Some(&desired), &qpsk));
    let delayed = std::iter::repeat_n(&Complex64::ZERO, taps / 2).chain(&result.symbols[0]);
    write(delayed.take(input[0].len()).flat_map(|output| [output.re, output.im]));
}
