//! Points grouped by the tile in which their window starts.

use super::lattice::{Key, MOST_AXES, SIDE};
use crate::vectorized;
use rustc_hash::FxHashMap;

/// The nodes that one vector of the widest kind holds.
pub const STRIP: usize = 8;

/// Where a point lies in its cell.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    /// Its offsets from its nearest node, from -1/2 to 1/2: along the first, middle and last axis. A plane has no middle
    /// axis, and a line only the last.
    pub offsets: [f64; MOST_AXES],
    /// That node, in the same order.
    pub nodes: [u8; MOST_AXES],
    /// Where in the input the point was.
    pub origin: u32,
}

impl Place {
    /// Points of one run reach the same nodes along the first axis, and the same vectors along the last.
    pub fn run(&self) -> usize {
        usize::from(self.nodes[0]) * (SIDE / STRIP) + usize::from(self.nodes[2]) / STRIP
    }

    fn rank(&self) -> usize {
        self.run() * SIDE + usize::from(self.nodes[1])
    }
}

/// Points sorted by cell, then by run, then by their node on the middle axis.
pub struct Cells {
    keys: Vec<Key>,
    ends: Vec<u32>,
    places: Vec<Place>,
}

impl Cells {
    /// Sorts fewer than 2³² points, for nodes that are `step` apart.
    pub fn new(coordinates: &[f64], dimension: usize, step: f64) -> Self {
        let (keys, cells, places) = vectorized!(_ => match dimension {
            1 => place_all(coordinates, step, [2]),
            2 => place_all(coordinates, step, [0, 2]),
            _ => place_all(coordinates, step, [0, 1, 2]),
        });
        let mut by_rank = vec![0u32; places.len()];
        let mut next = starts(places.iter().map(Place::rank), SIDE * SIDE * SIDE / STRIP);
        for place in &places {
            by_rank[post_increment(&mut next[place.rank()])] = place.origin;
        }
        let mut ends = starts(cells.iter().map(|&cell| cell as usize), keys.len());
        let mut sorted = vec![Place::default(); places.len()];
        for origin in by_rank.into_iter().map(|origin| origin as usize) {
            sorted[post_increment(&mut ends[cells[origin] as usize])] = places[origin];
        }
        Self { keys, ends, places: sorted }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Key, &[Place])> {
        let ranges = [0].iter().chain(&self.ends).zip(&self.ends).map(|(&start, &end)| start as usize..end as usize);
        self.keys.iter().zip(ranges).map(|(&key, range)| (key, &self.places[range]))
    }
}

/// The cells in order of appearance, the cell of each point, and its place there.
#[inline(always)]
fn place_all<const AXES: usize>(
    coordinates: &[f64],
    step: f64,
    roles: [usize; AXES],
) -> (Vec<Key>, Vec<u32>, Vec<Place>) {
    let points = coordinates.as_chunks::<AXES>().0;
    let (mut keys, mut cells, mut places) =
        (Vec::new(), Vec::with_capacity(points.len()), Vec::with_capacity(points.len()));
    let mut numbers = FxHashMap::<Key, u32>::default();
    // Most points fall into few cells, which a small cache in front of the map finds sooner.
    let mut recent = [([i64::MIN; AXES], 0); 512];
    let inverse = step.recip();
    for (origin, point) in (0..).zip(points) {
        let (mut key, mut place) = ([0; AXES], Place { origin, ..Place::default() });
        for axis in 0..AXES {
            let (node, offset) = locate(point[axis], step, inverse);
            key[axis] = node >> SIDE.ilog2();
            (place.nodes[roles[axis]], place.offsets[roles[axis]]) = (node as u8 % SIDE as u8, offset);
        }
        places.push(place);
        let slot =
            &mut recent[key.iter().fold(0i64, |slot, place| slot.wrapping_mul(23).wrapping_add(*place)) as usize % 512];
        if (0..AXES).any(|axis| slot.0[axis] != key[axis]) {
            let full_key = std::array::from_fn(|axis| key.get(axis).copied().unwrap_or(0));
            let number = numbers.entry(full_key).or_insert_with(|| {
                keys.push(full_key);
                keys.len() as u32 - 1
            });
            *slot = (key, *number);
        }
        cells.push(slot.1);
    }
    (keys, cells, places)
}

/// The nearest node, and the offset from it in steps. Both are exact however far `value` is from zero.
#[inline(always)]
fn locate(value: f64, step: f64, inverse: f64) -> (i64, f64) {
    const FARTHEST: i64 = 1 << 60;
    let rough = (value * inverse).round_ties_even();
    if rough.abs() >= FARTHEST as f64 {
        // Out here unequal values are too far apart to meet, so each needs only a place of its own.
        const PRIME: u64 = (1 << 55) - 55;
        return (2 * FARTHEST + (value.to_bits() % PRIME) as i64 * 4 * SIDE as i64, 0.0);
    }
    let rest = rough.mul_add(-step, value) * inverse;
    if rest.abs() <= 0.5 {
        return (rough as i64, rest);
    }
    let correction = rest.round_ties_even();
    (rough as i64 + correction as i64, rest - correction)
}

/// Where each of `classes` classes starts in a counting sort.
fn starts(members: impl Iterator<Item = usize>, classes: usize) -> Vec<u32> {
    let mut counts = vec![0u32; classes];
    members.for_each(|class| counts[class] += 1);
    counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    counts
}

fn post_increment(counter: &mut u32) -> usize {
    *counter += 1;
    *counter as usize - 1
}
