use crate::*;
use itl_core::Complex32;
use itl_core::filter::{Lms, Mcc, Supervisor};

type Row = Vec<Complex64>;

/// The squared error summed over a window.
struct Windowed(usize);

impl<T: Sample> Criterion<T> for Windowed {
    type Target = T;

    fn window(&self) -> usize {
        self.0
    }

    fn scores(&mut self, outputs: &[T], targets: &[T], scores: &mut [T]) {
        (0..self.0).for_each(|age| scores[age] = targets[age] - outputs[age]);
    }
}

/// Trains on `targets`, and feeds them back.
struct Teacher<'a, T> {
    targets: &'a [T],
    outputs: Vec<T>,
}

impl<T: Sample> Supervisor<T, T> for Teacher<'_, T> {
    fn target(&mut self, output: T) -> Option<T> {
        self.outputs.push(output);
        Some(self.targets[self.outputs.len() - 1])
    }

    fn feedback(&self) -> T {
        self.outputs.len().checked_sub(1).map_or(T::ZERO, |last| self.targets[last])
    }
}

fn dot(left: &[Complex64], right: &[Complex64]) -> Complex64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

fn conj(row: &[Complex64]) -> Row {
    row.iter().map(Complex64::conj).collect()
}

fn regressor(layout: Layout, input: &[Complex64], targets: &[Complex64], n: usize) -> Row {
    let latest =
        |past: &[Complex64], count| past.iter().rev().copied().chain([Complex64::ZERO; 99]).take(count).collect();
    let mut row: Row = latest(&input[..(n + 1) * layout.stride], layout.taps);
    if layout.widely_linear {
        row.extend(conj(&row));
    }
    row.extend::<Row>(latest(&targets[..n], layout.feedback_taps));
    row.extend(layout.offset.then_some(Complex64::ONE));
    row
}

/// Gauss-Jordan elimination on rows that end with the right-hand side.
fn solve(mut system: Vec<Row>) -> Row {
    for pivot in 0..system.len() {
        let source = system[pivot].clone();
        for row in system.iter_mut().enumerate().filter(|(index, _)| *index != pivot).map(|(_, row)| row) {
            let factor = row[pivot] / source[pivot];
            row.iter_mut().zip(&source).for_each(|(value, source)| *value -= factor * source);
        }
    }
    system.iter().enumerate().map(|(index, row)| row[system.len()] / row[index]).collect()
}

/// The outputs and final taps, by the formulas as books print them.
fn textbook(
    config: FilterConfig,
    window: usize,
    kernel: impl Fn(Complex64) -> f64,
    input: &[Complex64],
    targets: &[Complex64],
) -> (Row, Row) {
    let total = config.layout.total();
    let (mut taps, mut outputs, mut rows) = (vec![Complex64::ZERO; total], Row::new(), Vec::<Row>::new());
    let mut inverse: Vec<Row> =
        (0..total).map(|i| (0..total).map(|j| Complex64::from(f64::from(i == j) / 0.5)).collect()).collect();
    let score = |error| error * kernel(error);
    for n in 0..targets.len() {
        rows.push(regressor(config.layout, input, targets, n));
        outputs.push(dot(&taps, &rows[n]));
        let recent = |count: usize| (n + 1).saturating_sub(count)..=n;
        let stored =
            |scale: f64| recent(window).map(|i| (score(targets[i] - outputs[i]) * scale, conj(&rows[i]))).collect();
        let changes: Vec<(Complex64, Row)> = match config.update {
            _ if n + 1 < window => vec![],
            Update::Gradient => stored(1.0),
            Update::Normalized { .. } => stored(1.0 / (0.5 + dot(&rows[n], &conj(&rows[n])).re)),
            Update::Projection { order, .. } => {
                let equation = |i: usize| {
                    let gram = recent(order).map(|j| dot(&rows[i], &conj(&rows[j])) + 0.5 * f64::from(i == j));
                    gram.chain([score(targets[i] - dot(&taps, &rows[i]))]).collect()
                };
                solve(recent(order).map(equation).collect())
                    .into_iter()
                    .zip(recent(order).map(|i| conj(&rows[i])))
                    .collect()
            }
            Update::Recursive { forgetting, .. } => {
                let (error, direction): (_, Row) =
                    (targets[n] - outputs[n], inverse.iter().map(|row| dot(row, &conj(&rows[n]))).collect());
                let factor = kernel(error) / (forgetting + kernel(error) * dot(&rows[n], &direction).re);
                for (row, left) in inverse.iter_mut().zip(&direction) {
                    row.iter_mut()
                        .zip(&direction)
                        .for_each(|(value, right)| *value = (*value - left * right.conj() * factor) / forgetting);
                }
                vec![(error * factor, direction)]
            }
            _ => unreachable!(),
        };
        for (gain, direction) in changes {
            taps.iter_mut().zip(direction).for_each(|(tap, part)| *tap += config.step_size * gain * part);
        }
    }
    (outputs, taps)
}

