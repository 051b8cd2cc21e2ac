//! A matrix saved as a list of rows, which any language reads.

use itl_core::Sample;
use nalgebra::DMatrix;
use serde::{Deserialize, Deserializer, Serializer, de::Error};

pub fn serialize<T: Sample, To: Serializer>(matrix: &DMatrix<T>, to: To) -> Result<To::Ok, To::Error> {
    to.collect_seq(matrix.row_iter().map(|row| row.iter().copied().collect::<Vec<T>>()))
}

pub fn deserialize<'de, T: Sample, From: Deserializer<'de>>(from: From) -> Result<DMatrix<T>, From::Error> {
    let rows = Vec::<Vec<T>>::deserialize(from)?;
    let width = rows.first().map_or(0, Vec::len);
    if rows.iter().any(|row| row.len() != width) {
        return Err(Error::custom("the rows of a matrix differ in length"));
    }
    Ok(DMatrix::from_fn(rows.len(), width, |row, column| rows[row][column]))
}
