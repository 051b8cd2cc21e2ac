use crate::{assert_near, energy, mean};
use itl_sim::*;

#[test]
fn a_matrix_has_the_condition_number_asked_for() -> Result<()> {
    let rng = &mut trial_rng(1, 0);
    for (channels, condition) in [(1, 1.0), (2, 1e6), (7, 10.0), (32, 1.0)] {
        let real = mixing::with_condition::<f64>(channels, condition, rng)?.singular_values();
        let complex = mixing::with_condition::<Complex64>(channels, condition, rng)?.singular_values();
        for values in [real, complex] {
            assert_near(values.min(), 1.0, 1e-9);
            assert_near(values.max() / condition, 1.0, 1e-9);
        }
    }
    assert!(mixing::random::<f64>(16, rng)?.singular_values().iter().all(|value| (1.0..=2.0).contains(value)));
    Ok(())
}

#[test]
fn orthogonal_matrices_favour_no_direction() -> Result<()> {
    let rng = &mut trial_rng(2, 0);
    let matrices = (0..5000).map(|_| mixing::with_condition::<f64>(3, 1.0, rng)).collect::<Result<Vec<_>>>()?;
    // In three dimensions each entry is uniform from -1 to 1.
    for entry in 0..9 {
        assert_near(mean(matrices.iter().map(|matrix| Complex64::cis(2.0 * matrix[entry]))), 2f64.sin() / 2.0, 0.05);
    }
    assert_near(mean(matrices.iter().map(|matrix| matrix.determinant().into())), 0.0, 0.06);
    Ok(())
}

#[test]
fn mixing_is_the_matrix_product() -> Result<()> {
    let matrix = DMatrix::from_row_slice(3, 2, &[1.0, 2.0, 0.0, -1.0, 3.0, 0.0]);
    let mixtures = mixing::mix(&matrix, &[[1.0, 2.0], [10.0, 20.0]])?;
    assert_eq!(mixtures, [[21.0, 42.0], [-10.0, -20.0], [3.0, 6.0]]);
    assert_eq!(mixing::interleave(&mixtures)?, [21.0, -10.0, 3.0, 42.0, -20.0, 6.0]);
    Ok(())
}

#[test]
fn outliers_strike_every_channel_at_its_own_scale_and_nowhere_else() -> Result<()> {
    let rng = &mut trial_rng(3, 0);
    let clean: [Vec<f64>; 2] = [Gaussian::new(1.0)?.draw(40_000, rng)?, Gaussian::new(1e6)?.draw(40_000, rng)?];
    let mut struck = clean.clone();
    let instants = mixing::add_outliers(&mut struck, 0.1, 10.0, rng)?;
    assert_eq!(instants.len(), 4000);
    for (clean, struck) in clean.iter().zip(&struck) {
        let added: Vec<f64> = clean.iter().zip(struck).map(|(clean, struck)| struck - clean).collect();
        assert!((0..added.len()).filter(|&at| added[at] != 0.0).eq(instants.iter().copied()));
        assert_near(energy(&added) / energy(clean), 10.0, 1.0);
    }
    Ok(())
}
