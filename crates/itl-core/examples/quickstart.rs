//! Entropy, divergence and dependence of a few signals.

use itl_core::{Bandwidth, Result, divergence, permutation_test, quadratic_entropy, shannon_entropy};

fn main() -> Result<()> {
    // Angles that cover the circle evenly. Their tangents follow the Cauchy law, whose tails have no variance.
    let angles: Vec<f64> = (0..1_000_000).map(f64::from).collect();
    let impulsive: Vec<f64> = angles.iter().map(|angle| angle.tan()).collect();

    let width = Bandwidth::Robust.select(&impulsive)?;
    println!("Parzen width: {:.4}", width.as_parzen());
    println!("Quadratic entropy: {:.4} nats (the law's is 1.8379)", quadratic_entropy(&impulsive, width)?);
    println!("Shannon entropy: {:.4} nats (the law's is 2.5310)", shannon_entropy(&impulsive, width)?);

    let shifted: Vec<f64> = impulsive.iter().map(|value| value + 1.0).collect();
    let apart = divergence(&impulsive, &shifted, width)?.cauchy_schwarz;
    println!("Cauchy-Schwarz divergence from a copy shifted by 1: {apart:.4} nats (the laws' is 0.4463)");

    // Points on a circle are uncorrelated, yet far from independent.
    let (x, y): (Vec<f64>, Vec<f64>) = angles[..500].iter().map(|angle| angle.sin_cos()).unzip();
    let (x_width, y_width) = (Bandwidth::Robust.select(&x)?, Bandwidth::Robust.select(&y)?);
    let test = permutation_test(&x, &y, x_width, y_width, Default::default())?;
    println!("p-value for the independence of sine and cosine: {}", test.p_value);
    Ok(())
}
