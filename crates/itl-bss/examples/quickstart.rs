//! Separates four sources from their mixtures, with outliers in one sample of a hundred.

use itl_bss::{Ica, Method, Result, Signals, amari_index};
use itl_sim::{Density, Source, mixing, trial_rng};

fn main() -> Result<()> {
    let rng = &mut trial_rng(1, 0);
    let sources = (0..4).map(|_| Density::random(rng).draw(5000, rng)).collect::<Result<Vec<Vec<f64>>>>()?;
    let matrix = mixing::random(4, rng)?;
    let mut channels = mixing::mix(&matrix, &sources)?;
    mixing::add_outliers(&mut channels, 0.01, 10.0, rng)?;
    let recording = Signals::from_channels(&channels)?;

    let model = Ica::default().fit(&recording)?;
    println!("{} sources: {} after {} iterations", model.components(), model.status(), model.iterations());
    println!("the first source begins {:.2?}", &model.transform(&recording)?.channel(0)?[..4]);

    // The Amari index is 0 for a perfect separation.
    let fast_ica = Ica { method: Method::FastIca(Default::default()), ..Default::default() }.fit(&recording)?;
    println!("Amari index: {:.3}", amari_index(model.unmixing(), &matrix)?);
    println!("FastICA's:   {:.3}", amari_index(fast_ica.unmixing(), &matrix)?);
    Ok(())
}
