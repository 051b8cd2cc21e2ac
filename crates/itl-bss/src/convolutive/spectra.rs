//! The short-time spectra of several signals, cut into bands.

use super::grid::{BINS, Cell, Grid, Reals};
use itl_core::{
    Complex32, Result,
    dsp::stft::{Stft, fast_length, hann},
    parallel,
};

/// The frames that cover each sample.
pub const OVERLAP: usize = 4;
/// The frames that are transformed before they are dealt out to the bands.
const BATCH: usize = 8;

/// Voices have their power below this frequency, in Hz.
const VOICED: f64 = 8000.0;

/// One length of frames.
#[derive(Clone, Copy)]
pub struct Frames {
    /// In samples.
    pub len: usize,
    /// How many of the bands lie where voices have their power.
    pub voiced: usize,
}

impl Frames {
    pub fn new(seconds: f64, rate: f64) -> Self {
        let len = fast_length((seconds * rate).round() as usize);
        Self { len, voiced: ((VOICED / rate).min(0.5) * len as f64) as usize / BINS }
    }

    pub fn spectra(self, signals: &[Vec<f32>]) -> Result<Vec<Grid<Cell>>> {
        analyze(signals, self.len, self.len / OVERLAP, |cell| *cell)
    }

    pub fn powers(self, signals: &[Vec<f32>]) -> Result<Vec<Grid<Reals>>> {
        analyze(signals, self.len, self.len / OVERLAP, |cell| {
            Reals(std::array::from_fn(|bin| cell.bin(bin).norm_sqr()))
        })
    }
}

/// For each band, a row of frames for each of `signals`, as `convert` makes them of the spectra.
pub fn analyze<Item: Copy + Default + Send>(
    signals: &[Vec<f32>],
    frame_len: usize,
    hop: usize,
    convert: impl Fn(&Cell) -> Item + Sync,
) -> Result<Vec<Grid<Item>>> {
    // The mean square of a Hann window is 3/8, so this gain leaves a white signal's power as it is.
    let gain = (0.375 * frame_len as f32).sqrt().recip();
    let stft = Stft::new(hann::<f32>(frame_len).into_iter().map(|value| value * gain).collect(), hop)?;
    let (frames, bins) = (stft.frames(signals[0].len()), stft.bins());
    let mut bands = vec![Grid::zeros(signals.len(), frames); bins.div_ceil(BINS)];
    let mut rows: Vec<_> = bands.iter_mut().map(|band| band.items_mut().chunks_mut(frames)).collect();
    let jobs = signals.iter().map(|signal| (signal, rows.iter_mut().flat_map(Iterator::next).collect::<Vec<_>>()));
    parallel::map(jobs, |(signal, mut rows)| {
        let (mut stft, padded) = (stft.clone(), bins.next_multiple_of(BINS));
        let mut spectra = vec![Complex32::ZERO; BATCH * padded];
        for first in (0..frames).step_by(BATCH) {
            for (frame, spectrum) in (first..frames).zip(spectra.chunks_mut(padded)) {
                stft.analyze_frame(signal, frame, &mut spectrum[..bins]);
            }
            for (band, row) in rows.iter_mut().enumerate() {
                for (item, spectrum) in row[first..].iter_mut().zip(spectra.chunks(padded)) {
                    let values = &spectrum[band * BINS..][..BINS];
                    *item = convert(&Cell::from_fn(|bin| values[bin]));
                }
            }
        }
    });
    Ok(bands)
}
