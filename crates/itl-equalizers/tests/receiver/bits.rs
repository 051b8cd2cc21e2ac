//! Hard bits and log-likelihood ratios.

use crate::rig::{Link, at};
use itl_equalizers::{Complex32, Complex64, Constellation, Demapper, Keying, Noise, Sample};

#[test]
fn ratios_are_the_gaussian_ones_near_the_points_and_vanish_for_an_impulse() {
    let mut demapper = Demapper::new(Constellation::psk(2).unwrap(), Keying::Plain, 1).unwrap();
    let (symbols, mut llrs) = ([-0.3, 0.5, 30.0].map(Complex32::from), Vec::new());
    demapper.llrs(&symbols, &[Noise { density: 0.5, impulses: 1e-3 }; 3], &mut llrs).unwrap();
    // The label 0 is the point -1, so the ratio is -4 y / N0.
    assert!((llrs[0] - 2.4).abs() < 0.01 && (llrs[1] + 4.0).abs() < 0.02 && llrs[2].abs() < 0.3, "{llrs:?}");
}

#[test]
fn ratios_match_the_plain_sums() {
    for constellation in ["psk8", "qam32", "qam256"].map(|name| name.parse::<Constellation>().unwrap()) {
        let symbols = Vec::from_iter((0..37).map(|at| Complex32::from_polar(at as f32 / 20.0, (at * at) as f32)));
        let noise = Vec::from_iter((1..38).map(|at| Noise { density: at as f32 / 200.0, impulses: 1e-3 }));
        let (mut llrs, bits) = (Vec::new(), constellation.bits() as usize);
        Demapper::new(constellation.clone(), Keying::Plain, 1).unwrap().llrs(&symbols, &noise, &mut llrs).unwrap();
        assert_eq!(llrs.len(), 37 * bits);
        for (at, &llr) in llrs.iter().enumerate() {
            let (symbol, density) = (symbols[at / bits].convert::<Complex64>(), f64::from(noise[at / bits].density));
            let mut sums = [0.0; 2];
            for (label, error) in constellation.points().iter().map(|point| (symbol - point).norm_sqr()).enumerate() {
                let chance = 0.999 * (-error / density).exp() / density + 1e-3 / 4.0 / (1.0 + error / 4.0).powi(2);
                sums[label >> (bits - 1 - at % bits) & 1] += chance;
            }
            assert!((f64::from(llr) - (sums[0] / sums[1]).ln()).abs() < 1e-3, "{at}: {llr}");
        }
    }
}

#[test]
fn any_symbols_and_noise_give_finite_ratios_or_an_error() {
    let odd = [0.0, 1e-42, 0.5, 1.0, 1e6, 3e38, -1.0, f32::INFINITY, f32::NAN];
    for (power, keying) in [(1e-12, Keying::Plain), (1e12, Keying::Plain), (1.0, Keying::Pi4Differential)] {
        let mut demapper = Demapper::new(Constellation::qam(4).unwrap().with_power(power).unwrap(), keying, 1).unwrap();
        let symbols = [0.0, 1e-42, 1.0, 3e38, 3e38].map(|size| Complex32::new(size, -size));
        for (density, impulses) in odd.into_iter().flat_map(|density| odd.map(|impulses| (density, impulses))) {
            let mut llrs = Vec::new();
            let is_valid = density >= 0.0 && density.is_finite() && (0.0..=1.0).contains(&impulses);
            assert_eq!(demapper.llrs(&symbols, &[Noise { density, impulses }; 5], &mut llrs).is_ok(), is_valid);
            assert!(llrs.iter().all(|llr| llr.is_finite()), "{density}, {impulses}");
        }
    }
}

#[test]
fn the_ratios_foretell_the_errors() {
    let link = Link::<Complex32>::new("qpsk", (0, 20_000), at(2.0), 4.0);
    let (reception, mut llrs) = (link.receive(), Vec::new());
    Demapper::new(link.constellation.clone(), Keying::Plain, 1)
        .unwrap()
        .llrs(&reception.symbols, &reception.noise, &mut llrs)
        .unwrap();
    let expected = llrs.iter().map(|llr| 1.0 / (1.0 + llr.abs().exp())).sum::<f32>() / llrs.len() as f32;
    // Theory has 0.0565 at an Eb/N0 of 1 dB.
    assert!((expected - 0.0565).abs() < 0.005, "{expected}");
}

#[test]
fn differential_bits_need_no_training() {
    let link = Link::<Complex32>::new("pi4-dqpsk", (0, 1000), itl_sim::ModulatorConfig { phase: 2.0, ..at(4.0) }, 20.0);
    let (reception, mut bits) = (link.receive(), Vec::new());
    let mut demapper = Demapper::new(link.constellation.clone(), link.config.keying, 1).unwrap();
    for (symbols, noise) in reception.symbols.chunks(7).zip(reception.noise.chunks(7)) {
        demapper.bits(symbols, noise, &mut bits).unwrap();
    }
    for (pair, bits) in link.sent.windows(2).zip(bits.chunks(2).skip(1)) {
        let step = pair[1] * pair[0].conj() * Keying::Pi4Differential.turn(1);
        assert_eq!(bits, [u8::from(step.im < 0.0), u8::from(step.re < 0.0)]);
    }
}
