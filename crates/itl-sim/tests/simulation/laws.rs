//! The laws made of Gaussians, against their characteristic functions.

use crate::{DRAWS, assert_characteristic, assert_near, correlation};
use itl_sim::*;
use std::fmt::Debug;

/// That `law` is the mixture of these `(probability, power)` components, in real and in complex samples.
fn assert_mixture(law: impl Source + Clone + Debug, components: &[(f64, f64)]) -> Result<()> {
    let rng = &mut trial_rng(1, 0);
    let (real, complex) = (law.clone().draw::<f32>(DRAWS, rng)?, law.clone().draw::<Complex64>(DRAWS, rng)?);
    let expected = |square: f64| components.iter().map(|(share, power)| share * (-power * square).exp()).sum::<f64>();
    for size in [0.2, 0.7, 2.0, 6.0] {
        assert_characteristic(&real, size.into(), expected(size * size / 2.0).into(), &law);
        assert_characteristic(&complex, Complex64::from_polar(size, size), expected(size * size / 4.0).into(), &law);
    }
    assert_near(law.power::<f64>(), components.iter().map(|(share, power)| share * power).sum::<f64>(), 1e-9);
    Ok(())
}

#[test]
fn gaussian() -> Result<()> {
    assert_mixture(Gaussian::new(2.5)?, &[(1.0, 2.5)])
}

#[test]
fn bernoulli_gaussian() -> Result<()> {
    assert_mixture(BernoulliGaussian::new(0.5, 0.2, 3.0)?, &[(0.8, 0.5), (0.2, 3.5)])?;
    assert_mixture(BernoulliGaussian::new(0.0, 0.05, 50.0)?, &[(0.95, 0.0), (0.05, 50.0)])
}

#[test]
fn gaussian_mixture() -> Result<()> {
    let law = GaussianMixture::new(&[(7.0, 0.01), (0.0, 5.0), (2.0, 1.0), (1.0, 100.0)])?;
    assert_mixture(law, &[(0.7, 0.01), (0.2, 1.0), (0.1, 100.0)])
}

#[test]
fn middleton_class_a() -> Result<()> {
    for (index, ratio) in [(0.1, 0.01), (1.5, 0.5)] {
        let mut components = vec![(f64::exp(-index), 2.0 * ratio / (1.0 + ratio))];
        for count in 1..30 {
            let (share, power) = components[count - 1];
            components.push((share * index / count as f64, power + 2.0 / index / (1.0 + ratio)));
        }
        assert_mixture(MiddletonClassA::new(index, ratio, 2.0)?, &components)?;
    }
    Ok(())
}

#[test]
fn bursty_noise_has_its_law_and_the_mean_lengths_asked_for() -> Result<()> {
    let config = BurstyConfig { background_power: 0.1, impulse_power: 9.0, mean_burst: 2.0, mean_gap: 6.0 };
    assert_mixture(Bursty::new(config)?, &[(0.75, 0.1), (0.25, 9.1)])?;

    let config = BurstyConfig { mean_burst: 12.0, mean_gap: 50.0, ..Default::default() };
    let draws: Vec<f64> = Bursty::new(config)?.draw(5 * DRAWS, &mut trial_rng(2, 0))?;
    for (is_gap, expected) in [(false, 12.0), (true, 50.0)] {
        let runs = draws.split(|draw| (*draw == 0.0) != is_gap).filter(|run| !run.is_empty());
        assert_near(
            crate::mean(runs.map(|run| (run.len() as f64).into()).collect::<Vec<_>>().into_iter()),
            expected,
            0.05 * expected,
        );
    }
    Ok(())
}

#[test]
fn noise_is_added_at_the_stated_snr_whatever_its_own_power() -> Result<()> {
    let (rng, level) = (&mut trial_rng(3, 0), Complex32::new(3.0, 4.0));
    let mut signal = vec![level; DRAWS];
    assert_near(BernoulliGaussian::new(1e90, 0.3, 5e90)?.add_at_snr(&mut signal, 20.0, rng)?, 0.25, 1e-12);
    let noise: Vec<_> = signal.iter().map(|sample| sample - level).collect();
    assert_near(correlation(&noise, 0), 0.25, 0.005);
    assert_near(correlation(&noise, 1), 0.0, 0.005);
    Ok(())
}
