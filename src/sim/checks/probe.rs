//! One check of one VM: works out when its verdict changes, without sending the probes.

use super::flakes::Flakes;
use crate::model::time::NEVER;
use crate::model::{Check, Millis};
use crate::sim::app::{Answer, App};
use crate::sim::random::RngKey;

/// A probe sees the application as it was just before the millisecond in which it is sent, so
/// the order of that instant's other events cannot matter.
pub(in crate::sim) trait Prober: Clone + Default {
    /// `verdict` is `None` for a balancer's INITIAL state.
    fn start(
        check: &Check,
        first_probe: Millis,
        verdict: Option<bool>,
        app: App,
        key: RngKey,
    ) -> Self;

    /// The application has changed.
    fn on_app_change(&mut self, check: &Check, now: Millis, app: &App);

    /// When to call `on_timer`: no later than the next change of verdict.
    fn due(&self, check: &Check) -> Millis;

    /// To be called when it is due. Gives the new verdict, if it changes now.
    fn on_timer(&mut self, check: &Check, now: Millis) -> Option<bool>;
}

/// How probes go for as long as the application stays as it is.
#[derive(Clone, Copy, Debug, Default)]
struct ProbePattern {
    passes: bool,
    delay: Millis,
    /// From one probe to the next.
    period: Millis,
}

impl ProbePattern {
    fn new(check: &Check, answer: Answer) -> Self {
        let (passes, delay) = answer.probe(check);
        Self { passes, delay, period: check.period(passes, delay) }
    }
}

/// The results so far.
#[derive(Clone, Copy, Debug, Default)]
struct History {
    verdict: Option<bool>,
    last_passed: bool,
    in_a_row: u64,
}

impl History {
    /// How many more results of this sort change the verdict, if any number does.
    fn needs(&self, check: &Check, passes: bool) -> Option<u64> {
        let threshold = if passes { check.healthy_threshold } else { check.unhealthy_threshold };
        let so_far = if passes == self.last_passed { self.in_a_row } else { 0 };
        (self.verdict != Some(passes)).then(|| u64::from(threshold) - so_far)
    }

    /// Says whether they change the verdict.
    fn count(&mut self, check: &Check, passes: bool, probes: u64) -> bool {
        let decisive = self.needs(check, passes) == Some(probes);
        self.in_a_row = probes + if passes == self.last_passed { self.in_a_row } else { 0 };
        self.last_passed = passes;
        if decisive {
            self.verdict = Some(passes);
        }
        decisive
    }
}

/// The prober that the simulator uses. It accounts for a whole stretch of equal probes at once.
#[derive(Clone, Debug, Default)]
pub(in crate::sim) struct Forecast {
    history: History,
    pattern: ProbePattern,
    flakes: Flakes,
    /// When the last probe's result comes in, and what it is, if that is still to come.
    unanswered: Option<(Millis, bool)>,
    next_probe: Millis,
}

impl Forecast {
    /// How the next probes go, and how many of them go that way unless something changes.
    fn stretch(&self, check: &Check) -> (ProbePattern, Option<u64>) {
        match self.flakes.passes_left().filter(|_| self.pattern.passes) {
            Some(0) => (ProbePattern::new(check, Answer::SILENCE), Some(1)),
            passes_left => (self.pattern, passes_left),
        }
    }

    /// Whether every result still to come follows the pattern.
    fn is_regular(&self) -> bool {
        self.unanswered.is_none() && self.flakes.passes_left().is_none()
    }

    /// Whether the verdict stays for as long as the application does.
    fn is_steady(&self) -> bool {
        self.is_regular() && self.history.verdict == Some(self.pattern.passes)
    }

    /// `catch_up` for regular probes that all agree with the verdict, whose number does not matter.
    fn confirm_verdict(&mut self, now: Millis) {
        let ProbePattern { passes, delay, period } = self.pattern;
        let Some(since) = now.checked_sub(self.next_probe) else { return };
        let last_sent = now - since % period;
        self.next_probe = last_sent + period;
        self.unanswered = (last_sent + delay > now).then_some((last_sent + delay, passes));
        if since >= delay {
            self.history.last_passed = passes;
        }
    }

    fn due_if_irregular(&self, check: &Check) -> Millis {
        let mut history = self.history;
        if let Some((time, passes)) = self.unanswered
            && history.count(check, passes, 1)
        {
            return time;
        }
        let (pattern, length) = self.stretch(check);
        let result_of = |nth: u64| {
            (nth - 1).saturating_mul(pattern.period).saturating_add(self.next_probe + pattern.delay)
        };
        match (history.needs(check, pattern.passes), length) {
            (None, None) => NEVER,
            (Some(needed), None) => result_of(needed),
            (Some(needed), Some(length)) => result_of(needed.min(length)),
            (None, Some(length)) => result_of(length),
        }
    }

    /// Counts the results up to `now`, or up to a new verdict, which it gives.
    fn catch_up(&mut self, check: &Check, now: Millis) -> Option<bool> {
        if let Some((_, passes)) = self.unanswered.take_if(|(time, _)| *time <= now)
            && self.history.count(check, passes, 1)
        {
            return Some(passes);
        }
        while self.next_probe <= now {
            let (ProbePattern { passes, delay, period }, length) = self.stretch(check);
            let sent = ((now - self.next_probe) / period + 1)
                .min(length.unwrap_or(u64::MAX))
                .min(self.history.needs(check, passes).unwrap_or(u64::MAX));
            match (self.pattern.passes, passes) {
                (true, true) => self.flakes.pass(sent),
                (true, false) => self.flakes.fail(),
                (false, _) => {}
            }
            self.next_probe += sent * period;
            let last_result = self.next_probe - period + delay;
            self.unanswered = (last_result > now).then_some((last_result, passes));
            let answered = sent - u64::from(last_result > now);
            if answered > 0 && self.history.count(check, passes, answered) {
                return Some(passes);
            }
        }
        None
    }
}

impl Prober for Forecast {
    #[inline(always)]
    fn start(
        check: &Check,
        first_probe: Millis,
        verdict: Option<bool>,
        app: App,
        key: RngKey,
    ) -> Self {
        Self {
            history: History { verdict, ..History::default() },
            pattern: ProbePattern::new(check, app.answer),
            flakes: Flakes::new(key, app.flakiness),
            unanswered: None,
            next_probe: first_probe,
        }
    }

    #[inline(always)]
    fn on_app_change(&mut self, check: &Check, now: Millis, app: &App) {
        if self.is_steady() {
            self.confirm_verdict(now);
        } else {
            let missed = self.catch_up(check, now);
            debug_assert_eq!(missed, None, "verdicts come first in their instant");
        }
        self.pattern = ProbePattern::new(check, app.answer);
        self.flakes.set(app.flakiness);
    }

    #[inline(always)]
    fn due(&self, check: &Check) -> Millis {
        if !self.is_regular() {
            return self.due_if_irregular(check);
        }
        let ProbePattern { passes, delay, period } = self.pattern;
        let needed = self.history.needs(check, passes);
        needed.map_or(NEVER, |needed| self.next_probe + (needed - 1) * period + delay)
    }

    /// Most often nothing but the awaited verdict can have happened, and there is no need to count.
    #[inline(always)]
    fn on_timer(&mut self, check: &Check, now: Millis) -> Option<bool> {
        if !self.is_regular() {
            return self.catch_up(check, now);
        }
        let ProbePattern { passes, delay, period } = self.pattern;
        self.history = History { verdict: Some(passes), last_passed: passes, in_a_row: 0 };
        self.next_probe = now - delay + period;
        Some(passes)
    }
}
