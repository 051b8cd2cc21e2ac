//! Events that leave other filters stuck or astray, and signals at extreme scales.

use super::paths::{CHANGE, NOISE_POWER, Noise, Run, SPANS, talker};
use crate::evaluate::table::{Table, Target};
use crate::statistics::{mean, mean_curve};
use crate::trials::Trials;
use anyhow::Result;
use itl_combination::RobustFilter;
use itl_sim::{Gaussian, Source, TrialRng, paths};
use std::ops::Range;

const TAPS: usize = 64;
const RUNS: usize = 10;
/// The spans that an interruption lasts.
const MIDDLE: Range<usize> = 100..300;

#[derive(Clone, Copy, PartialEq)]
enum Event {
    Pause,
    Mute,
    Tone,
    NearStart,
    Fade,
    LouderPath,
    Spike,
}

const EVENTS: [(Event, &str); 7] = [
    (Event::Pause, "The reference drops 60 dB while a near talker speaks"),
    (Event::Mute, "The primary signal is muted"),
    (Event::Tone, "The reference is a single tone"),
    (Event::NearStart, "Only a near talker at the start"),
    (Event::Fade, "All drops 40 dB, then the path changes"),
    (Event::LouderPath, "A new path is 40 dB louder"),
    (Event::Spike, "A reference sample of 1e4, then the path changes"),
];

fn samples(signal: &mut [f64], spans: Range<usize>) -> &mut [f64] {
    &mut signal[spans.start * TAPS..spans.end * TAPS]
}

fn amplify(signal: &mut [f64], gain: f64) {
    signal.iter_mut().for_each(|sample| *sample *= gain);
}

fn draw(event: Event, rng: &mut TrialRng) -> Result<Run> {
    let mut reference = Gaussian::new(1.0)?.draw(SPANS * TAPS, rng)?;
    let mut noise = Gaussian::new(NOISE_POWER)?.draw(SPANS * TAPS, rng)?;
    let first = paths::echo(TAPS, rng)?;
    let changes = matches!(event, Event::Fade | Event::LouderPath | Event::Spike);
    let mut second = if changes { paths::echo(TAPS, rng)? } else { first.clone() };
    match event {
        Event::Pause => {
            amplify(samples(&mut reference, MIDDLE), 1e-3);
            talker(1.0)?.add_to(samples(&mut noise, MIDDLE), rng);
        }
        Event::Tone => {
            (0..).zip(samples(&mut reference, MIDDLE)).for_each(|(at, sample)| *sample = (0.3 * f64::from(at)).sin());
        }
        Event::NearStart => {
            amplify(samples(&mut reference, 0..100), 1e-3);
            talker(1.0)?.add_to(samples(&mut noise, 0..90), rng);
        }
        Event::Fade => [&mut reference, &mut noise].into_iter().for_each(|all| amplify(samples(all, 150..SPANS), 0.01)),
        Event::LouderPath => {
            amplify(&mut second, 100.0);
            amplify(samples(&mut noise, CHANGE..SPANS), 100.0);
        }
        Event::Spike => reference[75 * TAPS] = 1e4,
        Event::Mute => {}
    }
    let mut run = Run::new([first, second], reference)?;
    run.primary.iter_mut().zip(noise).for_each(|(sample, noise)| *sample += noise);
    if event == Event::Mute {
        samples(&mut run.primary, MIDDLE).fill(0.0);
    }
    Ok(run)
}

pub fn table(trials: &Trials) -> Result<Table> {
    let title = "Hard cases, 64 taps: misalignment, dB";
    let curves = trials.sweep(title, &EVENTS, RUNS, |&(event, _), rng| draw(event, rng)?.default_curve())?;
    let mut table = Table::new(title);
    for ((event, name), curves) in EVENTS.into_iter().zip(curves) {
        let curve = mean_curve(curves);
        table.row(format!("{name}: at the end"), mean(curve[SPANS - 20..].iter().copied()), Target::AtMost(-44.0));
        if matches!(event, Event::Pause | Event::Mute | Event::Tone) {
            let worst = curve[MIDDLE].iter().copied().fold(f64::MIN, f64::max);
            table.row(format!("{name}: at its worst meanwhile"), worst, Target::AtMost(-42.0));
        }
    }
    Ok(table)
}

pub fn scales(trials: &Trials) -> Result<Table> {
    let title = "Either signal times 1e-9 to 1e9";
    let gaps = trials.run(title, RUNS, |rng| {
        let path = paths::echo(TAPS, rng)?;
        let mut run = Run::new([path.clone(), path], Gaussian::new(1.0)?.draw(SPANS * TAPS, rng)?)?;
        run.add_noise(Noise::Impulses, rng)?;
        let taps_at = |reference_gain: f64, primary_gain: f64| {
            let (mut reference, mut primary) = (run.reference.clone(), run.primary.clone());
            amplify(&mut reference, reference_gain);
            amplify(&mut primary, primary_gain);
            let mut filter = RobustFilter::new(TAPS)?;
            filter.process(&reference, &primary, &mut vec![0.0; primary.len()])?;
            anyhow::Ok(filter.taps().into_iter().map(move |tap| tap * reference_gain / primary_gain))
        };
        let (plain, mut gap): (Vec<f64>, f64) = (taps_at(1.0, 1.0)?.collect(), 0.0);
        for (reference_gain, primary_gain) in [(1e-9, 1e9), (1e9, 1e-9), (1e-9, 1e-9), (1e9, 1e9)] {
            let gaps = taps_at(reference_gain, primary_gain)?.zip(&plain).map(|(tap, plain)| (tap - plain).abs());
            gap = gaps.fold(gap, f64::max);
        }
        Ok(gap)
    })?;
    let mut table = Table::new(title);
    table.row("Largest change of a rescaled tap", gaps.into_iter().fold(0.0, f64::max), Target::AtMost(1e-9));
    Ok(table)
}
