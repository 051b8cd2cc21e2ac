//! Points grouped by the tile in which their window starts.

use super::lattice::{Key, MOST_AXES, SIDE};
use crate::vectorized;
use rustc_hash::FxHashMap;

/// The nodes that one vector of the widest kind holds.
pub const STRIP: usize = 8;

/// As many cells as fit the first cache beside the points.
const CACHED_CELLS: usize = 512;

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
        vectorized!(_ => match dimension {
            1 => Self::sort(coordinates.as_chunks().0, step, [2]),
            2 => Self::sort(coordinates.as_chunks().0, step, [0, 2]),
            _ => Self::sort(coordinates.as_chunks().0, step, [0, 1, 2]),
        })
    }

    /// Two counting sorts. `roles` tells for each axis whether it is the first, middle or last.
    #[inline(always)]
    fn sort<const AXES: usize>(points: &[[f64; AXES]], step: f64, roles: [usize; AXES]) -> Self {
        let mut numbering = Numbering::default();
        // Most points fall into few cells, which a small cache finds sooner than the map does.
        let mut recent = [([i64::MIN; AXES], 0); CACHED_CELLS];
        let (mut cells, mut ranks) = (vec![0u32; points.len()], vec![0u32; points.len()]);
        for (point, (cell, rank)) in points.iter().zip(cells.iter_mut().zip(&mut ranks)) {
            let (key, place) = place(point, step, roles, 0);
            let hash = key.iter().fold(0i64, |hash, tile| hash.wrapping_mul(23).wrapping_add(*tile));
            let slot = &mut recent[hash as usize % CACHED_CELLS];
            if (0..AXES).any(|axis| slot.0[axis] != key[axis]) {
                *slot = (key, numbering.number(std::array::from_fn(|axis| key.get(axis).copied().unwrap_or(0))));
            }
            (*cell, *rank) = (slot.1, place.rank() as u32);
        }
        let (mut next, mut by_rank) = (starts(&ranks, SIDE * SIDE * SIDE / STRIP), vec![0u32; points.len()]);
        for (origin, &rank) in (0..).zip(&ranks) {
            by_rank[post_increment(&mut next[rank as usize])] = origin;
        }
        let (mut ends, mut order) = (starts(&cells, numbering.keys.len()), ranks);
        for origin in by_rank {
            order[post_increment(&mut ends[cells[origin as usize] as usize])] = origin;
        }
        let mut places = Vec::with_capacity(points.len());
        for origin in order {
            places.push(place(&points[origin as usize], step, roles, origin).1);
        }
        Self { keys: numbering.keys, ends, places }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Key, &[Place])> {
        let ranges = [0].iter().chain(&self.ends).zip(&self.ends).map(|(&start, &end)| start as usize..end as usize);
        self.keys.iter().zip(ranges).map(|(&key, range)| (key, &self.places[range]))
    }
}

/// Numbers cells in order of appearance.
#[derive(Default)]
struct Numbering {
    keys: Vec<Key>,
    numbers: FxHashMap<Key, u32>,
}

impl Numbering {
    #[inline(never)]
    fn number(&mut self, key: Key) -> u32 {
        *self.numbers.entry(key).or_insert_with(|| {
            self.keys.push(key);
            self.keys.len() as u32 - 1
        })
    }
}

/// The cell of a point, and its place there.
#[inline(always)]
fn place<const AXES: usize>(point: &[f64; AXES], step: f64, roles: [usize; AXES], origin: u32) -> ([i64; AXES], Place) {
    let (mut key, mut place) = ([0; AXES], Place { origin, ..Place::default() });
    for axis in 0..AXES {
        let (node, offset) = locate(point[axis], step);
        key[axis] = node >> SIDE.ilog2();
        (place.nodes[roles[axis]], place.offsets[roles[axis]]) = (node as u8 % SIDE as u8, offset);
    }
    (key, place)
}

/// The nearest node, and the offset from it in steps. Both are exact however far `value` is from zero.
#[inline(always)]
fn locate(value: f64, step: f64) -> (i64, f64) {
    // Adding the anchor rounds to an integer, and leaves that in the lowest bits.
    const ANCHOR: f64 = (3u64 << 51) as f64;
    let anchored = value * step.recip() + ANCHOR;
    let offset = (anchored - ANCHOR).mul_add(-step, value) * step.recip();
    if offset.abs() <= 0.5 && (anchored - ANCHOR).abs() < ANCHOR / 4.0 {
        return (anchored.to_bits() as i64 - ANCHOR.to_bits() as i64, offset);
    }
    locate_far(value, step)
}

#[cold]
fn locate_far(value: f64, step: f64) -> (i64, f64) {
    const FARTHEST: i64 = 1 << 60;
    let rough = (value / step).round();
    if rough.abs() >= FARTHEST as f64 {
        // Out here unequal values are too far apart to meet, so each needs only a place of its own.
        const PRIME: u64 = (1 << 55) - 55;
        return (2 * FARTHEST + (value.to_bits() % PRIME) as i64 * 4 * SIDE as i64, 0.0);
    }
    let rest = rough.mul_add(-step, value) / step;
    (rough as i64 + rest.round() as i64, rest - rest.round())
}

/// Where each of `classes` classes starts in a counting sort.
#[inline(never)]
fn starts(members: &[u32], classes: usize) -> Vec<u32> {
    let mut counts = vec![0u32; classes];
    members.iter().for_each(|&class| counts[class as usize] += 1);
    counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    counts
}

fn post_increment(counter: &mut u32) -> usize {
    *counter += 1;
    *counter as usize - 1
}
