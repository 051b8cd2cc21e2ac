//! The command's readers and writers, on files in the temporary folder.

use super::Bench;
use anyhow::Result;
use itl_cli::Outputs;
use itl_cli::formats::{Column, Info, ReadOptions, Reader, Writer, read};
use itl_equalizers::{Equalizer, EqualizerConfig, criteria::Cma};
use itl_sim::{Complex32, Constellation, Gaussian, Sample, Source, trial_rng};
use std::path::Path;

const SAMPLES: usize = 1 << 20;
const BLOCK: usize = 1 << 14;

pub fn run(bench: &mut Bench) -> Result<()> {
    for (digits, is_single) in [(8, true), (17, false)] {
        bench.case(format!("Bytes of CSV read, 8 columns of about {digits} digits"), |case| {
            let folder = tempfile::tempdir()?;
            let (path, values) =
                (folder.path().join("table.csv"), Gaussian::new(1.0)?.draw(SAMPLES, &mut trial_rng(1, 0))?);
            if is_single {
                write::<f32>(&path, 8, &Vec::from_iter(values.iter().map(|&value: &f64| value as f32)))
            } else {
                write(&path, 8, &values)
            }?;
            let bytes = path.metadata()?.len();
            case.time(|| read(&path))?;
            case.items(bytes as usize);
            case.within(bytes as f64 / 1e8);
            Ok(())
        })?;
    }
    for extension in ["edf", "bdf"] {
        bench.case(format!("Samples of .{extension} read, 64 signals"), |case| {
            let folder = tempfile::tempdir()?;
            let path = folder.path().join("recording").with_extension(extension);
            write::<f64>(&path, 64, &Gaussian::new(1.0)?.draw(SAMPLES, &mut trial_rng(1, 0))?)?;
            case.time(|| read(&path))?;
            case.items(SAMPLES);
            case.within(SAMPLES as f64 / 5e7);
            Ok(())
        })?;
    }
    for extension in ["cf32", "npy", "wav"] {
        bench.case(format!("Reading and writing complex f32 as .{extension}"), |case| {
            let (folder, qam) = (tempfile::tempdir()?, Constellation::qam(4)?);
            let [input, output] = ["in", "out"].map(|name| folder.path().join(name).with_extension(extension));
            let samples: Vec<Complex32> = qam.draw(SAMPLES, &mut trial_rng(1, 0))?;
            write(&input, 1, &samples)?;
            case.time(|| {
                let (mut reader, mut values) = (Reader::open(&input, ReadOptions::default())?, Vec::<f32>::new());
                let columns = Vec::from_iter(0..reader.info.channels());
                (0..SAMPLES).step_by(BLOCK).try_for_each(|at| reader.read(at..at + BLOCK, &columns, &mut values))?;
                write(&output, 1, &samples)
            })?;
            case.items(SAMPLES);
            let (config, mut symbols) = (EqualizerConfig { taps: 32, ..Default::default() }, Vec::new());
            case.against_own("CMA of 32 taps", 1.0, || {
                symbols.clear();
                Ok(Equalizer::new(qam.clone(), Cma::new(&qam), config)?.process(&samples, &mut symbols)?)
            })
        })?;
    }
    Ok(())
}

pub fn write<T: Sample>(path: &Path, channels: usize, samples: &[T]) -> Result<()> {
    let (columns, frames) = (vec![Column::default(); channels], samples.len() / channels);
    let is_single = size_of::<T::Real>() == 4;
    let info = Info { columns, frames, is_complex: T::IS_COMPLEX, is_single, rate: Some(1024.0), ..Info::default() };
    let outputs = Outputs::default();
    let mut writer = Writer::create(path, info, &outputs)?;
    writer.write(samples)?;
    writer.finish()?;
    outputs.commit()
}
