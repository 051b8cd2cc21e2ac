//! The points of a tree's leaves, axis by axis, as vector code reads them.

use super::tree::{LEAF, Tree};
use crate::Real;

/// One coordinate, or the weights, of the points of a leaf.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub struct Column<T>(pub [T; LEAF]);

/// For each leaf, one column for each axis and one of weights. The last leaf is filled up with weights of zero.
pub fn columns<T: Real>(tree: &Tree) -> Vec<Column<T>> {
    let (points, dimension) = (&tree.points, tree.points.dimension);
    let mut columns = vec![Column([T::ZERO; LEAF]); tree.leaves() * (dimension + 1)];
    for (index, (point, weight)) in points.coordinates.chunks_exact(dimension).zip(&points.weights).enumerate() {
        for (column, &value) in columns[index / LEAF * (dimension + 1)..].iter_mut().zip(point.iter().chain([weight])) {
            column.0[index % LEAF] = T::of(value);
        }
    }
    columns
}
