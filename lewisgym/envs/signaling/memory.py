"""Noticing a listener that knows the target some other way than from the words.

A listener without memory cannot tell apart two rounds in which it is shown the same. So its guess would have earned
as much in the other round, whatever the speaker does. One that remembers the target earns more in its own round.
"""

from typing import Any

import numpy as np

from lewisgym.arrays import Array, Stream, namespace, softmax, to_numpy
from lewisgym.games.reference import ReferenceGame, Scenes, pick
from lewisgym.games.roles import as_words
from lewisgym.games.signaling import LOGIT_SCALE, SignalingGame

WINDOW, LARGEST_WINDOW, FEWEST_PAIRS = 1024, 32_768, 100
"""Rounds are judged a window at a time. It doubles while too few of them have another to be compared with."""
MOST_COPIES, ROUNDS_BETWEEN_CHECKS = 1024, 32
"""A large vector environment is only sampled, which keeps it fast."""
MARGIN, STANDARD_ERRORS = 0.1, 4
"""The excess must pass this share of the rewards' range, and this much chance besides."""
PROBE, ROUNDS_BETWEEN_PROBES = 256, 65_536
ADVICE = (
    "the listener knows the target some other way, as a policy with memory does under role='both'. Use a policy "
    "without memory, or one for each role: role='speaker' or 'listener' with a partner, or the PettingZoo views"
)


