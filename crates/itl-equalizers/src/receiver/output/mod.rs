//! The second half of the chain: span by span, the better symbols are chosen, given out and judged.

mod judge;

use super::config::Design;
use super::reception::{Noise, Reception};
use super::stages::cell::CELL;
use super::stages::equalizer::{Branch, Engine};
use super::stages::fit::Fitter;
use super::stages::history::History;
use super::stages::preamble::Preamble;
use super::stages::refiner::NEAR;
use super::stages::selector::{Candidate, Path, Selector};
use super::stages::spans::{self, LONGEST, VIEW};
use super::stages::stretches::{CHECKED, Lock};
use super::synchronizer::{Status, Synchronizer};
use itl_core::{Complex32, Sample, vectorized};
use std::ops::Range;

/// The symbols by which the clock of a synchronized stream may seem to have wandered.
const WANDER: f64 = 2.0;

/// What the earlier stages have at hand.
pub struct Upstream<'a> {
    pub design: &'a Design,
    pub fitter: &'a Fitter,
    pub engine: &'a Engine,
    pub branch: &'a Branch,
    pub synchronizer: &'a Synchronizer,
    /// For each symbol of the grid, the share of its samples that were replaced.
    pub damage: &'a History<f32>,
    /// While flushing, the frames that the stream had.
    pub end: Option<u64>,
}

impl Upstream<'_> {
    /// Whether `symbol` lies beyond the end of a stream that is being flushed.
    fn is_beyond(&self, symbol: i64, path: Path) -> bool {
        let Some(frames) = self.end.filter(|_| symbol < self.synchronizer.symbols()) else { return false };
        let (time, whole) = (self.synchronizer.time(symbol), frames as f64 / self.design.grid_samples());
        // A stream that is on its clock gives one symbol for each whole symbol's samples.
        match self.branch.raw_lead(self.design.equalizer.samples_per_symbol) {
            Some(lead) if path != Path::Direct => symbol + lead >= whole as i64,
            Some(_) if (time - symbol as f64).abs() < WANDER => symbol >= whole as i64,
            _ => time >= whole - 0.25,
        }
    }
}

/// Where the chain's symbols and frames lie in the stream, which differs once that has gone on from a saved model.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Origin {
    pub symbol: i64,
    pub frame: u64,
    /// The symbols of the grid that come before the first one to give out.
    pub lead: f64,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Output {
    pub origin: Origin,
    direct: History<Complex32>,
    statuses: History<Status>,
    pub selector: Selector,
    pub preamble: Option<Preamble>,
    /// The turn that the training has given the direct symbols.
    turn: Complex32,
    /// The first stream's symbols, and since when they have been of one level and from one path.
    given: History<Complex32>,
    steady_since: i64,
    pub lock: Lock,
    /// Where the last stretch ended.
    last_end: Option<u64>,
    pub training_delay: Option<i64>,
    pub carrier_offset: f64,
}

impl Output {
    pub fn new(design: &Design) -> Self {
        let keep = design.span_view() + 8 * CELL;
        Self {
            origin: Origin::default(),
            direct: History::new(keep),
            statuses: History::new(keep / CELL),
            selector: Selector::new(),
            preamble: None,
            turn: Complex32::ONE,
            given: History::new(CHECKED as usize),
            steady_since: 0,
            lock: Lock::Searching,
            last_end: None,
            training_delay: None,
            carrier_offset: 0.0,
        }
    }

    /// The symbols that have come in.
    pub fn taken(&self) -> i64 {
        self.direct.end()
    }

    /// The symbols that have gone out.
    pub fn given(&self) -> i64 {
        self.given.end()
    }

    /// Takes a cell of direct symbols, and gives out what it completes. Returns whether a flush has come to its end.
    pub fn push(
        &mut self,
        upstream: &Upstream,
        (symbols, status): ([Complex32; CELL], Status),
        reception: &mut Reception,
    ) -> bool {
        self.direct.extend(symbols.into_iter());
        self.statuses.push(status);
        while self.given() < self.taken() && upstream.synchronizer.time(self.given()) < self.origin.lead - 0.5 {
            self.given.push(Complex32::ZERO);
            self.origin.symbol -= 1;
        }
        while !upstream.is_beyond(self.given(), self.selector.path) {
            if self.taken() < self.given() + upstream.design.span_view() as i64 {
                return false;
            }
            self.give_span(upstream, reception);
        }
        true
    }

    fn give_span(&mut self, upstream: &Upstream, reception: &mut Reception) {
        let start = self.given();
        let view = self.direct.slice(start, VIEW).try_into().expect("the slice is that long");
        let (len, next_power) = spans::next_span(view, upstream.design.is_real());
        let end = upstream
            .end
            .and_then(|_| (start..start + len as i64).find(|&symbol| upstream.is_beyond(symbol, self.selector.path)));
        let span = start..end.unwrap_or(start + len as i64);

        let path = self.selector.path;
        let (chosen, slip) = match upstream.design.streams {
            1 => self.choose(upstream, &span, next_power),
            _ => (self.first_stream(upstream, &span), upstream.branch.slip_in(&span).map(|symbol| symbol..symbol)),
        };
        if self.selector.path != path {
            self.steady_since = span.start;
        }
        self.write(upstream, &span, &chosen, reception);
        self.judge(upstream, &span, (&chosen, slip), reception);
        if next_power.is_some() {
            self.steady_since = span.end;
        }
        (reception.training_delay, reception.carrier_offset) = (self.training_delay, self.carrier_offset);
        reception.is_equalized = self.selector.path != Path::Direct;
    }

