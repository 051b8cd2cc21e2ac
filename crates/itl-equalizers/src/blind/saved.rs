//! A [`BlindEqualizer`] as it is saved.

use super::history::Source;
use super::receiver::Receiver;
use super::{BlindConfig, BlindEqualizer, history::STRIDE};
use crate::front_end::FrontEnd;
use crate::saved::{LONGEST_STREAM, are_moderate, check_parts};
use itl_core::saved::Format;
use itl_core::{Constellation, Result, Sample};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct Saved<T: Sample> {
    format: Format<1>,
    constellation: Constellation,
    config: BlindConfig,
    position: u64,
    front_end: FrontEnd<T>,
    receiver: Receiver,
    /// The planes of the history, as far back as a search can reach.
    past: Vec<Vec<f32>>,
}

impl<T: Sample> BlindEqualizer<T> {
    /// The planes of the history that change, with the first of their symbols that matter and how many there are.
    fn planes(&self) -> (Vec<usize>, i64, usize) {
        let layout = &self.workshop.design.layout;
        let changes = |&plane: &usize| layout.rails.get(plane).is_none_or(|rail| rail.source != Source::Constant);
        let planes = (0..layout.rails.len() + layout.samples_per_symbol).filter(changes).collect();
        let end = self.position.div_ceil(layout.samples_per_symbol as u64) as i64;
        // Before the stream began there can be blanks, but no further back than a jump of the level reaches.
        let first = (end - (layout.memory + layout.reach) as i64).max(-((super::STALE_WINDOWS * super::WINDOW) as i64));
        (planes, first, (end - first) as usize)
    }

    fn restore(saved: Saved<T>) -> Result<Self> {
        let mut equalizer = Self::new(saved.constellation, saved.config)?;
        check_parts(&[
            ("position", saved.position < LONGEST_STREAM),
            ("front end", saved.front_end.is_sound(&equalizer.front_end, saved.position)),
        ])?;
        equalizer.position = saved.position;
        let (now, (planes, first, count)) = (equalizer.symbols() as i64, equalizer.planes());
        let fits = |plane: &Vec<f32>| plane.len() == count && are_moderate(plane);
        check_parts(&saved.receiver.parts(&equalizer.workshop.design, now))?;
        check_parts(&[("past", saved.past.len() == planes.len() && saved.past.iter().all(fits))])?;

        let workshop = &mut equalizer.workshop;
        workshop.history.reset(&workshop.design.layout, now - now % STRIDE as i64);
        for (plane, values) in planes.into_iter().zip(saved.past) {
            workshop.history.plane_mut(plane, first)[..count].copy_from_slice(&values);
        }
        Ok(Self { front_end: saved.front_end, receiver: saved.receiver, ..equalizer })
    }
}

impl<T: Sample> Serialize for BlindEqualizer<T> {
    fn serialize<To: Serializer>(&self, to: To) -> Result<To::Ok, To::Error> {
        let (planes, first, count) = self.planes();
        let saved = Saved {
            format: Format,
            constellation: self.constellation.clone(),
            config: self.config,
            position: self.position,
            front_end: self.front_end.clone(),
            receiver: self.receiver.clone(),
            past: planes.into_iter().map(|plane| self.workshop.history.plane(plane, first)[..count].to_vec()).collect(),
        };
        saved.serialize(to)
    }
}

impl<'de, T: Sample> Deserialize<'de> for BlindEqualizer<T> {
    fn deserialize<From: Deserializer<'de>>(from: From) -> Result<Self, From::Error> {
        Self::restore(Saved::deserialize(from)?).map_err(Error::custom)
    }
}
