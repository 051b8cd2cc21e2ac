//! Saving and resuming. Only the state is saved; transforms and spectra are derived from it again.

use super::RobustFilter;
use super::delay::BLOCK;
use super::engine::State;
use itl_core::{Real, Result, check};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

impl<T: Real> Serialize for RobustFilter<T> {
    fn serialize<To: Serializer>(&self, to: To) -> Result<To::Ok, To::Error> {
        self.engine.state.serialize(to)
    }
}

impl<'de, T: Real> Deserialize<'de> for RobustFilter<T> {
    fn deserialize<From: Deserializer<'de>>(from: From) -> Result<Self, From::Error> {
        let state = State::deserialize(from)?;
        state.check().map_err(Error::custom)?;
        Ok(Self::resume(state))
    }
}

impl<T: Real> State<T> {
    fn check(&self) -> Result<()> {
        for ((name, found), (_, expected)) in self.lengths().into_iter().zip(Self::new(self.config)?.lengths()) {
            check::length(name, found, expected)?;
        }
        check::within("the position in the block", self.position, 0..=BLOCK - 1)?;
        check::within("the delay", self.delay, 0..=self.config.max_delay)?;
        check::within("the fast member's weight", self.ensemble.mixer.weight, 0.0..=1.0)?;
        check::within("the instant member's weight", self.sprinter.weight, 0.0..=1.0)?;
        check::that(
            "a frozen filter's sprint",
            self.sprinter.remaining,
            !self.is_frozen || self.sprinter.remaining == 0,
            "0",
        )?;
        check::all_finite("the fast member's taps", &self.ensemble.fast.taps)?;
        check::all_finite("the slow member's taps", &self.ensemble.slow.taps)
    }

    fn lengths(&self) -> [(&'static str, usize); 14] {
        let ensemble = &self.ensemble;
        [
            ("the reference's history", self.reference.kept()),
            ("the primary signal's history", self.primary.kept()),
            ("the instant member's taps", self.sprinter.taps.len()),
            ("the instant member's snapshot", self.sprinter.snapshot.len()),
            ("the fast member's taps", ensemble.fast.taps.len()),
            ("the fast member's uncertainty", ensemble.fast.uncertainty.len()),
            ("the fast member's noise", ensemble.fast.noise.len()),
            ("the slow member's taps", ensemble.slow.taps.len()),
            ("the slow member's uncertainty", ensemble.slow.uncertainty.len()),
            ("the slow member's noise", ensemble.slow.noise.len()),
            ("the prior", ensemble.prior.len()),
            ("the mixer's bands", ensemble.mixer.bands.len()),
            ("the drift's ages", ensemble.drift.as_ref().map_or(0, |drift| drift.ages.len())),
            ("the cross-correlation", self.delay_finder.as_ref().map_or(0, |finder| finder.correlation.len())),
        ]
    }
}
