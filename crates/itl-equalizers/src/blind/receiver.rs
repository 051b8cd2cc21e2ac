//! The live stream: outputs, tracking, lock, and when to search.

use super::Design;
use super::history::{History, STRIDE};
use super::search::{Replay, Scratch};
use super::tracker::Tracker;
use crate::block::{BLOCK, Block};
use crate::detector::{OPEN, Rule};
use crate::front_end::{Level, STALE_WINDOWS, WINDOW};
use crate::lock::Lock;
use crate::training::Training;
use itl_core::simd::Simd;
use itl_core::vectorized;

/// The most symbols for which a whitener is kept.
const REFRESH: i64 = 8192;
/// How much more open a challenger's eye must be to replace taps that may be right, and so change the delay.
const CLEARLY: f32 = 0.05;

/// All that the equalizer has learnt.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Receiver {
    pub tracker: Tracker,
    pub training: Option<Training>,
    pub is_frozen: bool,
    pub lock: Lock,
    /// Whether the taps were ever locked or trained, and so are worth protecting.
    is_proven: bool,
    /// The symbol from which on the past is worth searching.
    origin: i64,
    next_search: i64,
    next_refresh: i64,
    searches: u32,
}

/// What a receiver works with, but need not save.
#[derive(Clone, Debug)]
pub struct Workshop {
    pub design: Design,
    pub history: History,
    challenger: Tracker,
    scratch: Scratch,
}

impl Workshop {
    pub fn new(design: Design) -> Self {
        Self {
            history: History::new(&design.layout),
            challenger: Tracker::new(&design),
            scratch: Scratch::new(&design),
            design,
        }
    }
}

impl Receiver {
    pub fn new(design: &Design) -> Self {
        Self {
            tracker: Tracker::new(design),
            training: None,
            is_frozen: false,
            lock: Lock::Searching,
            is_proven: false,
            origin: 0,
            next_search: 0,
            next_refresh: 0,
            searches: 0,
        }
    }

    pub fn reset(&mut self, design: &Design) {
        self.tracker.restart(design, design.layout.forward_taps / 2);
        self.tracker.whitener.reset();
        self.training.iter_mut().for_each(Training::reset);
        (self.is_frozen, self.lock, self.is_proven) = (false, Lock::Searching, false);
        (self.origin, self.next_search, self.next_refresh, self.searches) = (0, 0, 0, 0);
    }

    /// The outputs of the block that starts at `symbol`, of which `lanes` have arrived. A whole block is learnt from.
    pub fn run_block(&mut self, workshop: &mut Workshop, symbol: i64, lanes: usize) -> Block {
        vectorized!(simd => self.run_block_with(simd, workshop, symbol, lanes))
    }

    #[inline(always)]
    fn run_block_with<S: Simd>(&mut self, simd: S, workshop: &mut Workshop, symbol: i64, lanes: usize) -> Block {
        let Workshop { design, history, scratch, .. } = workshop;
        let (tracker, known) = (&mut self.tracker, self.training.as_ref().and_then(|training| training.block(symbol)));
        let outputs = tracker.outputs(simd, (design, history), symbol, known.as_ref(), lanes);
        if lanes < BLOCK {
            return outputs.symbols;
        }
        let is_open = tracker.detector.opening() >= OPEN && self.lock != Lock::Deceived;
        let rule = if is_open || known.is_some() { Rule::Decisions } else { Rule::Axes };
        tracker.score(simd, (design, history, &mut scratch.gradient), (symbol, 1.0), (&outputs, known.as_ref()), rule);
        tracker.detector.carrier.advance(BLOCK as f32);

        let end = symbol + BLOCK as i64;
        if end % STRIDE as i64 == 0 {
            if !self.is_frozen {
                let tools = (&*design, &*history, &mut scratch.gradient);
                let agreement = tracker.adapt(simd, tools, end - STRIDE as i64, rule);
                // Steps that agree mean that the taps lag, and steps that cancel mean that they jitter.
                let unknowns = (design.layout.unknowns() + 8) as f32;
                let shortest = if self.lock == Lock::Locked || known.is_some() { 4.0 } else { 16.0 };
                let memory = tracker.memory * (1.0 - 0.3 * agreement);
                tracker.memory = memory.clamp(shortest * unknowns, 48.0 * unknowns);
            }
            history.make_room(end);
        }
        outputs.symbols
    }

