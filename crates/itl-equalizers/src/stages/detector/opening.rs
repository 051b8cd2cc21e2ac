//! The eye's opening is the mean of a narrow kernel of the decision errors: 1 on the points, and 0.5 when it is closed.
//! These are all thresholds on it, with the deviation of the noise over half the distance between points.

/// Decisions teach more than the blind costs do (0.61).
pub const OPEN: f32 = 0.55;
/// Chance does not give this: it is six deviations of the estimate above a closed eye (0.56).
pub const ACQUIRED: f32 = 0.58;
/// Wide enough for decisions and too narrow for lock, which must then be earned again (0.49).
pub const UNPROVEN: f32 = 0.63;
/// Every axis must keep this for lock (0.47).
pub const KEEP_LOCK: f32 = 0.645;
/// Every axis must reach this for lock: 2% of its decisions are wrong (0.43).
pub const LOCK: f32 = 0.68;
/// Another delay may be much better (0.30).
pub const NARROW: f32 = 0.8;
/// No other delay would be much better (0.22).
pub const WIDE: f32 = 0.88;
