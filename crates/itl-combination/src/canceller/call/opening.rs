//! The hold over what is probably the first syllable of echo, before the delay finder has the evidence to say so.

use super::suppressor::FLOOR;

/// The hops that may be muted, in all: 256 ms.
const MOST_HELD: u32 = 32;
/// The far end starts when its power is this many times its record, which follows it at this rate. An echo may follow for so many hops.
const FAR_RISE: f64 = 10.0;
const RECORD_RATE: f64 = 0.1;
const ECHO_WAIT: u32 = 36;
/// The microphone must then lie this many times above its floor, and above what it heard before that start.
const OVER_FLOOR: f64 = 10.0;
const OVER_NEAR: f64 = 2.0;
/// What is kept in a hop of the microphone's peak.
const NEAR_PEAK_MEMORY: f64 = 0.97;
/// The first hops of the far end's signal, in which a device may fade both signals in.
const FADE_IN: u32 = 24;

#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct OpeningHold {
    /// The hops in which the far end was not digital silence, and its highest power.
    hops: u32,
    far_record: f64,
    near_peak: f64,
    /// The hops for which an echo is still awaited, and those that were muted.
    awaited: u32,
    pub held: u32,
}

impl OpeningHold {
    /// Whether to mute a hop, given the powers of the far end, the microphone and its noise floor.
    pub fn update(&mut self, [far, microphone, floor]: [f64; 3]) -> bool {
        self.hops = self.hops.saturating_add(u32::from(far > 0.0));
        if self.hops > FADE_IN && far > FAR_RISE * self.far_record {
            self.awaited = ECHO_WAIT;
        }
        self.far_record += RECORD_RATE * (far - self.far_record).max(0.0);
        if self.awaited == 0 {
            self.near_peak = microphone.max(NEAR_PEAK_MEMORY * self.near_peak) + FLOOR;
            return false;
        }
        let is_held = self.held < MOST_HELD && microphone > (OVER_FLOOR * floor).max(OVER_NEAR * self.near_peak);
        (self.awaited, self.held) = (self.awaited - 1, self.held + u32::from(is_held));
        is_held
    }
}
