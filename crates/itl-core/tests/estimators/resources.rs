//! Memory and threads.

use crate::data::*;
use itl_core::*;

fn on_threads<T: Send>(threads: usize, job: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(job)
}

/// The most bytes that `job` holds at once, on one thread.
fn peak_bytes(job: impl FnOnce() + Send) -> usize {
    on_threads(1, || allocation_counter::measure(job).bytes_max as usize)
}

#[test]
fn on_a_line_memory_stays_below_the_size_of_the_input() {
    for (law, count) in [Law::Normal, Law::Cauchy].into_iter().flat_map(|law| [(law, 100_000), (law, 1_000_000)]) {
        let mut samples = draw(law, count, 1);
        samples[5] = 1e300;
        let width = Width::parzen(1.06 * (count as f64).powf(-0.2)).unwrap();
        let potential = peak_bytes(|| assert!(information_potential(&samples, width).is_ok()));
        let shannon = peak_bytes(|| assert!(shannon_entropy(&samples, width).is_ok()));
        println!("{law:?}, {count} samples: {potential} and {shannon} bytes");
        assert!(potential.max(shannon) <= size_of_val(&samples[..]));
    }
}

#[test]
fn an_accumulator_does_not_grow_with_its_stream() {
    let block = draw(Law::Normal, 100_000, 1);
    let held = |blocks: usize| {
        peak_bytes(|| {
            let mut accumulator = Accumulator::new(1, Width::parzen(0.1).unwrap()).unwrap();
            (0..blocks).for_each(|_| accumulator.process(&block).unwrap());
        })
    };
    assert!(held(30) < 2 * held(1));
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    let width = Width::parzen(0.3).unwrap();
    for (dimension, count) in [(1, 300_000), (2, 40_000), (3, 5000), (6, 2000)] {
        let cloud = Cloud::new(Law::Cauchy, count, dimension, 1);
        let results =
            || (quadratic_entropy(&cloud, width), shannon_entropy(&cloud, width), information_forces(&cloud, width));
        assert!(on_threads(1, results) == on_threads(3, results));
    }
    let (x, y) = (draw(Law::Normal, 50, 1), draw(Law::Normal, 50, 2));
    let test = || permutation_test(&x, &y, width, width, Default::default());
    assert_eq!(on_threads(1, test), on_threads(3, test));
}
