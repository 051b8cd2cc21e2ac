//! Clock, carrier, bursts and lock.

use crate::rig::{Link, at};
use itl_equalizers::{Complex32, Complex64, Receiver, Reception, Sample};
use itl_sim::{BernoulliGaussian, Gaussian, ModulatorConfig, Source, trial_rng};

#[test]
fn clock_and_carrier_are_found_and_reported_at_any_rate() {
    fn check<T: Sample>(name: &str, samples_per_symbol: f64, nominal: f64) {
        let modulator =
            ModulatorConfig { clock_error: -0.02, carrier: nominal + 0.25, delay: 0.3, ..at(samples_per_symbol) };
        let link = Link::<T>::new(name, (0, 3000), modulator, 20.0).on(nominal);
        let reception = link.receive();
        let [found] = reception.intervals[..] else { panic!("{name}: {:?}", reception.intervals) };
        assert!(found.start == 0 && found.end >= 2999 && (found.snr_db - 20.0).abs() < 0.6, "{name}: {found:?}");
        assert!((found.baud - 0.98).abs() < 1e-4 && (found.carrier - nominal - 0.25).abs() < 1e-4, "{name}: {found:?}");
        assert!(link.error_db(&reception.symbols, 8) < -19.4, "{name}");
    }
    check::<Complex32>("qpsk", 2.0, 0.0);
    check::<Complex64>("psk8", 2.7, -0.4);
    check::<f32>("qam16", 8.4, 1.1);
    check::<f64>("bpsk", 70.3, 9.0);
}

#[test]
fn a_real_baseband_gives_real_symbols() {
    let link = Link::<f32>::new("pam4", (0, 3000), ModulatorConfig { clock_error: 4e-3, phase: 0.0, ..at(3.0) }, 20.0);
    let reception = link.receive();
    assert!(reception.symbols.iter().all(|symbol| symbol.im == 0.0) && link.error_db(&reception.symbols, 8) < -22.3);
}

#[test]
fn a_ramp_is_followed_far_from_the_nominal_carrier() {
    for (name, samples_per_symbol, es_n0_db) in [("bpsk", 1.0, 5.0), ("qpsk", 4.0, 10.0), ("qam16", 4.0, 20.0)] {
        let link = Link::<Complex32>::new(
            name,
            (0, 15_000),
            ModulatorConfig { ramp: 1e-4, ..at(samples_per_symbol) },
            es_n0_db,
        );
        let reception = link.receive();
        assert!(reception.intervals.len() == 1 && link.error_db(&reception.symbols, 8) < 0.5 - es_n0_db, "{name}");
    }
}

#[test]
fn a_trained_burst_after_noise_is_whole_and_upright() {
    let link =
        Link::<Complex32>::new("qpsk", (3000, 200), ModulatorConfig { carrier: 0.1, phase: 2.0, ..at(4.0) }, 15.0);
    let (mut receiver, mut reception) =
        (Receiver::new(link.constellation.clone(), link.config).unwrap(), Reception::default());
    receiver.train(&link.training(32)).unwrap();
    receiver.process(&link.samples, &mut reception).unwrap();
    receiver.flush(&mut reception).unwrap();
    let (delay, [found]) = (reception.training_delay.unwrap() as usize, &reception.intervals[..]) else { panic!() };
    assert!(found.start.abs_diff(delay as u64) <= 2 && found.start_sample.abs_diff(12_000) <= 8, "{found:?}");
    let decided = reception.symbols[delay..].iter().map(|&symbol| link.constellation.label(symbol));
    assert!(decided.take(200).eq(link.sent.iter().map(|&symbol| link.constellation.label(symbol))));
}

#[test]
fn a_phase_jump_or_lost_samples_end_a_stretch() {
    let mut link = Link::<Complex32>::new("qpsk", (0, 6000), at(4.0), 20.0);
    link.samples[8000..].iter_mut().for_each(|sample| *sample *= Complex32::cis(1.2));
    link.samples.drain(16_000..16_002);
    let intervals = link.receive().intervals;
    let ends = Vec::from_iter(intervals.iter().map(|found| found.end));
    assert!(ends.len() == 3 && (1800..=2000).contains(&ends[0]) && (3500..=4000).contains(&ends[1]), "{ends:?}");
    assert!(!intervals[0].follows_slip && intervals[1].follows_slip, "{intervals:?}");
}

#[test]
fn a_second_burst_follows_no_slip() {
    let mut link = Link::<Complex32>::new("qpsk", (400, 1000), at(4.0), 20.0);
    link.samples.extend_from_within(..);
    assert_eq!(Vec::from_iter(link.receive().intervals.iter().map(|found| found.follows_slip)), [false; 2]);
}

#[test]
fn impulses_and_a_tone_cost_little() {
    let clean = Link::<Complex32>::new("qpsk", (0, 4000), ModulatorConfig { carrier: 0.1, ..at(4.0) }, 15.0);
    let mut hit = Link {
        samples: clean.samples.clone(),
        constellation: clean.constellation.clone(),
        sent: clean.sent.clone(),
        ..clean
    };
    BernoulliGaussian::new(0.0, 0.01, 250.0).unwrap().add_to(&mut hit.samples, &mut trial_rng(2, 0));
    assert!(hit.error_db(&hit.receive().symbols, 8) < -14.3);
    for (at, (sample, clean)) in hit.samples.iter_mut().zip(&clean.samples).enumerate() {
        *sample = clean + Complex64::from_polar(0.5, -0.21 * at as f64).convert::<Complex32>();
    }
    assert!(hit.error_db(&hit.receive().symbols[..3700], 32) < -13.5);
}

#[test]
fn bursts_of_noise_cause_no_slip() {
    for samples_per_symbol in [1, 4] {
        let mut link = Link::<Complex32>::new("qpsk", (0, 6000), at(samples_per_symbol as f64), 20.0);
        for start in (1000..5500).step_by(700) {
            let hit = &mut link.samples[start * samples_per_symbol..][..50];
            Gaussian::new(100.0).unwrap().add_to(hit, &mut trial_rng(3, start as u64));
        }
        let symbols = link.receive().symbols;
        let turn = |at: usize| link.constellation.nearest(symbols[at]) * link.sent[at].conj().convert::<Complex32>();
        let mut between = (8..5990).filter(|at| (at + 416) % 700 > 82);
        assert!(between.all(|at| (turn(at) - turn(8)).norm() < 0.1));
    }
}

#[test]
fn noise_a_tone_and_another_constellation_give_no_lock() {
    for samples_per_symbol in [1.0, 4.0] {
        let mut link = Link::<Complex32>::new("bpsk", (5000, 0), at(samples_per_symbol), 10.0);
        assert_eq!(link.receive().intervals, []);
        link.samples.iter_mut().enumerate().for_each(|(at, sample)| *sample += Complex32::cis(0.01 * at as f32));
        assert_eq!(link.receive().intervals, []);
        for (sent, taken_for) in [("qpsk", "qam16"), ("qam16", "qpsk"), ("qam16", "bpsk"), ("bpsk", "qpsk")] {
            let link = Link::<Complex32>::new(sent, (0, 5000), at(samples_per_symbol), 20.0);
            assert_eq!(Link { constellation: taken_for.parse().unwrap(), ..link }.receive().intervals, [], "{sent}");
        }
    }
}
