//! One source's blocks, as the tests of dependence need them.

use itl_core::{
    Complex32,
    dsp::{Fft, dot},
};

/// The samples whose mean is taken off each, so that drift does not count. It is odd.
pub const TREND: usize = 65;

/// The real parts of a signal, and its imaginary parts or none.
pub type Parts = Vec<Vec<f32>>;

/// Blocks of one source, each at zero mean and unit energy so that no loud stretch or outlier decides alone.
pub struct Excerpt {
    pub values: Parts,
    pub magnitudes: Parts,
    /// The parts of the spectra of all frames. Of a real signal's, only the first half.
    pub spectra: [Vec<f32>; 2],
}

impl Excerpt {
    pub fn new(mut values: Parts, block: usize, mut fft: Fft<f32>) -> Self {
        values.iter_mut().flat_map(|part| part.chunks_mut(block)).for_each(remove_trend);
        let magnitudes = match &values[..] {
            [re, im] => re.iter().zip(im).map(|(re, im)| (re * re + im * im).sqrt()).collect(),
            _ => values[0].iter().map(|value| value.abs()).collect(),
        };
        let mut magnitudes = vec![magnitudes];
        [&mut values, &mut magnitudes].into_iter().for_each(|parts| standardize(parts, block));

        let (length, bins) = (fft.len(), kept_bins(fft.len(), values.len()));
        let (mut frame, mut spectra) = (vec![Complex32::ZERO; length], [Vec::new(), Vec::new()]);
        for start in (0..values[0].len()).step_by(length) {
            frame.fill(Complex32::ZERO);
            frame.iter_mut().zip(&values[0][start..]).for_each(|(to, &from)| to.re = from);
            if let Some(imaginary) = values.get(1) {
                frame.iter_mut().zip(&imaginary[start..]).for_each(|(to, &from)| to.im = from);
            }
            fft.forward(&mut frame);
            spectra[0].extend(frame[..bins].iter().map(|value| value.re));
            spectra[1].extend(frame[..bins].iter().map(|value| value.im));
        }
        Self { values, magnitudes, spectra }
    }

    /// The spectra as they would be under a Hann window, at unit magnitude. A frame's last two bins are void.
    pub fn phases(&self) -> [Vec<f32>; 2] {
        let windowed = |part: &Vec<f32>| {
            let near = part.iter().zip(&part[1..]).zip(&part[2..]);
            Vec::from_iter(near.map(|((before, own), after)| own + own - before - after).chain([0.0; 2]))
        };
        let [mut re, mut im] = self.spectra.each_ref().map(windowed);
        for (re, im) in re.iter_mut().zip(&mut im) {
            let gain = (*re * *re + *im * *im + f32::MIN_POSITIVE).sqrt().recip();
            (*re, *im) = (*re * gain, *im * gain);
        }
        [re, im]
    }
}

/// How many bins of a frame's spectrum do not mirror others.
pub fn kept_bins(length: usize, parts: usize) -> usize {
    if parts == 1 { length / 2 + 1 } else { length }
}

fn remove_trend(block: &mut [f32]) {
    let (len, width, mut total) = (block.len(), TREND.min((block.len() - 1) / 2 * 2 + 1), 0.0);
    let running = block.iter().map(|&value| {
        total += f64::from(value);
        total
    });
    let (sums, half, share) = (Vec::from_iter([0.0].into_iter().chain(running)), width / 2, (width as f64).recip());
    for (value, (first, last)) in block[half..].iter_mut().zip(sums.iter().zip(&sums[width..])) {
        *value -= ((last - first) * share) as f32;
    }
    // At the ends the trend goes on as a line. A ramp would else leave the same mark on all sources.
    for (first, end) in [(0, 0..half), (len - width, len - width + half + 1..len)] {
        let sum = |from: usize, count: usize| sums[first + from + count] - sums[first + from];
        let slope = (sum(width - half, half) - sum(0, half)) / (half * (width - half)) as f64;
        end.for_each(|at| block[at] -= (sum(0, width) * share + slope * ((at - first) as f64 - half as f64)) as f32);
    }
}

/// Gives each block zero mean and unit energy.
fn standardize(parts: &mut Parts, block: usize) {
    /// What rounding leaves of a constant is under this share of it, and is no signal.
    const ROUNDING: f32 = 1e-4;
    let ones = vec![1.0; block];
    for start in (0..parts[0].len()).step_by(block) {
        let (mut energy, mut steady_energy) = (0.0, 0.0);
        for values in parts.iter_mut().map(|part| &mut part[start..start + block]) {
            let mean = dot(values, &ones) / block as f32;
            values.iter_mut().for_each(|value| *value -= mean);
            (energy, steady_energy) = (energy + dot(values, values), steady_energy + mean * mean * block as f32);
        }
        let varies = energy.sqrt().is_normal() && energy > ROUNDING.powi(2) * steady_energy;
        let gain = energy.sqrt().recip();
        for values in parts.iter_mut().map(|part| &mut part[start..start + block]) {
            values.iter_mut().for_each(|value| *value = if varies { *value * gain } else { 0.0 });
        }
    }
}