    /// Takes stock at the end of a window of the front end, which is the symbol `now`.
    pub fn review(&mut self, workshop: &mut Workshop, now: i64, level: Level) {
        match level {
            Level::Silent => self.search_from(now),
            Level::First => self.search_from(now - WINDOW as i64),
            Level::Jumped => {
                self.search_from(now - ((STALE_WINDOWS - 1) * WINDOW) as i64);
                self.tracker.detector.distrust();
            }
            Level::Steady | Level::Doubtful => {}
        }
        let Workshop { design, history, challenger, scratch } = workshop;
        let mut replay = Replay { design, history, scratch, training: None, now, symbols: 0 };
        let lock = self.lock.next(&self.tracker.detector, now, || replay.is_data(&self.tracker));
        if self.lock == Lock::Locked && lock != Lock::Locked {
            self.search_from(now - WINDOW as i64);
        }
        self.lock = lock;
        self.is_proven |= lock == Lock::Locked;
        if self.is_frozen || matches!(level, Level::Silent | Level::Doubtful) {
            return;
        }

        let layout = &design.layout;
        let main_tap = crate::main_tap(layout.forward_taps, layout.samples_per_symbol, layout.feedback_taps);
        if let Some(training) = &mut self.training
            && let Some(tap) = training.settle(now as u64, main_tap)
        {
            let trained = (now - training.delay().unwrap_or(0)).max(1) as usize;
            let symbols = trained.next_multiple_of(STRIDE).min(layout.memory);
            self.tracker.restart(design, tap);
            Replay { training: Some(training), symbols, ..replay }.train(&mut self.tracker);
            self.tracker.detector.distrust();
            (self.lock, self.is_proven) = (Lock::Searching, true);
            (self.origin, self.next_refresh) = (now - symbols as i64, now + symbols as i64);
            return;
        }

        let age = ((now - self.origin) as usize).min(layout.memory);
        let shortest = (6 * layout.unknowns()).clamp(4 * WINDOW, layout.memory).next_multiple_of(WINDOW);
        let is_training = self.training.as_ref().is_some_and(|training| training.symbol(now).is_some());
        if age >= shortest && now >= self.next_search && lock != Lock::Locked && !is_training {
            // A link that will not lock must not take all the time there is.
            let is_routine = now - self.origin > 4 * layout.memory as i64 && !self.searches.is_multiple_of(8);
            self.search(Replay { symbols: if is_routine { age / 4 } else { age }, ..replay }, challenger);
            self.next_search = now + if age < layout.memory { age / 2 } else { age } as i64;
            self.next_refresh = now + age as i64;
        } else if age >= shortest && now >= self.next_refresh {
            let feedback = is_training || self.tracker.detector.opening() >= OPEN;
            Replay { symbols: age.min(shortest.max(1024)), ..replay }.whiten(&mut self.tracker, feedback);
            self.next_refresh = now + (now - self.origin).min(REFRESH);
        }
    }

    /// Lets up to two challengers try, and puts one in the place of the live taps if it is better.
    fn search(&mut self, mut replay: Replay, challenger: &mut Tracker) {
        let (design, layout) = (replay.design, &replay.design.layout);
        let is_deceived = self.lock == Lock::Deceived;
        let mut standing = if is_deceived { 0.0 } else { self.tracker.detector.opening() };
        let is_worthless = is_deceived || !self.is_proven && standing < OPEN;
        let mut has_won = false;
        replay.whiten(&mut self.tracker, false);
        challenger.copy_from(&self.tracker);
        // The first goes on from the live taps, which keeps their delay. The second starts afresh.
        for is_fresh in [false, true] {
            let is_settled = has_won && Lock::is_in_reach(&self.tracker.detector);
            if is_fresh && (is_settled || !self.is_proven && replay.symbols < 768) {
                break;
            }
            if is_fresh || is_deceived {
                challenger
                    .restart(design, layout.forward_taps / 2 + self.searches as usize % layout.samples_per_symbol);
            }
            let span = (layout.forward_taps / layout.samples_per_symbol) as f32;
            replay.acquire(challenger, if self.is_proven && !is_fresh { span / 4.0 } else { 1.0 });
            let opening = challenger.detector.opening();
            let is_better = opening > standing.max(OPEN - 0.02) + CLEARLY;
            if (is_better || is_worthless && !is_fresh) && replay.is_data(challenger) {
                std::mem::swap(&mut self.tracker, challenger);
                (standing, has_won) = (opening, true);
            }
        }
        if has_won {
            replay.add_feedback(&mut self.tracker, Rule::Decisions);
            self.tracker.detector.distrust();
            self.lock = Lock::Searching;
        }
        self.searches = self.searches.wrapping_add(1);
    }

    /// Disregards the past before `symbol`, and searches as soon as there is enough after it.
    fn search_from(&mut self, symbol: i64) {
        (self.origin, self.next_search) = (symbol, symbol);
    }

    /// The parts of a saved receiver at the symbol `now`, each with whether it is sound.
    #[cfg(feature = "serde")]
    pub fn parts(&self, design: &Design, now: i64) -> [(&'static str, bool); 3] {
        let samples_per_symbol = design.layout.samples_per_symbol;
        [
            ("tracker", self.tracker.is_sound(&design.layout)),
            ("training", self.training.as_ref().is_none_or(|training| training.is_sound(samples_per_symbol))),
            (
                "schedule",
                (-(design.layout.memory as i64)..=now).contains(&self.origin) && self.origin % STRIDE as i64 == 0,
            ),
        ]
    }
}
