//! The signals of a file as columns, in physical units.

use super::annotations;
use super::records::{Batch, Records};
use crate::formats::bytes::Bytes;
use crate::formats::{Column, Info, Origin, Role};
use crate::require;
use anyhow::{Context, Result, ensure};
use itl_core::Real;
use std::ops::Range;
use std::sync::Arc;

/// The first word in the label of a channel of trigger codes.
const EVENT_LABELS: [&str; 8] = ["status", "trigger", "triggers", "trig", "sti", "marker", "event", "events"];

pub struct Signals {
    file: Arc<Records>,
    /// The signal behind each column.
    signals: Vec<usize>,
    /// Frames in a record.
    samples: usize,
    batch: Batch,
}

impl Signals {
    /// Opens a file at the rate that most of its signals have.
    pub fn open(source: Bytes) -> Result<(Self, Info)> {
        let mut info = Info::default();
        let file = Arc::new(Records::open(source, &mut info.notes)?);
        let (all, duration) = (&file.header.signals, file.header.duration);
        let signals = Vec::from_iter((0..all.len()).filter(|&at| !all[at].is_annotations() && all[at].samples > 0));
        ensure!(!signals.is_empty(), "it holds annotations, but no signal");
        ensure!((1e-9..1e9).contains(&duration), "its record's duration is {duration} s");
        for &index in &signals {
            let [name, unit] =
                [&all[index].label, &all[index].unit].map(|text| Some(text.clone()).filter(|text| !text.is_empty()));
            let word = all[index].label.split(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default();
            let role = if EVENT_LABELS.contains(&word.to_lowercase().as_str()) { Role::Events } else { Role::Signal };
            info.columns.push(Column { name, unit, role, signal: Some(index), ..Column::default() });
        }
        let samples = |column: usize| all[signals[column]].samples;
        let is_signal = |column: &usize| info.columns[*column].role == Role::Signal;
        let like = |column: usize| {
            (0..signals.len()).filter(is_signal).filter(|&other| samples(other) == samples(column)).count()
        };
        let usual =
            (0..signals.len()).max_by_key(|&column| (like(column), samples(column))).context("it has no signal")?;
        for (index, column) in info.columns.iter_mut().enumerate() {
            if samples(index) != samples(usual) {
                column.role = Role::OtherRate;
            }
        }
        info.annotations = annotations::read(&file, &mut info.notes)?;
        info.origin = Origin::Edf(file.clone());
        let mut signals = Self { file, signals, samples: 0, batch: Batch::default() };
        signals.choose(&[usual], &mut info)?;
        Ok((signals, info))
    }

    /// Takes the rate of `columns`, which must have only one.
    pub fn choose(&mut self, columns: &[usize], info: &mut Info) -> Result<()> {
        let header = &self.file.header;
        let samples = |column: usize| header.signals[self.signals[column]].samples;
        let rate = |column: usize| samples(column) as f64 / header.duration;
        let &[first, ref others @ ..] = columns else { return Ok(()) };
        for &other in others {
            let [one, another] = [first, other].map(|column| format!("{} has {} Hz", info.title(column), rate(column)));
            require!(
                samples(other) == samples(first),
                "the sample rates differ: {one} and {another}; choose columns of one rate"
            );
        }
        // A duration such as 0.1 is not exact in binary.
        let rate =
            Some(rate(first).round()).filter(|whole| (whole / rate(first) - 1.0).abs() < 1e-12).unwrap_or(rate(first));
        self.samples = samples(first);
        (info.frames, info.rate) = (self.samples * self.file.count, Some(rate));
        Ok(())
    }

    /// Appends `frames` of `columns` to `values`. A faster column is averaged, and a slower one held.
    pub fn read<R: Real>(&mut self, frames: Range<usize>, columns: &[usize], values: &mut Vec<R>) -> Result<()> {
        let (count, mut run) = (self.samples, Vec::new());
        for record in frames.start / count..frames.end.div_ceil(count) {
            let within = frames.start.saturating_sub(record * count)..(frames.end - record * count).min(count);
            let start = values.len();
            values.resize(start + within.len() * columns.len(), R::ZERO);
            for (place, signal) in columns.iter().map(|&column| self.signals[column]).enumerate() {
                let own = self.file.header.signals[signal].samples;
                let span = |frame: usize| frame * own / count..((frame + 1) * own / count).max(frame * own / count + 1);
                let needed = span(within.start).start..span(within.end - 1).end;
                self.file.read((record, signal), needed.clone(), &mut self.batch, &mut run)?;
                self.file.header.signals[signal].to_physical(&mut run);
                let places = values[start + place..].iter_mut().step_by(columns.len());
                if own == count {
                    places.zip(&run).for_each(|(place, &value)| *place = R::of(value));
                    continue;
                }
                for (place, span) in places.zip(within.clone().map(span)) {
                    let covered = &run[span.start - needed.start..span.end - needed.start];
                    *place = R::of(covered.iter().sum::<f64>() / covered.len() as f64);
                }
            }
        }
        Ok(())
    }
}