fn agrees<T: Sample>(
    config: FilterConfig,
    criterion: impl Criterion<T, Target = T>,
    kernel: impl Fn(Complex64) -> f64,
    tolerance: f64,
) {
    let (input, targets) = (noise::<T>(600 * config.layout.stride, 1), noise::<T>(600, 2));
    let widen = |samples: &[T]| samples.iter().map(|sample| sample.convert()).collect::<Row>();
    let (outputs, taps) = textbook(config, criterion.window(), kernel, &widen(&input), &widen(&targets));
    let (mut filter, mut teacher) =
        (Filter::with_config(config, criterion).unwrap(), Teacher { targets: &targets, outputs: vec![] });
    filter.process_with(&input, &mut teacher).unwrap();
    assert!(gap(&teacher.outputs, &outputs) < tolerance && gap(&filter.taps(), &taps) < tolerance, "{config:?}");
}

fn every_setting_agrees<T: Sample>(tolerance: f64) {
    let regularization = Some(0.5);
    let updates = [
        (Update::Gradient, 0.005),
        (Update::Normalized { regularization }, 0.1),
        (Update::Projection { order: 3, regularization }, 0.3),
        (Update::Recursive { forgetting: 0.99, regularization }, 1.0),
    ];
    let composed = Layout { taps: 7, widely_linear: T::IS_COMPLEX, feedback_taps: 3, offset: true, stride: 2 };
    let others = [composed, Layout { feedback_taps: 0, ..composed }, Layout { stride: 5, ..Layout::fir(5) }];
    for layout in [1, 5, 16, 37, 90].map(Layout::fir).into_iter().chain(others) {
        for (index, (update, step_size)) in updates.into_iter().enumerate() {
            let config = FilterConfig { layout, step_size, update };
            agrees::<T>(config, Mcc::new(2.0).unwrap(), |error| (-error.norm_sqr() / 8.0).exp(), tolerance);
            if index < 2 {
                agrees::<T>(config, Windowed(3), |_| 1.0, tolerance);
            }
        }
    }
}

#[test]
fn every_layout_and_update_agrees_with_the_textbook() {
    every_setting_agrees::<f64>(1e-11);
    every_setting_agrees::<Complex64>(1e-11);
    every_setting_agrees::<f32>(1e-4);
    every_setting_agrees::<Complex32>(1e-4);
}

#[test]
fn the_taps_equal_a_complex_path_newest_sample_first() {
    let input = noise::<Complex64>(3000, 3);
    for update in UPDATES {
        let mut filter = fir(3, update, Lms);
        outputs(&mut filter, &input, &echo(&input));
        assert!(gap(&filter.taps(), &PATH) < 1e-9, "{update:?}");
    }
}

#[test]
fn correntropy_with_a_very_wide_kernel_is_the_squared_error() {
    let (input, targets) = (noise::<f64>(500, 4), noise(500, 5));
    let wide = outputs(&mut fir(9, UPDATES[0], Mcc::new(1e9).unwrap()), &input, &targets);
    assert!(gap(&wide, &outputs(&mut fir(9, UPDATES[0], Lms), &input, &targets)) < 1e-14);
}