    /// The cells of a span, each with its first symbol.
    fn statuses(&self, span: &Range<i64>) -> impl Iterator<Item = (i64, &Status)> + Clone {
        let cells = span.start / CELL as i64..=(span.end - 1) / CELL as i64;
        cells.map(|cell| (cell * CELL as i64, &self.statuses[cell]))
    }

    /// The better symbols of a span, and those among them that may hold a slip.
    fn choose(
        &mut self,
        upstream: &Upstream,
        span: &Range<i64>,
        next_power: Option<f32>,
    ) -> (Candidate, Option<Range<i64>>) {
        let Upstream { design, fitter, engine, branch, .. } = *upstream;
        let statuses = self.statuses(span);
        let is_tracked =
            2 * statuses.clone().filter(|(_, status)| status.carrier.is_certain).count() > statuses.clone().count();
        let slips = || statuses.clone().filter(|(_, status)| status.may_slip).map(|(symbol, _)| symbol);
        let slip = slips()
            .next()
            .zip(slips().last())
            .map(|(first, last)| first.max(span.start)..(last + CELL as i64).min(span.end));
        drop(statuses);

        let padded = self.direct.slice(span.start - NEAR as i64, (span.end - span.start) as usize + 2 * NEAR);
        let mut direct = self.selector.direct(fitter, padded, is_tracked, next_power);
        if let Some(preamble) = &mut self.preamble {
            if slip.is_some() || !is_tracked {
                preamble.expect(span.end);
            }
            let found = is_tracked.then(|| preamble.turn(&self.direct, span.clone(), self.selector.gain()));
            self.turn = found.flatten().unwrap_or(self.turn);
            direct.turn(self.turn);
        }
        let found = self.preamble.as_ref().and_then(|preamble| preamble.first);
        let trained = branch.training_delay(engine).map(|delay| found.map(|found| delay - found));
        let (chosen, is_broken) = self.selector.choose(
            (fitter, branch),
            (span, design.usual_lag() as i64, design.most_lag() as i64),
            direct,
            trained,
        );
        let own = branch.slip_in(span).map(|symbol| symbol..symbol);
        let slip = if self.selector.path == Path::Direct { slip } else { own.or(slip.filter(|_| !branch.is_raw())) };
        (chosen, slip.or(is_broken.then_some(span.start..span.start)))
    }

    /// Several streams come only from the equalizer.
    fn first_stream(&mut self, &Upstream { design, fitter, branch, .. }: &Upstream, span: &Range<i64>) -> Candidate {
        let (lag, turn) = (design.usual_lag() as i64, Complex32::ONE);
        self.selector.path = Path::Equalized { lag, turn };
        let mut first = Candidate::equalized(fitter, &branch.outputs[0], span, (lag, turn));
        first.evidence = first.evidence.filter(|_| branch.is_locked_at(span.end - 1));
        first
    }

    fn write(&mut self, upstream: &Upstream, span: &Range<i64>, first: &Candidate, reception: &mut Reception) {
        let Upstream { design, fitter, branch, synchronizer, .. } = *upstream;
        let (power, streams, offset) = (design.constellation.power() as f32, design.streams, reception.symbols.len());
        let (len, impulses) = (first.symbols().len(), self.selector.impulses);
        self.given.extend(first.symbols().iter().copied());

        // A replaced sample is a guess, which is worth little unless others of its symbol remain.
        let (mut damage, nearest) = ([0.0; LONGEST], |symbol: i64| (synchronizer.time(symbol) + 0.5) as i64);
        let shares =
            upstream.damage.slice(nearest(span.start), (nearest(span.end - 1) + 1 - nearest(span.start)) as usize);
        if shares.iter().fold(false, |any, &share| any | (share > 0.0)) {
            damage
                .iter_mut()
                .zip(span.clone())
                .for_each(|(damage, symbol)| *damage = upstream.damage[nearest(symbol)].powi(2));
        }
        let turn = |at: usize| design.config.keying.turn((self.origin.symbol + span.start + at as i64) as u64);
        let turns: [Complex32; 8] = std::array::from_fn(|at| turn(at).convert::<Complex32>() * power.sqrt());

        reception.symbols.resize(offset + len * streams, Complex32::ZERO);
        reception.noise.resize(offset + len * streams, Noise { density: 0.0, impulses });
        let mut put = |stream: usize, candidate: &Candidate| {
            let mut symbols = [Complex32::ZERO; LONGEST];
            vectorized!(_ => for (turned, own) in symbols.chunks_exact_mut(8).zip(candidate.symbols().chunks(8)) {
                turned.iter_mut().zip(own).zip(turns).for_each(|((turned, own), turn)| *turned = own * turn);
            });
            let places = reception.symbols[offset..]
                .chunks_exact_mut(streams)
                .zip(reception.noise[offset..].chunks_exact_mut(streams));
            let scale = fitter.density(power);
            for (((place, noise), symbol), damage) in places.zip(symbols).zip(damage) {
                (place[stream], noise[stream].density) = (symbol, (candidate.noise + damage) * scale);
            }
        };
        put(0, first);
        if let Path::Equalized { lag, turn } = self.selector.path {
            (1..streams).for_each(|stream| {
                put(stream, &Candidate::equalized(fitter, &branch.outputs[stream], span, (lag, turn)))
            });
        }
    }
}
