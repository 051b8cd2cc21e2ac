//! A seed gives one stream: in any pieces, on any processor, and in later versions.

use crate::assert_near;
use itl_sim::*;

const CUTS: [usize; 7] = [0, 1, 7, 0, 129, 4096, 64];

/// `whole` in pieces of awkward sizes.
fn pieces<T>(mut whole: &mut [T]) -> impl Iterator<Item = &mut [T]> {
    CUTS.into_iter().cycle().map_while(move |cut| {
        whole.split_off_mut(..cut.min(whole.len())).filter(|piece| piece.len() == cut || !piece.is_empty())
    })
}

fn assert_cuts_change_nothing<T: Sample>(source: &(impl Source + Clone)) -> Result<()> {
    let fresh = || (source.clone(), trial_rng(1, 0));
    let (mut source, mut rng) = fresh();
    let whole: Vec<T> = source.draw(5000, &mut rng)?;

    let ((mut source, mut rng), mut cut) = (fresh(), vec![T::ZERO; 5000]);
    for (piece, turn) in pieces(&mut cut).zip(0..) {
        match turn % 3 {
            0 => source.add_to(piece, &mut rng),
            1 => piece.fill_with(|| source.step(&mut rng)),
            _ => source.fill(piece, &mut rng),
        }
    }
    assert!(cut == whole);
    Ok(())
}

/// That the stream can be cut anywhere, and that its 1000th real and complex samples are those of the first release.
#[track_caller]
fn assert_stream(source: impl Source + Clone, pinned: [f64; 3]) -> Result<()> {
    assert_cuts_change_nothing::<f64>(&source)?;
    assert_cuts_change_nothing::<Complex32>(&source)?;
    let real = source.clone().draw::<f64>(1000, &mut trial_rng(42, 7))?[999];
    let complex = source.clone().draw::<Complex64>(1000, &mut trial_rng(42, 7))?[999];
    assert_eq!(source.clone().draw::<f32>(1000, &mut trial_rng(42, 7))?[999], real as f32);
    assert_pinned([real, complex.re, complex.im], pinned);
    Ok(())
}

#[track_caller]
fn assert_pinned(found: [f64; 3], pinned: [f64; 3]) {
    found.into_iter().zip(pinned).for_each(|(found, pinned)| assert_near(found, pinned, 1e-11));
}

#[test]
fn sources() -> Result<()> {
    assert_stream(Stable::symmetric(1.5, 1.0)?, [0.368679266064, 0.276328363187, 1.761861267916])?;
    assert_stream(Stable::new(0.7, 1.0, Form::S1)?, [3.723261817378, 4.438961344035, 15.553317483565])?;
    assert_stream(Stable::new(1.0, -0.5, Form::S0)?, [0.033590815203, -0.157327810825, 1.342519541605])?;
    assert_stream(IsotropicStable::new(1.4, 1.0)?, [-1.961630661845, 0.610574640900, 1.144393008554])?;
    assert_stream(Gaussian::new(2.0)?, [0.717321118637, 1.253140910419, -0.431265959940])?;
    assert_stream(BernoulliGaussian::new(1.0, 0.5, 9.0)?, [0.749468816677, 4.264536142766, -3.512189369644])?;
    let mixture = GaussianMixture::new(&[(1.0, 1.0), (2.0, 9.0)])?;
    assert_stream(mixture, [2.248406450031, 1.348564737525, -1.110651798191])?;
    assert_stream(MiddletonClassA::new(0.5, 0.1, 1.0)?, [-0.044383668476, -0.252202969161, 0.027430132841])?;
    let bursty = Bursty::new(BurstyConfig { background_power: 1.0, mean_gap: 20.0, ..Default::default() })?;
    assert_stream(bursty, [1.059908965120, 1.348564737525, -1.110651798191])?;
    assert_stream(Autoregressive::new(&[0.9, -0.2])?, [0.276842344648, 0.068610721404, -0.772713077886])?;
    assert_stream(Density::bach_jordan('q')?, [0.911449402553, 0.668363790478, -0.326280526900])
}

#[test]
fn signals_paths_and_mixtures() -> Result<()> {
    let rng = &mut trial_rng(42, 7);
    let densities = Density::BACH_JORDAN.map(|density| rng.sample::<f64, _>(density)).iter().sum();
    let symbols = Constellation::pam(8)?.draw::<f64>(100, rng)?.iter().sum();
    assert_pinned(
        [densities, symbols, speech_like(3000, rng)?[2999]],
        [-3.077335496961, -2.618614682832, 0.035998168075],
    );
    let taps = [paths::echo(8, rng)?[7], paths::rays(Default::default(), rng)?[11], mixing::random(3, rng)?[5]];
    assert_pinned(taps, [0.063772287092, 0.212561839201, -1.034249328146]);
    Ok(())
}

#[test]
fn a_channel_with_every_stage() -> Result<()> {
    let rng = &mut trial_rng(42, 7);
    let plain = Channel::fir(&paths::echo(21, rng)?)?.with_change(1000, &paths::echo(3, rng)?)?;
    let plain = plain.with_carrier_offset(0.01)?.with_phase_noise(0.01, rng)?.with_iq_imbalance(1.0, 0.1)?;
    let mut input: Vec<Complex64> = Gaussian::default().draw(5000, rng)?;
    input[4] = Complex64::new(f64::NAN, 1.0);
    let mut last = Vec::new();
    for mut channel in [plain.clone(), plain.with_fading(0.01, 1.0, rng)?] {
        let (whole, mut cut) = (channel.apply(&input), input.clone());
        channel.reset();
        for piece in pieces(&mut cut) {
            match piece.to_vec().as_slice() {
                [sample] => piece[0] = channel.step(*sample),
                samples => channel.process(samples, piece)?,
            }
        }
        assert!(cut == whole);
        last.push(whole[4999]);
    }
    assert_pinned([last[0].re, last[1].re, last[1].im], [0.097270178954, 0.141116117148, -0.058390102176]);
    Ok(())
}

#[test]
fn streaming_does_not_allocate() -> Result<()> {
    let rng = &mut trial_rng(1, 0);
    let mut plain = Channel::fir(&[Complex64::ONE])?.with_change(900, &paths::echo(30, rng)?)?;
    let mut fading = plain.clone().with_fading(0.01, 0.0, rng)?.with_phase_noise(0.1, rng)?;
    let (mut source, mut noise) = (Autoregressive::new(&[0.9])?, IsotropicStable::new(1.4, 1.0)?);
    let (mut input, mut output) = (vec![Complex64::ZERO; 2000], vec![Complex64::ZERO; 2000]);
    // The first vector call reads the environment, once for the whole process.
    output[0] = plain.step(input[0]);
    let counted = allocation_counter::measure(|| {
        source.fill(&mut input, rng);
        plain.process(&input, &mut output).and(fading.process(&output, &mut input)).expect("the lengths agree");
        noise.add_to(&mut input, rng);
    });
    assert_eq!(counted.count_total, 0);
    Ok(())
}

#[test]
fn seeds_and_trials_have_streams_of_their_own() {
    let words = [(1, 2), (2, 1), (1, 3), (2, 2)].map(|(seed, trial)| trial_rng(seed, trial).next_u64());
    assert_eq!(std::collections::BTreeSet::from(words).len(), 4);
}