class MemoryCheck:
    """Follows the rounds of `copies` environments in lockstep, and raises a `RuntimeError` on clear evidence."""

    def __init__(self, game: Any, copies: int = 1) -> None:
        self.game, self._copies, self._watched = game, copies, min(copies, MOST_COPIES)
        self._kept: list[tuple[Any, ...]] = []
        self._count, self._window, self._resting, self._pause = 0, WINDOW, 0, 0

    def dealt(self, rounds: Any) -> Any:
        """The rounds to play, given those that were drawn."""
        return rounds

    def add(self, rounds: Any, words: Array, guesses: Array) -> None:
        """Take finished rounds: one of each copy, or with a single copy any number in their order."""
        if self._resting > 0:
            self._resting -= 1
            return
        sample = slice(self._watched if self._copies > 1 else None)
        self._kept.append(tuple(p if p is None else to_numpy(p[sample]).copy() for p in (words, guesses, *rounds)))
        self._count += len(self._kept[-1][0])
        if self._count >= self._window:
            words, guesses, *parts = (
                p[0] if p[0] is None else np.concatenate(p) for p in zip(*self._kept, strict=True)
            )
            self._judge(type(rounds)(*parts), words, guesses)

    def _judge(self, rounds: Any, words: np.ndarray, guesses: np.ndarray) -> None:
        if self._compare(rounds, words, guesses) or self._count >= LARGEST_WINDOW:
            self._start_over()
        else:
            self._window = 2 * self._count

    def _start_over(self) -> None:
        self._resting = min(self._pause, ROUNDS_BETWEEN_CHECKS - self._count // self._watched)
        self._pause = min(2 * self._pause + 1, ROUNDS_BETWEEN_CHECKS)
        self._kept, self._count, self._window = [], 0, WINDOW

    def _compare(self, rounds: Any, words: np.ndarray, guesses: np.ndarray) -> bool:
        """Raise if guesses earn clearly more in their own rounds than in like ones. False if too few have any.

        Honest play may change its convention over time, or have one for each copy. So a guess is tried in the like
        round before it and in the one after, and the better counts; and what fails across copies must fail
        within them too, unless no choice of conventions could explain it.
        """
        own = np.asarray(self._pay_in(rounds, rounds, guesses), float)
        shown, filed = self._keys(rounds, words)
        copy = np.arange(len(own)) % self._watched
        for offset in (0, copy)[: self._watched]:
            like = _nearest_alike(shown * self._watched + offset, filed * self._watched + offset)
            compared = (like >= 0).any(0)
            if compared.sum() < FEWEST_PAIRS:
                return False
            like = np.where(like < 0, like[::-1], like)[:, compared]
            these, guessed, earned = rounds.at(compared), guesses[compared], own[compared]
            elsewhere = np.array([self._pay_in(rounds.at(others), these, guessed) for others in like], float)
            excess, spread = earned - elsewhere.max(0), np.ptp([earned, *elsewhere])
            if excess.mean() <= MARGIN * spread + STANDARD_ERRORS * excess.std() / np.sqrt(len(excess)):
                return True
            if self._too_few_words(rounds.at(slice(WINDOW)), words[:WINDOW], guesses[:WINDOW]):
                break
        self._start_over()
        raise RuntimeError(
            f"the reward is {earned.mean():.2f}, but the words can carry at most {elsewhere.max(0).mean():.2f} "
            f"of it: {ADVICE}"
        )

    def _too_few_words(self, rounds: Any, words: np.ndarray, guesses: np.ndarray) -> bool:
        """Whether the rewards are out of reach even if each word were kept for the rounds that suit one guess best."""
        payoffs, uses = np.asarray(self.game.payoffs(rounds), float), np.unique_counts(words).counts
        best = np.sort(payoffs, axis=0)[::-1].cumsum(0).max(1)[uses - 1].sum()
        return (self.game.pay(rounds, guesses).sum() - best) / len(words) > 2 * MARGIN * np.ptp(payoffs)

    def _keys(self, rounds: Any, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Two (rounds,) numbers. A round is like another to the listener if its first equals the other's second."""
        game = self.game
        heard = as_words(game.transmit(rounds, words))
        if game.overrides(SignalingGame, "transmit"):
            heard = heard * game.n_words + words
        elif game.channel == "continuous" and game.channel_noise:
            # No two messages are the same, so a round is compared with those of a word that might have caused its own.
            logits = LOGIT_SCALE * (words[:, None] == np.arange(game.n_words)) + rounds.noise
            prior = np.log(np.bincount(words, minlength=game.n_words).clip(1e-300))
            causes = softmax(prior + LOGIT_SCALE * logits / max(game.channel_noise, 1e-3) ** 2)
            return Stream(np.random.default_rng(0)).categorical(causes), words
        return heard, heard

    def _pay_in(self, others: Any, rounds: Any, guesses: np.ndarray) -> np.ndarray:
        """What the guesses of `rounds` would have earned in `others`."""
        return self.game.pay(others, guesses)


class ReferenceMemoryCheck(MemoryCheck):
    """Rounds are alike only in the same context, which may never come again by chance.

    So where the listener finds the target much more often than the words seem to name it, each copy keeps its context
    for a short probe, with new targets. That tells memory from a code that is read against the context.
    """

    def __init__(self, game: Any, copies: int = 1) -> None:
        super().__init__(game, copies)
        self._codes = np.random.default_rng(0).integers(2**44, size=game.n_meanings)
        self._probing, self._until_probe = False, 0
        self._held: Array = None

    def dealt(self, rounds: Any) -> Any:
        if not self._probing:
            return rounds
        if self._held is None:
            self._held = rounds.context[: self._copies]
        context = namespace(self._held).tile(self._held, (len(rounds.context) // self._copies, 1))
        return rounds._replace(target=pick(context, rounds.position), context=context)

    def _judge(self, rounds: Any, words: np.ndarray, guesses: np.ndarray) -> None:
        if self._probing:
            return super()._judge(rounds, words, guesses)
        self._compare(rounds, words, guesses)
        self._until_probe -= self._count
        self._start_over()
        if self._until_probe <= 0 and self._unexplained(rounds, words, guesses):
            self._probing, self._window, self._resting = True, PROBE, 0
            self._until_probe = ROUNDS_BETWEEN_PROBES

    def _start_over(self) -> None:
        super()._start_over()
        self._probing, self._held = False, None

    def _unexplained(self, rounds: Any, words: np.ndarray, guesses: np.ndarray) -> bool:
        """Whether more targets are found than by words that tell n classes apart, which is n in `context_size`."""
        earlier = _nearest_alike(rounds.target, rounds.target)[0]
        repeated = (words == words[earlier]) * len(words) / np.bincount(words)[words]
        classes = max(repeated[earlier >= 0].sum() / max((earlier >= 0).sum(), 1), 1)
        found = (guesses == rounds.position).mean()
        return found > classes / self.game.context_size + MARGIN and self._may_probe()

    def _may_probe(self) -> bool:
        return not self.game.overrides(ReferenceGame, "draw")

    def _too_few_words(self, rounds: Any, words: np.ndarray, guesses: np.ndarray) -> bool:
        """In any context a word points at one position, which holds the target in 1 / context_size of the rounds."""
        best = np.minimum(np.bincount(words) / len(words), 1 / self.game.context_size).sum()
        return (guesses == rounds.position).mean() > best + 2 * MARGIN

    def _keys(self, rounds: Any, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # A sum of random codes stands for the word and the context, in whatever order that is.
        keys = self._codes[rounds.context].sum(1) + words
        return keys, keys

    def _pay_in(self, others: Any, rounds: Any, guesses: np.ndarray) -> np.ndarray:
        return self.game.pay(others, Scenes(pick(rounds.context, guesses), others.context).position)


def _nearest_alike(wanted: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """(2, n) for each place the last before it and the first after it whose key is the wanted one, or else -1."""
    places = np.arange(len(keys))
    wanted, keys = np.unique([wanted, keys], return_inverse=True)[1].reshape(2, -1)
    filed, asked = np.sort(keys * len(keys) + places), wanted * len(keys) + places
    beside = np.stack([filed.searchsorted(asked, "left") - 1, filed.searchsorted(asked, "right")])
    key, place = np.divmod(np.append(filed, -1)[beside], len(keys))
    return np.where(key == wanted, place, -1)
